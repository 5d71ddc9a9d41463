"""Which reader a file gets. A new format is a function that returns a `Source`, and a case here."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from glob import glob, has_magic
from os import PathLike
from pathlib import Path

from junco.errors import JuncoError
from junco.readers.delimited import open_delimited
from junco.readers.dialect import is_table
from junco.readers.json_records import open_json, starts_as_json
from junco.readers.lines import open_lines
from junco.readers.options import ReadOptions
from junco.readers.parquet import open_parquet
from junco.readers.source import Batch, ReadError, Source, blaming
from junco.readers.streams import TextFile, decode_head, read_head, suffix_of
from junco.readers.telegram import Merger, NoExport, open_export, open_folder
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


def open_sources(
    paths: Iterable[str | PathLike[str]], options: ReadOptions | None = None, *, expand: bool = False
) -> list[Source]:
    """Like `open_source` for each path, except that a message in several chat exports is read once.

    With `expand`, a pattern stands for its matches, and a folder without exports for the files in it and below it.
    """
    merger, given = Merger(), options or ReadOptions()

    def opened(path: Path) -> list[Source]:
        if not path.exists() and has_magic(str(path)):
            if not (found := sorted(map(Path, glob(str(path), recursive=True)))):  # noqa: PTH207  # it may be absolute
                raise JuncoError(f"{path}: no file matches")
            outermost = set(found)
            return [source for each in found if outermost.isdisjoint(each.parents) for source in opened(each)]
        try:
            return [_open(path, given, merger)]
        except JuncoError as error:
            if isinstance(error.__cause__, NoExport) and (files := _files_below(path)):
                return [_open(file, given, merger) for file in files]
            raise

    if expand:
        return [source for path in paths for source in opened(Path(path))]
    return [_open(Path(path), given, merger) for path in paths]


def _files_below(folder: Path) -> list[Path]:
    """Without hidden files, and the markers that Spark and Hadoop leave."""
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return [file for file in files if not any(part[0] in "._" for part in file.relative_to(folder).parts)]


def read_batches(path: str | PathLike[str], options: ReadOptions | None = None) -> Iterator[Batch]:
    """Stream a file's messages in order, beside its own columns."""
    return open_source(path, options).batches()


def _open(path: Path, options: ReadOptions, merger: Merger) -> Source:
    with blaming(path):
        if options.format not in (None, *_FORMATS):
            raise ReadError(f"--format takes one of {', '.join(_FORMATS)}, not {options.format!r}")
        if path.is_dir():
            return open_folder(path, options, merger)
        if path.exists() and not path.is_file():
            raise ReadError("save a pipe's output to a file first")
        if not (head := read_head(path)):
            raise ReadError("the file is empty")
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
