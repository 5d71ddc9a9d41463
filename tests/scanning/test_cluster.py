import json
import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

from tests.messages import HAM, PROMO, SCAM, labelled
from tests.servers import JUNCO, free_port

RAY = [sys.executable, "-c", "from ray.scripts.scripts import main; main()", "start", "--block"]


@contextmanager
def node(environment, host, *options):
    options = [f"--node-ip-address={host}", "--num-cpus=1", "--object-store-memory=200000000", *options]
    process = subprocess.Popen([*RAY, *options], env=environment, stdout=subprocess.PIPE, start_new_session=True)
    try:
        assert any(b"Ray runtime started" in line for line in process.stdout)
        yield process
    finally:
        for each in family(process):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.communicate()


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


@pytest.fixture(scope="module")
def cluster():
    """Two nodes on loopback."""
    with TemporaryDirectory() as home:  # short, as Ray puts sockets in it
        # With statistics off, Ray still asks cloud metadata services unless this file exists, and reports once.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_worker_niceness": "0",  # or other tests would starve them
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{free_port()}",
        }
        port = free_port()
        address = f"127.0.0.2:{port}"  # Ray would swap 127.0.0.1 for the machine's own address
        with (
            node(environment, "127.0.0.2", "--head", f"--port={port}", "--include-dashboard=false") as head,
            node(environment, "127.0.0.3", f"--address={address}") as second,
        ):

            def scan(folder, *arguments):
                command = [*JUNCO, "scan", "--ray", address, *arguments]
                on_loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
                pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
                return subprocess.Popen(command, cwd=folder, env=environment | on_loopback, **pipes)

            scan.nodes = head, second
            yield scan


def scanned_locally(folder, *arguments):
    command = [*JUNCO, "scan", *arguments, "-o", "local.parquet"]
    run = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return pl.read_parquet(folder / "local.parquet"), run


def test_the_verdicts_notes_and_counts_equal_a_local_scan(cluster, tmp_path):
    texts = [SCAM, PROMO, HAM, *labelled(40)[0]]
    (tmp_path / "in" / "deeper").mkdir(parents=True)
    pl.DataFrame({"text": texts, "score": 1}).write_csv(tmp_path / "in" / "a.csv", separator=";")
    pl.DataFrame({"message": [*texts, None], "id": 7}).write_parquet(tmp_path / "in" / "deeper" / "b.parquet")
    (tmp_path / "in" / "_SUCCESS").touch()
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
    assert len(found) == 2 * len(texts) + 2
    assert_frame_equal(found.drop("row"), expected.sort("file", maintain_order=True))
    assert printed.splitlines()[1:-1] == local.stdout.splitlines()[1:-1]
    assert set(local.stderr.splitlines()) <= set(notes.splitlines()) and local.stderr


def test_killing_a_worker_loses_and_doubles_no_row(cluster, tmp_path):
    many = pl.DataFrame({"text": labelled(1000)[0] * 50})
    for name in range(4):
        many.write_parquet(tmp_path / f"in{name}.parquet")
    process = cluster(tmp_path, "--fast", "in*.parquet", "-o", "parts")
    deadline, killed = time.monotonic() + 200, False
    while not killed and process.poll() is None and time.monotonic() < deadline:
        for each in (each for one in cluster.nodes for each in family(one)):
            with suppress(psutil.NoSuchProcess):
                # Ray puts the running method in a worker's title.
                if not killed and "_Worker)).submit" in "".join(each.cmdline()):
                    each.send_signal(signal.SIGKILL)
                    killed = True
        time.sleep(0.02)
    _, notes = process.communicate(timeout=200)
    assert killed and process.returncode == 0, notes
    found = pl.read_parquet(tmp_path / "parts").sort("file", "row")
    assert found["row"].to_list() == [*range(1, len(many) + 1)] * 4
    assert_frame_equal(found.drop("row"), scanned_locally(tmp_path, "--fast", "in*.parquet")[0])


def test_a_file_that_breaks_on_a_worker_is_named_and_nothing_is_left(cluster, tmp_path):
    lines = [json.dumps({"text": text}) for text in labelled(1000)[0] * 100]
    (tmp_path / "cut.jsonl").write_text("\n".join([*lines, '{"text": "cut sh']))
    process = cluster(tmp_path, "--fast", "cut.jsonl", "-o", "parts")
    _, notes = process.communicate(timeout=200)
    assert process.returncode == 1 and "cut.jsonl" in notes.splitlines()[-1] and "Traceback" not in notes
    assert [path.name for path in tmp_path.iterdir()] == ["cut.jsonl"]
