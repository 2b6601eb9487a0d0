"""Reads a model's Markdown as blocks. Links, images and HTML stay the text that they were."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from codeact.render.document import blocks as b

_RULES = ("heading", "list", "fence", "table", "emphasis", "backticks", "newline")
_PARSER = MarkdownIt("zero").enable(_RULES)
_LINED_UP = re.compile(r"(?m)\S {2,}\S")
_AMOUNT = re.compile(r"[^\w\s]{0,3}\d[\d,. ]*\S{0,3}")


def markdown_blocks(text: str) -> Iterator[b.Block]:
    lines = text.splitlines()
    for node in SyntaxTreeNode(_PARSER.parse(text)).children:
        source = "\n".join(lines[slice(*node.map)] if node.map else ()).strip("\n")
        if node.type == "heading":
            yield b.Heading(b.text_of(_line(node)), 2)
        elif node.type == "fence":
            yield b.Listing(node.content.rstrip(), "columns")
        elif node.type == "table":
            yield _grid(node)
        elif node.type == "bullet_list" or (node.type == "ordered_list" and not node.attrs):
            yield b.Items([_line(item) for item in node.children], node.type == "ordered_list")
        elif node.type == "ordered_list":  # Its first number is not 1, so it may be a figure.
            yield b.plain(source)
        elif "\n" in source and _LINED_UP.search(source):
            yield b.Listing(source, "columns")
        else:
            yield b.Paragraph(_line(node))


def _line(node: SyntaxTreeNode, is_bold: bool = False) -> list[b.Words]:
    if node.type in ("softbreak", "hardbreak"):
        return [b.Words("\n")]
    if node.type == "em" and node.markup == "*" and _is_inside_a_word(node):  # As in 2*3*4.
        return [b.Words(f"*{b.text_of(_children(node, is_bold))}*", is_bold)]
    if not node.children:
        return [b.Words(node.content, is_bold)] if node.token and node.content else []
    starts_a_line = (
        node.block and node.previous_sibling and node.parent and node.parent.type == "list_item"
    )
    is_nested_item = node.type == "list_item" and node.level > 1
    lead = "\n– " if is_nested_item else "\n" if starts_a_line and node.type == "paragraph" else ""
    return [*([b.Words(lead)] if lead else []), *_children(node, is_bold or node.type == "strong")]


def _children(node: SyntaxTreeNode, is_bold: bool) -> list[b.Words]:
    return [words for child in node.children for words in _line(child, is_bold)]


def _is_inside_a_word(node: SyntaxTreeNode) -> bool:
    before = node.previous_sibling
    return bool(before and before.type == "text" and before.content[-1:].isalnum())


def _grid(table: SyntaxTreeNode) -> b.Grid:
    names, *rows = (
        [b.text_of(_line(cell)) for cell in row.children]
        for part in table.children
        for row in part.children
    )
    numeric = [all(_AMOUNT.fullmatch(row[at]) for row in rows) for at in range(len(names))]
    return b.Grid(names, numeric, rows)
