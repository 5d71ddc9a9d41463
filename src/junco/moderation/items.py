"""Reading stored messages: the queue, the history and the audit trail. A `chat` of None means every chat."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

import sqlalchemy as sa
from msgspec import Struct

from junco.detector.verdict import Action, Kind
from junco.moderation.database import Database
from junco.moderation.errors import NotFound
from junco.moderation.likeness import contacts
from junco.moderation.messages import Label, Reason
from junco.moderation.schema import chats, events, items, tallies
from junco.text.duplicates import near_duplicate_groups
from junco.text.packing import pack

State: TypeAlias = Literal["open", "blocked", "allowed", "decided"]

MOST_AT_ONCE = 500
_MOST_DECIDED_CHARACTERS = 10_000_000


class Item(Struct):
    id: int
    chat: str
    message: str | None
    sender: str | None
    time: datetime
    text: str | None  # None once it has expired or been erased
    reasons: list[Reason]
    copies: int
    score: float
    action: Action
    kind: Kind | None
    tier: str
    cause: str | None
    model: str
    enforced: bool
    state: State
    label: Label | None
    decided_by: str | None
    decided_at: datetime | None
    appealed_at: datetime | None


class Queue(Struct):
    total: int
    groups: list[list[Item]]


class Event(Struct):
    id: int
    chat: str | None
    item: int | None
    time: datetime
    actor: str
    what: str


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def within(table: sa.Table, chat: str | None) -> sa.ColumnElement[bool]:
    return sa.true() if chat is None else table.c.chat == chat


def item_of(row: sa.Row[Any]) -> Item:
    values = row._asdict()
    values["reasons"] = [
        Reason(row.text[start:end], start, end, weight) for start, end, weight in json.loads(row.spans)
    ]
    values |= {name: values[name] and moment(values[name]) for name in ("time", "decided_at", "appealed_at")}
    return Item(*(values[name] for name in Item.__struct_fields__))


def latest_decided(connection: sa.Connection, chat: str, most: int, since: float = 0) -> Sequence[sa.Row[Any]]:
    """Newest first, and fewer than `most` if they are very long."""
    sizes = sa.select(items.c.id, items.c.decided_at, sa.func.length(items.c.text).label("size"))
    sizes = sizes.where(items.c.chat == chat, items.c.decided_at > since, items.c.text.is_not(None))
    latest = sizes.order_by(items.c.decided_at.desc()).limit(most).subquery()
    total = sa.func.sum(latest.c.size).over(order_by=(latest.c.decided_at.desc(), latest.c.id))
    totals = sa.select(latest.c.id, total.label("total")).subquery()
    query = sa.select(*items.c["id", "label", "text", "decided_at"]).join(totals, totals.c.id == items.c.id)
    return connection.execute(query.where(totals.c.total <= _MOST_DECIDED_CHARACTERS).order_by(totals.c.total)).all()


def grouped(found: Sequence[Item]) -> list[list[Item]]:
    """Near-duplicates that have the same contacts, and so may be decided together. Messages with no text are unlike."""
    texts, groups = [item.text or "" for item in found], defaultdict(list)
    alike = near_duplicate_groups(pack(texts)).tolist() if found else []
    for item, text, group in zip(found, texts, alike, strict=True):
        groups[item.chat, group, contacts(text), item.appealed_at, not text and item.id].append(item)
    return list(groups.values())


class Items:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, chat: str | None, item: int) -> Item:
        if not (found := self._select(sa.select(items).where(items.c.id == item, within(items, chat)))):
            raise NotFound(f"there is no item {item}")
        return found[0]

    def queue(self, chat: str | None, state: State = "open", limit: int = MOST_AT_ONCE) -> Queue:
        """Appeals first and then by score, with near-duplicates that have the same contacts in one group."""
        wanted = within(items, chat) & (items.c.state == state) & items.c.text.is_not(None)
        order = items.c.appealed_at.is_(None), items.c.score.desc(), items.c.id
        found = self._select(sa.select(items).where(wanted).order_by(*order).limit(limit))
        with self._database.read() as connection:
            total = connection.scalar(sa.select(sa.func.count()).select_from(items).where(wanted)) or 0
        return Queue(total, grouped(found))

    def history(
        self,
        chat: str | None,
        search: str | None = None,
        sender: str | None = None,
        state: State | None = None,
        before: int | None = None,
        limit: int = 100,
    ) -> list[Item]:
        """Newest first. `before` is the last id of the page before."""
        query = sa.select(items).where(within(items, chat)).order_by(items.c.id.desc()).limit(limit)
        if search:
            # SQLite ignores case in ASCII only.
            spellings = {search, search.lower(), search.capitalize(), search.upper()}
            found = [items.c.text.icontains(each, autoescape=True) for each in spellings]
            query = query.where(sa.or_(items.c.sender == search, items.c.message == search, *found))
        if sender:
            query = query.where(items.c.sender == sender)
        if state:
            query = query.where(items.c.state == state)
        return self._select(query.where(items.c.id < before) if before else query)

    def events(
        self, chat: str | None, item: int | None = None, before: int | None = None, limit: int = 100
    ) -> list[Event]:
        query = sa.select(events).where(within(events, chat)).order_by(events.c.id.desc()).limit(limit)
        query = query.where(events.c.item == item) if item else query
        with self._database.read() as connection:
            rows = connection.execute(query.where(events.c.id < before) if before else query)
            return [Event(row.id, row.chat, row.item, moment(row.time), row.actor, row.what) for row in rows]

    def chats(self, chat: str | None) -> list[str]:
        known = [sa.select(table.c.chat).where(within(table, chat)) for table in (chats, tallies, items)]
        with self._database.read() as connection:
            return list(connection.scalars(sa.union(*known).order_by("chat").limit(MOST_AT_ONCE)))

    def _select(self, query: sa.Select[Any]) -> list[Item]:
        with self._database.read() as connection:
            return [item_of(row) for row in connection.execute(query)]
