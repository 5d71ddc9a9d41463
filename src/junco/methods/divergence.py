"""The arithmetic of the informed bag of words, on counts. Unlike the estimator, it loads no scikit-learn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from junco.errors import JuncoError

Floats = NDArray[np.float64]


def divergences(first: Floats, second: Floats) -> tuple[NDArray[np.intp], Floats]:
    """From two sets' counts of each term: the terms that both use, and `p log(p/q) - q log(q/p)` for each.

    >>> shared, scores = divergences(np.array([2.0, 1, 1]), np.array([1.0, 3, 0]))
    >>> shared.tolist(), scores.round(3).tolist()  # 0.75 log 2, and log 1/3
    ([0, 1], [0.52, -1.099])
    """
    shared = np.flatnonzero((first > 0) & (second > 0))
    p, q = first[shared] / first.sum(), second[shared] / second.sum()
    return shared, (p + q) * (np.log(p) - np.log(q))


def in_tails(scores: Floats, percentile: float) -> NDArray[np.bool_]:
    """Which scores lie at or beyond the percentile, at either end. At 50 all do."""
    check_percentile(percentile)
    if not len(scores):
        return np.zeros(0, bool)
    ordered = np.sort(scores)
    last = int((len(scores) - 1) * percentile / 100)
    return (scores <= ordered[last]) | (scores >= ordered[-1 - last])


def check_percentile(percentile: float) -> None:
    if not 0 < percentile <= 50:
        raise JuncoError(f"the percentile is of each tail, so it must be above 0 and at most 50, not {percentile:g}")


def inverse_frequencies(counts: Any) -> Floats:
    """Each column's IDF, smoothed as by scikit-learn."""
    return np.log((1 + counts.shape[0]) / (1 + counts.getnnz(axis=0))) + 1


def weighted(counts: Any, idf: Floats | None) -> Any:
    """Counts times their IDF, in rows of unit length; with no `idf`, as they are."""
    if idf is None or not counts.shape[0]:
        return counts
    counts = counts.copy()
    counts.data *= idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), counts.getnnz(axis=1))
    counts.data /= np.sqrt(np.bincount(rows, counts.data**2))[rows]
    return counts
