import os
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from junco import JuncoClassifier, JuncoError
from junco.lab import runner
from junco.lab.experiment import Experiment
from junco.lab.fits import Fit
from junco.lab.protocol import Protocol
from junco.lab.runner import Display
from junco.methods.base import Messages, Method
from junco.methods.catalogue import METHODS, Entry
from junco.methods.settings import Settings
from tests.messages import labelled

TEXTS, LABELS = labelled(90)
MESSAGES = Messages(tuple(TEXTS), np.array(LABELS))


def compare(folder, *names, messages=MESSAGES, folds=3, workers=1, grouped=False, display=None, **settings):
    experiment = Experiment(Protocol("Test", names, folds), Settings(**settings), grouped, workers)
    return experiment.run(messages, folder, display=display or Display())


@pytest.fixture
def fits(monkeypatch):
    ran, compute = [], Fit.compute
    monkeypatch.setattr(Fit, "compute", lambda fit: ran.append(fit.name) or compute(fit))
    return ran


def test_an_interrupted_run_resumes_with_the_same_results(tmp_path, fits):
    def interrupt(title, done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(tmp_path / "a", "char3-lr", "tfidf-nb", display=Display(overall=interrupt))
    assert not (tmp_path / "a" / "results.json").exists()
    compare(tmp_path / "a", "char3-lr", "tfidf-nb")
    assert len(fits) == 6
    compare(tmp_path / "b", "char3-lr", "tfidf-nb")
    assert (tmp_path / "a" / "predictions.csv").read_text() == (tmp_path / "b" / "predictions.csv").read_text()


def test_only_what_a_change_touches_is_redone(tmp_path, fits):
    def redone(**changes):
        fits.clear()
        compare(tmp_path, "tfidf-nb", "logistic", **{"budget": 1, **changes})
        return fits.count("tfidf-nb"), fits.count("logistic")

    assert [redone(), redone(), redone(budget=2), redone(seed=1)] == [(3, 3), (0, 0), (0, 3), (3, 3)]
    assert redone(messages=replace(MESSAGES, texts=("changed", *TEXTS[1:]))) == (3, 3)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path, other: path.write_text(path.read_text()[:-9]),
        lambda path, other: path.write_text(path.read_text().replace("0.", "0.9")),
        lambda path, other: path.write_text(other.read_text()),
        lambda path, other: path.write_text("[" * 100_000),
    ],
    ids=["cut", "edited", "swapped", "nested"],
)
def test_spoilt_work_is_done_again(tmp_path, spoil):
    compare(tmp_path, "logistic", folds=2, budget=2)
    predictions, notes = (tmp_path / "predictions.csv").read_text(), []
    paths = sorted((tmp_path / "work").iterdir(), key=lambda path: "trials" in path.name)
    for path, other in zip(paths[::2], paths[1::2], strict=True):
        spoil(path, other)
    for path in paths[1], paths[3]:
        path.write_text("[]")
    assert not compare(tmp_path, "logistic", folds=2, budget=2, display=Display(notes.append))["failed"]
    assert (tmp_path / "predictions.csv").read_text() == predictions
    assert notes == ["2 of the kept fits were damaged or edited, and run again"]


def test_workers_start_only_for_long_work(tmp_path, monkeypatch):
    shared_out = []
    monkeypatch.setattr(runner, "cpu_count", lambda: 2)
    monkeypatch.setattr(
        runner, "_pooled", lambda tasks, _: shared_out.append(len(tasks)) or map(runner._run_together, tasks)
    )
    for seconds in (1000, 0):
        monkeypatch.setattr(runner, "_WORKER_START_SECONDS", seconds)
        assert not compare(tmp_path / str(seconds), "tfidf-nb", workers=None)["failed"]
    assert shared_out == [2]


def test_fast_is_not_described_as_both_tiers(tmp_path):
    [row] = compare(tmp_path, "junco", folds=2, fast=True)["leaderboard"]
    assert row["description"] == "the lexical tier, from scratch"


def test_a_failing_or_dying_method_loses_no_other(tmp_path, monkeypatch):
    class Broken(Method):
        def __init__(self, how):
            self.how = how

        def _fit(self, messages):
            os._exit(1) if self.how == "dies" else 1 / 0

    for how in ("dies", "raises"):
        monkeypatch.setitem(METHODS, how, Entry(how, "junco", how, lambda _, how=how: Broken(how)))
    results = compare(
        tmp_path, "raises", "logistic", "dies", "albert", folds=2, workers=2, budget=1, albert=str(tmp_path)
    )
    assert [row["method"] for row in results["leaderboard"]] == ["logistic"]
    causes = {"raises": "ZeroDivisionError", "dies": "process died", "albert": "cannot load the encoder"}
    for name, cause in causes.items():
        assert cause in results["failed"][name]
        assert cause in (tmp_path / "report.html").read_text()
    assert pl.read_csv(tmp_path / "results.csv")["error"].null_count() == 1


def test_a_run_in_which_everything_fails_still_reports(tmp_path):
    results = compare(tmp_path, "bert-svm", bert=str(tmp_path), cache=tmp_path)
    assert (results["leaderboard"], list(results["failed"])) == ([], ["bert-svm"])


@pytest.mark.parametrize(("learnt", "left"), [(60, 30), (90, 0)])
def test_a_trained_model_is_measured_only_on_what_it_has_not_seen(tmp_path, learnt, left):
    JuncoClassifier().fit(TEXTS[:learnt], LABELS[:learnt]).detector_.save(tmp_path / "our.junco")
    results = compare(tmp_path, "model", "bigrams-nb", model=tmp_path / "our.junco")
    ranked, model = results["leaderboard"]
    assert (ranked["method"], model["rank"], model["seen_in_training"]) == ("bigrams-nb", None, learnt)
    assert model["messages"] == pl.read_csv(tmp_path / "predictions.csv")["model"].count() == left
    assert f"Trained on {learnt} of these" in (tmp_path / "report.html").read_text()


def test_grouping_duplicates_takes_away_what_memorising_them_gains(tmp_path):
    random = np.random.default_rng(0)
    texts = [" ".join("".join(random.choice([*"abcdefghij"], 7)) for _ in range(5)) for _ in range(60)]
    copies = Messages(tuple(texts * 8), np.tile(np.arange(60) < 30, 8))
    plain, grouped = (compare(tmp_path, "counts-lr", messages=copies, grouped=each) for each in (False, True))
    assert plain["data"]["near_duplicates"] == 420
    assert plain["leaderboard"][0]["accuracy"] > 0.95
    assert grouped["leaderboard"][0]["accuracy"] == 0.5
    assert "no better than" in grouped["verdict"]


@pytest.mark.parametrize(
    ("rows", "folds", "message"),
    [
        (np.arange(0, 90, 3), 3, "all 30 messages are spam.*--ham"),
        (np.arange(21), 10, "10 folds need 10 messages.*has 7.*--folds 7"),
        (np.arange(9), 3, "has 3: add messages$"),
    ],
)
def test_unusable_data_is_refused_before_anything_is_written(tmp_path, rows, folds, message):
    with pytest.raises(JuncoError, match=message):
        compare(tmp_path / "out", "char3-lr", messages=MESSAGES[rows], folds=folds)
    assert not (tmp_path / "out").exists()


def test_the_fewest_messages_allowed_are_enough(tmp_path, tiny_encoder):
    names = "junco-fast", "bigrams-knn", "lightgbm", "sentence-vote"
    settings = {"budget": 2, "epochs": 1, "embedder": tiny_encoder, "cache": tmp_path, "calibrate": "platt"}
    assert not compare(tmp_path, *names, messages=MESSAGES[np.arange(15)], folds=5, **settings)["failed"]
