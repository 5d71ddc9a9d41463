"""Adapt a model to a user's messages: a small regularised change to the lexical weights and the semantic head."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from junco.detector.cascade import Blend, probability
from junco.detector.lexical import UNIT, Floats, is_prose, quantise
from junco.detector.model import Escalation, Model
from junco.detector.passages import passages
from junco.detector.policy import check_budget
from junco.text.features import BUCKETS
from junco.text.packing import pack
from junco.training.examples import Examples
from junco.training.lexical import feature_matrix, fit_scaled
from junco.training.logistic import fit_logistic
from junco.training.record import class_counts, script_counts, seen_hashes
from junco.training.regression import RegressionSet
from junco.training.remembering import encoder_of, remembering, with_encoder
from junco.training.replay import load_replay

_LEXICAL_PENALTY = 0.03
_HEAD_PENALTY = 0.5  # for each message by which one class outnumbers the other
_REPLAY_WEIGHT = 3.0
_MARGIN = 3.0  # log-odds by which a taught message should clear the line, so that its neighbours do too
_REACH = 8.0  # log-odds by which a message of weight 1 moves itself; one with further to go weighs more
_ANCHOR = 2.0  # the larger, the freer a replayed message is to move towards its own class
_MOST_EMBEDDED = 5000  # taught messages, the hardest first, that the head learns from
_HEAD_REPLAY = 1000  # enough for its few weights, and embedding is the slow part


class _Lesson(NamedTuple):
    """Taught messages followed by replayed ones. The answers have a row for spam and a row for scam; NaN is unknown."""

    texts: NDArray[np.object_]
    answers: Floats
    weights: Floats
    taught: NDArray[np.bool_]

    @classmethod
    def of(cls, taught: Examples, replay: Examples) -> "_Lesson":
        return cls(
            np.append(taught.texts, replay.texts),
            np.hstack([[taught.spam, taught.scam], [replay.spam, replay.scam]]),
            np.append(taught.weights, _REPLAY_WEIGHT * replay.weights),
            np.arange(len(taught) + len(replay)) < len(taught),
        )

    @property
    def questions(self) -> list[int]:
        """The rows of `answers` that the taught messages say something about."""
        return [row for row, answers in enumerate(self.answers) if np.isfinite(answers[self.taught]).any()]

    def objective(self, question: int, log_odds: Floats) -> dict[str, Any]:
        """Taught messages are pushed past the margin. Replayed ones are held where they are, whatever their score."""
        answers = self.answers[question]
        side = np.where(answers >= 0.5, 1, -1)
        urgency = np.where(self.taught, np.maximum((_MARGIN - side * log_odds) / _REACH, 1), 1)
        return {
            "targets": np.where(self.taught, side > 0, probability(side * _ANCHOR)),
            "weights": self.weights * urgency * np.isfinite(answers),
            "offsets": np.where(self.taught, log_odds - side * _MARGIN, side * _ANCHOR),
        }


def adapt(base: Model, examples: Examples, *, in_full: bool = False) -> Model:
    """Calibration and thresholds are kept. Unless `in_full`, a change that harms the regression set is toned down."""
    start = remembering(base)
    taught = _taught(start, examples)
    model = taught if in_full else RegressionSet(start, strict=False).toned_down(taught)[0]
    adaptations = [*base.card.get("adaptations", []), class_counts(examples) | {"toned_down": model is not taught}]
    return replace(
        with_encoder(model, encoder_of(base)),
        scripts=script_counts(examples, base.scripts),
        seen=np.union1d(base.seen, seen_hashes(examples.texts)),
        card=base.card | {"adaptations": adaptations},
    )


def _taught(base: Model, examples: Examples) -> Model:
    replay = load_replay()[0]
    if not base.has_kinds:
        examples = replace(examples, scam=np.full(len(examples), np.nan))
    taught = _with_passages(base, examples)
    model = _with_lexical_change(base, _lexical_change(base, _Lesson.of(taught, replay)))
    if (escalation := base.escalation) is None:
        return model
    logits = model.lexical.logits(pack(taught.texts))
    hardest = taught[np.argsort(np.where(taught.labels, logits, -logits))[:_MOST_EMBEDDED]]
    change = _head_change(model, escalation, _Lesson.of(hardest, replay[np.arange(_HEAD_REPLAY)]))
    tier = replace(escalation.tier, head=(escalation.tier.head + change).astype(np.float32))
    return replace(model, escalation=replace(escalation, tier=tier))


def with_budget(model: Model, budget: float | None) -> Model:
    """The model with its thresholds moved to suit another false-alarm budget."""
    if budget is None:
        return model
    check_budget(budget)
    escalation = model.escalation and replace(model.escalation, policy=model.escalation.policy.for_budget(budget))
    return replace(model, policy=model.policy.for_budget(budget), escalation=escalation)


def _with_passages(base: Model, examples: Examples) -> Examples:
    """The passages of taught ham are judged on their own, so they are taught too."""
    if base.escalation is None:
        return examples
    parts = passages(pack(examples.texts), base.escalation.passage_weights)
    rows = np.flatnonzero((parts.ends > parts.starts) & ~examples.labels)
    extended = examples[np.append(np.arange(len(examples)), rows)]
    extended.texts[len(examples) :] = [parts.text(row) for row in rows.tolist()]
    return extended


def _with_lexical_change(base: Model, change: Floats) -> Model:
    weights, scam_weights = (
        quantise(stored / UNIT + own, stored & 1 == 1)
        for stored, own in zip((base.lexical.weights, base.lexical.scam_weights), change, strict=True)
    )
    return replace(base, lexical=replace(base.lexical, weights=weights, scam_weights=scam_weights))


def _lexical_logits(model: Model, lesson: _Lesson) -> tuple[Floats, Floats]:
    reading = model.lexical.read(pack(lesson.texts))
    return reading.logit, reading.scam


def _against_the_semantic_tier(
    question: int, logits: Floats, blend: Blend, escalation: Escalation, lesson: _Lesson
) -> Floats:
    """The lexical log-odds, with those of taught spam set back by as much as it takes to outweigh the semantic tier.

    The head is too small to learn one message. Taught ham needs no such help, as it stops being escalated.
    """
    answers, log_odds = lesson.answers[question], blend(logits)
    side = np.where(answers >= 0.5, 1, -1)
    spam = np.flatnonzero(lesson.taught & (lesson.answers[0] >= 0.5) & np.isfinite(answers))
    rows = spam[np.argsort((side * logits)[spam])[:_MOST_EMBEDDED]]
    of_both = (escalation.blend, escalation.scam_blend)[question]
    both = of_both(logits[rows], escalation.tier.read(pack(lesson.texts[rows]))[question])
    shortfall = (_MARGIN - side[rows] * both) * blend.lexical / of_both.lexical
    log_odds[rows] = side[rows] * np.minimum(side[rows] * log_odds[rows], _MARGIN - shortfall)
    return log_odds


def _lexical_change(base: Model, lesson: _Lesson) -> Floats:
    # Outside prose repeats add little, so such spam has to be learnt without them.
    spam = np.flatnonzero(lesson.taught & (lesson.answers[0] >= 0.5))
    lists = spam[~is_prose(pack(lesson.texts[spam]))]
    matrix, logits, change = feature_matrix(lesson.texts, lists), _lexical_logits(base, lesson), np.zeros((2, BUCKETS))
    logits[0][lists] = base.lexical.bias + matrix[lists] @ (base.lexical.weights / UNIT)
    for question in lesson.questions:
        blend = (base.blend, Blend())[question]
        log_odds = blend(logits[question])
        if base.escalation:
            log_odds = _against_the_semantic_tier(question, logits[question], blend, base.escalation, lesson)
        objective = lesson.objective(question, log_odds)
        # The bias stays put, or one class alone would shift every score.
        fitted, _ = fit_scaled(matrix, np.ones(BUCKETS), penalty=_LEXICAL_PENALTY, bias_penalty=None, **objective)
        change[question] = fitted / blend.lexical
    return change


def _head_change(model: Model, escalation: Escalation, lesson: _Lesson) -> Floats:
    head, lexical = escalation.tier.head, _lexical_logits(model, lesson)
    embeddings, change = np.array(escalation.tier.embeddings(pack(lesson.texts))), np.zeros(head.shape)
    for question in lesson.questions:
        blend = (escalation.blend, escalation.scam_blend)[question]
        log_odds = blend(lexical[question], embeddings @ head[question, :-1] + head[question, -1])
        objective = lesson.objective(question, log_odds)
        # Much of one class would teach the head to shift every message, not just those like it.
        penalty = _HEAD_PENALTY * (1 + abs(np.nansum(2 * lesson.answers[question, lesson.taught] - 1)))
        fitted = fit_logistic(embeddings, penalty=penalty, bias_penalty=penalty, **objective)
        change[question] = np.append(*fitted) / blend.semantic
    return change
