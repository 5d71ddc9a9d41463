"""Fit the lexical tier."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from junco.detector.lexical import USES_THAT_COUNT, Floats, LexicalTier, quantise
from junco.text.features import BUCKETS, extract_all
from junco.text.packing import pack
from junco.training.examples import Examples
from junco.training.logistic import fit_logistic

_FAMILIAR_BUCKETS = BUCKETS // 5  # at most; were all marked, collisions would make any text look familiar


def feature_matrix(texts: Any, without_repeats: Iterable[int] = ()) -> Any:
    """A sparse row a message, such that its product with the weights is the logit before any limit on repeats."""
    features, offsets = extract_all(pack(texts))
    sizes = np.diff(offsets)
    values = np.repeat(1 / np.sqrt(sizes, dtype=np.float32), sizes)
    index = np.int32 if offsets[-1] < 2**31 else np.int64
    columns = features.view(np.int32).astype(index, copy=False)
    matrix = csr_array((values, columns, offsets.astype(index)), shape=(len(sizes), BUCKETS))
    matrix.sum_duplicates()
    for row in without_repeats:
        own = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        own.clip(max=USES_THAT_COUNT / np.sqrt(sizes[row]), out=own)
    return matrix


def messages_with(matrix: Any) -> Any:
    """How many rows have each feature."""
    return np.bincount(matrix.indices, minlength=BUCKETS)


def fit_scaled(matrix: Any, scales: Floats, *arguments: Any, **options: Any) -> tuple[Floats, float]:
    """`fit_logistic` on the features in use, where one with a larger scale is penalised less."""
    used = np.flatnonzero(messages_with(matrix))
    place = np.zeros(BUCKETS, matrix.indices.dtype)
    place[used] = np.arange(len(used))
    values = matrix.data * scales.astype(np.float32)[matrix.indices]
    rows = csr_array((values, place[matrix.indices], matrix.indptr), shape=(matrix.shape[0], len(used)))
    coefficients, bias = fit_logistic(rows, *arguments, **options)
    weights = np.zeros(BUCKETS)
    weights[used] = coefficients * scales[used]
    return weights, bias


def _fit_classes(matrix: Any, targets: Floats, weights: Floats, penalty: float) -> tuple[Floats, float]:
    # Features that lean to one class are freer to grow (Wang and Manning's NBSVM).
    positive, negative = (messages_with(matrix[side]) + 1.0 for side in (targets >= 0.5, targets < 0.5))
    leaning = np.abs(np.log(positive / positive.sum()) - np.log(negative / negative.sum()))
    return fit_scaled(matrix, np.sqrt(leaning) + 0.1, targets, weights, penalty)


def fit_lexical(examples: Examples, penalty: float = 0.03) -> LexicalTier:
    matrix = feature_matrix(examples.texts)
    weights, bias = _fit_classes(matrix, examples.spam, examples.weights, penalty)
    counts = messages_with(matrix)
    familiar = counts > max(np.sort(counts)[-_FAMILIAR_BUCKETS], 1)
    scam_weights, scam_bias = np.zeros(BUCKETS), 10.0
    if examples.has_kinds:
        known = ~np.isnan(examples.scam)
        scam_weights, scam_bias = _fit_classes(matrix[known], examples.scam[known], np.ones(known.sum()), penalty)
    return LexicalTier(quantise(weights, familiar), bias, quantise(scam_weights), scam_bias)
