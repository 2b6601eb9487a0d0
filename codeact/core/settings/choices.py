"""Reads a size, and suggests a name for a mistyped one."""

import re


def bytes_in(size: object) -> int | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])i?)?b?", str(size).strip().lower())
    return int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else None
