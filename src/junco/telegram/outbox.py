"""What is to be done in Telegram is committed with its cause, and sent afterwards, so that a crash loses none."""

import time
from collections.abc import Sequence
from typing import Any, TypeAlias

import sqlalchemy as sa

from junco.moderation.database import take_ids
from junco.telegram.schema import calls, cards, cases

Keyboard: TypeAlias = Sequence[Sequence[tuple[str, str]]]  # rows of labels with their data

_LONGEST = 4000  # UTF-16 units; Telegram takes 4,096


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def clip(text: str, most: int) -> str:
    """The start of a text, in at most so many UTF-16 units.

    >>> clip("a🎁🎁", 4)
    'a🎁'
    """
    return text.encode("utf-16-le", "replace")[: 2 * most].decode("utf-16-le", "ignore")


def markup(keyboard: Keyboard) -> dict[str, Any]:
    return {"inline_keyboard": [[{"text": label, "callback_data": data} for label, data in row] for row in keyboard]}


def queue(
    connection: sa.Connection, place: int, kind: str, sender: str | None, item: int | None, **details: Any
) -> None:
    values = {"place": place, "kind": kind, "sender": sender, "item": item, "time": time.time(), "details": details}
    connection.execute(calls.insert(), values | {"id": take_ids(connection, "call")[0]})


def say(
    connection: sa.Connection,
    place: int | None,
    text: str,
    thread: int | None = None,
    keyboard: Keyboard = (),
    repost_of: int | None = None,
) -> None:
    """Plain text, with no markup that a name or a message could break."""
    while place and text.strip():
        part = clip(text, _LONGEST)
        text = text[len(part) :]
        queue(connection, place, "say", None, repost_of, text=part, thread=thread, keyboard=() if text else keyboard)


def redraw(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """Have the cards of these cases edited."""
    stale = {"changes": cards.c.changes + 1, "stale_since": sa.func.coalesce(cards.c.stale_since, time.time())}
    connection.execute(cards.update().where(cards.c.id.in_(sa.select(cases.c.card).where(which))).values(stale))
