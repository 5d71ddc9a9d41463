"""The three output formats. `encode` runs on any thread; `write` takes its results in order."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, Protocol

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from junco.errors import JuncoError
from junco.output import check_destination, whole_file
from junco.scanning.cells import as_text, inert, to_frame

_ROW_GROUP_BYTES = 16 << 20
# JSON escapes only the controls below the space, but a terminal acts on these too.
_RAW_CONTROLS = [chr(code) for code in (*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))]
_ESCAPED_CONTROLS = [f"\\u{ord(control):04x}" for control in _RAW_CONTROLS]


class Writer(Protocol):
    def __init__(self, path: Path, schema: pa.Schema) -> None: ...

    def encode(self, rows: pa.RecordBatch) -> Any: ...

    def write(self, encoded: Any) -> None: ...

    def close(self) -> None: ...


class _TextWriter:
    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._file = path.open("wb")

    def write(self, encoded: bytes) -> None:
        self._file.write(encoded)

    def close(self) -> None:
        self._file.close()


class _CsvWriter(_TextWriter):
    def __init__(self, path: Path, schema: pa.Schema) -> None:
        super().__init__(path, schema)
        self.write(self.encode(pa.record_batch({name: [name] for name in schema.names})))

    def encode(self, rows: pa.RecordBatch) -> bytes:
        frame = to_frame(rows)
        texts = [name for name, dtype in frame.schema.items() if not dtype.is_numeric()]
        frame = frame.with_columns(as_text(name, frame.schema[name]) for name in texts)
        frame = frame.lazy().with_columns(inert(pl.col(name)).alias(name) for name in texts).collect()
        # Every text is quoted, or a spreadsheet that splits at semicolons would find a formula in "a;=1".
        return _lines(frame, "non_numeric")


class _JsonLinesWriter(_TextWriter):
    def encode(self, rows: pa.RecordBatch) -> bytes:
        frame = to_frame(rows)
        frame = frame.with_columns(as_text(name, dtype) for name, dtype in frame.schema.items() if dtype == pl.Binary)
        objects = pl.struct(pl.all()).struct.rename_fields(rows.schema.names).struct.json_encode()
        return _lines(frame.select(objects.str.replace_many(_RAW_CONTROLS, _ESCAPED_CONTROLS)), "never")


class _ParquetWriter:
    def __init__(self, path: Path, schema: pa.Schema) -> None:
        # Short messages seldom repeat and compress badly: Snappy saves a third of the size and triples the time.
        repetitive = ["file", "action", "kind", "tier", "error"]
        self._file = pq.ParquetWriter(
            path, schema, compression="none", use_dictionary=repetitive, write_statistics=["score"]
        )
        self._group: list[pa.RecordBatch] = []
        self._group_bytes = 0

    def encode(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        return rows

    def write(self, encoded: pa.RecordBatch) -> None:
        self._group.append(encoded)
        self._group_bytes += encoded.nbytes
        if self._group_bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        with self._file:
            self._flush()

    def _flush(self) -> None:
        group, self._group, self._group_bytes = self._group, [], 0
        if group:
            self._file.write_table(pa.Table.from_batches(group))


_WRITERS: dict[str, type[Writer]] = {".csv": _CsvWriter, ".jsonl": _JsonLinesWriter, ".parquet": _ParquetWriter}


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise JuncoError(f"cannot write {path}: the name must end in .csv, .jsonl or .parquet")
    check_destination(path)


@contextmanager
def open_writer(path: Path, schema: pa.Schema) -> Iterator[Writer]:
    """A writer whose file appears only if the block ends well."""
    check_table_name(path)
    with whole_file(path) as scratch, closing(_WRITERS[path.suffix.lower()](scratch, schema)) as writer:
        try:
            yield writer
        except pl.exceptions.PanicException as error:  # for a few of Parquet's types, such as bytes within a list
            raise JuncoError(f"cannot write {path}: a column has no form as text ({error}); write .parquet") from error


def write_table(path: Path, frame: pl.DataFrame) -> None:
    table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    with open_writer(path, table.schema) as writer:
        for rows in table.to_batches():
            writer.write(writer.encode(rows))


def _lines(frame: pl.DataFrame, quote_style: Literal["non_numeric", "never"]) -> bytes:
    buffer = BytesIO()
    frame.write_csv(buffer, include_header=False, quote_style=quote_style)
    return buffer.getvalue()
