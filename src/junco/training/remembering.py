"""Spare the encoder the repeats while a model is adapted and tried."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from junco.detector.model import Model
from junco.detector.semantic import Embedding


class RememberingEncoder:
    """Runs each message through an encoder's layers once. Adapting changes only what is made of their output."""

    def __init__(self, encoder: Any) -> None:
        self.tokenizer, self._encoder = encoder.tokenizer, encoder
        self._early: dict[bytes, Embedding] = {}
        self._final: dict[bytes, Embedding] = {}

    def embed(self, ids: Sequence[int], suffices: Callable[[Embedding], bool]) -> tuple[Embedding, bool]:
        key = np.array(ids, np.int32).tobytes()
        if key in self._early and suffices(self._early[key]):
            return self._early[key], True
        if key not in self._final:
            embedding, is_early = self._encoder.embed(ids, lambda early: suffices(self._early.setdefault(key, early)))
            if is_early:
                return embedding, True
            self._final[key] = embedding
        return self._final[key], False


def encoder_of(model: Model) -> Any:
    return model.escalation and model.escalation.tier.encoder


def with_encoder(model: Model, encoder: Any) -> Model:
    escalation = model.escalation
    return replace(model, escalation=escalation and replace(escalation, tier=replace(escalation.tier, encoder=encoder)))


def remembering(model: Model) -> Model:
    """The model with an encoder that remembers, unless it has one."""
    encoder = encoder_of(model)
    return model if isinstance(encoder, RememberingEncoder | None) else with_encoder(model, RememberingEncoder(encoder))
