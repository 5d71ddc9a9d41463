"""A model with one chat's thresholds."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from junco.detector.detector import Detector
from junco.detector.model import Model
from junco.detector.verdict import ACTIONS, KINDS, TIERS
from junco.moderation.messages import Outcome, Reason
from junco.moderation.settings import Settings
from junco.text.packing import Packed

_ACTIONS, _KINDS, _TIERS = (np.array(names, object) for names in (ACTIONS, KINDS, TIERS))


class Judge(Detector):
    def __init__(self, model: Model, name: str, settings: Settings) -> None:
        super().__init__(model, allow_promotions=settings.allow_promotions and model.has_kinds)
        self.name = name
        review, block = self._thresholds
        if settings.review_above is not None:
            review, block = settings.review_above, max(block, settings.review_above)
        if settings.block_above is not None:
            review, block = min(review, settings.block_above), settings.block_above
            self._lowest_promotion_block = block
        self._thresholds = np.array([review, block])
        self.lexical: Judge = self if self.fast else Judge(replace(model, escalation=None), name, settings)

    def outcomes(self, texts: Sequence[str], packed: Packed, *, defer: bool = False) -> list[Outcome]:
        """With `defer`, an outcome whose tier is `semantic` is only a mark that the message needs that tier."""
        (scores, actions, kinds, escalated), spans = self.explained(packed, defer=defer)
        named = _ACTIONS[actions].tolist(), _KINDS[kinds].tolist(), _TIERS[escalated.view(np.int8)].tolist()
        outcomes = list(map(Outcome, scores.tolist(), *named, repeat(()), repeat(self.name)))
        for row, found in zip(actions.nonzero()[0].tolist(), spans.tolist(), strict=True):
            text = texts[row]
            outcomes[row].reasons = [
                Reason(text[start:end], start, end, weight) for start, end, _, _, weight in found if end
            ]
        return outcomes
