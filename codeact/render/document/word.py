"""A document for Word, with real styles, so that it can be edited and restyled there."""

import datetime
import io
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from codeact.core.text import printable
from codeact.render.document import blocks as b
from codeact.render.sealing import UNSEALED, seal_of

WIDTH, MAX_HEIGHT = Cm(16), Cm(8.5)
"""The largest size of a picture or a table's width on an A4 page."""
LINE_CHARS = 92
_INK, _FAINT, _BLUE = "1F2328", "59636E", "0550AE"
# Each style has a size, a colour, the space before and after it, and whether it is bold.
_STYLES = {
    "Normal": (11, _INK, 0, 8, False),
    "Title": (24, _INK, 0, 4, True),
    "Subtitle": (10, _FAINT, 0, 14, False),
    "Heading 1": (15, _INK, 18, 6, True),
    "Heading 2": (12, _INK, 12, 4, True),
    "List Bullet": (11, _INK, 0, 4, False),
    "List Number": (11, _INK, 0, 4, False),
    "Caption": (9, _FAINT, 4, 12, False),
    "Quote": (10, _FAINT, 0, 8, False),
    "Footer": (9, _FAINT, 0, 0, False),
    "Aside": (9, _FAINT, 0, 6, False),
    "Label": (10, _INK, 6, 3, True),
    "Alert": (10, _INK, 0, 6, False),
    "Table Text": (9.5, _INK, 2, 2, False),
    "Code": (8, _INK, 0, 4, False),
    "Output": (8, _FAINT, 0, 8, False),
}
_TONES = {"aside": "Aside", "label": "Label", "quote": "Quote", "doubt": "Alert"}


def word(document: b.Document, seal: str) -> bytes:
    """Return a .docx file. Its identifier holds the seal, with the hash of its main part."""
    writer = _Writer()
    file = writer.file
    file.add_paragraph(_fit(document.title), "Title")
    file.add_paragraph(_fit(document.byline), "Subtitle")
    for block in (*document.body, *document.appendix):
        writer.add(block)
    about = file.core_properties
    about.title = _fit(document.title)[:255]
    about.identifier = seal.replace(UNSEALED, seal_of(file.part.blob))
    about.author = about.comments = about.last_modified_by = ""
    about.created = about.modified = datetime.datetime.now(datetime.UTC)
    file.save(content := io.BytesIO())
    return content.getvalue()


class _Writer:
    def __init__(self) -> None:
        self.file: Any = docx.Document()
        self._bookmarks = 0
        page = self.file.sections[0]
        page.page_width, page.page_height = Cm(21), Cm(29.7)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.5)
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        _child(footer._p, "fldSimple", instr="PAGE").append(footer.add_run("1")._r)
        for mode in self.file.settings.element.xpath("//*[@w:name='compatibilityMode']"):
            mode.set(qn("w:val"), "15")  # Otherwise Word opens it as a file of an old version.
        _restyle(self.file.styles)

    def add(self, block: b.Block) -> None:
        match block:
            case b.Heading():
                heading = self.file.add_heading(_fit(block.text), block.level)
                heading.paragraph_format.page_break_before = block.starts_page or None
            case b.Paragraph():
                self._paragraph(block.words, _TONES.get(block.tone, "Normal"), block.anchor)
            case b.Items():
                self._items(block)
            case b.Alert():
                self._paragraph([b.Words(block.text, is_bold=True)], "Alert")
                for point in block.points:
                    self._paragraph([b.Words(f"– {point}")], "Alert")
            case b.Picture():
                self._picture(block)
            case b.Grid():
                for part in block.on_paper or [block]:
                    self._grid(part)
            case b.Listing():
                self._listing(block)

    def _paragraph(self, line: b.Line, style: str, anchor: str = "") -> Paragraph:
        paragraph: Paragraph = self.file.add_paragraph(style=style)
        if anchor:
            self._bookmarks += 1
            name = anchor.replace("-", "_")
            _child(paragraph._p, "bookmarkStart", id=self._bookmarks, name=name)
            _child(paragraph._p, "bookmarkEnd", id=self._bookmarks)
        for words in line:
            run = paragraph.add_run(_fit(words.text))
            run.bold = words.is_bold or None
            if words.anchor:
                run.text, run.style = run.text.replace(" ", "\u00a0"), "Citation"
                target = words.anchor.replace("-", "_")
                _child(paragraph._p, "hyperlink", anchor=target).append(run._r)
            elif words.url:
                run.style, link = "Hyperlink", _child(paragraph._p, "hyperlink")
                kind = RELATIONSHIP_TYPE.HYPERLINK
                link.set(qn("r:id"), self.file.part.relate_to(_fit(words.url), kind, True))
                link.append(run._r)
        return paragraph

    def _items(self, block: b.Items) -> None:
        style = "List Number" if block.is_numbered else "List Bullet"
        numbering = self.file.part.numbering_part.element
        usual = numbering.num_having_numId(self.file.styles[style].element.pPr.numPr.numId.val)
        own = numbering.add_num(usual.abstractNumId.val)  # Otherwise the numbers go on.
        own.add_lvlOverride(0).add_startOverride(1)
        for item in block.items:
            paragraph: Any = self._paragraph(item, style)
            paragraph._p.pPr.get_or_add_numPr().get_or_add_numId().val = own.numId

    def _listing(self, block: b.Listing) -> None:
        is_code = block.kind == "code"
        run = self.file.add_paragraph(style="Code" if is_code else "Output").add_run(
            _fit(block.text)
        )
        longest = max(map(len, block.text.split("\n")))
        if "  " in block.text and not is_code and longest > LINE_CHARS:  # Columns must not wrap.
            run.font.size = Pt(max(5, 16 * LINE_CHARS // longest / 2))

    def _picture(self, block: b.Picture) -> None:
        paragraph = self.file.add_paragraph()
        paragraph.paragraph_format.keep_with_next = True
        paragraph.paragraph_format.space_after = 0
        shape = paragraph.add_run().add_picture(io.BytesIO(block.png))
        scale = min(WIDTH / shape.width, MAX_HEIGHT / shape.height)
        shape.width, shape.height = int(shape.width * scale), int(shape.height * scale)
        shape._inline.docPr.set("descr", _fit(block.description))
        self._paragraph(block.caption, "Caption")

    def _grid(self, block: b.Grid) -> None:
        rows = [block.names, *block.rows]
        table = self.file.add_table(len(rows), len(block.names))
        table.autofit = False
        for column, width in zip(table.columns, _widths(block), strict=True):
            for part in (column, *column.cells):
                part.width = width
        for row, texts in zip(table.rows, rows, strict=True):
            is_head = texts is block.names
            for name in ("cantSplit", "tblHeader") if is_head else ("cantSplit",):
                _child(row._tr.get_or_add_trPr(), name)
            for cell, text, is_numeric in zip(row.cells, texts, block.numeric, strict=True):
                borders = _child(cell._tc.get_or_add_tcPr(), "tcBorders")
                _child(borders, "bottom", val="single", sz=4, color=_INK if is_head else "D8DEE4")
                paragraph = cell.paragraphs[0]
                paragraph.style = "Table Text"
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if is_numeric else None
                paragraph.add_run(_fit(text)).bold = is_head or None
        self._paragraph(block.caption, "Caption")


def _widths(grid: b.Grid) -> list[int]:
    """Return each column's width: its longest word, and as much of its longest text as fits."""
    columns = [*zip(grid.names, *grid.rows, strict=True)]
    least = [
        max(len(word) for text in ("-", *column) for word in text.split()) for column in columns
    ]
    least = [Cm(0.5 + 0.19 * min(length, 25)) for length in least]
    wanted = [Cm(1 + 0.22 * min(max(map(len, column)), 45)) for column in columns]
    share = min(1, max(0, WIDTH - sum(least)) / max(1, sum(wanted) - sum(least)))
    return [int(low + (high - low) * share) for low, high in zip(least, wanted, strict=True)]


def _restyle(styles: Any) -> None:
    for name, (size, colour, before, after, is_bold) in _STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        for old in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"):
            old.getparent().remove(old)
        if name in ("Code", "Alert"):
            fill = "F6F8FA" if name == "Code" else "FFF8E6"
            _child(style.element.get_or_add_pPr(), "shd", val="clear", fill=fill)
        font, form = style.font, style.paragraph_format
        font.name = "Consolas" if name in ("Code", "Output") else "Calibri"
        font.size, font.bold, font.color.rgb = Pt(size), is_bold, RGBColor.from_string(colour)
        form.space_before, form.space_after = Pt(before), Pt(after)
        form.line_spacing = 1.1 if size > 9.5 else 1.0
        if name in ("Label", "Table Text"):
            form.keep_with_next = True
    styles["Quote"].paragraph_format.left_indent = Cm(0.6)
    for name in ("Citation", "Hyperlink"):
        font = styles.add_style(name, WD_STYLE_TYPE.CHARACTER).font
        font.color.rgb, font.underline = RGBColor.from_string(_BLUE), name == "Hyperlink"
    styles["Citation"].font.size = Pt(8)


def _child(parent: Any, tag: str, **attributes: object) -> Any:
    """Add an XML element that python-docx has no method for, and return it."""
    child = OxmlElement(f"w:{tag}", {qn(f"w:{k}"): str(value) for k, value in attributes.items()})
    parent.append(child)
    return child


def _fit(text: str) -> str:
    """Return the text without the characters that XML cannot hold."""
    return printable(text).replace("\ufffe", "").replace("\uffff", "")
