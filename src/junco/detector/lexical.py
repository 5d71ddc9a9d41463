"""The lexical tier: a linear model on hashed features.

A message's logit is the bias plus the sum of its features' weights over the square root of their number.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from junco.detector.spans import Spans, make_spans, pick_spans
from junco.text.compiling import allocation_free, at, compiled, inlined
from junco.text.features import GRAMS, Buffers, Features, extract, make_buffers
from junco.text.packing import Bytes, Offsets, Packed

Floats: TypeAlias = NDArray[np.float64]
Weights: TypeAlias = NDArray[np.int16]

UNIT = 512  # a stored weight of this size is 1.0
_NO_CREDIT = np.zeros(0)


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


@compiled
def _logits(data: Bytes, starts: Offsets, ends: Offsets, weights: Weights, bias: float) -> Floats:
    buffers = make_buffers(starts, ends)
    features = buffers.features
    logits = np.empty(len(starts))
    for row in range(len(starts)):
        logits[row] = bias + _logit(weights, features, extract(data, starts[row], ends[row], buffers)[1])
    return logits


@compiled
def _read(data: Bytes, starts: Offsets, ends: Offsets, weights: Weights, scam_weights: Weights) -> Floats:
    """The fields of a `LexicalReading`, without the biases."""
    buffers = make_buffers(starts, ends)
    features = buffers.features
    fields = np.empty((3, len(starts)))
    for row in range(len(starts)):
        total, familiar = extract(data, starts[row], ends[row], buffers)[1], 0
        for index in range(total):
            familiar += weights[features[at(index)]] & 1
        fields[0, row], fields[1, row] = _logit(weights, features, total), familiar / total
        fields[2, row] = _logit(scam_weights, features, total)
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
        return _logits(packed.data, packed.starts, packed.ends, self.weights, self.bias)

    def scam_logits(self, packed: Packed) -> Floats:
        return _logits(packed.data, packed.starts, packed.ends, self.scam_weights, self.scam_bias)

    def read(self, packed: Packed) -> LexicalReading:
        """All that the cascade needs to know."""
        logit, familiarity, scam = _read(packed.data, packed.starts, packed.ends, self.weights, self.scam_weights)
        return LexicalReading(self.bias + logit, familiarity, self.scam_bias + scam)

    def explain(self, packed: Packed, slope: float, other: Floats = _NO_CREDIT) -> Spans:
        """The spans that add most to each logit, weighed by what they add once it is multiplied by `slope`.

        `other` is another tier's credit to add: a value for each folded cell, message after message.
        """
        spans = make_spans(len(packed.starts))
        _explain(packed.data, packed.starts, packed.ends, self.weights, slope, other, spans)
        return spans
