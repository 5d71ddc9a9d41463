"""Rows whose columns have names and types of their own, and may be nested."""

from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from junco.readers.columns import (
    SAMPLE_ROWS,
    check_width,
    choose_text_column,
    guess_note,
    is_text_name,
    last_name,
    sample_of,
)
from junco.readers.options import ReadOptions
from junco.readers.source import Chunks, ReadError, Source


def open_records(path: Path, head: pa.RecordBatch, read_chunks: Callable[[], Chunks], options: ReadOptions) -> Source:
    """The columns stay as they are, unless the text or a column that the options name is within one."""
    check_width(head.num_columns)
    flat = _flattened(head.slice(0, SAMPLE_ROWS))
    if len(set(flat.schema.names)) < flat.num_columns:
        raise ReadError("two columns have the same name")
    notes: list[str] = []
    sample = sample_of(flat)
    text_column = choose_text_column(sample, options, notes)
    inner = [name for name in sample if name not in head.schema.names]
    if not options.text_column and not notes:
        is_named = is_text_name(last_name(text_column), options)
        rivals = [name for name in inner if name != text_column and is_text_name(last_name(name), options)]
        if rivals and last_name(text_column) != "text":
            notes.append(f"{guess_note(text_column)}, such as {rivals[0]!r}")
        elif not is_named and len(sample) < flat.num_columns:
            notes.append(guess_note(text_column))
    wanted = {text_column, options.label_column, options.chat_column, options.sender_column, options.time_column}
    if wanted.isdisjoint(inner):
        return Source(path, head.schema.remove_metadata(), text_column, read_chunks, notes=notes)

    def read_flat_chunks() -> Chunks:
        return ((_flattened(rows), progress) for rows, progress in read_chunks())

    return Source(path, flat.schema, text_column, read_flat_chunks, notes=notes)


def _flattened(rows: pa.RecordBatch) -> pa.RecordBatch:
    """With a column such as `sms.text` for each field of a structure."""
    table = pa.table(rows)
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return pa.record_batch([column.combine_chunks() for column in table.columns], names=table.schema.names)
