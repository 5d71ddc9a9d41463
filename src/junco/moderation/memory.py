"""A chat's recent decisions, applied to repeats. Texts are compared as they were stored and decided: masked."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from junco.moderation.likeness import SHORTEST, close_to, contacts, may_hide_a_contact, repeat_key, signatures_of
from junco.moderation.masking import mask_codes
from junco.moderation.messages import Label


class Decision(NamedTuple):
    item: int
    label: Label
    text: str
    expires: float


class Memory:
    def __init__(self, decisions: Sequence[Decision] = ()) -> None:
        """Oldest first: the latest decision on a text stands."""
        self._by_key = {key: decision for decision in decisions if (key := repeat_key(decision.text))}
        self._spam = [decision for decision in self._by_key.values() if decision.label == "spam"]
        self._signatures = signatures_of([decision.text for decision in self._spam])

    def __bool__(self) -> bool:
        return bool(self._by_key)

    def repeat(self, text: str) -> Decision | None:
        decision = self._by_key.get(repeat_key(mask_codes(text)) or 0)
        return (
            decision if decision and decision.expires > time.time() and not may_hide_a_contact(decision.text) else None
        )

    def spam_variant(self, text: str) -> Decision | None:
        """Smishing is often a real notice with the link swapped, so the contacts must match too."""
        if not self._spam or len(text) < SHORTEST:
            return None
        text = mask_codes(text)
        close = [self._spam[row] for row in close_to(signatures_of([text])[0], self._signatures)]
        if not close:
            return None
        now, wanted = time.time(), contacts(text)
        return next(
            (each for each in reversed(close[-50:]) if each.expires > now and contacts(each.text) == wanted), None
        )
