"""Scores become actions at thresholds chosen for a false-alarm budget."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from junco.detector.lexical import Floats
from junco.errors import JuncoError

DEFAULT_BUDGET = 0.01
BLOCKED_SHARE = 0.1  # of the budget
# However much of the budget is left, a weak score is not worth a moderator's time, nor a doubtful one a deletion.
LOWEST_REVIEW, LOWEST_BLOCK = 0.2, 0.9
LOWEST_PROMOTION_BLOCK = 0.99  # honest notices often carry an offer
RATES = np.geomspace(1e-5, 1, 101)


def check_budget(budget: float) -> None:
    if not 0 < budget <= 0.5:
        raise JuncoError(f"the false-alarm budget must be above 0 and at most 0.5, such as 0.01 for 1%; got {budget}")


@dataclass(frozen=True)
class Policy:
    budget: float
    ham_scores: list[float]  # for each of RATES, the score that this share of held-out ham exceeded

    @classmethod
    def from_ham(cls, scores: Floats, weights: Floats, budget: float) -> "Policy":
        order = np.argsort(-scores)
        # One more message than was seen is assumed to lie above, so a small sample errs on the safe side.
        shares = np.cumsum(weights[order]) / (weights.sum() + weights.mean())
        above = np.searchsorted(shares, RATES * (1 + 1e-9), side="right") - 1
        highest = scores[order[0]]
        # A rate too small to measure gets a threshold beyond the highest score, and the smaller the further.
        beyond = 1 - (1 - highest) * RATES / shares[0]
        return cls(budget, np.where(above < 0, beyond, scores[order][above]).tolist())

    def for_budget(self, budget: float) -> "Policy":
        return replace(self, budget=budget)

    def at_least(self, other: "Policy", lowest_rate: float) -> "Policy":
        """The stricter of the two, where `other` says nothing new of rates below `lowest_rate`."""
        measured = np.minimum(other.ham_scores, other._score_at(lowest_rate))
        return replace(self, ham_scores=np.maximum(self.ham_scores, measured).tolist())

    def _score_at(self, rate: float) -> float:
        return self.ham_scores[max(int(np.searchsorted(RATES, rate * (1 + 1e-9), side="right")) - 1, 0)]

    @property
    def thresholds(self) -> tuple[float, float]:
        """A score above the first is flagged, and one above the second is blocked."""
        review = max(self._score_at(self.budget), LOWEST_REVIEW)
        return review, max(self._score_at(self.budget * BLOCKED_SHARE), LOWEST_BLOCK)


def actions_for(scores: Floats, thresholds: Floats) -> NDArray[np.intp]:
    """Indexes into `ACTIONS`.

    >>> actions_for(np.array([0.1, 0.5, 0.6, 0.99]), np.array([0.5, 0.9])).tolist()
    [0, 0, 1, 2]
    """
    return thresholds.searchsorted(scores)
