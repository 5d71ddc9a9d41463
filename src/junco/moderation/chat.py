"""All that a check needs to know of a chat, and how it turns the model's verdict into the chat's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from junco.detector.verdict import Action
from junco.moderation.judging import Judge
from junco.moderation.memory import Memory
from junco.moderation.messages import Bounded, Message, Outcome, Reason
from junco.moderation.rules import Rules
from junco.moderation.settings import Settings

_BENEFIT_OF_THE_DOUBT = 0.5  # the share of the review band that full trust lets through


@dataclass(frozen=True)
class Chat:
    settings: Settings
    judge: Judge
    blocking: Rules = field(default_factory=lambda: Rules("block"))
    allowing: Rules = field(default_factory=lambda: Rules("allow"))
    memory: Memory = field(default_factory=Memory)
    trust: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def has_overrides(self) -> bool:
        """If not, `screen` changes nothing for an allowed message outside a burst."""
        return bool(self.blocking or self.allowing or self.memory)

    def screen(self, message: Message, outcome: Outcome, in_burst: bool) -> None:
        sender = message.sender
        if not (self.has_overrides and self._override(message, outcome)):
            if outcome.action != "allow" and (trust := self.trust.get(sender or "")):
                self._soften(outcome, trust)
            if outcome.action == "allow":
                if decision := self.memory.spam_variant(message.text):
                    _set(outcome, "review", "memory", f"close to spam item {decision.item}")
                elif in_burst:
                    _set(outcome, "review", "rule", "burst from several senders")
        if isinstance(message, Bounded):
            if message.doubt and outcome.action == "allow" and not outcome.cause:
                _set(outcome, "review", "rule", message.doubt)
            elif message.mercy and outcome.action == "block" and not self.blocking.match(Message("", sender=sender)):
                _set(outcome, "review", "rule", message.mercy)
        if self.settings.watch_only and outcome.action != "allow":
            outcome.would, outcome.action = outcome.action, "allow"

    def _override(self, message: Message, outcome: Outcome) -> bool:
        match = self.blocking.match(message)
        if not match and self.memory and (decision := self.memory.repeat(message.text)):
            action: Action = "block" if decision.label == "spam" else "allow"
            _set(outcome, action, "memory", f"repeat of {decision.label} item {decision.item}")
            return True
        if match := match or self.allowing.match(message):
            rule, reasons = match
            _set(outcome, rule.action, "rule", f"{rule.kind} rule {rule.id}", reasons)
        return match is not None

    def _soften(self, outcome: Outcome, trust: float) -> None:
        review, block = (self.judge.lexical if outcome.degraded else self.judge).thresholds.values()
        if outcome.action == "block" and trust == 1:
            _set(outcome, "review", "rule", "trusted sender")
        elif outcome.score < review + _BENEFIT_OF_THE_DOUBT * trust * (block - review):
            _set(outcome, "allow", "rule", "trusted sender")


def _set(
    outcome: Outcome, action: Action, tier: Literal["memory", "rule"], cause: str, reasons: Sequence[Reason] = ()
) -> None:
    outcome.action, outcome.tier, outcome.cause = action, tier, cause
    if action == "allow":
        outcome.kind, outcome.reasons = None, ()
    elif reasons:
        outcome.reasons = reasons
