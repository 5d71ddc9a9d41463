import csv
import json
import os
import signal
import subprocess
import time
from unittest.mock import patch

import polars as pl
import pytest
from typer.testing import CliRunner

from junco import JuncoError
from junco.cli import app
from junco.methods import catalogue
from tests.cli.test_commands import JUNCO
from tests.messages import labelled

HOSTILE = '=HYPERLINK("x") <script>alert(1)</script> \x1b[2J lunch meeting tomorrow garden'


@pytest.fixture
def data(tmp_path):
    texts, labels = labelled(120)
    path = tmp_path / "<i>data.csv"
    pl.DataFrame({"label": [*labels, True], "text": [*texts, HOSTILE]}).write_csv(path)
    return path


def lab(*arguments):
    with patch.dict(os.environ):  # the command sets some for its workers
        return CliRunner().invoke(app, ["lab", *map(str, arguments)], catch_exceptions=False)


def test_compare_writes_its_files_and_scores_new_messages(data, tmp_path):
    new, out = tmp_path / "new.csv", tmp_path / "out"
    pl.DataFrame({"id": [1, 2, 3], "text": ["=win a cash prize", None, "lunch at home"]}).write_csv(new)
    result = lab(
        "compare", data, "--methods", "logistic,char3-lr", "-o", out, "--apply", new, "--budget", 3, "--jobs", 1
    )
    assert "made the fewest errors: 1 in 121" in result.stdout
    results, table = json.loads((out / "results.json").read_text()), pl.read_csv(out / "results.csv")
    assert table["accuracy"].to_list() == [row["accuracy"] for row in results["leaderboard"]]
    assert results["settings"] == {"seed": 0, "budget": 3}
    assert (table["accuracy_low"] < table["accuracy"]).all()
    applied = pl.read_csv(out / "applied.csv")
    assert applied.columns == ["id", "text", "logistic", "char3-lr"]
    assert (applied["char3-lr"] > 0.5).to_list() == [True, None, False]

    page = (out / "report.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert not any(active in page for active in ("<script", "<i>", "\x1b", "src="))
    for name in ("applied.csv", "predictions.csv"):
        cells = [cell for row in csv.reader((out / name).read_text().splitlines()) for cell in row]
        assert not any(cell.startswith("=") or "\x1b" in cell for cell in cells)


def test_the_default_methods_leave_out_what_is_not_installed(data, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda name: False)
    (tmp_path / "applied.csv").touch()
    result = lab("compare", data, "--fast", "--holdout", "--budget", 1, "-o", tmp_path)
    assert "left out char3-lr and tfidf-svm" in result.stderr
    assert "applied.csv is from an earlier run" in result.stderr
    assert set(pl.read_csv(tmp_path / "results.csv")["method"]) == {"junco-fast", "logistic", "bundled"}


def test_replicate_runs_part_of_a_protocol_and_names_an_idle_option(data, tmp_path):
    result = lab(
        "replicate", "feature-grid", data, "--methods", "*-nb", "--folds", 2, "--trials", 2, "--jobs", 1, "-o", tmp_path
    )
    assert "--trials changes none" in result.stderr
    assert pl.read_csv(tmp_path / "results.csv").height == 7


def test_a_failed_method_makes_the_exit_status_one(data, tmp_path):
    result = lab(
        "compare", data, "--methods", "tfidf-nb,albert", "--albert", tmp_path, "--jobs", 1, "-o", tmp_path / "out"
    )
    assert result.exit_code == 1
    assert "albert failed" in result.stderr
    assert "tfidf-nb" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "--methods", "tfidf-nb,nope"], "no method 'nope'.*junco lab methods"),
        (["compare", "--methods", ","], "no method is named"),
        (["compare", "--methods", "model"], "--model"),
        (["compare", "--model", "missing.junco"], "no model file"),
        (["compare", "--folds", 50], "--folds 41"),
        (["compare", "--apply", "missing.csv"], "missing.csv"),
        (["compare", "--endpoint", "http://api.example/v1"], "--embedder"),
        (["replicate", "nope"], "choose one of two-tier"),
        (["replicate", "fusion", "--methods", "gru"], "not a method of fusion"),
        (["replicate", "two-tier", "--folds", 3], "--folds is not part"),
    ],
)
def test_bad_input_is_refused_before_any_work(data, tmp_path, arguments, message):
    with pytest.raises(JuncoError, match=message):
        lab(*arguments, data, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("option", ["--epochs=inf", "--trials=1001", "--repeats=100000000"])
def test_endless_work_is_refused(data, tmp_path, option):
    result = lab("replicate", "embedding-ensemble", data, "-o", tmp_path / "out", option)
    assert (result.exit_code, "1000" in result.stderr) == (2, True)


def test_an_input_is_never_overwritten(data, tmp_path):
    with pytest.raises(JuncoError, match="overwritten"):
        lab("compare", data.rename(tmp_path / "results.csv"), "-o", tmp_path)


def test_methods_lists_every_paper():
    listed = [json.loads(line) for line in lab("methods", "--json").stdout.splitlines()]
    assert {each["source"] for each in listed} == {"junco", "feature-grid", "two-tier", "fusion", "embedding-ensemble"}
    assert all(f"  {each['name']} " in lab("methods").stdout for each in listed[::20])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_workers_and_the_same_command_resumes(data, tmp_path, stop):
    methods = "counts-rf,binary-rf,tfidf-rf,char3-rf"
    arguments = ["lab", "compare", data, "--methods", methods, "-o", tmp_path, "--jobs", "2"]
    # A shell's background jobs ignore the signal, and would pass that on.
    process = subprocess.Popen(
        [JUNCO, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not any(tmp_path.glob("work/[a-z]*.json")):
        time.sleep(0.01)
    process.send_signal(stop)
    stderr = process.communicate(timeout=60)[1]
    assert (process.returncode, "the same command resumes" in stderr, "Traceback" in stderr) == (130, True, False)
    assert "of 20 fits are kept" in lab(*arguments[1:-1], 1).stderr
