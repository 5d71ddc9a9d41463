"""Cells as people lay them out, in delimited text or on a sheet: titles, a header or none, unnamed columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from junco.readers.columns import (
    SAMPLE_ROWS,
    check_width,
    choose_text_column,
    holds_label_words,
    is_label_name,
    is_text_name,
)
from junco.readers.labels import MEANS_SPAM, plain
from junco.readers.options import ReadOptions
from junco.readers.source import Chunks, NoMessages, ReadError, count_of, is_blank

Rows = Sequence[Sequence[str]]

LAYOUT_ROWS = 1000
_MOST_TITLE_ROWS = 20
_UNNAMED = re.compile(r"\s*|Unnamed: \d+")  # The second is how pandas saves the first.
_NAME = re.compile(r"[^\W\d][\w-]{0,30}(?: [\w-]{1,20}){0,2}")


@dataclass(frozen=True)
class Layout:
    first_row: int
    """How many rows lie above the first message."""
    has_header: bool
    width: int
    columns: dict[str, int]
    """Each column's position."""
    text_column: str
    overflow: range
    """The unnamed columns right of the text, where the rest of a text with unquoted separators lands."""

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, pa.large_string()) for name in self.columns])

    @property
    def text_is_last(self) -> bool:
        return self.overflow.stop == self.width

    def arrange(self, cells: Chunks, separator: str, notes: list[str]) -> Chunks:
        """Name the columns, and put overflowing texts together again."""
        joined = 0
        for chunk, progress in cells:
            columns = {name: chunk.column(position) for name, position in self.columns.items()}
            rest = pa.nulls(chunk.num_rows, pa.large_string())
            for part in map(chunk.column, reversed(self.overflow)):
                rest = pc.coalesce(_join(part, separator, rest), pc.if_else(is_blank(part), None, part))
            if rest.null_count < len(rest):
                text = columns[self.text_column]
                columns[self.text_column] = pc.coalesce(_join(text, separator, rest), text)
                joined += len(rest) - rest.null_count
            yield pa.record_batch(columns), progress
        if joined:
            notes.append(f"joined {count_of(joined, 'text')} that ran over into unnamed columns")


def find_layout(rows: Rows, options: ReadOptions, notes: list[str], *, is_whole: bool) -> Layout:
    """Work out the layout from the first rows, or from all of them (`is_whole`)."""
    top, has_header = _find_top(rows, options, notes) if any(map(filled, rows)) else (0, False)
    first_row = top + has_header
    body = [row for row in rows[first_row:] if filled(row)]
    if not body:
        raise NoMessages if is_whole else ReadError("found no whole row of messages at the start of the file")
    if titles := sum(map(bool, map(filled, rows[:top]))):
        notes.append(f"skipped {count_of(titles, 'row')} above the table")

    width = len(rows[top]) if has_header else _usual_width(body)
    check_width(width)
    body = [row[:width] for row in body]
    given = [name.strip() for name in rows[top]] if has_header else [""] * width
    unnamed = {position for position, name in enumerate(given) if _UNNAMED.fullmatch(name)}
    columns = _name_columns(given, unnamed)
    values = list(zip_longest(*body, fillvalue="")) + [()] * width
    unused = {position for position in unnamed if not filled(values[position])}
    sample = {name: values[position][:SAMPLE_ROWS] for name, position in columns.items()}
    if not options.text_column and not has_header and len(unused) < width:
        sample = {name: column for name, column in sample.items() if columns[name] not in unused}
    text_column = choose_text_column(sample, options, notes)

    end = start = columns[text_column] + 1
    # Without a header no column has a name, so only one that is mostly empty can be overflow.
    while end in unnamed and len(filled(values[end])) <= len(body) / (1 if has_header else 4):
        if holds_label_words(values[end][:SAMPLE_ROWS]):
            break
        end += 1
    dropped = {*range(start, end), *(unused - {start - 1} if is_whole else ())}
    columns = {name: position for name, position in columns.items() if position not in dropped}
    return Layout(first_row, has_header, width, columns, text_column, range(start, end))


def find_named_header(rows: Rows, options: ReadOptions) -> int | None:
    """The row that names a text column, unless messages come before it."""
    candidates = []
    for number, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        # "spam" is a column name as well as a label.
        if any(_is_value(cell) and not is_label_name(cell) for cell in row) and not _is_comment(row):
            break
        stands_apart = number == 0 or not filled(rows[number - 1]) or _is_comment(rows[number - 1])
        if any(is_text_name(cell, options) for cell in row) and (stands_apart or len(filled(row)) > 1):
            candidates.append(number)
        if any(plain(cell) == "spam" for cell in row) and len(filled(row)) > 1:
            break
    return max(candidates, key=lambda number: len(filled(rows[number])), default=None)


def has_label_column(rows: Rows) -> bool:
    columns = zip_longest(*(row for row in rows[:SAMPLE_ROWS] if filled(row)), fillvalue="")
    return any(holds_label_words(column) and len(filled(column)) > len(column) / 2 for column in columns)


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _find_top(rows: Rows, options: ReadOptions, notes: list[str]) -> tuple[int, bool]:
    """Where the table starts, and whether it starts with a header."""
    if options.header is not False and (header := find_named_header(rows, options)) is not None:
        return header, True
    used = [number for number, row in enumerate(rows) if filled(row)][:SAMPLE_ROWS]
    if _usual_width([filled(rows[number]) for number in used]) == 1:
        return used[0], bool(options.header)
    top = next(number for number in used if not _is_title(rows[number]) or number == used[-1])
    if options.header is not None:
        return top, options.header
    names = filled(rows[top])
    if any(_is_value(name) and plain(name) != "spam" for name in names):
        return top, False
    columns = zip_longest(*(rows[number] for number in used if number >= top), fillvalue="")
    for first, *rest in columns:
        if rest and (holds_label_words(rest) or all(map(_is_value, filled(rest) or [""]))):
            return top, not _is_value(first) or not holds_label_words(rest)
    if has_header := all(_NAME.fullmatch(name.strip()) and not _is_value(name) for name in names):
        notes.append("took the first row for column names; --no-header reads it as a message")
    return top, has_header


def _is_value(cell: str) -> bool:
    """A label or a number, which a column's name is not."""
    return len(cell) < 40 and (plain(cell).isdecimal() or (plain(cell) in MEANS_SPAM and len(plain(cell)) > 1))


def _is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith("# ")


def _is_title(row: Sequence[str]) -> bool:
    return _is_comment(row) or (len(filled(row)) == 1 and not _is_value(filled(row)[0]))


def _usual_width(rows: Rows) -> int:
    """The most common number of cells; a label and a text with unquoted separators count as two."""
    widths = [len(row) for row in rows]
    usual = max(sorted(set(widths)), key=widths.count)
    ragged = widths.count(usual) < 0.9 * len(widths)
    return 2 if usual > 2 and ragged and has_label_column([row[:1] for row in rows]) else usual


def _name_columns(given: Sequence[str], unnamed: set[int]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for position, given_name in enumerate(given):
        name = f"column_{position + 1}" if position in unnamed else given_name
        while name in columns:
            name += f"_{position + 1}"
        columns[name] = position
    return columns


def _join(start: pa.Array, separator: str, rest: pa.Array) -> pa.Array:
    """Null where `rest` is."""
    return pc.binary_join_element_wise(start.fill_null(""), rest, pa.scalar(separator, pa.large_string()))
