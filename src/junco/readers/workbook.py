"""Excel workbooks."""

import re
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import fastexcel
import pyarrow as pa

from junco.readers.columns import SAMPLE_ROWS, listing
from junco.readers.grid import LAYOUT_ROWS, Rows, find_layout, find_named_header, has_label_column
from junco.readers.labels import plain
from junco.readers.limits import MOST_SHEET_CELLS, MOST_WORKBOOK_BYTES, megabytes
from junco.readers.options import ReadOptions
from junco.readers.source import Chunks, NoMessages, ReadError, Source, as_text
from junco.readers.streams import BLOCK_BYTES, open_stream

_COLUMN, _ROW = re.compile(rb'c r="([A-Z]{1,3})'), re.compile(rb'row r="(\d{1,9})')


def open_workbook(path: Path, options: ReadOptions) -> Source:
    with open_stream(path) as stream:
        content = stream.content.read(MOST_WORKBOOK_BYTES + 1)
    try:
        _check_size(content)
    except (RuntimeError, ValueError) as error:  # what zipfile raises for damaged headers
        raise BadZipFile(error) from error
    workbook = fastexcel.read_excel(content)
    names = workbook.sheet_names
    if options.sheet and not (names := [name for name in names if plain(name) == plain(options.sheet)]):
        raise ReadError(f"no sheet is called {options.sheet!r}; --sheet takes one of {listing(workbook.sheet_names)}")
    sheets = {name: workbook.load_sheet(name, header_row=None, dtypes="string").to_arrow() for name in names}
    notes: list[str] = []
    cells = _choose_sheet({name: sheet for name, sheet in sheets.items() if sheet.num_rows}, options, notes)
    layout = find_layout(_rows(cells[:LAYOUT_ROWS]), options, notes, is_whole=len(cells) <= LAYOUT_ROWS)

    def read_chunks() -> Chunks:
        body = pa.record_batch([as_text(column) for column in cells.columns], names=cells.schema.names)
        # Texts overflow on a sheet when it was made from a CSV file.
        return layout.arrange(iter([(body.slice(layout.first_row), 1.0)]), ",", notes)

    return Source(path, layout.schema, layout.text_column, read_chunks, layout.has_header, notes)


def _check_size(content: bytes) -> None:
    """The parser fills the whole rectangle up to a sheet's farthest cell, and aborts the process if it cannot."""
    archive = ZipFile(BytesIO(content)) if content.startswith(b"PK") else None
    parts = archive.infolist() if archive else []
    if max(len(content), sum(part.file_size for part in parts)) > MOST_WORKBOOK_BYTES:
        raise ReadError(
            f"the workbook unpacks to more than the limit of {megabytes(MOST_WORKBOOK_BYTES)}; save it as CSV"
        )
    for part in parts:
        if not archive or "/worksheets/" not in part.filename:
            continue
        columns, last_row, tail = {b"A"}, 1, b""
        with archive.open(part) as sheet:
            while block := sheet.read(BLOCK_BYTES):
                block, tail = tail + block, block[-20:]
                columns.update(_COLUMN.findall(block))
                last_row = max([last_row, *map(int, _ROW.findall(block))])
        last = max(columns, key=lambda letters: (len(letters), letters))
        if (
            last_row * sum((letter - ord("@")) * 26**place for place, letter in enumerate(last[::-1]))
            > MOST_SHEET_CELLS
        ):
            raise ReadError(
                f"a sheet reaches to {last.decode()}{last_row}, past the limit of {MOST_SHEET_CELLS:,} cells; "
                "delete its stray cells, or save it as CSV"
            )


def _choose_sheet(sheets: dict[str, pa.RecordBatch], options: ReadOptions, notes: list[str]) -> pa.RecordBatch:
    if not sheets:
        raise NoMessages
    heads = {name: _rows(cells.slice(0, SAMPLE_ROWS)) for name, cells in sheets.items()}
    tables = [
        name for name, rows in heads.items() if find_named_header(rows, options) is not None or has_label_column(rows)
    ]
    chosen, *others = tables or sheets
    if others:
        raise ReadError(f"sheets {listing([chosen, *others])} could each hold the messages; pick one with --sheet")
    if len(sheets) > 1:
        notes.append(f"read only the sheet {chosen!r}; --sheet picks another")
    return sheets[chosen]


def _rows(cells: pa.RecordBatch) -> Rows:
    return list(zip(*(as_text(column).fill_null("").to_pylist() for column in cells.columns), strict=True))
