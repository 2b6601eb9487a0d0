"""The user's own OAuth client, the sign-in, and the token that spares them the next one.

Errors here are raised `from None`: what the libraries raise may hold a secret.
"""

import json
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from codeact.core.errors import InputError, one_line
from codeact.records.recent import state_folder

SCOPE = "https://www.googleapis.com/auth/drive.file"
FORMAT = "codeact-google-token"
VERSION = 1
SIGN_IN_SECONDS = 300
_CLIENT_KEYS = ("client_id", "client_secret", "auth_uri", "token_uri")
_DOWNLOAD = 'Download an OAuth client of the type "Desktop app" from the Google Cloud console'


def credentials(say: Callable[[str], None]) -> Any:
    """Credentials that Google has accepted just now."""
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
    """A damaged file is as good as none: a sign-in replaces it."""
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
    header = {"format": FORMAT, "version": VERSION}
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The draft has mode 0600 from its first byte, whatever the file that it replaces had.
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            json.dump({**header, "client_id": client["client_id"], "refresh_token": token}, draft)
        Path(draft.name).replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot write {path} ({error.strerror}). Set XDG_STATE_HOME to a writable folder."
        ) from None


def _renewed(client: dict[str, str], token: str) -> Any:
    """None if only a new sign-in helps."""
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
        # The second is the library's word for a Workspace's limit on the age of a sign-in.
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
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if kernel := getattr(shell, "kernel", None):
        # What runs a notebook as a job tells the kernel that it takes no input.
        return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _sign_in(client: dict[str, str], say: Callable[[str], None]) -> Any:
    from google_auth_oauthlib.flow import InstalledAppFlow
    from oauthlib.oauth2 import OAuth2Error

    class Flow(InstalledAppFlow):  # type: ignore[misc]
        def authorization_url(self, **options: Any) -> tuple[str, str]:
            """The library would print it among the results, and fail where there is no browser."""
            address, state = super().authorization_url(**options)
            say(f"Sign in to Google, in a browser on this machine: {address}")
            # Some browsers' commands return only when their window is closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            return address, state

        def fetch_token(self, **options: Any) -> Any:
            """The library would wait for ever."""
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
            prompt="consent",  # or Google may leave out the refresh token the second time
        )
    except AttributeError:  # the flow's time-out; only its later releases have a subclass for it
        raise InputError(
            f"The Google sign-in was not finished within {SIGN_IN_SECONDS // 60} minutes. "
            "Run this again, and open the address in a browser on this machine."
        ) from None
    except Warning:  # oauthlib's way to say that the scope granted is not the one asked for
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
