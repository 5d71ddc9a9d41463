"""Finding exports, and reading them as one table. The two parsers load only when a file may need them."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from junco.readers.options import ReadOptions
from junco.readers.source import Chunks, ReadError, Source, blaming, count_of
from junco.readers.streams import TextFile, suffix_of
from junco.readers.telegram.content import peek
from junco.readers.telegram.merging import Merger
from junco.readers.telegram.message import SCHEMA, Entries

_BATCH_ROWS = 8192
_MOST_CHATS_LISTED = 20
_PAGE = re.compile(r"messages(\d*)\.html(\.\w+)?", re.IGNORECASE)
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html)", re.IGNORECASE)


class NoExport(ReadError):
    """A folder that holds other files, or none."""


class _Export(NamedTuple):
    files: Sequence[TextFile]
    read: Callable[[list[str]], Entries]


def open_export(path: Path, options: ReadOptions, merger: Merger) -> Source | None:
    """None when the file is something else that may hold messages."""
    file = peek(path, options.encoding)
    if _WEB_PAGE.match(file.sample):
        if not (export := _html_export([file])):
            fix = "name the export's folder" if path.name == "export_results.html" else "--format lines reads any text"
            raise ReadError(f"this web page holds no Telegram messages; {fix}")
    elif not (export := _json_export(file)):
        return None
    return _source(path, [export], merger, [])


def open_folder(path: Path, options: ReadOptions, merger: Merger) -> Source:
    """Every export in a folder and below it. JSON comes first, since of two copies of a message it says more."""
    of_json: list[_Export] = []
    of_html: list[_Export] = []
    notes = []

    def look_at(file: Path) -> TextFile:
        with blaming(file):
            return peek(file, options.encoding)

    for parent, folders, names in os.walk(
        path, onerror=lambda error: notes.append(f"could not search {error.filename}")
    ):
        found = len(of_json) + len(of_html)
        wanted = (
            Path(parent, name) for name in sorted(names) if re.search(r"(?i)\.(json|html)(\.(gz|xz|bz2|zst))?$", name)
        )
        files = [file for file in wanted if file.is_file()]
        for file in files:
            if suffix_of(file) == ".json" and (export := _json_export(look_at(file))):
                of_json.append(export)
            elif file.name == "result.json":
                notes.append(f"skipped {file.relative_to(path)}, which is not a Telegram export")
        numbered = sorted((int(page[1] or 1), file) for file in files if (page := _PAGE.fullmatch(file.name)))
        if export := _html_export([look_at(file) for _, file in numbered]):
            of_html.append(export)
        elif numbered:
            notes.append(f"skipped {numbered[0][1].relative_to(path)}, which is not a Telegram export")
        is_export = len(of_json) + len(of_html) > found
        # An export's own files/ holds what members attached.
        folders[:] = sorted(name for name in folders if not (is_export and name == "files"))
    if not of_json and not of_html:
        cause = notes[0] if notes else "name other files one by one"
        raise NoExport(f"this folder holds no Telegram export (result.json or messages.html); {cause}")
    return _source(path, of_json + of_html, merger, notes)


def _json_export(file: TextFile) -> _Export | None:
    if not file.sample.lstrip().startswith("{"):
        return None
    from junco.readers.telegram.json_export import is_json_export, read_json_export

    return _Export([file], lambda notes: read_json_export(file, notes)) if is_json_export(file) else None


def _html_export(pages: Sequence[TextFile]) -> _Export | None:
    from junco.readers.telegram.html_export import is_html_export, read_html_export

    return _Export(pages, lambda notes: read_html_export(pages, notes)) if any(map(is_html_export, pages)) else None


def _source(path: Path, exports: Sequence[_Export], merger: Merger, notes: list[str]) -> Source:
    numbers = [merger.add_export() for _ in exports]
    sizes = [sum(file.path.stat().st_size for file in export.files) for export in exports]
    total = sum(sizes)

    def read_chunks() -> Chunks:
        rows: list[tuple[Any, ...]] = []
        chats: Counter[str] = Counter()
        service = repeats = done = 0
        for number, export, size in zip(numbers, exports, sizes, strict=True):
            with blaming(export.files[0].path):
                for chat, message, progress in export.read(notes):
                    name = merger.name(chat)
                    if message is None:
                        service += 1
                    elif merger.is_repeat(number, name, message):
                        repeats += 1
                    else:
                        chats[name] += 1
                        rows.append((name, *message))
                    if len(rows) == _BATCH_ROWS:
                        yield _batch(rows), (done + size * progress) / total
                        rows = []
            done += size
        if rows:
            yield _batch(rows), 1.0
        if service:
            notes.append(f"left out {count_of(service, 'service message')}")
        if repeats:
            notes.append(f"left out {count_of(repeats, 'message')} already read from another export")
        if not chats and not repeats:
            notes.append("the export holds no messages")
        if len(chats) > 1:
            listed = [f"{name!r} ({count:,})" for name, count in chats.most_common(_MOST_CHATS_LISTED)]
            rest = ["`junco chats list` shows all"] if len(chats) > len(listed) else []
            notes.append(f"found {count_of(len(chats), 'chat')}: {', '.join(listed + rest)}")

    files = tuple(file.path for export in exports for file in export.files)
    return Source(path, SCHEMA, "text", read_chunks, notes=notes, export_files=files)


def _batch(rows: list[tuple[Any, ...]]) -> pa.RecordBatch:
    return pa.record_batch(list(zip(*rows, strict=True)), schema=SCHEMA)
