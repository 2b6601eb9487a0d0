"""The user's own OAuth client, the sign-in, and the token that spares them the next one.

Errors here are raised `from None`: what the libraries raise may hold a secret.
"""

import json
import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from codeact.core.errors import InputError, one_line
from codeact.core.files import write_whole
from codeact.records.recent import state_folder

SCOPE = "https://www.googleapis.com/auth/drive.file"
FORMAT = "codeact-google-token"
VERSION = 1
SIGN_IN_SECONDS = 300
_CLIENT_KEYS = ("client_id", "client_secret", "auth_uri", "token_uri")
_DOWNLOAD = 'Download an OAuth client of the type "Desktop app" from the Google Cloud console'


def credentials(say: Callable[[str], None]) -> Any:
    """Return credentials that Google has just accepted, after a sign-in if need be."""
    client = _client()
    if (token := _stored_token(client)) and (renewed := _renewed(client, token)):
        return renewed
    if not _is_attended():
        cause = (
            "The Google sign-in has expired or was revoked" if token else "Google needs a sign-in"
        )
        raise InputError(
            f"{cause}, and nobody can answer here. Run with --google-doc once in a terminal."
        )
    signed_in = _sign_in(client, say)
    _store_token(client, signed_in.refresh_token)
    return signed_in


def _client() -> dict[str, str]:
    usual = platformdirs.user_config_path("codeact") / "google-client.json"
    path = Path(os.environ.get("CODEACT_GOOGLE_CLIENT") or usual).expanduser()
    try:
        found = json.loads(path.read_bytes())["installed"]
        return {key: str(found[key]) for key in _CLIENT_KEYS}
    except OSError as error:
        raise InputError(
            f"Cannot read the Google client file {path} ({error.strerror}). "
            f"{_DOWNLOAD} to there, or set CODEACT_GOOGLE_CLIENT to its path."
        ) from None
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} is not the right kind of client file. {_DOWNLOAD}.") from None


def _token_path() -> Path:
    return state_folder() / "google-token.json"


def _stored_token(client: dict[str, str]) -> str | None:
    """Return the client's stored token. A damaged file counts as none: a sign-in replaces it."""
    path = _token_path()
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            return None
        if stored["version"] > VERSION:
            raise InputError(
                f"{path} is a token of version {stored['version']}, and this codeact reads "
                f"version {VERSION}. Upgrade codeact."
            )
        return stored["refresh_token"] if stored["client_id"] == client["client_id"] else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _store_token(client: dict[str, str], token: str) -> None:
    path = _token_path()
    stored = {"format": FORMAT, "version": VERSION, "client_id": client["client_id"]}
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if path.exists():
            path.chmod(0o600)  # The new file takes the old one's permissions.
        write_whole(path, json.dumps(stored | {"refresh_token": token}).encode(), mode=0o600)
    except OSError as error:
        raise InputError(
            f"Cannot write {path} ({error.strerror}). Set XDG_STATE_HOME to a writable folder."
        ) from None


def _renewed(client: dict[str, str], token: str) -> Any:
    """Return renewed credentials, or None if only a new sign-in helps."""
    from google.auth.exceptions import RefreshError, TransportError
    from google.oauth2.credentials import Credentials
    from google_auth_httplib2 import Request
    from googleapiclient.http import build_http

    renewed = Credentials(
        None,
        refresh_token=token,
        token_uri=client["token_uri"],
        client_id=client["client_id"],
        client_secret=client["client_secret"],
    )
    http = build_http()
    try:
        renewed.refresh(Request(http))
    except RefreshError as error:
        cause = one_line(error.args[0])
        # "Reauthentication" is the library's word for a Workspace's limit on a sign-in's age.
        if cause.startswith(("invalid_grant", "Reauthentication")):
            return None
        step = _DOWNLOAD if "_client" in cause else "Try again later"
        raise InputError(f"Google did not renew the sign-in ({cause}). {step}.") from None
    except (OSError, TransportError) as error:
        raise _unreachable(error) from None
    finally:
        http.close()
    return renewed


def _is_attended() -> bool:
    """Whether a person is there to sign in."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        # A program that runs a notebook as a job tells the kernel that it takes no input.
        return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _sign_in(client: dict[str, str], say: Callable[[str], None]) -> Any:
    from google_auth_oauthlib.flow import InstalledAppFlow
    from oauthlib.oauth2 import OAuth2Error

    class Flow(InstalledAppFlow):  # type: ignore[misc]
        def authorization_url(self, **options: Any) -> tuple[str, str]:
            """Show the address. The library would print it to stdout, and need a browser."""
            address, state = super().authorization_url(**options)
            say(f"Sign in to Google, in a browser on this machine: {address}")
            # Some browsers' commands return only when their window is closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            return address, state

        def fetch_token(self, **options: Any) -> Any:
            """Fetch the token with a time limit, which the library does not set."""
            return super().fetch_token(timeout=60, **options)

    flow = Flow.from_client_config({"installed": client}, [SCOPE])
    try:
        return flow.run_local_server(
            host="127.0.0.1",
            port=0,
            open_browser=False,
            authorization_prompt_message=None,
            success_message="You can close this window, and go back to codeact.",
            timeout_seconds=SIGN_IN_SECONDS,
            prompt="consent",  # Without it, a second sign-in may give no refresh token.
        )
    except AttributeError:  # This is the flow's time-out. Only later releases subclass it.
        raise InputError(
            f"The Google sign-in was not finished within {SIGN_IN_SECONDS // 60} minutes. "
            "Run this again, and open the address in a browser on this machine."
        ) from None
    except Warning:  # oauthlib raises this when the granted scope is not the one asked for.
        raise InputError(
            "The Google sign-in gave no access to Drive. "
            "Run this again, and tick the box for the Drive files that this app uses."
        ) from None
    except OAuth2Error as error:
        step = _DOWNLOAD if "_client" in error.error else "Run this again, and allow the access"
        raise InputError(
            f"The Google sign-in was refused ({one_line(error.error)}). {step}."
        ) from None
    except OSError as error:
        raise _unreachable(error) from None


def _unreachable(error: Exception) -> InputError:
    return InputError(f"Cannot reach Google to sign in ({one_line(error)}). Check the network.")
