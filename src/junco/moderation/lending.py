"""A retraining borrows the service's encoder over its pipe, as a second copy would take 150 MB."""

from array import array
from collections.abc import Callable, Sequence
from types import SimpleNamespace

import numpy as np

from junco.detector.model import Model
from junco.detector.semantic import Embedding
from junco.moderation.children import Channel
from junco.moderation.lesson import Result


def lend_encoder(channel: Channel, model: Model) -> Result:
    """Answer the child's questions until it sends its result."""

    def suffices(early: Embedding) -> bool:
        channel.send(early.tobytes())
        return channel.receive(bool)

    while not isinstance(question := channel.receive(str | list[int] | Result), Result):
        assert model.escalation
        encoder = model.escalation.tier.encoder
        if isinstance(question, str):
            channel.send(encoder.tokenizer.encode(question, add_special_tokens=False).ids)
        else:
            embedding, is_early = encoder.embed(question, suffices)
            if not is_early:
                channel.send(embedding.tobytes())
    return question


class BorrowedEncoder:
    """Enough of an encoder, and of its tokenizer, to score messages. For one thread."""

    def __init__(self, channel: Channel) -> None:
        self.tokenizer, self._channel = self, channel
        self._ids: dict[str, Sequence[int]] = {}

    def encode(self, text: str, **_: bool) -> SimpleNamespace:
        if text not in self._ids:
            self._channel.send(text)
            self._ids[text] = array("i", self._channel.receive(list[int]))
        return SimpleNamespace(ids=self._ids[text])

    def embed(self, ids: Sequence[int], suffices: Callable[[Embedding], bool]) -> tuple[Embedding, bool]:
        self._channel.send(list(ids))
        early = self._embedding()
        self._channel.send(is_enough := suffices(early))
        return (early, True) if is_enough else (self._embedding(), False)

    def _embedding(self) -> Embedding:
        return np.frombuffer(self._channel.receive(bytes), np.float32)
