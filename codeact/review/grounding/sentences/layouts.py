"""Splits an output into tables, Python literals and lines of text, and reads each one's numbers."""

import ast
import re
from collections.abc import Iterator, Sequence

from codeact.core.syntax import parse_cell
from codeact.review.grounding.figures import find_figures
from codeact.review.grounding.sentences.grids import NUMBER, Block, Label, Shown, read_grid
from codeact.review.grounding.sentences.names import periods_in

MAX_LINE = 5000
_RULE = re.compile(r"[-=+:|─━┌┐└┘├┤┬┴┼ ]{4,}|\[\d+ rows x \d+ columns\]|[. ]+")
_FOOTER = re.compile(r"(?:Freq: [^,]+, )?(?:Name: (.*?), )?(?:Length: \d+, )?dtype: \S+.*")
_TEXT = re.compile(r"\S: +\S|\S +: |(?<![<>])=|^\s*[{[(]['\"({[]")
_WRAPPED = re.compile(r"""(?<=,)\n +(?=['"{(\d]|[A-Za-z.]+\()""")
"""Where IPython has broken a long dict or list over several lines."""
_YEARS = re.compile(r"(?:19|20)\d\d")
_PHRASE = re.compile(r"(?:(?!\. )[^,;|()\[\]]|(?<=\d),(?=\d{3}))+")
_ORDINAL = re.compile(r"\s*\d{1,2}[.)] ")
_SCALE_LETTERS = {"k": "thousands", "m": "millions", "b": "billions"}


def read_blocks(text: str, code: str) -> list[Block]:
    """Return an output's printed objects. All its lines of plain text together are one of them."""
    lines = [
        _unboxed(line[:MAX_LINE])
        for line in _WRAPPED.sub(" ", text).split("\n")
        if not _is_rule(line)
    ]
    blocks, loose = [], Block()
    heading, at = "", 0
    depth: int | None = None  # How far the heading is indented, if lines stand indented below it.
    while at < len(lines):
        line = lines[at]
        block, end = _table_at(lines, at)
        if block or (block := _literal(line)):
            block.title = f"{heading} {block.title}".strip()
            blocks.append(block)
            heading = ""
        else:
            for number, line in enumerate(lines[at:end], at):
                if depth is not None and _indent(line) <= depth:
                    heading, depth = "", None
                if numbers := _line(line, heading, code):
                    loose.numbers += numbers
                elif not _FOOTER.fullmatch(line):
                    heading, below = line.strip(" :=-#*"), lines[number + 1 : number + 2]
                    is_parent = line.endswith(":") and below and _indent(below[0]) > _indent(line)
                    depth = _indent(line) if is_parent else None
        at = end
    return [*blocks, loose]


def _is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line))


def _unboxed(line: str) -> str:
    """Return a line of a Markdown or DuckDB table without its borders."""
    if line.startswith(("|", "│")):
        return re.sub("[|│]", " ", line)[2:]
    # A currency's sign moves up to its padded number.
    return re.sub(r"(?<= )([$€£¥₹])( +)(?=-?\d)", r"\2\1", line.removesuffix("\\"))


def _has_number(line: str) -> bool:
    return any(NUMBER.fullmatch(word) or word == "NaN" for word in line.split())


def _is_row(line: str) -> bool:
    return _has_number(line) and "  " in line.strip() and not _TEXT.search(line)


def _table_at(lines: Sequence[str], start: int) -> tuple[Block | None, int]:
    """Return the table that starts at a line, if one does, and the next line to read."""
    first = start + _header_lines(lines[start : start + 5])
    end = first
    while end < len(lines) and _continues(lines[end], lines[end - 1] if end > start else ""):
        end += 1
    if end == first:
        return None, start + 1
    footer = _FOOTER.fullmatch(lines[end]) if end < len(lines) else None
    name = (footer[1] or "") if footer else None
    block = read_grid(lines[start:first], lines[first:end], name)
    if not block:
        return None, start + 1 if first > start else end
    return block, end + bool(footer)


def _continues(line: str, above: str) -> bool:
    is_aligned = len(line) == len(above) and _has_number(line) and not _TEXT.search(line)
    starts_anew = line.startswith(" ") and not above.startswith(" ") and len(line) != len(above)
    return is_aligned or (_is_row(line) and not (starts_anew and _has_number(above)))


def _header_lines(lines: Sequence[str]) -> int:
    """Return how many of these lines are a table's header, if they begin one."""
    first = lines[0]
    if not first.strip() or _TEXT.search(first) or first.rstrip().endswith(":"):
        return 0
    for at, line in enumerate(lines[1:], 1):
        if len(line) != len(first):
            break
        if line.endswith("  ") and not _has_number(line):  # pandas pads the index's names.
            return at + 1
    numbers = [word for word in first.split() if NUMBER.fullmatch(word)]
    if (
        numbers
        and len(lines) > 1
        and _indent(lines[1]) == _indent(first)
        and re.search(r"\d[.,]\d", first)
    ):
        return 0  # The rows of a printed list are indented alike.
    if numbers:
        are_years = len(numbers) > 1 and all(map(_YEARS.fullmatch, numbers))
        return int(are_years or (first.startswith("  ") and "  " in first.strip()))
    if len(lines) > 1 and (lines[1].startswith("  ") or lines[1].endswith("  ")):
        is_level = first.startswith(" ") and not _has_number(lines[1])
        return 2 if is_level else int(len(first) == len(lines[1]) or first.startswith(" "))
    is_title = len(lines) > 2 and len(lines[1]) == len(lines[2]) and lines[2].endswith("  ")
    return int(not is_title)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _literal(line: str) -> Block | None:
    """Read a printed dict, list of records or test result. It is parsed, and never run."""
    found = re.search(r"(?:\{|\[[{(]|\(['\"]|\b[A-Z]\w+\(\w+=).*[})\]]", line)
    if not found:
        return None
    try:
        tree = ast.parse(found[0], mode="eval").body
        numbers = list(_leaves(tree, []))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    title = line[: found.start()].strip(" :=")
    return Block(numbers, title) if numbers and not _has_number(title) else None


def _leaves(node: ast.expr, path: list[Label]) -> Iterator[Shown]:
    if NUMBER.fullmatch(text := _scalar(node)):
        yield Shown(text, path, [])
        return
    items: list[tuple[str, ast.expr]] = []
    match node:
        case ast.Dict(keys=keys, values=values):
            items = [(_scalar(k) if k else "", v) for k, v in zip(keys, values, strict=True)]
        case ast.Call(keywords=keywords):
            items = [(keyword.arg or "", keyword.value) for keyword in keywords]
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            items = [("", part) for part in parts]
    # A record's texts say whose numbers it holds.
    texts = [Label(key, _scalar(value)) for key, value in items if _is_text(value)]
    owners = texts if len(texts) < 3 and not any(key.startswith("top") for key, _ in texts) else []
    for key, value in items:
        if not _is_text(value):
            yield from _leaves(value, [*path, *owners, *([Label("", key)] if key else [])])


def _is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and node.args:
        node = node.args[0]
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _scalar(node: ast.expr) -> str:
    """Return the text of a constant, also inside `Timestamp(...)` or `np.float64(...)`."""
    match node:
        case ast.Constant(value=value):
            return str(value)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return f"-{_scalar(operand)}"
        case ast.Call(args=[first, *_]):
            return _scalar(first)
        case ast.Tuple(elts=parts) if len(parts) > 1:
            return " / ".join(map(_scalar, parts))
    return ""


def _line(line: str, heading: str, code: str) -> list[Shown]:
    """Read a line such as `Latte: 885 cups (24%)`. Each number takes the words beside it."""
    line = line[rank.end() :] if (rank := _ORDINAL.match(line)) else line
    lead, colon, rest = line.partition(": ")
    if not colon or _numbers(lead, is_label=True):
        lead, rest = "", line
    spans = _numbers(rest, is_label=False)
    words = rest.split()
    if not lead and len(words) == len(spans) and (names := _printed_names(code, len(spans))):
        return [Shown(w, [], [Label("", name)]) for w, name in zip(words, names, strict=True)]
    numbers: list[Shown] = []
    rows = [Label("heading", heading), Label("", lead.strip())]
    if spans:
        rows.insert(1, Label("start", rest[: spans[0][0]].split(". ")[-1]))
    unused, taken = "", 0
    for part in _PHRASE.finditer(rest):
        own = [(start, end) for start, end in spans if part.start() <= start < part.end()]
        if not own and numbers and _is_period_of(numbers[-1], rest[taken : part.end() + 1]):
            name = f"{numbers[-1].columns[0].text} {part[0]}".strip()
            numbers[-1].columns = [Label("beside", name)]
        elif not own:
            unused = "" if rest.startswith(". ", part.end()) else f"{unused} {part[0]}"
        last = part.start()
        for start, end in own:
            after = rest[end : part.end()] if (start, end) == own[-1] else ""
            after = re.sub(r"^ ?min\b", " minutes", after)
            after = _with_scale_spelled(after, rest[start:end])
            name = f"{unused} {rest[last:start]} {after}".strip(" :=->→")
            name = " ".join(name.split())
            numbers.append(Shown(rest[start:end], rows, [Label("beside", name)]))
            last, unused, taken = end, "", part.end()
    return numbers


def _is_period_of(number: Shown, following: str) -> bool:
    """Whether brackets right after a number give its period, as in `87 (2023) -> 88 (2024)`."""
    is_bracketed = re.fullmatch(r"\([^()]+\)", following)
    is_dated = any(periods_in(number.columns[0].text))
    return bool(is_bracketed) and any(periods_in(following)) and not is_dated


def _with_scale_spelled(after: str, number: str) -> str:
    """Spell out the M of `$162.2M`. Without a currency, "m" may be metres and "B" bytes."""
    letter = r" ?([kKmMbB])\b" if re.search("[$€£¥₹]", number) else r"([kM])\b"
    if found := re.match(letter, after):
        return f" {_SCALE_LETTERS[found[1].lower()]}{after[found.end() :]}"
    return after


def _numbers(text: str, is_label: bool) -> list[tuple[int, int]]:
    """Return where a text's results stand: not its dates, nor the digits of a name."""
    spans = []
    for figure in find_figures(text):
        start = figure.start - len(
            re.findall(r"(?<!\w)[-−+]?[$€£¥₹]?[-−]?$|$", text[: figure.start][-4:])[0]
        )
        found = NUMBER.match(text, start) if figure.is_amount else None
        if found and not (is_label and "." not in found[0] and "," not in found[0]):
            spans.append(found.span())
    return spans


def _printed_names(code: str, count: int) -> list[str]:
    """Return the expressions of the one `print(a, b)` in the code that gives this many values."""
    tree = parse_cell(code)
    calls = [
        node.args
        for node in (ast.walk(tree) if tree else ())
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"
        if len(node.args) == count
        and not any(isinstance(arg, ast.Constant | ast.JoinedStr) for arg in node.args)
    ]
    return [*map(ast.unparse, calls[0])] if len(calls) == 1 else []
