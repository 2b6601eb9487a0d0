"""Keeps calls to this machine off the user's proxy, which would see them or fail to route them."""

import contextlib
import ipaddress
import os
import socket
from urllib.parse import urlsplit

_OWN_NAMES = ("localhost", "localhost.localdomain", "localhost6", "ip6-localhost", "ip6-loopback")


def is_loopback(host: str) -> bool:
    """Return whether a host's name or address, in any spelling, means this machine."""
    host = host.lower().removesuffix(".")
    if host in (*_OWN_NAMES, socket.gethostname().lower()) or host.endswith(".localhost"):
        return True
    with contextlib.suppress(OSError, ValueError):
        # Unlike `ipaddress`, `inet_aton` reads the short forms, such as 127.1.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return False


def bypass_proxy_if_local(url: str | None) -> None:
    """Add a loopback host to `no_proxy`, for a library that takes its proxy from nowhere else."""
    try:
        host = urlsplit(url or "").hostname
    except ValueError:  # The library will refuse the address itself.
        return
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if host and is_loopback(host) and exempt != "*" and host not in exempt.split(","):
        os.environ["no_proxy"] = f"{exempt},{host}".lstrip(",")
