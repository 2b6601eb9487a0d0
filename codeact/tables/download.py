"""Fetches a file from a web address that the user has named."""

import contextlib
import email.message
import io
import ipaddress
import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import unquote

from codeact.core.errors import InputError, one_line
from codeact.core.network import bypass_proxy_if_local, is_loopback
from codeact.core.progress import Progress, Tell
from codeact.core.text import printable
from codeact.tables import limits
from codeact.tables.inputs import SUFFIXES

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

SILENT_SECONDS = 30
MAX_REDIRECTS = 10
_PROGRESS_BYTES = 2**18


def downloaded(source: T, tell: Tell = lambda _: None) -> T | io.BytesIO:
    """Return the file at an http(s) address as a named stream, and any other source as it is."""
    if not (isinstance(source, str) and re.match(r"(?i)https?://", source)):
        return source
    import httpx2

    # Only the host is shown, as any other part of an address may be a secret.
    label = "the web address"
    try:
        url = httpx2.URL(source)
        label = f"{url.scheme}://{url.netloc.decode()}/…"
        bypass_proxy_if_local(source)
        with httpx2.Client(timeout=SILENT_SECONDS) as client:
            request = client.build_request("GET", url)
            for _ in range(MAX_REDIRECTS):
                with contextlib.closing(client.send(request, stream=True)) as reply:
                    if not reply.next_request:
                        return _content(reply, url, label, tell)
                    request = reply.next_request
                check_redirect(url, request.url, label)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = (
            "no reply in time" if isinstance(error, httpx2.TimeoutException) else one_line(error)
        )
        raise InputError(f"Cannot download {label} ({cause}). Check the address.") from None
    raise InputError(f"{label} redirects too often. Download the file, and name that.")


def check_redirect(named: "httpx2.URL", then: "httpx2.URL", label: str) -> None:
    """Refuse a redirect that gives up encryption, or that leads into the user's own network."""
    is_downgrade = named.scheme == "https" and then.scheme != "https"
    if is_downgrade or (_is_private(then.host) and not _is_private(named.host)):
        raise InputError(
            f"{label} redirects to {then.scheme}://{then.netloc.decode()}/…, which is not "
            "followed. Name that address if you trust it."
        )


def _is_private(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return not ipaddress.ip_address(host).is_global
    return is_loopback(host)


def _content(reply: "httpx2.Response", url: "httpx2.URL", label: str, tell: Tell) -> io.BytesIO:
    name = _file_name(reply, url)
    if reply.status_code != 200:
        needs_login = reply.status_code in (401, 403)
        advice = (
            "Download it in your browser, and name that" if needs_login else "Check the address"
        )
        raise InputError(
            f"Cannot download {name} from {label} ({reply.status_code} {reply.reason_phrase}). "
            f"{advice}."
        )
    size, file, told = int(reply.headers.get("content-length", 0)), io.BytesIO(), -_PROGRESS_BYTES
    limits.check_size(name, size)
    for part in reply.iter_bytes():
        file.write(part)
        limits.check_size(name, file.tell())
        if "content-encoding" in reply.headers:
            limits.Packed(name, reply.num_bytes_downloaded).check(file.tell())
        if file.tell() - told >= _PROGRESS_BYTES:
            told = file.tell()
            tell(Progress(f"Downloading {name}", reply.num_bytes_downloaded, size))
    if _is_mere_page(file.getvalue(), name):
        raise InputError(
            f"{label} is a web page, not a file. Name the link that downloads the data."
        )
    file.seek(0)
    file.name = name
    return file


def _is_mere_page(content: bytes, name: str) -> bool:
    """Whether HTML has no table, or stands in for another kind of file, as a login page does."""
    if not re.match(rb"(?i)\s*<(!doctype html|html)", content[:200]):
        return False
    is_other_kind = PurePosixPath(name.lower()).suffix in SUFFIXES - {".xls"}
    return is_other_kind or not re.search(rb"(?i)<table", content)


def _file_name(reply: "httpx2.Response", url: "httpx2.URL") -> str:
    """Return the name in the user's address, if it has a suffix, and else the server's."""
    header = email.message.Message()
    header["content-disposition"] = reply.headers.get("content-disposition", "")
    texts = (unquote(url.path), header.get_filename() or "", unquote(reply.url.path))
    names = [printable(PurePosixPath(text.replace("\\", "/")).name).strip(". ") for text in texts]
    named = (name for name in names if re.search(r"\.(?!php|aspx?|jsp|cgi)\w+$", name))
    # An ending that is no plain word may be a secret key, and a table's name goes to the model.
    word = names[0] if re.fullmatch(r"[A-Za-z][a-z_-]{0,23}", names[0]) else "download"
    return next(named, word)[-120:]
