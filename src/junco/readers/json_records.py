"""JSON Lines, and JSON documents that hold a list of messages."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from junco.readers.columns import SAMPLE_ROWS, check_width, is_text_name, listing
from junco.readers.json_text import Nesting, check_nesting_of_lines, line_ends, list_entries, without_lone_surrogates
from junco.readers.limits import CELLS_A_BATCH, MOST_DOCUMENT_BYTES, megabytes
from junco.readers.options import ReadOptions
from junco.readers.records import open_records
from junco.readers.source import Chunks, NoMessages, ReadError, Source
from junco.readers.streams import BLOCK_BYTES, TextFile, suffix_of

Blocks = Iterator[tuple[bytes, float]]
"""Records as lines of JSON, with the share of the file that has been read."""
Types = dict[str, pl.DataType]

_RECORDS_A_BLOCK = 20_000
_RECORDS_AN_INFERENCE = 1000  # its cost grows with their square if each has a key of its own
_MOST_FIELDS = 200  # an object with more is a mapping, such as from user ids


def starts_as_json(sample: str) -> bool:
    """Whether text opens with an object or a list of strings. A message may open with a bracket too."""
    return bool(re.match(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:|\s*\[\s*"[^\n]*"\s*[,\]]\s*$', sample[:4096], re.MULTILINE))


def open_json(file: TextFile, options: ReadOptions) -> Source:
    """Files named .json often hold JSON Lines, and the other way round, so the content decides."""
    first, _, rest = file.sample.strip().replace("\r", "\n").partition("\n")
    is_line = first.startswith("{") and first.rstrip().endswith("}") and rest
    has_long_lines = not rest and not file.sample_is_whole and suffix_of(file.path) in (".jsonl", ".ndjson")
    file = file.without_sample()
    if first.startswith("["):
        return _open_blocks(file.path, lambda: _list_blocks(file), "entry", options)
    if first.startswith('"') or is_line or has_long_lines:
        return _open_blocks(file.path, lambda: _line_blocks(file, of_strings=first[0] == '"'), "line", options)
    lines = _as_objects(json.dumps(record).encode() for record in _load_records(file, options))
    return _open_blocks(file.path, lambda: iter([(lines, 1.0)]), "entry", options)


def _line_blocks(file: TextFile, *, of_strings: bool) -> Blocks:
    with file.open() as stream:
        for block in stream.blocks():
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield _as_objects(block.splitlines()) if of_strings else block, stream.progress


def _list_blocks(file: TextFile) -> Blocks:
    with file.open() as stream:
        for entries in list_entries(iter(partial(stream.content.read, BLOCK_BYTES), b"")):
            yield _as_objects(entries), stream.progress


def _as_objects(values: Iterable[bytes]) -> bytes:
    lines = [value if value[:1] == b"{" or not value.strip() else b'{"text":%b}' % value for value in values]
    return b"\n".join([*lines, b""])


def _load_records(file: TextFile, options: ReadOptions) -> list[Any]:
    with file.open() as stream:
        content = stream.content.read(MOST_DOCUMENT_BYTES + 1)
    if len(content) > MOST_DOCUMENT_BYTES:
        raise ReadError(
            f"JSON that is not a list has a limit of {megabytes(MOST_DOCUMENT_BYTES)}; "
            "save the messages as a list or as JSON Lines"
        )
    nesting = Nesting()
    for start in range(0, len(content), BLOCK_BYTES):
        nesting.follow(content[start : start + BLOCK_BYTES])
    try:
        document = json.loads(content.decode(), parse_int=_number)
    except json.JSONDecodeError as error:
        raise ReadError(f"line {error.lineno:,}, column {error.colno:,} is not valid JSON ({error.msg})") from None
    if not isinstance(document, dict):
        return [document]
    lists = [key for key, value in document.items() if isinstance(value, list) and value and type(value[0]) is dict]
    texts = [value for key, value in document.items() if is_text_name(key, options) and key not in lists]
    if texts and all(isinstance(value, dict) for value in document.values()):  # As pandas saves a table.
        return [{name: column.get(row) for name, column in document.items()} for row in texts[0]]
    if texts and isinstance(texts[0], list):
        columns = {name: column for name, column in document.items() if isinstance(column, list)}
        return [dict(zip(columns, row, strict=True)) for row in zip_longest(*columns.values())]
    if texts or not lists:
        return [document]
    if len(lists) > 1:
        raise ReadError(f"{listing(lists)} could each be the list of messages; save the one you mean as its own file")
    return list(document[lists[0]])


def _open_blocks(path: Path, read_blocks: Callable[[], Blocks], unit: str, options: ReadOptions) -> Source:
    # A key may first appear on the last line, and an output file needs all its columns up front: hence two passes.
    types: Types = {}
    for run in _runs(read_blocks(), _RECORDS_AN_INFERENCE):
        check_nesting_of_lines(run.lines)
        for name, dtype in _frame(run, unit, None).schema.items():
            types[name] = _common_type(types.get(name, dtype), dtype)
        check_width(len(types))
    _check_keys(types)
    if not types:
        raise NoMessages
    most_rows = min(CELLS_A_BATCH // sum(map(_fields, types.values())) + 1, _RECORDS_A_BLOCK)

    def read_chunks(most_rows: int = most_rows) -> Chunks:
        for run in _runs(read_blocks(), most_rows):
            for rows in _frame(run, unit, types).rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).to_batches():
                yield rows, run.progress

    head, _ = next(read_chunks(SAMPLE_ROWS))
    return open_records(path, head, read_chunks, options)


class _Run(NamedTuple):
    lines: bytes
    first: int
    progress: float


def _runs(blocks: Blocks, most_lines: int) -> Iterator[_Run]:
    above, before = 0, 0.0
    for block, progress in blocks:
        ends = line_ends(block)
        cuts = [0, *(ends[most_lines - 1 : -1 : most_lines] + 1).tolist(), len(block)]
        for number, (start, end) in enumerate(pairwise(cuts)):
            if (run := block[start:end]) and not run.isspace():
                done = before + (progress - before) * end / len(block)
                yield _Run(without_lone_surrogates(run), above + number * most_lines + 1, done)
        above, before = above + len(ends) - 1, progress


def _frame(run: _Run, unit: str, types: Types | None) -> pl.DataFrame:
    try:
        return pl.read_ndjson(run.lines, schema=types, infer_schema_length=None)
    except pl.exceptions.PolarsError:
        # Python's parser accepts a little more, and names the line when it does not.
        records = list(_parse_lines(run, unit))
        keys = dict.fromkeys(key for record in records for key in record)
        check_width(len(keys))
        return _read_records(records, types or {key: _type_of_key(records, key) for key in keys})


def _read_records(records: Iterable[Any], types: Types | None) -> pl.DataFrame:
    return pl.read_ndjson("\n".join(map(json.dumps, records)).encode(), schema=types, infer_schema_length=None)


def _type_of_key(records: list[Any], key: str) -> pl.DataType:
    try:
        return _read_records(({"value": record.get(key)} for record in records), None).schema["value"]
    except pl.exceptions.PolarsError:
        return pl.String()


def _parse_lines(run: _Run, unit: str) -> Iterator[Any]:
    for number, line in enumerate(run.lines.split(b"\n"), run.first):
        if not line.strip():
            continue
        try:
            # Python writes a missing value as NaN, which is not JSON.
            value = json.loads(line.decode(), parse_constant=lambda _: None, parse_int=_number)
        except json.JSONDecodeError as error:
            raise ReadError(f"{unit} {number:,} is not valid JSON ({error.msg})") from None
        if not isinstance(value, dict):
            raise ReadError(f"{unit} {number:,} is not a JSON object like the first")
        yield value


def _number(digits: str) -> int | str:
    return int(digits) if len(digits) < 20 else digits


def _fields(dtype: Any) -> int:
    if isinstance(dtype, pl.Struct):
        return max(sum(_fields(field.dtype) for field in dtype.fields), 1)
    return _fields(dtype.inner) if isinstance(dtype, pl.List) else 1


def _common_type(first: Any, second: Any) -> pl.DataType:
    """A type that holds the values of both. Text holds anything, as JSON."""
    first, second = second if first == pl.Null else first, first if second == pl.Null else second
    if isinstance(first, pl.Struct) and isinstance(second, pl.Struct):
        ours, theirs = first.to_schema(), second.to_schema()
        _check_keys(keys := ours | theirs)
        if 0 < len(keys) <= _MOST_FIELDS:  # Parquet cannot hold a structure without fields
            return pl.Struct({key: _common_type(ours.get(key, pl.Null()), theirs.get(key, pl.Null())) for key in keys})
    elif isinstance(first, pl.List) and isinstance(second, pl.List):
        return pl.List(_common_type(first.inner, second.inner))
    elif first == second and first != pl.Int128:
        return first
    elif {first, second} == {pl.Int64(), pl.Float64()}:
        return pl.Float64()
    return pl.String()


def _check_keys(keys: Iterable[str]) -> None:
    if any("\0" in key for key in keys):  # Arrow cannot take it over
        raise ReadError("a key holds a NUL character")
