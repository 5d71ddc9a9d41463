"""Folders and patterns, as the files that they stand for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from glob import glob, has_magic
from pathlib import Path

from junco.errors import JuncoError
from junco.readers.formats import open_path
from junco.readers.options import ReadOptions
from junco.readers.source import NoMessages, Source, count_of
from junco.readers.telegram import Merger, NoExport

Note = tuple[Path, str]


def find_sources(paths: Iterable[Path], options: ReadOptions | None = None) -> tuple[list[Source], list[Note]]:
    """A pattern stands for its matches, and a folder without exports for the files in it and below it.

    A file is read once however often it is named. Empty ones are skipped with a note, unless there are no others.
    """
    merger, seen = Merger(), set[Path]()
    empty: dict[Path, JuncoError] = {}

    def opened(path: Path) -> Iterator[Source]:
        if (resolved := path.absolute()) in seen:
            return
        seen.add(resolved)
        try:
            yield open_path(path, options or ReadOptions(), merger)
        except JuncoError as error:
            if isinstance(error.__cause__, NoMessages):
                empty[path] = error
            elif isinstance(error.__cause__, NoExport):
                if not (files := _files_below(path)):
                    raise JuncoError(f"{path}: the folder holds no files") from None
                for file in files:
                    yield from opened(file)
            else:
                raise

    sources = [source for pattern in paths for path in _matches(pattern) for source in opened(path)]
    if empty and not sources:
        raise next(iter(empty.values()))
    return sources, [(path, "skipped, as it holds no messages") for path in empty]


def note_lines(notes: Iterable[Note]) -> list[str]:
    """A line for each note, however many files have it.

    >>> note_lines([(Path("a"), "odd"), (Path("b"), "odd"), (Path("b"), "late")])
    ['a and 1 other file: odd', 'b: late']
    """
    files = defaultdict(list)
    for path, note in notes:
        files[note].append(path)
    return [
        f"{first} and {count_of(len(others), 'other file')}: {note}" if others else f"{first}: {note}"
        for note, (first, *others) in files.items()
    ]


def _matches(pattern: Path) -> list[Path]:
    if pattern.exists() or not has_magic(str(pattern)):
        return [pattern]
    if not (found := set(map(Path, glob(str(pattern), recursive=True)))):  # noqa: PTH207  # it may be absolute
        raise JuncoError(f"{pattern}: no file matches")
    return sorted(each for each in found if found.isdisjoint(each.parents))


def _files_below(folder: Path) -> list[Path]:
    """Without hidden files, and the markers that Spark and Hadoop leave."""
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return [file for file in files if not any(part[0] in "._" for part in file.relative_to(folder).parts)]
