"""Run messages through a model's tiers, and find the reasons for what they said."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from junco.detector.cascade import probability
from junco.detector.lexical import Floats
from junco.detector.model import Escalation, Model
from junco.detector.passages import passages
from junco.detector.spans import Spans, make_spans
from junco.text.packing import Packed

_PASSAGE_DISCOUNT = 0.5  # log-odds; out of context, honest words look worse than they are
_PLAINLY_SPAM = 3.0  # log-odds above which no passage is looked for


class Reading(NamedTuple):
    scores: Floats
    escalated: NDArray[np.bool_]
    scam: Floats | None  # the logit of scam against promotion; None from the lexical tier alone, which defers it
    judged: Packed  # of each message, the whole or the passage that decided


def read(model: Model, packed: Packed, *, defer: bool = False) -> Reading:
    """With `defer` the semantic tier is not asked. A message that needs it is marked `escalated`, and scores 0."""
    if model.escalation is None:
        log_odds = model.blend(model.lexical.logits(packed))
        escalated, scam, judged = np.zeros(len(log_odds), np.bool_), None, packed
    else:
        log_odds, escalated, scam = _cascade(model, model.escalation, packed, defer)
        parts, rows = _doubtful_passages(model, model.escalation, packed)
        rows = rows[log_odds[rows] < _PLAINLY_SPAM]
        judged = Packed(packed.data, packed.starts.copy(), packed.ends.copy(), {})
        if len(rows):
            own, own_escalated, own_scam = _cascade(model, model.escalation, parts.take(rows), defer)
            own -= _PASSAGE_DISCOUNT
            wins = own > log_odds[rows]
            rows = rows[wins]
            log_odds[rows], escalated[rows], scam[rows] = own[wins], own_escalated[wins], own_scam[wins]
            judged.starts[rows], judged.ends[rows] = parts.starts[rows], parts.ends[rows]
        if defer:
            log_odds[escalated] = -np.inf
    scores = probability(log_odds) * (packed.ends > packed.starts)  # an empty message is no spam
    return Reading(scores, escalated, scam, judged)


def _doubtful_passages(model: Model, escalation: Escalation, packed: Packed) -> tuple[Packed, NDArray[np.intp]]:
    """Each message's passage, and the rows where there is one that is not surely ham."""
    parts = passages(packed, escalation.passage_weights)
    rows = np.flatnonzero(parts.ends > parts.starts)
    return parts, rows[model.lexical.logits(parts.take(rows)) > escalation.band.low]


def _cascade(
    model: Model, escalation: Escalation, packed: Packed, defer: bool
) -> tuple[Floats, NDArray[np.bool_], Floats]:
    lexical = model.lexical.read(packed)
    log_odds, escalated, scam = model.blend(lexical.logit), escalation.band.holds(lexical), lexical.scam
    if defer:
        log_odds[escalated] = np.inf  # it could be anything, so it outranks whatever is settled
    elif escalated.any():
        semantic = escalation.tier.read(packed.take(escalated))
        log_odds[escalated] = escalation.blend(lexical.logit[escalated], semantic.logit)
        scam[escalated] = escalation.scam_blend(scam[escalated], semantic.scam)
    return log_odds, escalated, scam


def explain(model: Model, packed: Packed, reading: Reading, rows: NDArray[np.intp]) -> Spans:
    """Spans for these rows. Where the semantic tier decided, both tiers' credit is blended as their logits were."""
    if not len(rows):
        return make_spans(0)
    judged = reading.judged
    if model.escalation is None:
        return model.lexical.explain(judged.take(rows), model.blend.lexical)
    spans, escalated = make_spans(len(rows)), reading.escalated[rows]
    spans[~escalated] = model.lexical.explain(judged.take(rows[~escalated]), model.blend.lexical)
    unsure, blend = judged.take(rows[escalated]), model.escalation.blend
    spans[escalated] = model.lexical.explain(
        unsure, blend.lexical, blend.semantic * model.escalation.tier.credit(unsure)
    )
    for place in np.flatnonzero(judged.starts[rows] > packed.starts[rows]):
        before = packed.data[packed.starts[rows[place]] : judged.starts[rows[place]]]
        characters, used = np.count_nonzero(before & 0xC0 != 0x80), spans["end"][place] > 0
        shifts = {"start": characters, "end": characters, "first_byte": len(before), "end_byte": len(before)}
        for field, shift in shifts.items():
            spans[field][place, used] += shift
    return spans
