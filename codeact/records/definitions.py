"""A team's definitions, as Markdown: words for the model, and examples that a user approved."""

import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from codeact.core.events import DefinitionsFile
from codeact.core.fiscal_year import FiscalYear, fiscal_year_in

EXAMPLES_HEADING = "## Worked examples"
_SECTION = re.compile(r"(?im)^#{1,2} +(?:worked|approved) examples *$")
_EXAMPLE = re.compile(
    r"(?ms)^#{3,6} (?P<question>[^\n]+)\n(?P<remark>(?:(?!#|```)[^\n]*\n)*)"
    r"(?P<fence>`{3,})(?:python|py)? *\n(?P<code>.*?)\n(?P=fence) *$\n*"
)


@dataclass(frozen=True)
class Example:
    question: str
    code: str
    remark: str = ""
    """What the team has written between the question and its code."""


@dataclass(frozen=True)
class Definitions:
    """The files in force, from the most general to the most particular."""

    files: tuple[DefinitionsFile, ...] = ()

    @functools.cached_property
    def words(self) -> str:
        """All the text but the worked examples."""
        return "\n\n".join(filter(None, (_words(file.text) for file in self.files)))

    @functools.cached_property
    def examples(self) -> list[Example]:
        return [
            Example(found["question"].strip(), found["code"], found["remark"].strip())
            for file in self.files
            for found in _examples(file.text)
        ]

    @functools.cached_property
    def fiscal_year(self) -> FiscalYear | None:
        return fiscal_year_in(self.words)

    @property
    def labels(self) -> list[str]:
        """The files' names for a reader: from the working folder, where they lie below it."""
        here = os.path.join(os.path.abspath(""), "")  # noqa: PTH100, PTH118
        return [file.path.removeprefix(here) for file in self.files]

    def dropped_from(self, earlier: "Definitions") -> list[str]:
        """The lines of earlier definitions that these no longer hold, however they are wrapped."""
        now = " ".join(self.words.split())
        lines = (" ".join(line.split()).lstrip("-*+ ") for line in earlier.words.splitlines())
        return [line for line in lines if line not in now and not line.startswith("#")]


def with_definition(text: str, definition: str) -> str:
    """Return a file's text with one more definition, after the others and before the examples."""
    line = "- " + " ".join(definition.split()).removeprefix("- ")
    section = _SECTION.search(text)
    end = section.start() if section else len(text)
    words, examples = text[:end].rstrip(), text[end:]
    if line in words.splitlines():
        return text
    is_in_list = words.rpartition("\n")[2].startswith(("- ", "  "))
    words = f"{words}\n{line}" if is_in_list else f"{words}\n\n{line}".lstrip()
    return f"{words}\n\n{examples}" if examples else f"{words}\n"


def with_example(text: str, question: str, code: str) -> str:
    """Return a file's text with one more example. It replaces any for the same question."""
    question = " ".join(question.split())
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    block = f"{fence}python\n{code.strip()}\n{fence}"
    for found in _examples(text):
        if found["question"].strip().casefold() == question.casefold():
            end = found.start() + len(found[0].rstrip())
            return text[: found.start("fence")] + block + text[end:]
    heading = "" if _SECTION.search(text) else f"{EXAMPLES_HEADING}\n\n"
    return f"{text.rstrip()}\n\n{heading}### {question}\n\n{block}\n".lstrip()


def without_example(text: str, question: str) -> str:
    for found in _examples(text):
        if found["question"].strip() == question:
            rest = text[: found.start()] + text[found.end() :]
            return rest.rstrip().removesuffix(EXAMPLES_HEADING)
    return text


def split_at_examples(text: str) -> tuple[str, str]:
    """Return a file's words, and its section of worked examples."""
    end = section.start() if (section := _SECTION.search(text)) else len(text)
    return text[:end].strip(), text[end:]


def _examples(text: str) -> Iterator[re.Match[str]]:
    section = _SECTION.search(text)
    return _EXAMPLE.finditer(text, section.end()) if section else iter(())


def _words(text: str) -> str:
    if not (section := _SECTION.search(text)) or not any(_examples(text)):
        return text.strip()
    rest = _EXAMPLE.sub("", text[section.end() :])
    return f"{text[: section.start()]}{rest.strip()}".strip()
