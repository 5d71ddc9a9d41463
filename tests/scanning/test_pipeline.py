import csv
import datetime
import decimal
import json
import threading

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from junco.errors import JuncoError
from junco.readers import streams
from junco.scanning import scan_files

SUFFIXES = [".csv", ".jsonl", ".parquet"]
REASON = pa.struct({"text": pa.string(), "start": pa.int32(), "end": pa.int32(), "weight": pa.float32()})
WIN = {"text": "win", "start": 0, "end": 3, "weight": 2.0}
VERDICT = pa.schema(
    {"score": pa.float64()}
    | dict.fromkeys(["action", "kind", "tier"], pa.string())
    | {"reasons": pa.list_(REASON), "error": pa.string()}
)


class BlocksWin:
    """Stands in for a detector, so that these tests do not depend on a model."""

    fast = False

    def judge(self, texts, reasons=True):
        return pa.RecordBatch.from_pylist([self.verdict(text) for text in pa.array(texts).to_pylist()], VERDICT)

    def verdict(self, text):
        if text is None:
            return {"error": "no text"}
        if text.startswith("win"):
            return {"score": 1.0, "action": "block", "kind": "scam", "tier": "lexical", "reasons": [WIN]}
        return {"score": 0.0, "action": "allow", "tier": "lexical", "reasons": []}


def read_back(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


@pytest.fixture
def scan(tmp_path):
    def scan(*inputs, suffix):
        paths = [tmp_path / f"in{number}.jsonl" for number in range(len(inputs))]
        for path, records in zip(paths, inputs, strict=True):
            path.write_text("\n".join(map(json.dumps, records)))
        summary = scan_files(paths, BlocksWin(), tmp_path / f"out{suffix}")
        return read_back(tmp_path / f"out{suffix}"), summary

    return scan


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_rows_keep_their_order_and_their_columns(scan, monkeypatch, suffix):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 50_000)
    records = [{"phone": f"00{row}", "text": f'{"hi" if row % 7 else "win"}, "é"\r\n{row}'} for row in range(3000)]
    rows, summary = scan(records, suffix=suffix)
    assert list(rows[0]) == ["phone", "text", *VERDICT.names]
    assert [{"phone": row["phone"], "text": row["text"]} for row in rows] == records
    assert [row["action"] == "block" for row in rows] == [row % 7 == 0 for row in range(3000)]
    reasons = [json.loads(row["reasons"]) if suffix == ".csv" else row["reasons"] for row in rows[:2]]
    assert reasons == [[WIN], []]
    assert (summary.messages, summary.flagged, summary.kinds) == (3000, 429, {"scam": 429})
    assert [example.number for example in summary.first_flagged] == list(range(1, 70, 7))


def test_order_holds_when_a_later_slice_finishes_first(tmp_path, monkeypatch):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 2)
    second_is_done = threading.Event()

    class SlowOnFirst(BlocksWin):
        def verdict(self, text):
            if text == "first":
                assert second_is_done.wait(30)
            elif text == "second":
                second_is_done.set()
            return super().verdict(text)

    (tmp_path / "in.txt").write_text("first\nsecond\n")
    scan_files([tmp_path / "in.txt"], SlowOnFirst(), tmp_path / "out.csv")
    assert [row["text"] for row in read_back(tmp_path / "out.csv")] == ["first", "second"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_refused_row_is_marked_and_the_rest_go_on(scan, suffix):
    rows, summary = scan([{"id": 1, "text": "hi"}, {"id": 2}, {"id": 3, "text": "win"}], suffix=suffix)
    assert [row["action"] or row["error"] for row in rows] == ["allow", "no text", "block"]
    assert (summary.refused, summary.first_refused.number) == (1, 2)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_clashing_columns_are_renamed(scan, suffix):
    [row], _ = scan([{"text": "win", "score": "a", "input_score": "b", "Kind": "c", "*": "d"}], suffix=suffix)
    assert [row[name] for name in ("input_input_score", "input_score", "input_Kind", "*")] == list("abcd")
    assert row["kind"] == "scam"


def test_several_files_share_one_table(scan, tmp_path):
    rows, _ = scan([{"id": 1, "text": "a"}], [{"text": "b", "id": "x", "file": "own"}], suffix=".parquet")
    assert [(row["file"], row["id"], row["input_file"]) for row in rows] == [
        (str(tmp_path / "in0.jsonl"), "1", None),
        (str(tmp_path / "in1.jsonl"), "x", "own"),
    ]


def test_csv_holds_no_formula(scan):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1", " =1"]
    rows, _ = scan([{"text": text, "=name": text, "phone": "+4477009"} for text in formulas], suffix=".csv")
    assert [row["text"] for row in rows] == [row["'=name"] for row in rows] == [f"'{text}" for text in formulas]
    assert rows[0]["phone"] == "+4477009"


def test_text_files_hold_no_terminal_controls(scan, tmp_path):
    text = "a\x1b[2J\x07\x9b\x7f\u202e\rb"
    assert scan([{"text": text}], suffix=".csv")[0][0]["text"] == "a�[2J����\nb"
    assert scan([{"text": text}], suffix=".jsonl")[0][0]["text"] == text
    assert (tmp_path / "out.jsonl").read_text().removesuffix("\n").isprintable()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_typed_columns_reach_every_format(tmp_path, suffix):
    record = {
        "text": "hi",
        "id": 2**60 + 1,
        "seen": True,
        "day": datetime.date(2024, 1, 2),
        "at": datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC),
        "took": datetime.timedelta(seconds=1),
        "price": decimal.Decimal("1.50"),
        "blob": b"\xff",
        "tags": ["a"],
        "nothing": None,
    }
    table = pa.Table.from_pylist([record]).append_column("raw", pa.array(["{}"], pa.json_()))
    table = table.append_column("sent", pa.array([0], pa.timestamp("ms", "+05:30")))
    pq.write_table(table.set_column(0, "text", table["text"].dictionary_encode()), tmp_path / "in.parquet")
    scan_files([tmp_path / "in.parquet"], BlocksWin(), tmp_path / f"out{suffix}")
    [row] = read_back(tmp_path / f"out{suffix}")
    assert (row["text"], int(row["id"]), str(row["day"]), str(row["price"])) == ("hi", 2**60 + 1, "2024-01-02", "1.50")
    assert row["tags"] == ('["a"]' if suffix == ".csv" else ["a"])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_output_and_nothing_else(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 100)
    source, output = tmp_path / "in.csv", tmp_path / f"out{suffix}"
    source.write_text("text,id\n" + "hi,1\n" * 500 + "a,b,c\n")
    output.write_text("old")
    with pytest.raises(JuncoError, match="line 502"):
        scan_files([source], BlocksWin(), output)
    assert output.read_text() == "old"
    assert set(tmp_path.iterdir()) == {source, output}


@pytest.mark.parametrize(
    ("name", "cause"), [("in.csv", "one of the files"), ("link.csv", "one of the files"), ("out.xls", "must end in")]
)
def test_unfit_outputs_are_refused(tmp_path, name, cause):
    source = tmp_path / "in.csv"
    source.write_text("text\nhi\n")
    (tmp_path / "link.csv").symlink_to(source)
    with pytest.raises(JuncoError, match=cause):
        scan_files([source], BlocksWin(), tmp_path / name)
    assert source.read_text() == "text\nhi\n"


def test_a_column_with_no_text_form_gets_one_line(tmp_path):
    pq.write_table(pa.table({"text": ["hi"], "parts": [[b"\xff"]]}), tmp_path / "in.parquet")
    with pytest.raises(JuncoError, match=r"write \.parquet"):
        scan_files([tmp_path / "in.parquet"], BlocksWin(), tmp_path / "out.csv")


def test_a_private_output_stays_private(tmp_path):
    (tmp_path / "in.txt").write_text("hi\n")
    for suffix in SUFFIXES:
        (output := tmp_path / f"out{suffix}").touch(0o600)
        scan_files([tmp_path / "in.txt"], BlocksWin(), output)
        assert output.stat().st_mode & 0o777 == 0o600 and read_back(output)


def test_progress_rises_to_the_end(tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path in paths:
        path.write_text("hi\n" * 2000)
    steps = []
    scan_files(paths, BlocksWin(), on_progress=lambda *step: steps.append(step))
    assert len(steps) > 4
    assert steps == sorted(steps)
    assert steps[-1] == (pytest.approx(1), 4000)
