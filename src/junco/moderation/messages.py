"""A message to check, and what the service says of it."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from junco.detector.verdict import Action, Kind
from junco.text.packing import MAX_CHARACTERS

DEFAULT_CHAT = "default"
NAME_PATTERN = r"^[^\x00-\x1f\x7f]*$(?!\n)"

Name: TypeAlias = Annotated[str, Meta(min_length=1, max_length=200, pattern=NAME_PATTERN)]
Text: TypeAlias = Annotated[str, Meta(max_length=MAX_CHARACTERS)]
Label: TypeAlias = Literal["spam", "ham"]


class Message(Struct, gc=False):
    text: Text
    id: Name | None = None
    sender: Name | None = None
    chat: Name = DEFAULT_CHAT


class Bounded(Message, gc=False):
    """A message of which the caller knows more than its text says. It is never merged into a campaign."""

    doubt: str | None = None  # why it needs a review, even if the model allows it
    mercy: str | None = None  # why it must not be blocked without a review


class Reason(Struct, gc=False):
    text: str
    start: int
    end: int
    weight: float


class Outcome(Struct, gc=False):
    """A verdict, and what the service did with it."""

    score: float
    action: Action
    kind: Kind | None
    tier: Literal["lexical", "semantic", "memory", "rule"]
    reasons: Sequence[Reason]
    model: str
    cause: Annotated[str | None, Meta(description="The rule, decision, burst or trust that set the action.")] = None
    would: Annotated[Action | None, Meta(description="In a watch-only chat, the action that was held back.")] = None
    degraded: Annotated[
        Literal["deadline", "overload"] | None, Meta(description="Why the lexical tier answered alone.")
    ] = None
    recorded: Annotated[bool, Meta(description="Whether the database has confirmed storing the message.")] = False
    item: int | None = None
