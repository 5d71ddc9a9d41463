"""What the service hands to the process that retrains a chat's model, and what it gets back."""

from collections import deque
from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct

from junco.moderation.messages import Label
from junco.moderation.settings import Settings

Uploaded: TypeAlias = list[tuple[str, bool, str | None]]  # text, whether it is spam, and its kind
Row = TypeVar("Row", bound=tuple[Any, ...])

MOST_DECISIONS, MOST_UPLOADED = 5000, 10_000
_MOST_CHARACTERS = 1_000_000  # of each; a retraining's memory grows with them


class Upload(Struct):
    path: str
    label: Label | None  # None if the file has its own labels


class Lesson(Struct):
    model_path: str | None
    fast: bool
    base_name: str
    settings: Settings
    foundation: bytes | None
    current: bytes | None
    decisions: list[tuple[str, Label, bool]]  # text, label, and whether it is newer than the current model
    uploaded: Uploaded


class Result(Struct):
    status: str
    note: str
    foundation: bytes | None = None
    delta: bytes | None = None


def latest(rows: Iterable[Row], most: int) -> list[Row]:
    """The last rows that fit in a lesson. Each starts with its text.

    >>> [len(text) for text, in latest([("a" * size,) for size in (1, 600_000, 500_000, 2)], 3)]
    [500000, 2]
    """
    kept: deque[Row] = deque()
    characters = 0
    for row in rows:
        kept.append(row)
        characters += len(row[0])
        while len(kept) > most or characters > _MOST_CHARACTERS:
            characters -= len(kept.popleft()[0])
    return list(kept)
