"""The lexical tier: a linear model on hashed features.

A message's logit is the bias plus the sum of its features' weights over the square root of their number, with a
limit on what repeats add.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from junco.detector.spans import Spans, make_spans, pick_spans
from junco.text.cells import CLASS, DIGIT, UNSPACED, Cells
from junco.text.compiling import allocation_free, at, compiled, inlined
from junco.text.features import BUCKETS, GRAMS, Buffers, Features, extract, make_buffers
from junco.text.folding import folded_cells
from junco.text.packing import Bytes, Offsets, Packed

Floats: TypeAlias = NDArray[np.float64]
Weights: TypeAlias = NDArray[np.int16]
Uses: TypeAlias = NDArray[np.uint8]

UNIT = 512  # a stored weight of this size is 1.0
# Outside prose, the uses of features after their second add at most 1 to a positive logit.
USES_THAT_COUNT, MOST_FROM_REPEATS = 2, 1.0
PROSE_LETTERS = 0.65  # the share of letters, with spaces counted among the characters
_NO_CREDIT, _NO_WEIGHTS = np.zeros(0), np.zeros(0, np.int16)


class LexicalReading(NamedTuple):
    logit: Floats
    familiarity: Floats  # the share of features that were common in training
    scam: Floats  # the logit of scam against promotion


@inlined
def _logit(weights: Weights, features: Features, count: int) -> float:
    """Without the bias."""
    total = 0
    for index in range(count):
        total += weights[features[at(index)]]
    return total / (UNIT * np.sqrt(count))


@inlined
def _is_prose(cells: Cells, count: int) -> bool:
    letters = 0
    for index in range(count):
        letters += UNSPACED <= cells[at(index)] & CLASS < DIGIT
    return letters >= PROSE_LETTERS * count


def is_prose(packed: Packed) -> NDArray[np.bool_]:
    every = (folded_cells(packed, row) for row in range(len(packed.starts)))
    return np.array([_is_prose(cells, len(cells)) for cells in every], np.bool_)


@allocation_free
def _with_repeats_limited(logit: float, weights: Weights, features: Features, count: int, uses: Uses) -> float:
    """A list of forty phone numbers is no likelier to be spam than a list of two. `uses` is zeros, and is left so."""
    excess = 0
    for index in range(count):
        feature = at(features[at(index)])
        spent = uses[feature] == USES_THAT_COUNT
        excess += spent * weights[feature]
        uses[feature] += not spent
    for index in range(count):
        uses[at(features[at(index)])] = 0
    return min(logit, max(logit - excess / (UNIT * np.sqrt(count)), 0) + MOST_FROM_REPEATS)


@compiled
def _read(
    data: Bytes, starts: Offsets, ends: Offsets, weights: Weights, bias: float, scam_weights: Weights, scam_bias: float
) -> Floats:
    """The fields of a `LexicalReading`; with no `scam_weights`, the first alone."""
    buffers = make_buffers(starts, ends)
    cells, features, uses = buffers.cells, buffers.features, np.zeros(0, np.uint8)
    fields = np.empty((3 if len(scam_weights) else 1, len(starts)))
    for row in range(len(starts)):
        count, total = extract(data, starts[row], ends[row], buffers)
        logit, familiar = bias + _logit(weights, features, total), 0
        if logit > MOST_FROM_REPEATS and not _is_prose(cells, count):
            if not len(uses):
                uses = np.zeros(BUCKETS, np.uint8)
            logit = _with_repeats_limited(logit, weights, features, total, uses)
        fields[0, row] = logit
        if len(scam_weights):
            for index in range(total):
                familiar += weights[features[at(index)]] & 1
            fields[1, row], fields[2, row] = familiar / total, scam_bias + _logit(scam_weights, features, total)
    return fields


@allocation_free
def credit_cells(buffers: Buffers, count: int, total: int, weights: Weights, scale: float, credit: Floats) -> None:
    """Share out the extracted features' scaled weights among the cells. An n-gram's goes to its middle cell."""
    _, _, features, anchors = buffers
    for index in range(count):
        credit[at(index)] = 0
        for gram in range(GRAMS):
            credit[at(max(index - gram, 0))] += scale * weights[features[at(gram * count + index)]]
    for index in range(GRAMS * count, total):
        credit[at(anchors[at(index - GRAMS * count)])] += scale * weights[features[at(index)]]


@compiled
def _explain(
    data: Bytes, starts: Offsets, ends: Offsets, weights: Weights, slope: float, other: Floats, spans: Spans
) -> None:
    buffers = make_buffers(starts, ends)
    credit, used = np.empty(len(buffers.cells)), 0
    for row in range(len(starts)):
        count, total = extract(data, starts[row], ends[row], buffers)
        credit_cells(buffers, count, total, weights, slope / (UNIT * np.sqrt(total)), credit)
        for index in range(min(count, len(other) - used)):
            credit[index] += other[used + index]
        used += count
        pick_spans(data[starts[row] : ends[row]], buffers.cells[:count], credit, spans[row])


def quantise(weights: Floats, familiar: NDArray[np.bool_] | bool = False) -> Weights:
    """The nearest 16-bit weights whose lowest bit says whether the feature was common in training."""
    halves = np.rint((weights * UNIT - familiar) / 2).clip(-16384, 16383)
    return (2 * halves + familiar).astype(np.int16)


@dataclass(frozen=True)
class LexicalTier:
    weights: Weights
    bias: float
    scam_weights: Weights
    scam_bias: float

    def logits(self, packed: Packed) -> Floats:
        return _read(packed.data, packed.starts, packed.ends, self.weights, self.bias, _NO_WEIGHTS, 0.0)[0]

    def read(self, packed: Packed) -> LexicalReading:
        """All that the cascade needs to know."""
        parts = self.weights, self.bias, self.scam_weights, self.scam_bias
        return LexicalReading(*_read(packed.data, packed.starts, packed.ends, *parts))

    def explain(self, packed: Packed, slope: float, other: Floats = _NO_CREDIT) -> Spans:
        """The spans that add most to each logit, weighed by what they add once it is multiplied by `slope`.

        `other` is another tier's credit to add: a value for each folded cell, message after message.
        """
        spans = make_spans(len(packed.starts))
        _explain(packed.data, packed.starts, packed.ends, self.weights, slope, other, spans)
        return spans
