"""Choose the calibration, the band and the thresholds from what the tiers said of held-out messages."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from junco.detector.cascade import Band, Blend, probability
from junco.detector.lexical import Floats, LexicalReading
from junco.detector.model import Model
from junco.detector.policy import Policy
from junco.detector.semantic import SemanticReading
from junco.training.examples import Examples
from junco.training.logistic import fit_logistic

Reading = TypeVar("Reading", LexicalReading, SemanticReading)

# The shares of held-out ham that may be escalated: for its logit, and for being unfamiliar.
UNSURE_SHARE, UNFAMILIAR_SHARE = 0.12, 0.02
_PULL = 10.0  # towards the tiers' own logits, which a small held-out set should not overrule
_LEAST_SLOPE = 0.05


def joined(readings: Sequence[Reading]) -> Reading:
    return type(readings[0])(*(np.concatenate(column) for column in zip(*readings, strict=True)))


def fit_blend(logits: Sequence[Floats], targets: Floats, weights: Floats) -> Blend:
    """Platt scaling of the lexical logit, or of both tiers' logits."""
    rows, prior = np.column_stack(logits), np.full(len(logits), 1 / len(logits))
    change, bias = fit_logistic(rows, targets, weights, _PULL, offsets=rows @ prior, bias_penalty=1.0)
    lexical, *semantic = np.maximum(prior + change, _LEAST_SLOPE).tolist()
    return Blend(lexical, sum(semantic), bias)


def ham_policy(scores: Floats, held_out: Examples, budget: float) -> Policy:
    ham = ~held_out.labels
    return Policy.from_ham(scores[ham], held_out.weights[ham], budget)


def calibrate_lexical(logits: Floats, held_out: Examples, budget: float) -> tuple[Blend, Policy]:
    blend = fit_blend([logits], held_out.spam, held_out.weights)
    return blend, ham_policy(probability(blend(logits)), held_out, budget)


def choose_band(lexical: LexicalReading, held_out: Examples, blend: Blend, unsure_share: float) -> Band:
    ham = ~held_out.labels

    def exceeded_by(share: float, values: Floats) -> float:
        return float(np.quantile(values[ham], 1 - share, weights=held_out.weights[ham], method="inverted_cdf"))

    even, near_certain = ((log_odds - blend.bias) / blend.lexical for log_odds in (0, 4))
    return Band(
        low=min(exceeded_by(unsure_share, lexical.logit), even),
        high=max(float(lexical.logit[ham].max()), near_certain),
        familiarity=-exceeded_by(UNFAMILIAR_SHARE, -lexical.familiarity),
    )


def calibrate_cascade(
    lexical: LexicalReading,
    semantic: SemanticReading,
    held_out: Examples,
    lexical_blend: Blend,
    unsure_share: float = UNSURE_SHARE,
) -> tuple[Band, Blend, Blend]:
    """The band, and the blends for spam and for kind."""
    band = choose_band(lexical, held_out, lexical_blend, unsure_share)
    rows = band.holds(lexical)
    blend = fit_blend([lexical.logit[rows], semantic.logit[rows]], held_out.spam[rows], held_out.weights[rows])
    known = ~np.isnan(held_out.scam)
    scam = held_out.scam[known]
    # Both kinds weigh the same, whatever their mix in the data.
    balanced = len(scam) / 2 / np.where(scam == 1, scam.sum(), (1 - scam).sum())
    return band, blend, fit_blend([lexical.scam[known], semantic.scam[known]], scam, balanced)


def with_cascade_policy(model: Model, policy: Policy) -> Model:
    return replace(model, escalation=model.escalation and replace(model.escalation, policy=policy))
