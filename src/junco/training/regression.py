"""Hold an adapted model to its base on the regression set, and tone it down until it is no worse."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from junco.detector.detector import Detector
from junco.detector.model import Model
from junco.text.packing import pack
from junco.training.replay import load_replay

# Shares of the regression set's spam and ham. On held-out folds, real spam lost about twice what this set did.
MOST_NEW_MISSES, MOST_NEW_ALARMS = 0.01, 0.02
_SIGNIFICANT = 0.05
_NOTCHES = 40


class Comparison(NamedTuple):
    """Counts of messages, against the base model."""

    more_flagged: int  # of the ham
    more_blocked: int
    lost: int  # of the spam
    gained: int
    spam: int
    ham: int
    strict: bool

    @property
    def alarms_more(self) -> bool:
        return max(self.more_flagged, self.more_blocked) > (0 if self.strict else MOST_NEW_ALARMS * self.ham)

    @property
    def misses_more(self) -> bool:
        """By more than is ever allowed or, if strict, by McNemar's exact test, one-sided.

        >>> [Comparison(0, 0, *each, 700, 700, True).misses_more for each in [(4, 0), (5, 0), (10, 5), (30, 22)]]
        [False, True, False, True]
        """
        significant = bdtr(self.gained, self.lost + self.gained, 0.5) < _SIGNIFICANT
        return bool((self.strict and significant) or self.lost - self.gained > MOST_NEW_MISSES * self.spam)

    @property
    def is_worse(self) -> bool:
        return self.alarms_more or self.misses_more

    def __str__(self) -> str:
        ham = f"ham flagged {self.more_flagged:+} and blocked {self.more_blocked:+}"
        return f"regression set: {ham}, spam lost {self.lost} and gained {self.gained} of {self.spam}"


class RegressionSet:
    """`strict` is for a model that goes live with nobody to look at it first: it allows no further false alarm."""

    def __init__(self, base: Model, *, with_promotions: bool = True, strict: bool = True) -> None:
        examples = load_replay()[1]
        examples = examples[with_promotions | (examples.scam != 0)]
        self._base, self._packed, self._spam = base, pack(examples.texts), examples.labels
        self._before, self._strict = self._actions(base), strict

    def compare(self, model: Model) -> Comparison:
        before, after, spam = self._before, self._actions(model), self._spam
        more = [int((after[~spam] > action).sum() - (before[~spam] > action).sum()) for action in (0, 1)]
        was, now = before[spam] > 0, after[spam] > 0
        lost, gained = int((was & ~now).sum()), int((now & ~was).sum())
        return Comparison(more[0], more[1], lost, gained, len(was), len(spam) - len(was), self._strict)

    def toned_down(self, model: Model) -> tuple[Model, float]:
        """With the least share of a lexical change that was kept. The result may still be worse, if nothing helps.

        The change to the semantic head goes first, as it moves the most unrelated messages. Then the weights that
        rose, which are what flags ham, and those that fell, which are what loses spam, are cut back separately.
        """
        if not self.compare(model).is_worse:
            return model, 1
        model, rises, falls = replace(model, escalation=self._base.escalation), _NOTCHES, _NOTCHES
        while True:
            toned = scaled(self._base, model, rises / _NOTCHES, falls / _NOTCHES)
            comparison = self.compare(toned)
            if comparison.alarms_more and rises:
                rises -= 1
            elif comparison.misses_more and falls:
                falls -= 1
            else:
                return toned, min(rises, falls) / _NOTCHES

    def _actions(self, model: Model) -> NDArray[np.intp]:
        return Detector(model).decide(self._packed).actions


def scaled(base: Model, model: Model, rises: float, falls: float) -> Model:
    """`model`, with the rises and the falls of its lexical weights from `base`'s multiplied by these."""
    halves = (model.lexical.weights.astype(np.float32) - base.lexical.weights) / 2  # the lowest bit is not a weight
    weights = base.lexical.weights + 2 * np.rint(halves * np.where(halves > 0, rises, falls)).astype(np.int16)
    return replace(model, lexical=replace(model.lexical, weights=weights))
