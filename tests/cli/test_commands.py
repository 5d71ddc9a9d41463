import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from junco import __version__
from tests.messages import HAM, SCAM, labelled

JUNCO = str(Path(sys.executable).with_name("junco"))


def junco(*arguments, stdin=None, succeeds=True):
    result = subprocess.run([JUNCO, *map(str, arguments)], input=stdin, capture_output=True, text=True)
    assert (result.returncode == 0) == succeeds, result.stderr
    assert "Traceback" not in result.stderr
    return result


@pytest.fixture
def data(tmp_path):
    texts, labels = labelled(240)
    path = tmp_path / "data.csv"
    pl.DataFrame({"text_type": ["spam" if label else "ham" for label in labels], "text": texts}).write_csv(path)
    return path


def test_check_prints_the_verdicts_of_the_library(detector):
    expected = [verdict.to_dict() for verdict in detector.check_many([SCAM, HAM])]
    for result in (junco("check", "--json", SCAM, HAM), junco("check", "--json", stdin=f"{SCAM}\r\n{HAM}")):
        assert [json.loads(line) for line in result.stdout.splitlines()] == expected


def test_the_version_is_shown():
    assert junco("--version").stdout == f"junco {__version__}\n"


def test_check_marks_an_overlong_line_and_goes_on():
    result = junco("check", "--fast", "--json", stdin=f"{'a' * 400_000}\n{HAM}\n", succeeds=False)
    refused, judged = map(json.loads, result.stdout.splitlines())
    assert (refused["score"], refused["action"], judged["action"]) == (None, None, "allow")
    assert "too long" in refused["error"] and "too long" in result.stderr


def test_a_terminal_gets_highlights_and_no_control_characters_from_the_message():
    reader, terminal = pty.openpty()
    subprocess.run([JUNCO, "check", "--fast", f"\x1b]0;title\x07 {SCAM}"], stdout=terminal, check=True)
    shown = os.read(reader, 65536).decode()
    os.close(terminal), os.close(reader)
    assert "\x1b[4m" in shown
    assert "\x1b]" not in shown and "\x07" not in shown


def test_train_from_scratch_then_eval_sets_seen_rows_apart(data, tmp_path):
    model = tmp_path / "own.junco"
    assert "Held out" in junco("train", data, "-o", model, "--from-scratch", "--fast").stdout
    (tmp_path / "new.txt").write_text("\n".join(f"dinner at home on day {day}" for day in range(10)))
    report = json.loads(junco("eval", data, "--ham", tmp_path / "new.txt", "--model", model, "--json").stdout)
    assert (report["messages"], report["seen_in_training"], report["unseen"]["tn"]) == (250, 240, 10)
    assert "None is left" in junco("eval", data, "--model", model).stdout


def test_train_adapts_by_default_and_says_when_it_cannot_know(tmp_path):
    (tmp_path / "ham.txt").write_text(f"{HAM}\nSee you at the station\n")
    output = junco("train", "--ham", tmp_path / "ham.txt", "-o", tmp_path / "m", "--max-false-alarms", "0.005").stdout
    assert "adapted to 0 spam and 2 ham" in output and "0.50%" in output and "Too little data" in output
    assert json.loads(junco("check", "--json", "--model", tmp_path / "m", SCAM).stdout)["kind"] == "scam"


def test_cross_validation_is_repeatable(data):
    first, second = (junco("eval", data, "--cv", 3, "--fast", "--json", "--group-duplicates").stdout for _ in range(2))
    assert first == second
    assert json.loads(first)["accuracy"] > 0.95


def test_cross_validation_of_both_tiers(data, tiny_encoder):
    report = json.loads(junco("eval", data, "--cv", 2, "--encoder", tiny_encoder, "--json").stdout)
    assert report["accuracy"] > 0.9 and report["escalated"] > 0


def test_eval_reports_disguises(data):
    output = junco("eval", data, "--fast", "--disguises").stdout
    assert all(name in output for name in ("ROC AUC", "Brier score", "small capitals", "padding after"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("check hi --model missing", "no model file"),
        ("check hi --model {data}", "not a junco model"),
        ("eval missing.csv", "missing.csv"),
        ("eval", "no messages"),
        ("eval {data} --cv 500 --fast", "500 folds"),
        ("eval {data} --cv 2 --model m", "--model"),
        ("train {data} -o {data}", "choose another name"),
        ("train {data} -o {data}/m", "no folder"),
        ("train {data} -o {data}.m --max-false-alarms 5", "such as 0.01"),
        ("train {data} -o {data}.m --encoder x", "needs --from-scratch"),
        ("train --spam {data} -o {data}.m --from-scratch --fast --text-column nope", "nope"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(data, arguments, cause):
    result = junco(*arguments.format(data=data).split(), succeeds=False)
    assert cause in result.stderr and result.stderr.count("\n") == 1
    assert list(data.parent.iterdir()) == [data]


def test_the_feature_grid_protocol_on_uci(shared):
    report = json.loads(junco("eval", shared / "files" / "SMSSpamCollection", "--cv", 10, "--fast", "--json").stdout)
    assert report["messages"] == 5574
    assert report["fp"] + report["fn"] < 81 * 0.75
