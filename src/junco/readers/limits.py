"""Sizes past which a file is refused, since reading it could take all of a machine's memory."""

MOST_ROW_BYTES = 16 << 20  # of a line, a row or a record
MOST_DOCUMENT_BYTES = 64 << 20  # of a web page, or of JSON that is not a plain list
MOST_WORKBOOK_BYTES = 512 << 20  # unpacked
MOST_SHEET_CELLS = 20_000_000
MOST_COLUMNS = 1000
MOST_JSON_DEPTH = 32

CELLS_A_BATCH = 1 << 20
"""Rows that lack most of a table's columns are far larger in memory than in the file."""


def megabytes(limit: int) -> str:
    return f"{limit >> 20} MB"
