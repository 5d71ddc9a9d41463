"""The child process that adapts a chat's model and decides whether it is good enough: a lesson in, a result out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from junco.detector.delta import apply_delta, model_name, take_delta
from junco.detector.detector import Detector
from junco.detector.model import Model
from junco.detector.model_file import load_model
from junco.detector.verdict import PROMO
from junco.errors import JuncoError
from junco.moderation.children import Channel, as_child
from junco.moderation.judging import Judge
from junco.moderation.lending import BorrowedEncoder
from junco.moderation.lesson import Lesson, Result
from junco.moderation.masking import with_stand_in_codes
from junco.text.duplicates import near_duplicate_groups
from junco.text.packing import pack
from junco.training.adapting import adapt
from junco.training.examples import Examples
from junco.training.regression import RegressionSet
from junco.training.remembering import RememberingEncoder, with_encoder

_HELD_OUT_PARTS = 5


def retrain(base: Model, lesson: Lesson) -> Result:
    current, foundation, notes = apply_delta(base, lesson.current), apply_delta(base, lesson.foundation), []
    if lesson.uploaded:
        texts, labels, kinds = zip(*lesson.uploaded, strict=True)
        foundation = adapt(foundation, Examples.of(texts, labels, kinds), in_full=True)
        notes.append(f"{len(texts):,} uploaded message" + "s" * (len(texts) != 1))
    decisions = Examples.of(
        [with_stand_in_codes(text) for text, _, _ in lesson.decisions],
        [label == "spam" for _, label, _ in lesson.decisions],
    )
    notes.append(f"{len(decisions):,} decision" + "s" * (len(decisions) != 1))
    regression = RegressionSet(base, with_promotions=not _allows_promotions(base, lesson))

    def learnt(examples: Examples) -> tuple[Model, float]:
        return regression.toned_down(adapt(foundation, examples, in_full=True) if len(examples) else foundation)

    def no_worse(model: Model, examples: Examples, name: str) -> bool:
        before, after = (_errors(Judge(each, "", lesson.settings), examples) for each in (current, model))
        notes.append(f"errors on {name}: {before} before, {after} after")
        return after <= before

    (candidate, kept), passed = learnt(decisions), True
    if kept < 1:
        notes.append(f"toned down to {kept:.0%}")
    held_out = _rows_to_hold_out(decisions, np.array([is_new for _, _, is_new in lesson.decisions], np.bool_))
    if held_out.any():
        passed &= no_worse(learnt(decisions[~held_out])[0], decisions[held_out], f"{held_out.sum():,} held out")
    if len(decisions):
        passed &= no_worse(candidate, decisions, "all decisions")
    comparison = regression.compare(candidate)
    notes.append(str(comparison))
    if not passed or comparison.is_worse:
        return Result("rejected", "; ".join(notes))
    if np.array_equal(candidate.lexical.weights, current.lexical.weights):
        return Result("rejected", "; ".join([*notes, "nothing changed"]))
    own = take_delta(base, foundation) if lesson.uploaded else lesson.foundation
    return Result("promoted", "; ".join(notes), own, take_delta(base, candidate))


def _errors(detector: Detector, examples: Examples) -> int:
    return int(((detector.decide(pack(examples.texts)).actions > 0) != examples.labels).sum())


def _allows_promotions(base: Model, lesson: Lesson) -> bool:
    """By its settings, or by calling ham what the shared model flags as a promotion."""
    ham = [text for text, label, _ in lesson.decisions if label == "ham"]
    ham += [text for text, is_spam, _ in lesson.uploaded if not is_spam]
    kinds = Detector(replace(base, escalation=None)).decide(pack(ham)).kinds
    return lesson.settings.allow_promotions or bool((kinds == PROMO).any())


def _rows_to_hold_out(decisions: Examples, is_new: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A fifth of the decisions whose like the current model has not learnt, each with its near-duplicates."""
    if not len(decisions):
        return is_new
    groups = near_duplicate_groups(pack(decisions.texts))
    unseen = np.setdiff1d(groups, groups[~is_new])
    return np.isin(groups, unseen[1::_HELD_OUT_PARTS])


def _answer(channel: Channel) -> None:
    lesson, encoder = channel.receive(Lesson), RememberingEncoder(BorrowedEncoder(channel))
    try:
        base = with_encoder(
            load_model(Path(lesson.model_path) if lesson.model_path else None, fast=lesson.fast), encoder
        )
        if model_name(base) != lesson.base_name:
            raise JuncoError("the model file has changed since the service started; restart it")
        channel.send(retrain(base, lesson))
    except JuncoError as error:
        channel.send(Result("failed", str(error)))


if __name__ == "__main__":
    as_child(_answer)
