"""Stored text goes when its time is up, or when its sender asks."""

import time

import sqlalchemy as sa

from junco.moderation.database import Database
from junco.moderation.items import within
from junco.moderation.mirror import Mirror
from junco.moderation.schema import events, items, receipts, senders, sessions, tallies
from junco.moderation.settings import DAY, HOUR

_RECEIPT_DAYS, _TRAIL_DAYS = 7, 400
_ROWS_AT_ONCE = 5000  # so that checks get their turn to write
_BLANK = {"text": None, "spans": "[]", "sender": None, "message": None, "campaign": None}


def erase_sender(mirror: Mirror, chat: str | None, sender: str, actor: str) -> int:
    """Verdicts and decisions stay, with nothing that says what was sent or by whom. Returns the number of items."""
    with mirror.changing() as change:
        own = within(items, chat) & (items.c.sender == sender)
        # A moderator who teaches a text by pasting it leaves a copy that names no sender.
        said = sa.select(items.c.chat, items.c.text).where(own).correlate(None)
        copies = within(items, chat) & items.c.sender.is_(None) & sa.tuple_(items.c.chat, items.c.text).in_(said)
        erased: list[str] = []
        for rows in (copies, own):
            change.connection.execute(receipts.delete().where(receipts.c.item.in_(sa.select(items.c.id).where(rows))))
            erased += change.connection.scalars(items.update().where(rows).values(_BLANK).returning(items.c.chat))
        forget = senders.delete().where(within(senders, chat), senders.c.sender == sender)
        for name in {*erased, *change.connection.scalars(forget.returning(senders.c.chat))}:
            change.log(name, actor, "erased a sender")
    mirror.database.drop_old_pages()
    return len(erased)


def expire(mirror: Mirror, now: float | None = None) -> None:
    now, database = now or time.time(), mirror.database
    with database.read() as connection:
        names = connection.scalars(sa.select(items.c.chat).distinct()).all()
    for name in names:
        settings = mirror.chat(name).settings
        days = sa.case((items.c.label.is_(None), settings.keep_days), else_=settings.keep_decided_days)
        due = (items.c.chat == name) & items.c.text.is_not(None) & (items.c.time < now - days * DAY)
        _sweep(database, items.update().values(_BLANK), due)
    oldest = now - _TRAIL_DAYS * DAY
    for column, limit in (
        (items.c.time, oldest),
        (events.c.time, oldest),
        (tallies.c.hour, int(oldest // HOUR)),
        (senders.c.last_seen, now - 90 * DAY),
        (receipts.c.time, now - _RECEIPT_DAYS * DAY),
        (sessions.c.expires, now),
    ):
        _sweep(database, column.table.delete(), column < limit)
    database.drop_old_pages()


def _sweep(database: Database, change: sa.Update | sa.Delete, due: sa.ColumnElement[bool]) -> None:
    """The rows are looked for outside the write lock, as that can mean reading a whole table."""
    key = change.table.primary_key
    while True:
        with database.read() as connection:
            if not (rows := connection.execute(sa.select(*key).where(due).limit(_ROWS_AT_ONCE)).all()):
                return
        # Column by column, which every database looks up by index. What else that matches is due too.
        found = [column.in_(set(values)) for column, values in zip(key, zip(*rows, strict=True), strict=True)]
        with database.write() as connection:
            connection.execute(change.where(due, *found))
