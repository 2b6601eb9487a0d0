"""A plan as XML. No XML parser would take what models write, such as `<op><=</op>` or `R&D`."""

import html.entities
import re
from dataclasses import dataclass, field
from typing import Any

from codeact.agent.formats.actions import Step
from codeact.agent.formats.literals import MAX_DEPTH, Malformed, Unfinished, inline
from codeact.agent.formats.steps import ParsedPlan, numbered
from codeact.kernel.tools import ENDINGS

_ATTRIBUTE = r"""([\w-]++)\s*+=\s*+("[^"\n]*+"|'[^'\n]*+'|[^\s"'<>/]++)"""
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|</(?P<close>[^\W\d][\w.-]*+)\s*+>"
    rf"|<(?P<open>[^\W\d][\w.-]*+)(?P<attributes>(?:[\s,]++{_ATTRIBUTE})*+)\s*+(?P<empty>/)?>",
    re.DOTALL,
)
_START = re.compile(
    r"(?i)<(?:plan|steps)\b[^<>]*+>(?=\s*+(?:<(?!/)|\Z))|<step\d*+(?:\s++\w++\s*+=|>\s*+<)"
)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_STEP = re.compile(r"step_?\d*")
_WRAPPERS = ("args", "arguments", "parameters", "params")


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str]
    start: int
    """Where the element's content starts."""
    children: list["_Element"] = field(default_factory=list)
    text: str = ""
    is_verbatim: bool = False
    source: str = ""

    def value(self) -> Any:
        if not self.children:
            return self.text if self.is_verbatim else inline(self.text)
        if self.text.strip():  # Tags inside a sentence are part of it.
            return _unescaped(self.source).strip()
        names = [child.attributes.get("name", child.tag) for child in self.children]
        values = [child.value() for child in self.children]
        if names == ["ref"]:
            return values[0]
        is_list = len(set(names)) < len(names) or names == ["item"]
        return values if is_list else dict(zip(names, values, strict=True))


class XmlSyntax:
    name = "XML"

    def start(self, text: str, position: int) -> int | None:
        found = _START.search(text, position)
        return found.start() if found else None

    def read(self, text: str, start: int, ended: bool) -> ParsedPlan:
        root, end = _tree(text, start, ended)
        elements = root.children
        while len(elements) == 1 and elements[0].tag.lower() in ("plan", "steps"):
            elements = elements[0].children
        steps: list[Step] = []
        for element in elements:
            if _is_step(element) or element.tag in ENDINGS:
                steps.append(_step(element, steps, text))
            elif element.children or element.attributes:
                raise Malformed(f"<{element.tag}> stands outside any <step>", text, element.start)
        if not steps:
            raise Malformed('it has no <step tool="…">', text, start)
        return ParsedPlan(steps, end)


def _is_step(element: _Element) -> bool:
    return bool(_STEP.fullmatch(element.tag.lower()))


def _tree(text: str, start: int, ended: bool) -> tuple[_Element, int]:
    """The elements of a plan, or of some loose steps, and their end. Open tags are closed."""
    stack, at = [_Element("", {}, start)], start
    root, end = stack[0], start

    def close(depth: int, where: int) -> None:
        for element in stack[depth:]:
            element.source = text[element.start : where]
        del stack[depth:]

    for token in _TOKEN.finditer(text, start):
        between, tag = text[at : token.start()], token["open"] or token["close"] or ""
        if re.search(r"<(?i:step)\b", between) and "```" not in between:
            raise Malformed("a <step> tag is broken", text, token.start())
        is_other = between.strip() or (tag and tag[:4].lower() != "step")
        if "\n```" in between or (len(stack) == 1 and root.children and is_other):
            break
        stack[-1].text += _unescaped(between.strip() if stack[-1].is_verbatim else between)
        at = token.end()
        if token["data"] is not None:
            stack[-1].text = stack[-1].text.strip() + token["data"]
            stack[-1].is_verbatim = True
        elif token["open"]:
            pairs = re.findall(_ATTRIBUTE, token["attributes"])
            attributes = {name: _unescaped(_unquoted(value)) for name, value in pairs}
            element = _Element(tag, attributes, at)
            if _is_step(element):
                close(next((n for n, e in enumerate(stack) if _is_step(e)), len(stack)), at)
            stack[-1].children.append(element)
            if not token["empty"]:
                stack.append(element)
            if len(stack) > MAX_DEPTH:
                raise Malformed("it is nested too deeply", text, at)
        elif token["close"]:
            depths = [n for n, element in enumerate(stack) if element.tag.lower() == tag.lower()]
            if not depths and tag.lower() != "step":
                raise Malformed(f"</{tag}> closes no tag", text, at)
            close(depths[-1] if depths else len(stack), token.start())
        end = at
        last = root.children[-1] if root.children else root
        if len(stack) == 1 and (not _is_step(last) or last.attributes.get("tool") in ENDINGS):
            return root, end
    else:
        rest = text[at:].strip()
        is_over = "\n```" in text[at:] or (len(stack) == 1 and rest and rest[0] != "<")
        if not (ended or is_over):
            raise Unfinished
        if re.match(r"(?i)<step\b", rest):
            raise Malformed("a <step> tag is broken", text, at + 20)
    if stack[1:] and stack[-1].tag.lower() not in ("plan", "steps") and not stack[-1].children:
        raise Malformed(f"<{stack[-1].tag}> is not closed", text, at)
    close(1, at)
    return root, end


def _step(element: _Element, steps: list[Step], text: str) -> Step:
    attributes, parts = dict(element.attributes), list(element.children)

    def taken(*names: str, in_children: int = 1) -> str:
        """Take out an attribute with one of these names, or a child with one of the first few."""
        for name in names:
            if name in attributes:
                return attributes.pop(name)
        child = next((part for part in parts if part.tag in names[:in_children]), None)
        if child:
            parts.remove(child)
            parts.extend(child.children)
        return child.attributes.get("name", child.text).strip() if child else ""

    is_wrapped = any(part.tag in _WRAPPERS for part in parts)
    is_ending = element.tag in ENDINGS
    tool = element.tag if is_ending else taken("tool", "tool_name", "action", "name", in_children=3)
    if not tool:
        raise Malformed(f'step {len(steps) + 1} has no tool="…"', text, element.start)
    # Unless the arguments are wrapped, a child named "number" or "id" is one of them.
    numbering = "number", "id", "n", "step", "num", "step_number"
    written = taken(*numbering, in_children=2 if is_wrapped else 0)
    parts = [p for part in parts for p in (part.children if part.tag in _WRAPPERS else [part])]
    found: dict[str, list[Any]] = {name: [inline(value)] for name, value in attributes.items()}
    for part in parts:
        is_generic = part.tag in ("arg", "argument", "param", "parameter")
        name = part.attributes.get("name", part.tag) if is_generic else part.tag
        if unread := sorted(part.attributes.keys() - {"name", "value", "type", "description"}):
            raise Malformed(f"<{part.tag}> takes no attribute {unread[0]}", text, part.start)
        value = inline(part.attributes["value"]) if "value" in part.attributes else part.value()
        found.setdefault(name, []).append(value)
    named = {name: values if values[1:] else values[0] for name, values in found.items()}
    words = element.text.strip()
    given = (inline(words),) if words and not parts and not named else ()
    description = str(named.get("description") or "")
    return Step(numbered(written or element.tag, steps), tool, named, given, description)


def _unquoted(value: str) -> str:
    return value[1:-1] if value[0] in "\"'" else value


def _unescaped(text: str) -> str:
    def plain(entity: re.Match[str]) -> str:
        is_known = entity[0][1] == "#" or entity[0][1:] in html.entities.html5
        return html.unescape(entity[0]) if is_known else entity[0]

    return _ENTITY.sub(plain, text)
