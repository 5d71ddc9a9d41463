import json
import signal
import subprocess
import time
from contextlib import suppress

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

from tests.cluster import family, two_nodes
from tests.messages import HAM, PROMO, SCAM, labelled
from tests.servers import JUNCO, free_port


@pytest.fixture(scope="module")
def cluster():
    with two_nodes() as scan:
        yield scan


def scanned_locally(folder, *arguments):
    command = [*JUNCO, "scan", *arguments, "-o", "local.parquet"]
    run = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return pl.read_parquet(folder / "local.parquet"), run


def is_writing(worker):
    return any(".part-" in file.path for file in worker.open_files())


def test_the_verdicts_notes_and_counts_equal_a_local_scan(cluster, tmp_path):
    texts = [SCAM, PROMO, HAM, *labelled(40)[0]]
    (tmp_path / "in" / "deeper").mkdir(parents=True)
    pl.DataFrame({"text": texts, "score": 1}).write_csv(tmp_path / "in" / "a.csv", separator=";")
    pl.DataFrame({"message": [*texts, None], "id": 7}).write_parquet(tmp_path / "in" / "deeper" / "b.parquet")
    (tmp_path / "in" / "_SUCCESS").touch()
    (tmp_path / "in" / "empty.csv").touch()
    shared_out = [HAM] * 300 + [None] + [HAM] * 299 + [None]  # large enough for several parts
    pl.DataFrame({"text": shared_out, "padding": "x" * 100}).write_ndjson(tmp_path / "in" / "0.jsonl")
    entries = [{"id": 1, "type": "message", "text": SCAM}, {"id": 2, "type": "service", "text": ""}]
    for name in "cd":
        (tmp_path / f"{name}.json").write_text(
            json.dumps({"name": "A", "type": "public_supergroup", "id": 1, "messages": entries})
        )

    process = cluster(tmp_path, "in", "*.json", "-o", "parts")
    expected, local = scanned_locally(tmp_path, "in", "*.json")
    printed, notes = process.communicate(timeout=200)
    assert process.returncode == 0, notes
    found = pl.read_parquet(tmp_path / "parts").sort("file", "row")
    assert len(found) == 2 * len(texts) + 2 + len(shared_out)
    assert len([*(tmp_path / "parts").iterdir()]) > 5
    assert_frame_equal(found.drop("row"), expected.sort("file", maintain_order=True))
    assert printed.splitlines()[1:-1] == local.stdout.splitlines()[1:-1]
    assert local.stderr and notes.endswith(local.stderr)


def test_killing_a_worker_loses_and_doubles_no_row(cluster, tmp_path):
    many = pl.DataFrame({"text": labelled(1000)[0] * 50})
    for name in range(4):
        many.write_parquet(tmp_path / f"in{name}.parquet")
    process = cluster(tmp_path, "--fast", "in*.parquet", "-o", "parts")
    deadline, killed = time.monotonic() + 200, False
    while not killed and process.poll() is None and time.monotonic() < deadline:
        for each in (each for one in cluster.nodes for each in family(one)):
            with suppress(psutil.NoSuchProcess):
                if not killed and "_Worker" in "".join(each.cmdline()) and is_writing(each):
                    each.send_signal(signal.SIGKILL)
                    killed = True
        time.sleep(0.02)
    _, notes = process.communicate(timeout=200)
    assert killed and process.returncode == 0, notes
    assert len([*(tmp_path / "parts").iterdir()]) == 4
    found = pl.read_parquet(tmp_path / "parts").sort("file", "row")
    assert found["row"].to_list() == [*range(1, len(many) + 1)] * 4
    assert_frame_equal(found.drop("row"), scanned_locally(tmp_path, "--fast", "in*.parquet")[0])


def test_a_file_that_breaks_on_a_worker_is_named_and_nothing_is_left(cluster, tmp_path):
    (tmp_path / "cut.csv").write_text("text,id\n" + "hi,1\n" * 5000 + "a,b,c\n")  # past what opening it reads
    process = cluster(tmp_path, "--fast", "cut.csv", "-o", "parts")
    _, notes = process.communicate(timeout=200)
    assert process.returncode == 1 and "cut.csv: line 5,002" in notes.splitlines()[-1] and "Traceback" not in notes
    assert [path.name for path in tmp_path.iterdir()] == ["cut.csv"]


def test_an_address_where_nothing_listens_is_refused(tmp_path):
    (tmp_path / "in.txt").write_text(HAM)
    command = [*JUNCO, "scan", "--fast", "--ray", f"127.0.0.1:{free_port()}", "in.txt", "-o", "parts"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert run.returncode == 1 and "Connection refused" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]
