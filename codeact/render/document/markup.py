"""Text inside Markdown that stays text: no link, picture, HTML or formula comes of it."""

import html
import re


def inline(text: str) -> str:
    marked = re.sub(r"[\\`*\[\]|~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    # A list or a rule must not start here, nor a bare address become a link.
    marked = re.sub(
        r"^(\d*)([-+=.)])(?=[\s=-]|$)|(?<=\w)(:)(?=//)|(?<=www)(\.)", _escape_last, marked
    )
    return html.escape(marked, quote=False)


def _escape_last(found: re.Match[str]) -> str:
    return f"{found[0][:-1]}\\{found[0][-1]}"


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def as_markdown(text: str) -> str:
    """Columns that are lined up with spaces need a fence; sentences keep their bold type."""
    if re.search(r"\S {2,}\S|^\|", text, re.MULTILINE):
        return fenced(text)
    lines = "  \n".join(inline(line) for line in text.splitlines() if line.strip())
    return re.sub(r"\\\*\\\*([^\s*][^\n*]*)(?<!\s)\\\*\\\*", r"**\1**", lines)
