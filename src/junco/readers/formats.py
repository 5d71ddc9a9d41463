"""Which reader a file gets. A new format is a function that returns a `Source`, and a case here."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

from junco.readers.delimited import open_delimited
from junco.readers.dialect import is_table
from junco.readers.json_records import open_json, starts_as_json
from junco.readers.lines import open_lines
from junco.readers.options import ReadOptions
from junco.readers.parquet import open_parquet
from junco.readers.source import Batch, NoMessages, ReadError, Source, blaming
from junco.readers.streams import TextFile, decode_head, read_head, suffix_of
from junco.readers.telegram import Merger, open_export, open_folder
from junco.readers.workbook import open_workbook

_BINARY_READERS = {"parquet": open_parquet, "xlsx": open_workbook}
_TEXT_READERS = {
    "csv": open_delimited,
    "tsv": open_delimited,
    "json": open_json,
    "jsonl": open_json,
    "lines": open_lines,
}
_FORMATS = [*_TEXT_READERS, *_BINARY_READERS]
_SUFFIXES = {f".{name}": name for name in _FORMATS} | {".tab": "tsv", ".ndjson": "jsonl"}
_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}


def open_source(path: str | PathLike[str], options: ReadOptions | None = None) -> Source:
    """Work out a file's format and layout. Raises JuncoError, with one clear line, when that cannot be done."""
    return open_sources([path], options)[0]


def open_sources(paths: Iterable[str | PathLike[str]], options: ReadOptions | None = None) -> list[Source]:
    """Like `open_source` for each path, except that a message in several chat exports is read once."""
    merger = Merger()
    return [open_path(Path(path), options or ReadOptions(), merger) for path in paths]


def read_batches(path: str | PathLike[str], options: ReadOptions | None = None) -> Iterator[Batch]:
    """Stream a file's messages in order, beside its own columns."""
    return open_source(path, options).batches()


def open_path(path: Path, options: ReadOptions, merger: Merger) -> Source:
    with blaming(path):
        if options.format not in (None, *_FORMATS):
            raise ReadError(f"--format takes one of {', '.join(_FORMATS)}, not {options.format!r}")
        if path.is_dir():
            return open_folder(path, options, merger)
        if not path.is_file() and (path.exists() or str(path) == "-"):
            raise ReadError("save a pipe's output to a file first, or give its lines to `junco check`")
        if not (head := read_head(path)):
            raise NoMessages("the file is empty")
        if head[257:263] in (b"ustar\0", b"ustar ") or (head.startswith(b"PK") and suffix_of(path) == ".zip"):
            raise ReadError("this is an archive; unpack it first")
        name = options.format or _MAGIC.get(head[:4]) or _SUFFIXES.get(suffix_of(path))
        if name in _BINARY_READERS:
            return _BINARY_READERS[name](path, options)
        if name in (None, "json") and (source := open_export(path, options, merger)):
            return source
        file = decode_head(path, head, options.encoding)
        if options.format == "tsv":
            options = replace(options, separator=options.separator or "\t")
        return _TEXT_READERS[name or _format_of_content(file, options)](file, options)


def _format_of_content(file: TextFile, options: ReadOptions) -> str:
    if starts_as_json(file.sample):
        return "json"
    return "csv" if options.separator or is_table(file.sample, options) else "lines"
