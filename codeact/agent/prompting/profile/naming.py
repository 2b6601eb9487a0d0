"""Lists many column names in few tokens."""

import itertools
import re
from collections.abc import Sequence

from codeact.core.text import quoted, words

_PIECES = re.compile(r"[ _]?[A-Z]?[a-z]{1,9}| ?[A-Z]{1,3}|\d|\n| (?=\d)|[!-~]{1,2}?|\S")
_FILLERS = {"the", "of", "a", "an", "in", "is", "and", "or", "to", "for", "by", "what", "how"}
FOLDING = (
    "In the lists below, a{b, c} stands for the names ab and ac, {a, b}{c, d} for ac, ad, bc and "
    "bd, and a{1..3} for a1, a2 and a3."
)


def tokens(text: str) -> int:
    """Estimate a text's tokens. Each digit counts as one, as it does for the embedded models."""
    return max(len(_PIECES.findall(text)), len(text) // 4 + 1)


def stems(text: str) -> set[str]:
    """Return the starts of a text's words, by which a question is matched with names."""
    return {word.removesuffix("s")[:6] or word for word in words(text) if word not in _FILLERS}


def plainly(names: Sequence[str]) -> str:
    """List names in full. Commas cost a token each, so a long list omits them where it can."""
    texts = [*map(_bare, names)]
    return (", " if any(" " in text for text in texts) or len(names) < 100 else " ").join(texts)


def folded(names: Sequence[str]) -> str:
    """List names with what they share, at their start or around a number, written once."""
    numbered: dict[tuple[str, str] | int, list[str]] = {}
    for at, name in enumerate(names):
        found = re.fullmatch(r"(.*?)(?<!\d)(\d+)(\D*)", name)
        numbered.setdefault((found[1], found[3]) if found else at, []).append(name)
    runs, rest = [], []
    for key, group in numbered.items():
        if isinstance(key, tuple) and len(group) > 2 and not re.search("[{},]", "".join(key)):
            numbers = [name[len(key[0]) : len(name) - len(key[1])] for name in group]
            runs.append(_bare(f"{key[0]}{{{_ranges(numbers)}}}{key[1]}", folded=True))
        else:
            rest += group
    if len(runs) * 10 > len(names):  # Short runs save less than shared starts do.
        runs, rest = [], list(names)
    return ", ".join([*runs, *_by_start(sorted(rest))])


def _ranges(numbers: list[str]) -> str:
    parts = []
    for _, run in itertools.groupby(enumerate(numbers), lambda pair: int(pair[1]) - pair[0]):
        texts = [text for _, text in run]
        even = all(text == str(int(text)).zfill(len(texts[0])) for text in texts)
        parts += [f"{texts[0]}..{texts[-1]}"] if len(texts) > 2 and even else texts
    return ", ".join(parts)


def _by_start(names: list[str], depth: int = 0) -> list[str]:
    parts, starts = [], dict[str, list[str]]()
    for _, run in itertools.groupby(names, lambda name: re.split("[ _.]|(?<=[a-z])[A-Z]", name)[0]):
        group = list(run)
        if depth and group[1:] and all(name.startswith(f"{group[0]} ") for name in group[1:]):
            parts.append(_bare(group.pop(0)))  # It is the start of all the others.
        start = _shared_start(group)
        if (
            len(group) > (1 if depth else 2)
            and len(start) > 2
            and depth < 4
            and all(_bare(n) == n for n in group)
        ):
            ends = _braced(_by_start([name[len(start) :] for name in group], depth + 1))
            starts.setdefault(ends, []).append(start)
        else:
            parts += map(_bare, group)
    # Starts that have the same ends, as under a header of several rows, name those only once.
    return parts + [_braced(alike) + ends for ends, alike in starts.items()]


def _braced(parts: list[str]) -> str:
    space = " " if all(part.endswith(" ") for part in parts) else ""
    inner = ", ".join(part.removesuffix(space) for part in parts)
    return f"{{{inner}}}{space}" if parts[1:] else parts[0]


def _shared_start(names: list[str]) -> str:
    """Return the whole words that start all the sorted names, but never the whole of a name."""
    first, last = names[0], names[-1]
    same = next(
        (at for at, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first) - 1
    )
    seams = [
        m.end() for m in re.finditer(r"[ _.:/]|(?<!\d)-|[a-z](?=[A-Z])", first) if m.end() <= same
    ]
    return first[: max(seams, default=0)]


def _bare(name: str, folded: bool = False) -> str:
    """Return a name, in quotes only if it needs them, since quotes cost tokens."""
    odd = r'["\\]' if folded else r'["\\,{}]'
    plain = name.isprintable() and name == name.strip() and not re.search(odd, name)
    return name if plain else quoted(name, 300)
