"""Sender trust, which grows with clean messages and with time, and ends with one confirmed spam."""

import time
from collections.abc import Iterable

import sqlalchemy as sa

from junco.moderation.database import insert_rows
from junco.moderation.schema import items, senders
from junco.moderation.settings import DAY

SHORTEST_CLEAN = 20  # characters; warming up with "hi" earns nothing
_FULL_MESSAGES, _FULL_AGE = 30, 7 * DAY
_MOST_SENDERS = 20_000  # of a chat

# Until then there is too little trust to be worth holding in memory.
HAS_SOME = (senders.c.clean >= 5) & (senders.c.last_seen - senders.c.first_seen >= DAY)


def grant_trust(connection: sa.Connection, chat: str, names: Iterable[str]) -> None:
    """As if they had earned it, so it ends and expires as any other."""
    now = time.time()
    rows = [(chat, name, _FULL_MESSAGES, now - _FULL_AGE, now) for name in set(names)]
    columns = ("clean", "first_seen", "last_seen")
    anew = "ON CONFLICT (chat, sender) DO UPDATE SET " + ", ".join(f"{each} = excluded.{each}" for each in columns)
    insert_rows(connection, senders, ("chat", "sender", *columns), rows, anew)


def load_trust(connection: sa.Connection, chat: str) -> dict[str, float]:
    """From 0 to 1 for each sender who has any."""
    spam = (items.c.chat == chat) & items.c.decided_at.is_not(None) & (items.c.label == "spam")
    spammers = set(connection.scalars(sa.select(items.c.sender).where(spam).distinct()))
    query = sa.select(senders).where(senders.c.chat == chat, HAS_SOME).order_by(senders.c.last_seen.desc())
    return {
        row.sender: min(row.clean / _FULL_MESSAGES, (time.time() - row.first_seen) / _FULL_AGE, 1)
        for row in connection.execute(query.limit(_MOST_SENDERS))
        if row.sender not in spammers
    }
