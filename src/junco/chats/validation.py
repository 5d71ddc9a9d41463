"""Cross-validation of two sets of messages whose terms have been counted once.

A count depends on no other message, so it is shared between folds. What is chosen or weighted is fitted in each fold.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from junco.errors import JuncoError
from junco.evaluation.splits import Rows
from junco.methods.divergence import Floats, check_percentile, divergences, in_tails, inverse_frequencies, weighted
from junco.text.words import Tokenizer

Labels = NDArray[np.bool_]

TFIDF = "tf-idf"


def _adaboost(seed: int) -> Any:
    from sklearn.ensemble import AdaBoostClassifier

    return AdaBoostClassifier(n_estimators=100, random_state=seed)


def _network(seed: int) -> Any:
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier((100,), solver="sgd", learning_rate_init=0.01, max_iter=200, random_state=seed)


CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "logistic": lambda seed: LogisticRegression(solver="liblinear", max_iter=200, random_state=seed),
    "adaboost": _adaboost,
    "network": _network,
}


def informed(percentile: float) -> str:
    return f"informed {percentile:.15g}%"


@dataclass(frozen=True)
class Protocol:
    """The defaults are the paper's, but for its English-only cleaning."""

    percentiles: tuple[float, ...] = (1, 5, 10, 50)
    classifier: str = "logistic"
    tfidf: bool = True
    """Whether to run the TF-IDF control."""
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    idf: bool = False
    folds: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.classifier not in CLASSIFIERS:
            raise JuncoError(f"--classifier takes one of {', '.join(CLASSIFIERS)}, not {self.classifier!r}")
        for percentile in self.percentiles:
            check_percentile(percentile)

    @property
    def methods(self) -> list[str]:
        return [*map(informed, self.percentiles), *[TFIDF] * self.tfidf]

    def fitted(self, features: Any, labels: Labels) -> Any:
        with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)  # the paper caps the iterations
            return CLASSIFIERS[self.classifier](self.seed).fit(features, labels)

    def score(self, train: Any, labels: Labels, test: Any) -> Floats:
        """The probability of the positive class. With nothing to learn from, that is its share."""
        try:
            if train.shape[1]:
                return self.fitted(train, labels).predict_proba(test)[:, 1]
        except ValueError as error:
            if "worse than random" not in str(error):  # AdaBoost, when no word helps
                raise
        return np.full(test.shape[0], labels.mean())


@dataclass
class Outcome:
    """One method's held-out answers."""

    scores: Floats
    features: list[int] = field(default_factory=list)
    """How many there were in each fold."""
    seconds: float = 0.0
    """Of CPU time, to make the features, fit and predict."""

    def figures(self, labels: Labels) -> dict[str, float]:
        tn, fp, fn, tp = np.bincount(2 * labels + (self.scores > 0.5), minlength=4).tolist()
        spread = ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5
        wins = rankdata(self.scores)[labels].sum() - (tp + fn) * (tp + fn + 1) / 2  # Mann and Whitney's U
        return {
            "accuracy": (tp + tn) / len(labels),
            "mcc": (tp * tn - fp * fn) / spread if spread else 0.0,
            "auc": float(wins / ((tp + fn) * (tn + fp))),
            "majority": max(tp + fn, tn + fp) / len(labels),
            "features": sum(self.features) / len(self.features),
            "seconds": self.seconds,
            **{"tp": tp, "fp": fp, "tn": tn, "fn": fn},
        }


def cross_validate(
    counts: Any, labels: Labels, splits: list[tuple[Rows, Rows]], protocol: Protocol
) -> dict[str, Outcome]:
    outcomes = {method: Outcome(np.zeros(len(labels))) for method in protocol.methods}
    for train_rows, test_rows in splits:
        train, test, known = counts[train_rows], counts[test_rows], labels[train_rows]
        started = time.process_time()
        for method, columns, uses_idf in _selections(train, known, protocol):
            chosen = train[:, columns]
            idf = inverse_frequencies(chosen) if uses_idf and len(columns) else None
            outcome = outcomes[method]
            outcome.scores[test_rows] = protocol.score(weighted(chosen, idf), known, weighted(test[:, columns], idf))
            outcome.features.append(len(columns))
            outcome.seconds += time.process_time() - started
            started = time.process_time()
    return outcomes


def _selections(train: Any, labels: Labels, protocol: Protocol) -> Iterator[tuple[str, NDArray[np.intp], bool]]:
    by_term = train.T
    first, second = by_term @ labels, by_term @ ~labels
    shared, scores = divergences(first, second)
    for percentile in protocol.percentiles:
        yield informed(percentile), shared[in_tails(scores, percentile)], protocol.idf
    if protocol.tfidf:
        yield TFIDF, np.flatnonzero(first + second), True
