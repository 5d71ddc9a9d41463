import json
import signal
import subprocess
import sys
import time

import pytest

from junco import Detector, JuncoError
from junco.readers.finding import find_sources

SPAM = "URGENT! You have won a £1000 prize. Call 09098790123 now to claim"
HAM = "See you at lunch tomorrow"


def junco_scan(*arguments):
    command = [sys.executable, "-c", "from junco.cli import main; main()", "scan", "--fast", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_rows_hold_the_verdicts_of_check_and_an_overlong_one_is_marked(tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.jsonl"
    source.write_text(f"phone;payload\n007;{SPAM}\n008;{'long ' * 300_000}\n009;{HAM}\n", encoding="utf-8")
    result = junco_scan(source, "-o", output, "--text-column", "payload")
    assert result.returncode == 0, result.stderr
    assert "Scanned 3 messages" in result.stdout
    assert "first at #2 of in.csv" in result.stdout
    spam, overlong, ham = map(json.loads, output.read_bytes().splitlines())
    assert (overlong["phone"], overlong["score"], overlong["action"]) == ("008", None, None)
    assert overlong["error"]
    for row, verdict in zip((spam, ham), Detector.load(fast=True).check_many([SPAM, HAM]), strict=True):
        assert (row["score"], row["action"]) == (pytest.approx(verdict.score), verdict.action)
        assert [reason["text"] for reason in row["reasons"]] == [reason.text for reason in verdict.reasons]


def test_without_an_output_flagged_messages_are_shown_harmlessly(tmp_path):
    (tmp_path / "in.txt").write_text(f"{HAM}\n{SPAM} \x07[bold]\n", encoding="utf-8")
    shown = junco_scan(tmp_path / "in.txt").stdout
    assert f"{SPAM} \ufffd[bold]" in shown
    assert HAM not in shown


def test_empty_logs_are_skipped_and_no_file_is_read_twice(tmp_path):
    for name, content in {"a.csv": f"text\n{SPAM}\n{HAM}\n", "b.csv": "", "c.csv": "id,text\n"}.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    result = junco_scan(tmp_path, tmp_path / "a.csv", "--json")
    counts = {"messages": 2, "allow": 1, "review": 0, "block": 1, "refused": 0, "kinds": {"scam": 1}}
    assert json.loads(result.stdout) == counts
    assert "b.csv and 1 other file: skipped" in result.stderr
    with pytest.raises(JuncoError, match="empty"):
        find_sources([tmp_path / "b.csv"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_scan_waits_for_no_verdict_and_leaves_nothing(tmp_path, number):
    (tmp_path / "in.txt").write_text(HAM)
    program = """if True:
        import pathlib, signal, time, junco, junco.cli
        judge = junco.Detector.judge
        def stuck(self, texts, **options):
            if not options:
                return judge(self, texts)
            pathlib.Path("judging").touch()
            time.sleep(600)
        junco.Detector.judge = stuck
        signal.signal(signal.SIGINT, signal.default_int_handler)
        junco.cli.main()
    """
    process = subprocess.Popen(
        [sys.executable, "-c", program, "scan", "--fast", "in.txt", "-o", "out.csv"], cwd=tmp_path
    )
    try:
        deadline = time.monotonic() + 120
        while not (tmp_path / "judging").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait(60) == -number
    finally:
        process.kill()
    assert {path.name for path in tmp_path.iterdir()} == {"in.txt", "judging"}


def test_a_missing_file_gets_one_line(tmp_path):
    result = junco_scan(tmp_path / "missing.csv", "-o", tmp_path / "out.csv")
    [line] = result.stderr.splitlines()
    assert result.returncode != 0
    assert "missing.csv: No such file" in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("given", "read"), [("in", ["a.txt", "c.txt"]), ("in/**/c.*", ["c.txt"]), ("i?", ["a.txt", "c.txt"])]
)
def test_a_folder_or_a_pattern_stands_for_its_files(tmp_path, given, read):
    (tmp_path / "in" / "b").mkdir(parents=True)
    for name in ("a.txt", "b/c.txt", ".hidden", "_SUCCESS"):
        (tmp_path / "in" / name).write_text(HAM)
    assert [source.path.name for source in find_sources([tmp_path / given])[0]] == read
    with pytest.raises(JuncoError, match="no file matches"):
        find_sources([tmp_path / given / "*.csv"])
