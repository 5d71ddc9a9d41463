from datetime import datetime

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from junco.errors import JuncoError
from junco.readers import ReadOptions, open_source
from junco.readers.chat_columns import chat_columns
from tests.exports import div, write_html


def read(path, **options):
    source = open_source(path, ReadOptions(**options))
    columns = chat_columns([source], ReadOptions(**options))[path]
    return pl.concat(columns.frame(batch.columns) for batch in source.batches()), source.notes


def test_usual_names_are_found_and_others_can_be_given(write):
    frame, _ = read(write("a.csv", "Room,Author,user_id,Message\nowls, Ann ,1,hi\nowls,Ann,2,yo\n"))
    assert frame.select("chat", "sender", "account").rows() == [("owls", "Ann", "1"), ("owls", "Ann", "2")]
    path = write("log.csv", "where,who,text\nowls,Ann,hi\n")
    assert read(path)[0].select("chat", "sender").rows() == [("log", None)]
    assert read(path, chat_column="where", sender_column="2")[0].select("chat", "sender").rows() == [("owls", "Ann")]
    with pytest.raises(JuncoError, match="--sender-column takes one of"):
        read(path, sender_column="nick")


def test_a_gateways_names(write):
    for content in (
        "submit_date,source_addr,short_message\n2024-03-01,ACME,hi\n",
        "From,Body,SentDate\nACME,hi,2024-03-01\n",
        '{"ts": 1709251200, "sms": {"from": "ACME", "text": "hi"}}',
    ):
        frame, notes = read(write("log", content))
        assert (frame.select("time", "sender", "text").rows(), notes) == ([(datetime(2024, 3, 1), "ACME", "hi")], [])


def test_a_sender_in_bytes(tmp_path):
    pq.write_table(pa.table({"text": ["hi"], "user_id": pa.array([b"\xff" * 16], pa.uuid())}), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet")[0]["account"][0] == "ff" * 16


def test_deleted_accounts_are_never_one_sender(write, tmp_path):
    frame, _ = read(write("a.csv", "sender,text\nDeleted Account,hi\n[deleted],yo\n"))
    assert frame["account"].to_list() == [None, None]
    for name in "ab":
        write_html(tmp_path / "exports" / name, [div(1, "Deleted Account", "")], name)
    assert read(tmp_path / "exports")[0]["account"].n_unique() == 2


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-01T18:30:00.250+02:00",
        "2024/3/1 6:30 PM",
        "01.03.2024 18:30",
        "1709317800",
        "1709317800123",
        "Fri, 01 Mar 2024 18:30:00 +0000",
        "March 1, 2024 6:30 pm",
    ],
)
def test_times(write, written):
    frame, notes = read(write("a.csv", f'time,text\n"{written}",hi\n,yo\n'))
    assert (frame["time"].to_list(), notes) == ([datetime(2024, 3, 1, 18, 30), None], [])


def test_a_date_beside_a_time_of_day(write):
    assert read(write("a.csv", "date,time,text\n2024-03-01,18:30,hi\n"))[0]["time"][0] == datetime(2024, 3, 1, 18, 30)


@pytest.mark.parametrize("written", ["01/02/2024", "0001-01-01", "2024-02-30", "١" * 10])
def test_an_ambiguous_or_impossible_date_is_not_guessed(write, written):
    frame, [note] = read(write("a.csv", f"time,text\n{written},hi\n"))
    assert frame["time"][0] is None
    assert repr(written) in note
