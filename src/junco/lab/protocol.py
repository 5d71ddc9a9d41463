"""What a protocol prescribes, and what comes of running one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from junco.detector.lexical import Floats
from junco.evaluation.splits import Rows
from junco.lab.fits import Outcome
from junco.methods.base import Labels, Messages


@dataclass(frozen=True)
class Finding:
    """A table for the report and for results.json."""

    title: str
    note: str
    rows: list[dict[str, Any]]
    formats: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    messages: Messages
    tests: list[Rows]
    """Each split's test rows."""
    pooled: int
    """The leaderboard covers this many splits, whose test rows do not overlap."""
    outcomes: dict[str, list[Outcome]]
    """For each method that finished, on the first one or more splits."""
    seen: dict[str, Labels]
    """For a model that was trained beforehand, the messages that it learnt from."""

    def on(self, splits: int) -> list[str]:
        """The methods that ran on so many splits."""
        return [name for name, outcomes in self.outcomes.items() if len(outcomes) >= splits]

    def scores(self, name: str) -> Floats:
        """A score for each message, or NaN if the method was not tested on it."""
        scores = np.full(len(self.messages), np.nan)
        for rows, outcome in zip(self.tests[: self.pooled], self.outcomes[name], strict=False):
            scores[rows] = outcome.scores
        return np.where(self.seen.get(name, False), np.nan, scores)

    def by_split(self, name: str, metric: Callable[[Labels, Labels], float]) -> Floats:
        parts = zip(self.tests, self.outcomes[name], strict=False)
        return np.array([metric(self.messages.spam[rows], np.array(each.scores) >= 0.5) for rows, each in parts])

    @property
    def test_to_train(self) -> float:
        return len(self.tests[0]) / (len(self.messages) - len(self.tests[0]))


@dataclass(frozen=True)
class Protocol:
    title: str
    methods: tuple[str, ...]
    folds: int = 5
    holdout: bool = False
    """Only the first fold is tested."""
    repeats: int = 1
    """With `holdout`, the methods in `repeated` also run on further splits, up to this many."""
    repeated: tuple[str, ...] = ()
    once: tuple[str, ...] = ()
    """Methods that are too slow for more than one fold."""
    findings: Callable[[Run], list[Finding]] = lambda run: []
    corpus: str = ""
    metric: str = "accuracy"
    published: Mapping[str, float] = field(default_factory=dict)
    """The paper's `metric` for each method, on its `corpus`."""
    departures: tuple[str, ...] = ()

    @property
    def pooled(self) -> int:
        return 1 if self.holdout else self.folds

    def splits_for(self, name: str) -> int:
        return 1 if name in self.once else max(self.repeats if name in self.repeated else 1, self.pooled)
