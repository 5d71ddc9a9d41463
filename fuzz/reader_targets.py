"""Targets for the readers, and for the writers and chat columns behind them."""

import bz2
import gzip
import json
import lzma
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from junco.readers import ReadOptions, open_source, read_labelled
from junco.readers.chat_columns import chat_columns
from junco.readers.json_text import list_entries
from junco.readers.source import ReadError
from junco.scanning.writers import open_writer
from tests import exports
from tests.messages import HAM, SCAM

_ROWS = [{"label": label, "text": text, "time": "2024-03-01 12:00"} for label, text in (("spam", SCAM), ("ham", HAM))]
_NESTED = [{"id": 1, "sms": {"from": "Ann", "text": HAM}, "tags": ["a"], "seen": True, "price": 0.5}]
_TABLES = [
    f'label{mark}text{mark}time\r\nspam{mark}"{SCAM}"{mark}1709294400\r\nham{mark}hi{mark}\r\n' for mark in ",;\t"
]
_SHEET = "xl/worksheets/sheet1.xml"


def _read(path: Path) -> None:
    source = open_source(path)
    columns = chat_columns([source])[path]
    suffix = (".csv", ".jsonl", ".parquet")[source.size % 3]
    with open_writer(path.with_name(f"out{suffix}"), source.schema) as writer:
        for batch in source.batches():
            assert batch.columns.schema == source.schema
            writer.write(writer.encode(batch.columns))
            assert len(columns.frame(batch.columns)) == len(batch.text) == batch.columns.num_rows
    read_labelled([path])


def _reader(name: str, wrap: Callable[[bytes], bytes] = bytes) -> Callable[[bytes, Path], None]:
    def read(data: bytes, folder: Path) -> None:
        (folder / name).write_bytes(wrap(data))
        _read(folder / name)

    return read


def _workbook_around(sheet: bytes) -> bytes:
    """A zip file's checksums would keep every change from the parser."""
    with ZipFile(buffer := BytesIO(), "w") as changed, ZipFile(BytesIO(_WORKBOOK)) as original:
        for name in original.namelist():
            changed.writestr(name, sheet if name == _SHEET else original.read(name))
    return buffer.getvalue()


def json_list(data: bytes, _: Path) -> None:
    """Splitting agrees with Python's parser, wherever the blocks end."""
    size, content = sum(data[:1]) + 1, b"[" + data[1:]
    entries = None
    with suppress(ReadError):
        blocks = (content[start : start + size] for start in range(0, len(content), size))
        entries = [entry for run in list_entries(blocks) for entry in run]
    try:
        expected = json.loads(content.decode(), parse_constant=str)
    except (ValueError, RecursionError):
        return
    if entries is None:
        assert content.count(b"[") + content.count(b"{") > 32
    else:
        assert [json.loads(entry, parse_constant=str) for entry in entries] == expected


def labelled(data: bytes, folder: Path) -> None:
    """The first line gives options, and the rest is the file."""
    line, _, content = data.partition(b"\n")
    names = ("text_column", "label_column", "separator", "encoding", "format")
    spam, *values = line.decode(errors="replace").replace("\0", "").split("|")
    given = {name: value or None for name, value in zip(names, values, strict=False)}
    flags = {"header": (None, True, False)[len(data) % 3], "quotes": (None, True, False)[len(data) // 3 % 3]}
    (path := folder / "in.csv").write_bytes(content)
    read = read_labelled([path], options=ReadOptions(spam_labels=spam.split(), **given, **flags))  # type: ignore[arg-type]
    assert len(read.texts) == len(read.labels) == len(read.kinds) and all(map(str.strip, read.texts))


def dates(data: bytes, folder: Path) -> None:
    """A time is read as Python reads it, or left out with a note."""
    times = data.decode(errors="replace").split("\n")[:20]
    pl.DataFrame({"time": times, "text": "hi"}).write_parquet(path := folder / "in.parquet")
    source = open_source(path)
    [batch] = source.batches()
    for written, time in zip(times, chat_columns([source])[path].frame(batch.columns)["time"], strict=True):
        assert time or source.notes or not written.isprintable() or not written.strip()
        for form in ("%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%d %b %Y %H:%M"):
            with suppress(ValueError):
                if (expected := datetime.strptime(written, form)).strftime(form) == written:
                    assert time == (expected if 1971 <= expected.year <= 2199 else None)


def _saved(write: Callable[[BytesIO], object]) -> bytes:
    write(buffer := BytesIO())
    return buffer.getvalue()


def _page() -> str:
    markup = exports.text_div('see <a href="https://a.example">here</a><br>now')
    poll = '<div class="media_poll"><div class="answer">- a <span class="details">1 vote</span></div></div>'
    forward = f'<div class="forwarded body"><div class="from_name">Bo</div>{markup}</div>'
    with TemporaryDirectory() as folder:
        divs = [exports.div(1, "Ann", markup), exports.div(2, None, poll), exports.div(3, "Deleted Account", forward)]
        return exports.write_html(Path(folder), divs).read_text()


_WORKBOOK = _saved(pl.DataFrame(_ROWS).with_columns(n=1.5, day=pl.date(2024, 3, 1)).write_excel)
_LINK = {"type": "text_link", "text": "here", "href": "https://a.example"}
_CARDS = {"poll": {"question": "A", "answers": [{"text": "b"}]}, "contact_information": {"first_name": "C"}}
_CHAT = exports.chat(
    [exports.entry(1, "Ann", ["see ", _LINK]), exports.service(2), exports.entry(3, None, HAM, **_CARDS)]
)
_COMPRESSORS: list[Callable[[bytes], bytes]] = [
    gzip.compress,
    lzma.compress,
    bz2.compress,
    lambda data: pa.compress(data, "zstd", asbytes=True),
]
_TYPED = [{"text": HAM, "time": datetime(2024, 3, 1), "from": b"Ann", "label": 1}]
_TEXT_SEEDS = {
    "csv": _TABLES,
    "txt": [*_TABLES, f"{HAM}\n{SCAM}\n"],
    "json": [json.dumps(each) for each in (_ROWS, _NESTED, [HAM], {"messages": _ROWS}, {"text": {"0": HAM}})],
    "jsonl": ["\n".join(map(json.dumps, rows)) for rows in (_ROWS, _NESTED * 2, [HAM, SCAM])],
    "export": [json.dumps(each) for each in (_CHAT, {"about": "", "chats": {"list": [_CHAT]}})],
    "html": [_page()],
    "json_list": [json.dumps(rows) for rows in (_ROWS, _NESTED, ['"\\', 1])],
    "labelled": [
        f"\n{_TABLES[0]}",
        f"spam|text|label|;|cp1252|csv\n{_TABLES[1]}",
        "2\nkind,y,sms\npromo,2,a b\n,0,c d\n",
    ],
    "dates": ["2024-03-01 18:30:00\n01.03.2024 18:30\n01 Mar 2024 18:30", "March 1, 2024 6:30 pm\n1709317800.5"],
}
SEEDS = {name: [each.encode() for each in seeds] for name, seeds in _TEXT_SEEDS.items()} | {
    "sheet": [ZipFile(BytesIO(_WORKBOOK)).read(_SHEET)],
    "xlsx": [_WORKBOOK],
    "parquet": [
        _saved(
            lambda file, rows=rows: pq.write_table(
                pa.Table.from_pylist(rows), file, compression="none", store_schema=False
            )
        )  # type: ignore[misc]
        for rows in (_ROWS, _NESTED, _TYPED)
    ],
    "compressed": [
        compress(seeds[0].encode()) for compress in _COMPRESSORS for seeds in (_TABLES, _TEXT_SEEDS["json"])
    ],
}
TARGETS = {name: _reader(f"in.{name}") for name in ("csv", "txt", "json", "jsonl", "html", "xlsx", "parquet")} | {
    "export": _reader("result.json"),
    "sheet": _reader("in.xlsx", _workbook_around),
    "compressed": _reader("in"),
    **{target.__name__: target for target in (json_list, labelled, dates)},
}
