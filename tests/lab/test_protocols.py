import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from junco.lab.experiment import Experiment
from junco.lab.papers import PAPERS
from junco.lab.protocol import Protocol
from junco.methods.base import Messages
from junco.methods.catalogue import METHODS
from tests.messages import labelled
from tests.tiny_models import tiny_settings

SHORTENED = {
    "compare": Protocol("Compare", ("junco-fast", "char3-lr", "tree"), folds=2),
    "feature-grid": replace(PAPERS["feature-grid"], folds=2),
    "two-tier": PAPERS["two-tier"],
    "fusion": replace(PAPERS["fusion"], folds=2),
    "embedding-ensemble": replace(PAPERS["embedding-ensemble"], repeats=3),
}


@pytest.fixture(scope="module")
def shuffled(tiny_encoder, tmp_path_factory):
    """Runs a protocol, once, on labels that have nothing to do with the text."""
    texts, _ = labelled(400)
    messages, folder = (
        Messages(tuple(texts), np.random.default_rng(0).random(400) < 0.5),
        tmp_path_factory.mktemp("lab"),
    )

    def run(name):
        if not (folder / name).exists():
            Experiment(SHORTENED[name], tiny_settings(tiny_encoder, folder), workers=1).run(messages, folder / name)
        results = json.loads((folder / name / "results.json").read_text())
        return results | {
            "tables": {each["title"]: each["rows"] for each in results["findings"]},
            "folder": folder / name,
        }

    return run


@pytest.mark.parametrize("name", SHORTENED)
def test_shuffled_labels_give_chance(shuffled, name):
    # Trees and forests fit their training labels exactly, so a leak would put them far above chance.
    results = shuffled(name)
    assert not results["failed"]
    board = results["leaderboard"]
    assert {row["method"] for row in board} == set(SHORTENED[name].methods) - {"fusion-finetuned"}
    for row in board:
        assert abs(row["auc"] - 0.5) < 3.5 / np.sqrt(3 * row["messages"]), row["method"]
        assert abs(row["accuracy"] - 0.5) < 3.5 / np.sqrt(4 * row["messages"]), row["method"]
    assert min(pair["p_holm"] for pair in results["comparisons"]) > 0.001


def test_every_published_figure_belongs_to_a_method_of_its_paper():
    assert all(METHODS[name].source == paper for paper, protocol in PAPERS.items() for name in protocol.published)


def test_the_comparisons_agree_with_statsmodels_on_the_predictions(shuffled):
    results = shuffled("two-tier")
    table = pl.read_csv(results["folder"] / "predictions.csv")
    right = {name: ((table[name] >= 0.5) == (table["label"] == "spam")).to_numpy() for name in table.columns[4:]}
    pairs = results["comparisons"]
    counts = [np.bincount(2 * right[pair["first"]] + right[pair["second"]], minlength=4) for pair in pairs]
    expected = multipletests([mcnemar(each.reshape(2, 2)).pvalue for each in counts], method="holm")[1]
    assert len(pairs) == 21
    assert [pair["p_holm"] for pair in pairs] == pytest.approx(expected)
    assert [pair["p"] for pair in pairs] == pytest.approx([mcnemar(each.reshape(2, 2)).pvalue for each in counts])
    assert {row["method"]: row["errors"] for row in results["leaderboard"]} == {n: (~r).sum() for n, r in right.items()}


def test_two_tier_splits_60_20_20_and_reports_its_extras(shuffled):
    results = shuffled("two-tier")
    outcome = json.loads(
        next(each for each in results["folder"].glob("work/gru.*") if "trials" not in each.name).read_text()
    )["content"]
    assert (len(outcome["details"]["validation"]["spam"]), len(outcome["scores"])) == (80, 80)
    tables = results["tables"]
    assert [len(tables[title]) for title in ("Calibration", "The F1-optimal threshold", "Top terms")] == [7, 7, 6]
    [(ours, lexical), (theirs, albert)] = [each for each in tables.items() if each[0].startswith("Right for")]
    assert ours.startswith("Right for the lexical") and theirs.startswith("Right for albert")
    for rows, albert_is_right in ((lexical, False), (albert, True)):
        assert rows
        for row in rows:
            assert ((row["albert"] >= 0.5) == (row["label"] == "spam")) == albert_is_right
            assert all((row[name] >= 0.5) != (row["albert"] >= 0.5) for name in ("logistic", "forest", "lightgbm"))


def test_the_grid_tests_its_hypotheses_and_measures_its_features(shuffled):
    tables = shuffled("feature-grid")["tables"]
    assert [row["finding"] for row in tables["The paper's three hypotheses"]] == ["not shown"] * 4
    features = {row["representation"]: row["features"] for row in tables["Dimensions and sparsity"]}
    assert features["TF-IDF with six metadata features"] - 6 == features["TF-IDF"] == features["word counts"]
    assert features["TF-IDF with 100 character 3-grams"] - 100 == features["TF-IDF"]


def test_fusion_ablates_each_part_and_fine_tunes_on_one_fold(shuffled):
    results = shuffled("fusion")
    board = {row["method"]: row for row in results["leaderboard"]}
    assert len(results["tables"]["Ablation"]) == 4
    for row in results["tables"]["Ablation"]:
        assert (row["errors"], row["fusion's errors"]) == (board[row["method"]]["errors"], board["fusion"]["errors"])
        assert board[row["method"]]["size_bytes"] < board["fusion"]["size_bytes"]
    assert [row["messages"] for row in results["tables"]["Fine-tuning BERT"]] == [200]


def test_the_vote_is_tested_over_repeated_splits(shuffled):
    results = shuffled("embedding-ensemble")
    accuracy = {row["method"]: row["accuracy_by_split"] for row in results["leaderboard"]}
    assert (len(accuracy["sentence-vote"]), len(accuracy["bert-svm"])) == (3, 1)
    [row] = [row for row in results["tables"]["The weighted vote over 3 splits"] if row["against"] == "sentence-knn"]
    gains = np.subtract(accuracy["sentence-vote"], accuracy["sentence-knn"]).round(9)
    assert (row["mean gain"], row["p"]) == pytest.approx((gains.mean(), stats.wilcoxon(gains).pvalue))
    assert [row["classifiers"] for row in results["tables"]["Do embeddings help?"]] == [10] * 3
