"""What every reader hands back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from gzip import BadGzipFile
from lzma import LZMAError
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import fastexcel
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from junco.errors import JuncoError

Chunks = Iterator[tuple[pa.RecordBatch, float]]
"""Consecutive rows, each run with the share of the file that has been read by its end."""

_BAD_COMPRESSION = (EOFError, BadGzipFile, BadZipFile, LZMAError, ZlibError)
_DAMAGE = (
    *_BAD_COMPRESSION,
    pa.ArrowException,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    fastexcel.FastExcelError,
)


class ReadError(Exception):
    """What is wrong with a file. `blaming` adds which file it is."""


class NoMessages(ReadError):
    """Such as a log that has just been rotated."""

    def __init__(self, cause: str = "the file holds no messages") -> None:
        super().__init__(cause)


@dataclass(frozen=True)
class Batch:
    """Consecutive messages of one file."""

    text: pa.Array
    """The messages, as strings; null where a row has none."""
    columns: pa.RecordBatch
    """The file's own columns, the text column among them."""
    progress: float
    """The share of the file that has been read by the end of this batch."""


@dataclass(frozen=True)
class Source:
    """A file whose layout is known and whose rows are still to be read."""

    path: Path
    schema: pa.Schema
    text_column: str
    read_chunks: Callable[[], Chunks]
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    """What was skipped, joined or guessed. Complete once the last batch has been read."""
    export_files: tuple[Path, ...] = ()
    """The files of the chat exports at `path`, if that is what it holds."""

    @property
    def files(self) -> tuple[Path, ...]:
        return self.export_files or (self.path,)

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)

    def batches(self) -> Iterator[Batch]:
        """Stream the rows in file order, without those that are wholly empty."""
        with blaming(self.path):
            messages = 0
            for chunk, progress in self.read_chunks():
                rows = _without_empty_rows(chunk, self.text_column)
                if rows.num_rows:
                    messages += rows.num_rows
                    yield Batch(as_text(rows[self.text_column]), rows, progress)
            if not messages and not self.export_files:  # a chat may hold only service messages
                raise NoMessages


def refuse_to_replace(sources: Iterable[Source], *outputs: Path | None) -> None:
    files = [file for source in sources for file in source.files]
    for output in outputs:
        if output and output.exists() and any(map(output.samefile, files)):
            raise JuncoError(f"{output} is one of the files to read; choose another name for the output")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while reading `path` into one line that names it."""
    try:
        yield
    except ReadError as error:
        raise JuncoError(f"{path}: {error}") from error
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "the expected encoding")
        raise JuncoError(f"{path}: not all of the file is {encoding}; name its encoding with --encoding") from error
    except _DAMAGE as error:
        cause = str(error).strip().partition("\n")[0][:160]
        raise JuncoError(f"{path}: the file is damaged or cut short ({cause})") from error
    except OSError as error:
        raise JuncoError(f"{path}: {error.strerror or ' '.join(str(error).split())}") from error


def as_text(column: pa.Array) -> pa.Array:
    return column if pa.types.is_large_string(column.type) else column.cast(pa.large_string())


def is_blank(texts: pa.Array) -> pa.Array:
    return pc.or_(pc.equal(pc.binary_length(texts), 0), pc.utf8_is_space(texts)).fill_null(True)


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _without_empty_rows(rows: pa.RecordBatch, text_column: str) -> pa.RecordBatch:
    empty = is_blank(as_text(rows[text_column]))
    for column in rows.columns:
        if not empty.true_count:
            return rows
        empty = pc.and_(empty, is_blank(column) if pa.types.is_large_string(column.type) else column.is_null())
    return rows.filter(pc.invert(empty))
