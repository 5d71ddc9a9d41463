import random
from collections import Counter
from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, matthews_corrcoef, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks.chats import PROTOCOL, plain_pair
from junco.chats import comparison
from junco.chats.likeness import cluster, clustered_map
from junco.chats.pair_job import PairJob, fold_numbers, pair_splits
from junco.chats.validation import CLASSIFIERS, Protocol
from junco.errors import JuncoError
from junco.lab.runner import Display
from junco.methods.informed_bag import InformedBagOfWords
from junco.text.words import Tokenizer
from tests.talk import talk


@pytest.fixture
def compare(tmp_path):
    return partial(comparison.compare, work=tmp_path)


def test_results_equal_those_of_a_plain_loop(compare, rooms):
    results = compare(rooms, PROTOCOL).results
    assert len(results) == 3
    for a, b, *confusion in results.select("a", "b", "tp", "fp", "tn", "fn").rows():
        folds = (fold_numbers(len(rooms[name]), PROTOCOL) for name in (a, b))
        assert plain_pair(rooms[a] + rooms[b], *folds) == tuple(confusion)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_figures_equal_those_of_pipelines_fitted_in_each_fold(compare, rooms, classifier):
    protocol = Protocol((20,), classifier, tokenizer=Tokenizer(phrases=2), idf=True, folds=3)
    results = compare({name: rooms[name] for name in ("owls", "shop")}, protocol, jobs=1).results
    labels, splits = pair_splits(fold_numbers(60, protocol), fold_numbers(70, protocol))
    features = [InformedBagOfWords(20, phrases=2, idf=True), TfidfVectorizer(ngram_range=(1, 2))]
    for row, step in zip(results.to_dicts(), features, strict=True):
        pipeline = make_pipeline(step, CLASSIFIERS[classifier](0))
        called = cross_val_predict(pipeline, rooms["owls"] + rooms["shop"], labels, cv=splits)
        expected = accuracy_score(labels, called), matthews_corrcoef(labels, called), 70 / 130
        assert (row["accuracy"], row["mcc"], row["majority"]) == pytest.approx(expected)
        scores = cross_val_predict(pipeline, rooms["owls"] + rooms["shop"], labels, cv=splits, method="predict_proba")
        assert row["auc"] == pytest.approx(roc_auc_score(labels, scores[:, 1]), abs=1e-3)


def test_noise_is_not_told_apart(compare):
    # Choosing among this many words with the test fold in sight would look far better than chance.
    chooser = random.Random(0)
    noise = {name: [" ".join(f"w{chooser.randrange(900)}" for _ in range(20)) for _ in range(200)] for name in "ab"}
    assert compare(noise, Protocol()).results["mcc"].abs().max() < 0.15


def test_skipped_pairs_are_named_with_the_reason(compare, rooms):
    chats = {"owls": rooms["owls"], "edge": talk("cards", 12, 0), "small": talk("cards", 11, 1)}
    chats |= {"tiny": ["nest"], "русский": ["привет всем"] * 30}
    compared = compare(chats, PROTOCOL)
    assert compared.results.select("a", "b").rows() == [("owls", "edge"), ("edge", "small")]
    reasons = {(a, b): reason for a, b, reason in compared.skipped}
    assert len(reasons) == 8
    assert compared.skipped_counts == Counter(reasons.values())
    assert "--any-ratio" in reasons["owls", "small"]
    assert "fewer blocks" in reasons["owls", "tiny"]
    assert "share no words" in reasons["owls", "русский"]
    assert len(compare(chats, PROTOCOL, any_ratio=True).results) == 3
    with pytest.raises(JuncoError, match="share no words"):
        compare({name: chats[name] for name in ("owls", "русский")}, PROTOCOL)


@pytest.mark.parametrize("classifier", ["logistic", "adaboost"])
def test_a_fold_with_nothing_to_learn_from_names_the_larger_chat(compare, classifier):
    for chats in {"a": ["aa"] * 9 + ["both"], "b": ["bb"] * 4 + ["both"]}, {"a": ["same"] * 5, "b": ["same"] * 5}:
        [row] = compare(chats, Protocol((10,), classifier, tfidf=False, idf=True), jobs=1).results.to_dicts()
        assert row["accuracy"] == row["majority"]


def test_doc2vec_runs_on_a_sample_in_worker_processes(compare, rooms):
    pytest.importorskip("gensim")
    compared = compare(rooms, PROTOCOL, sample=2, doc2vec=1, doc2vec_epochs=30, jobs=2)
    assert (compared.eligible, compared.summary()["pairs"].to_list()) == (3, [2])
    assert compared.summary("doc2vec").select("method", "pairs").rows() == [("informed 10%", 1), ("doc2vec", 1)]
    [learnt] = (
        compare({name: rooms[name] for name in ("owls", "shop")}, PROTOCOL, doc2vec=1, doc2vec_epochs=100, jobs=1)
        .results.filter(method="doc2vec")
        .to_dicts()
    )
    assert learnt["features"] == 52
    assert learnt["accuracy"] > 0.7


def test_chats_that_sound_alike_are_neighbours_on_the_map():
    rows = [("a1", "b1", 0.9), ("a1", "a2", 0.48), ("b1", "b2", 0.6), ("b1", "a2", 0.8), ("a2", "b2", 0.9)]
    names, auc, _ = cluster(pl.DataFrame(rows, ["a", "b", "auc"], orient="row"))
    assert "".join(name[0] for name in names) in ("aabb", "bbaa")
    assert auc[names.index("a2"), names.index("b1")] == 0.8
    assert np.isnan(auc[names.index("a1"), names.index("b2")])


def test_no_map_is_drawn_from_pairs_that_do_not_link_the_chats():
    pairs = pl.DataFrame([("a", "b", 0.9), ("c", "d", 0.6), ("b", "c", 0.7)], ["a", "b", "auc"], orient="row")
    assert clustered_map(pairs) and not clustered_map(pairs.head(2))


def test_an_interrupted_run_resumes_and_only_what_changed_is_redone(compare, rooms, tmp_path, monkeypatch):
    ran, compute = [], PairJob.compute
    monkeypatch.setattr(PairJob, "compute", lambda job: ran.append(job.name) or compute(job))

    def interrupt(title, done, total):
        if done == 2:
            raise KeyboardInterrupt

    def redone(chats=rooms, protocol=PROTOCOL):
        ran.clear()
        return compare(chats, protocol, jobs=1).results.drop("seconds"), len(ran)

    with pytest.raises(KeyboardInterrupt):
        compare(rooms, PROTOCOL, jobs=1, display=Display(overall=interrupt))
    resumed, count = redone()
    assert count == 1
    assert resumed.equals(compare(rooms, PROTOCOL, work=tmp_path / "fresh").results.drop("seconds"))
    assert redone(rooms | {"owls": ["changed", *rooms["owls"][1:]]})[1] == 2
    assert redone(protocol=Protocol((10,), seed=1))[1] == 3


def test_a_pair_that_fails_loses_no_other(compare, rooms, monkeypatch):
    compute = PairJob.compute
    monkeypatch.setattr(PairJob, "compute", lambda job: 1 / 0 if job.name == "owls and shop" else compute(job))
    compared = compare(rooms, PROTOCOL, jobs=1)
    assert (len(compared.results), compared.failed) == (2, 1)
    assert compared.skipped == [("owls", "shop", "failed: ZeroDivisionError: division by zero")]


def test_many_chats_are_counted_without_listing_every_pair(compare, rooms):
    compared = compare({str(number): ["nest"] for number in range(20_000)} | rooms, PROTOCOL)
    assert (len(compared.results), len(compared.skipped)) == (3, comparison.MOST_NAMED)
    assert sum(compared.skipped_counts.values()) == 20_003 * 20_002 // 2 - 3
    for count, cause in ((2001, "up to 2,000 chats"), (317, "up to 50,000 pairs.*--sample")):
        with pytest.raises(JuncoError, match=cause):
            compare({str(number): ["nest"] * 5 for number in range(count)}, PROTOCOL)
