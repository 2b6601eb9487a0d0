"""The limits on input, and the errors for input that is past them."""

from dataclasses import dataclass

from codeact.core.errors import InputError

FILE_BYTES = 2 * 2**30
JSON_BYTES = 512 * 2**20
MARKUP_BYTES = 256 * 2**20
CELL_BYTES = 16 * 2**20
COLUMNS = 20_000
CELLS = 250_000_000
LINES = 4_000_000_000
"""The most lines of a file that is read in parts."""
SHEET_CELLS = 50_000_000
SPARSE_CELLS = 5_000_000
FILES = 1000
FREE_EXPANSION = 256 * 2**20
"""A compressed file may always expand to this; beyond it, by at most `EXPANSION` times."""
EXPANSION = 200


def check_size(label: str, size: int, limit: int = FILE_BYTES) -> None:
    if size > limit:
        raise InputError(f"{label} is larger than the limit of {_size(limit)}. Split or filter it.")


@dataclass
class Packed:
    """A file that may expand: it is compressed, or it stores a repeated text only once."""

    label: str
    size: int
    text_bytes: int = 0
    """How much text has been unpacked from it so far."""

    def check(self, expanded: int, in_memory: bool = True) -> None:
        limit = max(FREE_EXPANSION, self.size * EXPANSION)
        limit = min(FILE_BYTES, limit) if in_memory else limit
        if expanded > limit:
            raise InputError(
                f"{self.label} expands past the limit of {_size(limit)} for a compressed file of "
                "its size. Unpack it, save it as CSV, or split it."
            )

    def add_text(self, size: int, in_memory: bool = True) -> None:
        """Count text that is about to be unpacked, and refuse the file if it is too much."""
        self.text_bytes += size
        self.check(self.text_bytes, in_memory)


def check_sparse(where: str, rows: int, columns: int, filled: int, advice: str) -> None:
    """Refuse a sheet or JSON that is too large, or nearly all blank: blanks take memory too."""
    if rows * columns > max(SPARSE_CELLS, filled * 100):
        raise InputError(
            f"{where} has {rows:,} rows and {columns:,} columns, but is nearly empty, which is "
            f"past the limit. {advice}"
        )
    check_shape(where, rows, columns, SHEET_CELLS)


def check_repeated(what: str, size: int) -> None:
    """Refuse to copy a label into many rows, if all the copies take `size` bytes."""
    if size > FREE_EXPANSION:
        raise InputError(
            f"{what} would fill more than the limit of {_size(FREE_EXPANSION)} once repeated in "
            "each row. Shorten them, or pass --raw."
        )


def check_shape(label: str, rows: int, columns: int, cells: int = CELLS) -> None:
    if columns > COLUMNS:
        raise InputError(f"{label} has more than the limit of {COLUMNS:,} columns. Keep fewer.")
    if rows * columns > cells:
        raise InputError(f"{label} has more than the limit of {cells:,} cells. Split or filter it.")


def check_rows(label: str, lines: int) -> None:
    if lines > LINES:
        raise InputError(f"{label} has more than the limit of {LINES:,} lines. Split or filter it.")


def too_long(where: str) -> InputError:
    return InputError(
        f"{where}: a line or cell is longer than the limit of {_size(CELL_BYTES)}. "
        "Check that the file is a table, and that its quotes are closed."
    )


def _size(size: int) -> str:
    return f"{size / 2**30:.3g} GB" if size >= 2**30 else f"{size / 2**20:.4g} MB"
