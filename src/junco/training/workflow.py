"""What `junco train` does: a trial on part of the data for honest figures, then the real fit on all of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from junco.detector.detector import Detector
from junco.detector.model import Model
from junco.detector.policy import Policy
from junco.evaluation.splits import stratified_folds
from junco.text.duplicates import near_duplicate_groups
from junco.text.packing import pack
from junco.training.adapting import adapt, with_budget
from junco.training.calibration import ham_policy
from junco.training.examples import Examples
from junco.training.remembering import encoder_of, remembering, with_encoder
from junco.training.scratch import train_from_scratch
from junco.training.tuning import Tuning
from junco.training.validation import figures

FEWEST_TO_MEASURE = 50  # distinct unseen messages of a class
_HELD_OUT_PARTS = 5
_FALSE_ALARMS_TO_MEASURE = 3  # that the budget must allow among the held-out ham, for it to set thresholds


class Trained(NamedTuple):
    model: Model
    seen_in_training: int  # rows that the base model had learnt already
    held_out: dict[str, Any] | None  # the trial's figures; None when there is too little data to know
    before: dict[str, Any] | None  # the base model's, on the same rows


def train_and_measure(
    examples: Examples,
    base: Model | None,
    tuning: Tuning | None = None,
    budget: float | None = None,
    seed: int = 0,
    stage: Callable[[str], Callable[[int, int], None] | None] = lambda _: None,
) -> Trained:
    """Adapt `base`, or without one train from scratch."""
    start = base and remembering(with_budget(base, budget))  # the trial and the real fit read the same messages

    def fit(part: Examples, description: str) -> Model:
        progress = stage(description)
        return adapt(start, part) if start else train_from_scratch(part, tuning, budget, seed, progress)

    seen = start.has_seen(pack(examples.texts)) if start else np.zeros(len(examples), np.bool_)
    model, after, before = fit(examples, "Training"), None, None
    rows = _rows_to_hold_out(examples, seen, seed)
    if rows.any():
        trial, held_out = fit(examples[~rows], "Measuring"), examples[rows]
        if start:
            model, trial = _within_budget(model, trial, held_out), _within_budget(trial, trial, held_out)
            before = _measured(start, held_out)
        after = _measured(trial, held_out)
    return Trained(with_encoder(model, encoder_of(base or model)), int(seen.sum()), after, before)


def _measured(model: Model, held_out: Examples) -> dict[str, Any]:
    return figures(held_out.labels, Detector(model).decide(pack(held_out.texts)))


def _rows_to_hold_out(examples: Examples, seen: NDArray[np.bool_], seed: int) -> NDArray[np.bool_]:
    """A fifth of the unseen rows of each class that has enough, with their near-duplicates."""
    groups = near_duplicate_groups(pack(examples.texts))
    first = np.unique(groups, return_index=True)[1]
    disputed = examples.labels != examples.labels[first][groups]
    first = first[~np.isin(groups[first], groups[seen | disputed])]
    enough = np.bincount(examples.labels[first], minlength=2) >= FEWEST_TO_MEASURE
    first = first[enough[examples.labels[first].astype(int)]]
    if len(first):
        first = first[stratified_folds(examples.labels[first], _HELD_OUT_PARTS, seed)[0][1]]
    return np.isin(groups, groups[first])


def _within_budget(model: Model, trial: Model, held_out: Examples) -> Model:
    """Raise an adapted model's thresholds as far as the user's held-out ham needs, given enough of both classes.

    They are never lowered, as one user's ham says nothing of the kinds of ham that it lacks.
    """
    ham = int((~held_out.labels).sum())
    if ham == len(held_out) or ham * model.policy.budget < _FALSE_ALARMS_TO_MEASURE:
        return model

    def raised(policy: Policy, scoring: Model) -> Policy:
        measured = ham_policy(Detector(scoring).score(held_out.texts), held_out, policy.budget)
        return policy.at_least(measured, _FALSE_ALARMS_TO_MEASURE / ham)

    escalation = model.escalation and replace(model.escalation, policy=raised(model.escalation.policy, trial))
    return replace(model, policy=raised(model.policy, replace(trial, escalation=None)), escalation=escalation)
