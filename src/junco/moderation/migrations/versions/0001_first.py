"""The first schema."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text, text

revision = "0001"
down_revision = None


def _create(table: str, keys: int, /, **types: Any) -> None:
    """The first `keys` columns are the primary key."""
    columns = enumerate(types.items())
    op.create_table(
        table, *(Column(name, of, primary_key=place < keys, autoincrement=False) for place, (name, of) in columns)
    )


def upgrade() -> None:
    _create("counters", 1, name=Text, value=BigInteger)
    _create("chats", 1, chat=Text, revision=BigInteger, settings=JSON, version=BigInteger)
    message = {"id": BigInteger, "chat": Text, "message": Text, "sender": Text, "time": Double, "text": Text}
    derived = {"spans": Text, "campaign": BigInteger, "copies": BigInteger}
    verdict = {"score": Double, "action": Text, "kind": Text, "tier": Text, "cause": Text, "model": Text}
    decision = {"state": Text, "label": Text, "decided_by": Text, "decided_at": Double, "appealed_at": Double}
    _create("items", 1, **message, **derived, **verdict, enforced=Boolean, **decision)
    _create("receipts", 1, key=BigInteger, item=BigInteger, time=Double)
    _create("events", 1, id=BigInteger, chat=Text, item=BigInteger, time=Double, actor=Text, what=Text)
    _create("rules", 1, id=BigInteger, chat=Text, action=Text, kind=Text, value=Text)
    _create("senders", 2, chat=Text, sender=Text, clean=BigInteger, first_seen=Double, last_seen=Double)
    _create("tallies", 3, chat=Text, hour=Integer, name=Text, total=BigInteger)
    deltas = {"base": Text, "parent": BigInteger, "foundation": LargeBinary, "delta": LargeBinary}
    _create("versions", 1, id=BigInteger, chat=Text, time=Double, status=Text, note=Text, **deltas)
    _create("tokens", 1, name=Text, digest=Text, role=Text, chat=Text)
    _create("sessions", 1, proof=Text, expires=Double)

    for name in ("chats.revision", "events.chat", "events.item", "rules.chat", "versions.chat"):
        table, column = name.split(".")
        op.create_index(f"ix_{table}_{column}", table, [column])
    op.create_index("items_by_state", "items", ["chat", "state", "id"])
    for column in ("decided_at", "campaign"):
        where = text(f"{column} IS NOT NULL")
        op.create_index(f"items_by_{column}", "items", ["chat", column], sqlite_where=where, postgresql_where=where)
    _create_the_bots()


def _create_the_bots() -> None:
    _create("telegram_facts", 1, name=Text, value=BigInteger)
    _create("telegram_updates", 1, id=BigInteger, time=Double)
    desk = {"cards_place": BigInteger, "cards_thread": BigInteger}
    _create(
        "telegram_groups", 1, chat=Text, place=BigInteger, title=Text, status=Text, lacking=Text, **desk, noticed=Double
    )
    where = {"place": BigInteger, "message": BigInteger, "chat": Text}
    post = {**where, "sender": Text, "album": Text, "time": Double}
    _create("telegram_posts", 2, **post, digest=BigInteger, fate=Text)
    charge = {"thread": BigInteger, "name": Text, "opened": Double, "by_name": Boolean, "reporter": Text}
    penalty = {"sentence": Text, "guilty": Boolean, "strike": Boolean, "muted_until": BigInteger, "banned_at": Double}
    sequel = {
        "pardoned_at": Double,
        "repost": Text,
        "trouble": Text,
        "plea": Text,
        "card": BigInteger,
        "entry": Integer,
    }
    _create("telegram_cases", 1, item=BigInteger, **post, **charge, **penalty, **sequel)
    _create(
        "telegram_cards",
        1,
        id=BigInteger,
        **where,
        thread=BigInteger,
        page=Integer,
        changes=Integer,
        stale_since=Double,
    )
    about = {"place": BigInteger, "kind": Text, "sender": Text, "item": BigInteger}
    _create("telegram_calls", 1, id=BigInteger, **about, time=Double, details=JSON)

    for table, column in (("posts", "fate"), ("cases", "card"), ("cards", "stale_since")):
        op.create_index(f"ix_telegram_{table}_{column}", f"telegram_{table}", [column])
    op.create_index("telegram_posts_by_sender", "telegram_posts", ["chat", "sender"])
    op.create_index("telegram_cases_by_sender", "telegram_cases", ["sender", "chat"])
    op.create_index("telegram_cases_by_message", "telegram_cases", ["place", "message"])
