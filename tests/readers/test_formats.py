import bz2
import gzip
import io
import json
import random
import re
import tarfile

import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from junco.errors import JuncoError
from junco.readers import ReadOptions, open_source, read_batches, read_labelled, streams
from junco.readers.json_text import list_entries

TEXTS = ["See you at 8, ok?", "Win £50 now 🎉", "Привет, как дела"]
FRAME = pl.DataFrame({"text": TEXTS, "label": [0, 1, 0]})


def saved(method):
    buffer = io.BytesIO()
    getattr(FRAME, method)(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def rows_of(path, **options):
    return [row for batch in read_batches(path, ReadOptions(**options)) for row in batch.columns.to_pylist()]


def texts_of(path, **options):
    return [text for batch in read_batches(path, ReadOptions(**options)) for text in batch.text.to_pylist()]


FILES = {
    "a.csv": saved("write_csv"),
    "a.json": saved("write_json"),
    "a.jsonl": saved("write_ndjson"),
    "a.parquet": saved("write_parquet"),
    "a.xlsx": workbook(data=[FRAME.columns, *FRAME.rows()]),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("form", ["plain", "gzipped", "capitals", "no extension"])
def test_every_format_reads_alike(write, name, form):
    content = gzip.compress(FILES[name]) if form == "gzipped" else FILES[name]
    name = {"gzipped": f"{name}.gz", "capitals": name.upper(), "no extension": "a"}.get(form, name)
    labelled = read_labelled([write(name, content)])
    assert (labelled.texts, labelled.labels.tolist(), labelled.notes) == (TEXTS, [False, True, False], [])


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
@pytest.mark.parametrize("compress", [bz2.compress, lambda data: pa.compress(data, "zstd", asbytes=True)])
def test_other_compressions(write, name, compress):
    assert texts_of(write(name, compress(FILES[name]))) == TEXTS
    with pytest.raises(JuncoError, match=name):
        texts_of(write(name, compress(FILES[name])[:-9]))


@pytest.mark.parametrize("name", ["sms.csv.1", "sms.csv.2.gz", "sms.csv-20240301", "sms.csv.2024-03-01"])
def test_a_rotated_log_keeps_its_format(write, name):
    assert texts_of(write(name, "n,payload\n1,see you\n2,win now\n")) == ["see you", "win now"]


def test_a_log_under_a_row_of_identifiers_is_a_table(write):
    assert texts_of(write("sms.log", "n,smsc_id,payload\n1,a,see you\n2,b,win now\n")) == ["see you", "win now"]


@pytest.mark.parametrize("method", ["write_ndjson", "write_json", "write_parquet"])
def test_a_text_within_a_record(tmp_path, method):
    def source(records, **options):
        getattr(pl.DataFrame(records), method)(tmp_path / "log")
        return open_source(tmp_path / "log", ReadOptions(**options))

    found = source([{"level": "info", "sms": {"from": "Ann", "text": "hi"}}])
    assert (found.text_column, found.notes) == ("sms.text", [])
    assert rows_of(found.path) == [{"level": "info", "sms.from": "Ann", "sms.text": "hi"}]
    logged = [{"msg": "sent", "sms": {"body": "hi"}}]
    assert "such as 'sms.body'" in source(logged).notes[0]
    assert texts_of(source(logged).path, text_column="sms.body") == ["hi"]
    assert "from column 'level'" in source([{"level": "info", "parts": ["hi"]}]).notes[0]


JSON_VALUES = st.recursive(
    st.text('a"\\[]{},\n') | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('"]'), inner),
    max_leaves=8,
)


@given(st.lists(JSON_VALUES), st.integers(1, 40), st.sampled_from([None, 1]))
def test_a_list_is_split_into_its_entries_at_any_block_size(values, size, indent):
    content = json.dumps(values, indent=indent).encode()
    blocks = (content[start : start + size] for start in range(0, len(content), size))
    assert [json.loads(entry) for entries in list_entries(blocks) for entry in entries] == values


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n\n"])
def test_one_message_a_line(write, line_end):
    texts = ["yes, sure", '"no, thanks', "ok, see you", "text", "[ad] a\u2028b, c"]
    assert texts_of(write("a.txt", line_end.join(texts))) == texts


def test_the_format_can_be_named(write):
    path = write("a.txt", "spam, spam, spam\nham, eggs\n")
    assert texts_of(path, format="lines") == ["spam, spam, spam", "ham, eggs"]
    with pytest.raises(JuncoError, match="--format takes"):
        texts_of(path, format="doc")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "🎉🎉 W1N ¤¤ £££ ‼️‼️"),
        ("utf-8", "café"),
        ("utf-8", "é,é,éé,ééé"),
        ("utf-8", "ok £5"),
        ("utf-8-sig", "Привет"),
        ("utf-16", "Привет 😊"),
        ("cp1252", "You have won £900, call now for the café voucher"),
        ("cp1251", "Привет, как твои дела? Сегодня вечером встречаемся у входа"),
    ],
)
def test_usual_encodings_need_no_flag(write, encoding, text):
    assert texts_of(write("a.csv", f'label,text\nham,"{text}"\n'.encode(encoding))) == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_longer_than_the_sample(write, encoding):
    texts = [f"Привет 😊😊😊😊😊😊😊😊 {number}" for number in range(40_000)]
    assert texts_of(write("a.txt", "\n".join(texts).encode(encoding))) == texts


def test_a_named_encoding(write):
    path = write("a.txt", "Günaydın, çıkış".encode("cp1254"))
    assert texts_of(path, encoding="cp1254") == ["Günaydın, çıkış"]
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(JuncoError, match="--encoding"):
            texts_of(path, encoding=wrong)


@pytest.mark.parametrize(("name", "line"), [("a.csv", "%s\n"), ("a.txt", "%s\n"), ("a.jsonl", '{"text": "%s"}\n')])
def test_another_encoding_past_the_sample_is_not_garbled(write, name, line):
    content = (line % ("plain words " * 20)) * 5000 + line % "£5"
    with pytest.raises(JuncoError, match="--encoding"):
        texts_of(write(name, content.encode("cp1252")))


@pytest.mark.parametrize(
    "document",
    [
        TEXTS,
        {"name": "export", "messages": [{"body": text} for text in TEXTS]},
        {"messages": TEXTS},
        {"text": TEXTS, "label": [0, 1, 0]},
        {"text": dict(enumerate(TEXTS)), "label": {0: 0, 1: 1, 2: 0}},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_shapes_of_json(write, document, indent):
    assert texts_of(write("a.json", json.dumps(document, indent=indent))) == TEXTS


def test_json_lines_longer_than_the_sample(write):
    texts = ["a" * streams.SAMPLE_BYTES, "b"]
    assert texts_of(write("a.jsonl", "\n".join(json.dumps({"text": text}) for text in texts))) == texts


def test_json_lines_of_strings(write):
    assert texts_of(write("a.jsonl", "\n".join(map(json.dumps, TEXTS)))) == TEXTS


@pytest.mark.parametrize("block_bytes", [1, 1 << 20])
def test_json_keys_and_types_may_change_along_the_file(write, monkeypatch, block_bytes):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block_bytes)
    records = [
        {"text": "a", "id": 1, "day": "2024-01-02", "to": None, "big": 2**64 - 1, "empty": {}},
        {"text": 42, "id": "x2", "to": {"tags": ["t"]}, "late": True},
    ]
    first, second = rows_of(write("a.jsonl", "\n".join(map(json.dumps, records))))
    assert (first["id"], first["day"], first["late"], int(first["big"])) == ("1", "2024-01-02", None, 2**64 - 1)
    assert (second["text"], second["id"], second["to"], second["late"]) == ("42", "x2", {"tags": ["t"]}, True)


@pytest.mark.parametrize("block_bytes", [1, 1 << 20])
def test_json_values_that_share_no_type_become_text(write, monkeypatch, block_bytes):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block_bytes)
    records = [{"text": "a", "flag": True, "parts": [1, "a", [2]]}, {"text": "b", "flag": 2, "parts": {"a": 1}}]
    rows = rows_of(write("a.jsonl", "\n".join(map(json.dumps, records))))
    assert [(json.loads(row["flag"]), json.loads(row["parts"])) for row in rows] == [
        (True, [1, "a", [2]]),
        (2, {"a": 1}),
    ]


@pytest.mark.parametrize(("early", "late"), [([1], [{"b": 1}]), ({"b": True}, {"b": 2}), ({"b": 1}, {"c": [1.5]})])
def test_a_nested_value_may_change_its_type(write, monkeypatch, early, late):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 1)
    rows = rows_of(write("a.jsonl", "\n".join(json.dumps({"text": "hi", "a": each}) for each in (early, late))))
    assert rows[0]["a"] and rows[1]["a"] and rows[0] != rows[1]


def test_json_as_python_writes_it(write):
    records = [{"text": "cut \ud83d", "n": float("nan")}, {"text": "🎉 \\ud83d", "n": 1.5}]
    expected = [{"text": "cut \ufffd", "n": None}, records[1]]
    assert rows_of(write("a.jsonl", "\n".join(map(json.dumps, records)))) == expected
    assert rows_of(write("a.json", json.dumps(records))) == expected


def test_a_sheet_with_a_title_beside_a_sheet_of_notes(write):
    rows = [[], ["", "Report"], [], ["", "Phone", "Message"], ["", "007", "hi"], [], ["", 12, 34]]
    path = write("a.xlsx", workbook(notes=[["Read me"]], data=rows))
    assert rows_of(path) == [{"Phone": "007", "Message": "hi"}, {"Phone": "12", "Message": "34"}]


def test_two_sheets_of_messages_need_the_flag(write):
    path = write("a.xlsx", workbook(May=[["text"], ["a"]], June=[["text"], ["b"]]))
    with pytest.raises(JuncoError, match=r"'May', 'June'.*--sheet"):
        texts_of(path)
    assert texts_of(path, sheet="june") == ["b"]


BAD_FILES = {
    "empty.csv": (b"", "empty"),
    "blank.txt": (b" \n\n", "empty"),
    "header.csv": (b"label,text\n", "no messages"),
    "empty.json": (b"[]", "no messages"),
    "empty.xlsx": (workbook(data=[]), "no messages"),
    "noise.csv": (random.Random(0).randbytes(5000), "not a text file"),
    "zeros.txt": (bytes(5000), "not a text file"),
    "cut.csv.gz": (gzip.compress(FILES["a.csv"])[:-12], "damaged"),
    "cut.parquet": (FILES["a.parquet"][:-20], "damaged"),
    "cut.xlsx": (FILES["a.xlsx"][:-200], "damaged"),
    "future.xlsx": (re.sub(rb"(?s)(PK\x01\x02..).", rb"\1\177", FILES["a.xlsx"]), "damaged"),
    "cut.json": (FILES["a.json"][:-5], "not valid JSON"),
    "cut.jsonl": (FILES["a.jsonl"][:-5], "line 3 is not valid JSON"),
    "late.jsonl": (b'{"text": "a"}\r\n' * 2500 + b"{", "line 2,501 is not valid JSON"),
    "two.json": (b'["a"] ["b"]', "more after the list"),
    "comma.json": (b'[{"text": "a"}, {"text": "b"} {"text": "c"}]', "entry 2 is not valid JSON"),
    "nul.json": (b'[{"text": "a", "\\u0000": 1}]', "NUL"),
    "page.json": (b'{"messages": [], "page": 3}', "no messages"),
    "mixed.jsonl": (b'{"text": "a"}\n[1]\n', "line 2 is not a JSON object"),
    "numbers.csv": (b"a,b\n1,2\n", "--text-column"),
    "export.tar.gz": (gzip.compress(tarfile.TarInfo("result.json").tobuf()), "unpack"),
    "export.zip": (FILES["a.xlsx"], "unpack"),
    "deep.json": (b"[" * 100_000, "nested too deeply"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(write, name):
    content, cause = BAD_FILES[name]
    path = write(name, content)
    with pytest.raises(JuncoError) as raised:
        texts_of(path)
    [line] = str(raised.value).splitlines()
    assert line.startswith(f"{path}: ")
    assert cause in line.removeprefix(str(path))


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(JuncoError, match="No such file"):
        texts_of(tmp_path / "missing.csv")
    with pytest.raises(JuncoError, match="folder"):
        texts_of(tmp_path)
