"""Decisions, their undoing, and appeals. A `chat` of None means that the item may be in any."""

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from junco.errors import JuncoError
from junco.moderation.errors import Conflict, NotFound
from junco.moderation.items import Item, item_of, within
from junco.moderation.messages import Label, Message, Outcome
from junco.moderation.mirror import Change, Mirror
from junco.moderation.schema import items
from junco.moderation.storing import Entry, store


class Decisions:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def decide(
        self, chat: str | None, ids: Sequence[int], label: Label, actor: str, *, overrule: bool = False
    ) -> list[Item]:
        """Returns the items that this call decided. Without `overrule`, an earlier decision stays as it is."""
        with self._mirror.changing() as change:
            return _decide(change, _find(change, chat, ids), label, actor, overrule)

    def teach(self, message: Message, outcome: Outcome, label: Label, actor: str) -> Item:
        """Decide a message that may not be stored yet, such as spam that was allowed. It overrules an earlier word."""
        if not message.text.strip():
            raise JuncoError("there is nothing to learn from an empty message")
        with self._mirror.changing() as change:
            rows = _find(change, message.chat, store(change.connection, [Entry(message, outcome)]))
            return _decide(change, rows, label, actor, overrule=True)[0]

    def report(self, message: Message, outcome: Outcome, actor: str) -> Item:
        """Put a message in the queue, whatever its verdict. One that was flagged or decided before stays as it is."""
        with self._mirror.changing() as change:
            rows = _find(change, message.chat, store(change.connection, [Entry(message, outcome)]))
            if rows[0].state != "allowed":
                return item_of(rows[0])
            return _update(change, rows, actor, "report", state="open", cause=f"reported by {actor}")[0]

    def remove(self, chat: str, ids: Sequence[int], actor: str, what: str) -> list[Item]:
        """Settle items against their senders, with nothing to learn from them. They can be appealed."""
        with self._mirror.changing() as change:
            if not (rows := [row for row in _find(change, chat, ids) if row.label != "ham"]):
                raise Conflict("that was decided as not spam; reopen it first")
            state = sa.case((items.c.label.is_(None), "blocked"), else_="decided")
            return _update(change, rows, actor, what, state=state)

    def keep(self, message: Message, outcome: Outcome) -> int:
        """The item of a message that may not be stored yet."""
        with self._mirror.database.write() as connection:
            return store(connection, [Entry(message, outcome)])[0]

    def undo(self, chat: str | None, ids: Sequence[int], actor: str) -> list[Item]:
        """The items return to the queue, and are forgotten as repeats and by the next retraining."""
        with self._mirror.changing() as change:
            if not (rows := [row for row in _find(change, chat, ids) if row.state == "decided"]):
                raise Conflict("there is no decision to undo")
            return _update(change, rows, actor, "undo", state="open", label=None, decided_by=None, decided_at=None)

    def appeal(self, chat: str | None, item: int, sender: str) -> Item:
        """Reopen a sender's own item, once. An earlier decision stands until the new one."""
        with self._mirror.changing() as change:
            row = _find(change, chat, [item])[0]
            if row.sender != sender:
                raise NotFound(f"there is no item {item}")
            if row.appealed_at:
                raise Conflict(f"item {item} has had its appeal")
            if row.state != "blocked" and row.label != "spam":
                raise Conflict(f"item {item} was neither blocked nor decided as spam")
            return _update(change, [row], "its sender", "appeal", state="open", appealed_at=time.time())[0]


def _find(change: Change, chat: str | None, ids: Sequence[int]) -> Sequence[sa.Row[Any]]:
    rows = change.connection.execute(sa.select(items).where(items.c.id.in_(ids), within(items, chat))).all()
    if missing := set(ids) - {row.id for row in rows}:
        raise NotFound(f"there is no item {min(missing)}")
    if not rows:
        raise JuncoError("name at least one item")
    return rows


def _decide(
    change: Change, rows: Sequence[sa.Row[Any]], label: Label, actor: str, overrule: bool = False
) -> list[Item]:
    if not (undecided := [row for row in rows if overrule or row.state != "decided"]):
        raise Conflict(f"{rows[0].decided_by} has already decided item {rows[0].id} as {rows[0].label}")
    return _update(
        change, undecided, actor, label, state="decided", label=label, decided_by=actor, decided_at=time.time()
    )


def _update(change: Change, rows: Sequence[sa.Row[Any]], actor: str, what: str, **values: Any) -> list[Item]:
    for chat in {row.chat for row in rows}:
        change.log(chat, actor, what, [row.id for row in rows if row.chat == chat])
    update = items.update().where(items.c.id.in_([row.id for row in rows])).values(values).returning(items)
    return sorted(map(item_of, change.connection.execute(update)), key=lambda item: item.id)
