"""Text that a spreadsheet would run as a formula is made to stay text."""

import codecs
import csv
import io
import re
import zipfile

FORMULA = r"^\s*([=@]|[-+][\d\s.,]*[^\d\s.,])"
"""A signed number, or a lone dash, is harmless."""
MAX_UNPACKED_BYTES = 2**27

_NUMBER = re.compile(r"\s*[-+]([\d.,]+([eE][-+]?\d+|%)|inf)\s*")
_FORMULA_CELL = re.compile(
    rb'<c((?: [rs]="\w+")*)(?: t="\w+")?((?: s="\w+")?)>'
    rb"<f\b[^<>]*>([^<]*)</f>(?:<v ?/>|<v>[^<]*</v>)?</c>"
)


def defused(name: str, content: bytes) -> tuple[bytes, int]:
    """The file, and how many of its cells were changed. Raises ValueError if it cannot be read."""
    suffix = name.rpartition(".")[2].lower()
    try:
        if suffix in ("csv", "tsv"):
            return _delimited(content)
        return _workbook(content) if suffix in ("xlsx", "xlsm") else (content, 0)
    except (csv.Error, zipfile.BadZipFile, RuntimeError, EOFError) as error:
        raise ValueError(error) from error


def _delimited(content: bytes) -> tuple[bytes, int]:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        narrow, guarded = _delimited(content.decode("utf-16").encode())
        return narrow.decode().encode("utf-16"), guarded
    if not re.search(rb'(?m)(^|[,;\t]|\xef\xbb\xbf)"?\s*([=@]|[-+][\d. ]*[^\d\s.,;])', content):
        return content, 0
    start = b"\xef\xbb\xbf" * content.startswith(b"\xef\xbb\xbf")
    text = content[len(start) :].decode("latin-1")  # any ASCII superset comes back unchanged
    header = text.partition("\n")[0]
    delimiter = max(",;\t", key=header.count)
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    guarded = 0
    for row in rows:
        for at, cell in enumerate(row):
            if re.match(FORMULA, cell) and not _NUMBER.fullmatch(cell):
                row[at], guarded = f"'{cell}", guarded + 1
    written = io.StringIO(newline="")
    end = "\r\n" if header.endswith("\r") else "\n"
    csv.writer(written, delimiter=delimiter, lineterminator=end).writerows(rows)
    return (start + written.getvalue().encode("latin-1") if guarded else content), guarded


def _workbook(content: bytes) -> tuple[bytes, int]:
    as_text = rb'<c\1\2 t="inlineStr"><is><t>=\3</t></is></c>'
    written, guarded = io.BytesIO(), 0
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        if sum(part.file_size for part in source.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("it is too large")
        for name in source.namelist():
            part = source.read(name)
            if name.startswith("xl/worksheets/"):
                part, count = _FORMULA_CELL.subn(as_text, part)
                guarded += count
            copy.writestr(name, part)
    return (written.getvalue() if guarded else content), guarded
