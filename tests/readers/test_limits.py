"""Files that once took all the memory, or crashed a parser. Each is kept just large enough to meet its limit."""

import gzip
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from junco.errors import JuncoError
from junco.readers import limits, read_batches, workbook
from tests.exports import div, text_div, write_html

EXPORT = '{"name": "A", "type": "personal_chat", "id": 1, "messages": [{"id": 1, "type": "message", "text": %s}]}'
DEEP = "[" * 2000 + "]" * 2000
MEGABYTE = gzip.compress(b"a b " * (1 << 18))
MEGABYTE_OF_LINES = gzip.compress((b"3," + b"a" * 1021 + b"\n") * 1024)


def around(content, megabytes, filler=MEGABYTE):
    start, end = content.encode().split(b"...")
    return gzip.compress(start) + filler * megabytes + gzip.compress(end)


def lines(records):
    return "\n".join(map(json.dumps, records))


PAST = {
    "line.txt": (around("hi\n...", 20), "line is longer than the limit of 16 MB"),
    "quote.csv": (around('id,text\n1,hi\n2,"...a"', 40, MEGABYTE_OF_LINES), "line 3 is never closed"),
    "entry.json": (around('["..."]', 20), "entry is longer"),
    "document.json": (around('{"text": "..."}', 65), "limit of 64 MB"),
    "export.json": (around(EXPORT % '"..."', 20), "text is longer"),
    "deep.jsonl": (f'{{"text": "a"}}\n{{"x": {DEEP}}}', "nested too deeply"),
    "deep document.json": (f'{{"x": {DEEP}}}', "nested too deeply"),
    "deep export.json": (EXPORT % DEEP, "nested too deeply"),
    "wide.csv": ("text" + ",c" * 1000 + "\nhi", "1,000 columns"),
    "keys.jsonl": (lines({"text": "hi", f"k{number}": 1} for number in range(1000)), "1,000 columns"),
}


@pytest.mark.parametrize("name", PAST)
def test_a_file_past_a_limit_is_refused(write, name):
    content, cause = PAST[name]
    with pytest.raises(JuncoError, match=cause):
        list(read_batches(write(name, content)))


def test_a_huge_page(tmp_path):
    page = write_html(tmp_path, [div(1, "Ann", text_div("..."))])
    page.write_bytes(around(page.read_text(), 66, gzip.compress((b"a" * 1023 + b'"') * 1024)))
    with pytest.raises(JuncoError, match="limit of 64 MB"):
        list(read_batches(page))


def test_huge_workbooks(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.add_worksheet().write("XFD1048576", "stray")
    with pytest.raises(JuncoError, match="reaches to XFD1048576"):
        read_batches(path)
    monkeypatch.setattr(workbook, "MOST_WORKBOOK_BYTES", 1 << 20)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(1 << 20))
    with pytest.raises(JuncoError, match="unpacks to more"):
        read_batches(path)


def test_a_mapping_with_ever_new_keys_becomes_text(write):
    records = [{"text": "hi", "likes": {f"user{number}": 1}} for number in range(300)]
    [batch] = read_batches(write("a.jsonl", lines(records)))
    assert list(map(json.loads, batch.columns["likes"].to_pylist())) == [each["likes"] for each in records]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_short_rows_of_a_wide_table_come_in_small_batches(write, name):
    names = ["text", *(f"c{number}" for number in range(999))]
    table, records = ",".join(names) + "\nhi" * 2500, [dict.fromkeys(names, "a"), *[{"text": "hi"}] * 2499]
    sizes = [len(batch.text) for batch in read_batches(write(name, table if name == "a.csv" else lines(records)))]
    assert sum(sizes) == 2500 and max(sizes) <= limits.CELLS_A_BATCH / 1000 + 1


def test_long_repeated_texts_in_parquet_come_in_small_batches(tmp_path):
    texts = pa.DictionaryArray.from_arrays([0] * 1000, ["a" * 60_000])
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", store_schema=False)
    assert max(batch.text.nbytes for batch in read_batches(tmp_path / "a.parquet")) < 10 << 20
