"""CSV and its kin. Arrow parses each regular block; a block with ragged rows or stray quotes goes row by row."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.csv

from junco.readers.dialect import Dialect, UnclosedQuoteError, find_dialect
from junco.readers.grid import LAYOUT_ROWS, Layout, filled, find_layout
from junco.readers.limits import CELLS_A_BATCH
from junco.readers.options import ReadOptions
from junco.readers.source import Chunks, ReadError, Source
from junco.readers.streams import Stream, TextFile

_QUOTE, _LINE_FEED = b'"\n'


def open_delimited(file: TextFile, options: ReadOptions) -> Source:
    dialect = find_dialect(file.sample, options)
    rows, line_counts, used = [], [], 0
    for row, line_count in dialect.read_sample(file.sample):
        rows.append(row)
        line_counts.append(line_count)
        if (used := used + any(row)) == LAYOUT_ROWS:
            break
    notes: list[str] = []
    is_whole = file.sample_is_whole and sum(line_counts) >= file.sample.count("\n")
    layout = find_layout(rows, options, notes, is_whole=is_whole)
    file, lines_above = file.without_sample(), sum(line_counts[: layout.first_row])

    def read_chunks() -> Chunks:
        return layout.arrange(_read_cells(file, dialect, layout, lines_above), dialect.glue, notes)

    return Source(file.path, layout.schema, layout.text_column, read_chunks, layout.has_header, notes)


def _read_cells(file: TextFile, dialect: Dialect, layout: Layout, lines_above: int) -> Chunks:
    with file.open() as stream:
        parser = _BlockParser(dialect, layout, stream, lines_above)
        for block in stream.blocks():
            if lines_above:
                lines = block.splitlines(keepends=True)
                block, lines_above = b"".join(lines[lines_above:]), max(lines_above - len(lines), 0)
            for cells in parser.parse(block):
                yield cells, stream.progress


class _BlockParser:
    def __init__(self, dialect: Dialect, layout: Layout, stream: Stream, lines_read: int) -> None:
        self._dialect, self._layout, self._stream, self._lines_read = dialect, layout, stream, lines_read
        self._schema = pa.schema([(str(position), pa.large_string()) for position in range(layout.width)])
        self._borders_quote = np.zeros(256, dtype=bool)
        self._borders_quote[list(f'{dialect.separator}"\r\n'.encode())] = True

    def parse(self, block: bytes) -> Iterable[pa.RecordBatch]:
        """The rows that start in `block`. The last may go on in the rest of the file."""
        is_regular = not self._dialect.padded
        if is_regular and self._dialect.quotes:
            block, is_regular = self._close_quotes(block)
        if is_regular:
            try:
                return self._parse_regular(block)
            except pa.ArrowInvalid:
                pass  # Ragged rows or bad UTF-8: going row by row mends the first and names the second.
        return self._parse_irregular(block)

    def _close_quotes(self, block: bytes) -> tuple[bytes, bool]:
        """Extend the block to the end of an open field, and say whether all its quotes enclose whole fields.

        Arrow would let a stray quote swallow the rows after it without a word.
        """
        data = np.frombuffer(block, dtype=np.uint8)
        quotes = np.flatnonzero(data == _QUOTE)
        beside = data.take(np.concatenate([quotes[0::2] - 1, quotes[1::2] + 1]), mode="clip")
        if not self._borders_quote[beside].all():
            return block, False
        if len(quotes) % 2 == 0:
            return block, True
        lines = []
        for line in self._stream.rest_of_row():
            lines.append(line)
            if line.count(_QUOTE) % 2:
                return self._close_quotes(b"".join([block, *lines]))
        return b"".join([block, *lines]), False

    def _parse_regular(self, block: bytes) -> list[pa.RecordBatch]:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=self._schema.names),
            pyarrow.csv.ParseOptions(delimiter=self._dialect.separator, quote_char=self._dialect.quotes and '"'),
            pyarrow.csv.ConvertOptions(column_types=self._schema),
        )
        self._lines_read += int(np.count_nonzero(np.frombuffer(block, dtype=np.uint8) == _LINE_FEED))
        return list(table.to_batches())

    def _parse_irregular(self, block: bytes) -> Iterator[pa.RecordBatch]:
        lines = io.StringIO(block.decode(), newline="")
        following: Iterator[str] = chain(lines, map(bytes.decode, self._stream.rest_of_row()))
        rows = []
        for line in lines:
            try:
                row, line_count = self._dialect.read_row(line, following)
            except UnclosedQuoteError:
                raise ReadError(
                    f"a quote on line {self._lines_read + 1:,} is never closed; "
                    "if quotes are ordinary characters in this file, add --no-quotes"
                ) from None
            rows.append(self._fit(row))
            self._lines_read += line_count
            if len(rows) * self._layout.width >= CELLS_A_BATCH:
                yield self._batch(rows)
                rows = []
        if rows:
            yield self._batch(rows)

    def _batch(self, rows: list[list[str | None]]) -> pa.RecordBatch:
        return pa.record_batch(list(zip(*rows, strict=True)), schema=self._schema)

    def _fit(self, row: list[str]) -> list[str | None]:
        width = self._layout.width
        if not filled(row[width:]):
            return [*row[:width], *[None] * (width - len(row))]
        if self._layout.text_is_last:
            return [*row[: width - 1], self._dialect.glue.join(row[width - 1 :])]
        raise ReadError(
            f"line {self._lines_read + 1:,} has {len(row)} fields where the table has {width}; "
            f"put quotes around texts that hold {self._dialect.separator!r}, or set --separator or --format lines"
        )
