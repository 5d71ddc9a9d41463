"""One pair of chats, as a job for the lab's runner."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack

from junco.chats.doc2vec import DOC2VEC, cross_validate_doc2vec
from junco.chats.validation import Labels, Protocol, cross_validate
from junco.evaluation.splits import Rows, stratified_folds
from junco.lab.runner import Job


@dataclass(frozen=True)
class Side:
    counts: Any
    terms: NDArray[np.int32]
    """The columns in use."""
    folds: NDArray[np.intp]
    digest: str


@dataclass(frozen=True, kw_only=True)
class PairJob(Job):
    a: Side
    b: Side
    protocol: Protocol
    doc2vec_epochs: int
    texts: list[str]
    """Both chats' blocks, if Doc2Vec is to run."""

    def compute(self) -> dict[str, dict[str, float]]:
        """Each method's figures."""
        labels, splits = pair_splits(self.a.folds, self.b.folds)
        counts = vstack([self.a.counts, self.b.counts], format="csr")[:, np.union1d(self.a.terms, self.b.terms)]
        outcomes = cross_validate(counts, labels, splits, self.protocol)
        if self.texts:
            words = self.protocol.tokenizer.words(self.texts).to_list()
            outcomes[DOC2VEC] = cross_validate_doc2vec(words, labels, splits, self.protocol, self.doc2vec_epochs)
        return {method: outcome.figures(labels) for method, outcome in outcomes.items()}


def fold_numbers(blocks: int, protocol: Protocol) -> NDArray[np.intp]:
    """A chat's blocks keep their folds in every pair, and so each pair's folds are stratified."""
    numbers = np.empty(blocks, np.intp)
    for number, (_, test) in enumerate(stratified_folds(np.zeros(blocks, bool), protocol.folds, protocol.seed)):
        numbers[test] = number
    return numbers


def pair_splits(first: NDArray[np.intp], second: NDArray[np.intp]) -> tuple[Labels, list[tuple[Rows, Rows]]]:
    """From two chats' fold numbers: labels and splits for the first's blocks followed by the second's."""
    folds = np.concatenate([first, second])
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(folds.max() + 1)]
    return np.arange(len(folds)) < len(first), splits
