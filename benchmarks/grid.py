"""The feature grid, 42 configurations by 10 folds, beside a plain loop of sparse scikit-learn pipelines.

Both get every core. junco's time is the whole command's, with its start-up, statistics and report. The loop's is
fitting and predicting alone, on text that was cleaned once beforehand.
"""

import os
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from joblib import Parallel, cpu_count, delayed
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, StandardScaler
from sklearn.svm import SVC

from junco.cli.lab_run import KEEP_FREED_MEMORY
from junco.evaluation.splits import stratified_folds
from junco.methods.cleaning import lemmas_without_digits
from junco.methods.grid import CLASSIFIERS
from junco.methods.representations import REPRESENTATIONS, FirstTrigrams, metadata
from junco.readers import read_labelled

RAW, CLEANED = range(2)


def plain_pipeline(representation: str, classifier: str, rows: int) -> Any:
    words: dict[str, Any] = {"min_df": 3, "token_pattern": r"\S+", "dtype": np.float64}
    tfidf = TfidfVectorizer(**words), CLEANED
    columns = {
        "counts": [(CountVectorizer(**words), CLEANED)],
        "binary": [(CountVectorizer(binary=True, **words), CLEANED)],
        "tfidf": [tfidf],
        "bigrams": [(CountVectorizer(ngram_range=(2, 2), **words), CLEANED)],
        "char3": [(CountVectorizer(analyzer="char", ngram_range=(3, 3), min_df=3, dtype=np.float64), CLEANED)],
        "enhanced": [tfidf, (make_pipeline(FunctionTransformer(metadata), MaxAbsScaler()), RAW)],
        "hybrid": [tfidf, (FirstTrigrams(), RAW)],
    }[representation]
    scale = StandardScaler(with_mean=False)
    steps = {
        "nb": [FunctionTransformer(lambda sparse: sparse.toarray()), GaussianNB()],
        "svm": [scale, SVC(kernel="linear", C=1)],
        "rbf": [scale, SVC(C=10, gamma="auto")],
        "rf": [RandomForestClassifier(100, random_state=0)],
        "knn": [scale, KNeighborsClassifier(7)],
        "lr": [scale, LogisticRegression(C=1000 / rows, max_iter=1000)],
    }[classifier]
    # The order of a row's entries decides the last bits of a distance, and so which of two equal neighbours wins.
    in_order = FunctionTransformer(lambda sparse: sparse.sorted_indices())
    return make_pipeline(make_column_transformer(*columns, sparse_threshold=1), in_order, *steps)


def _predict(representation: str, classifier: str, train: Any, labels: Any, test: Any) -> Any:
    pipeline = plain_pipeline(representation, classifier, len(train)).fit(train, labels)
    # junco calls an even vote spam, where `predict` would call it ham.
    return pipeline.predict_proba(test)[:, 1] >= 0.5 if classifier == "rf" else pipeline.predict(test)


def plain_loop(texts: list[str], labels: Any, folds: int, jobs: int) -> tuple[dict[str, Any], float]:
    """Each configuration's out-of-fold predictions, and the seconds they took."""
    table = np.array([texts, lemmas_without_digits(texts)], object).T
    cells = list(product(product(REPRESENTATIONS, CLASSIFIERS), stratified_folds(labels, folds)))
    started = time.perf_counter()
    parts = Parallel(jobs)(
        delayed(_predict)(*cell, table[train], labels[train], table[test]) for cell, (train, test) in cells
    )
    seconds = time.perf_counter() - started
    predictions: dict[str, Any] = {}
    for (cell, (_, test)), part in zip(cells, parts, strict=True):
        predictions.setdefault("-".join(cell), np.zeros(len(texts), bool))[test] = part
    return predictions, seconds


def main() -> None:
    from recipe.sources import DATA

    os.environ.update(KEEP_FREED_MEMORY)  # for the loop's workers too
    path, jobs = DATA / "files" / "SMSSpamCollection", cpu_count()
    with TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("junco"), "lab", "replicate", "feature-grid", path, "-o", folder]
        started = time.perf_counter()
        subprocess.run([*command, "--jobs", str(jobs)], check=True, capture_output=True)
        ours = time.perf_counter() - started
        scores = pl.read_csv(Path(folder) / "predictions.csv", infer_schema_length=None)
    data = read_labelled([path])
    expected, plain = plain_loop(data.texts, data.labels, 10, jobs)
    differing = {name: int(((scores[name] >= 0.5).to_numpy() != called).sum()) for name, called in expected.items()}
    print("| Cores | junco | Plain loop | Ratio | Predictions that differ |\n|--:|--:|--:|--:|--:|")
    unequal = f"{sum(differing.values()):,} of {len(expected) * len(data.texts):,}"
    print(f"| {jobs} | {ours:.0f} s | {plain:.0f} s | {plain / ours:.2f}x | {unequal} |")
    if any(differing.values()):
        sys.exit(f"predictions differ: { {name: count for name, count in differing.items() if count} }")


if __name__ == "__main__":
    main()
