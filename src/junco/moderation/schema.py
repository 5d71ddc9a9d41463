"""The tables. Times are seconds since 1970. A change here needs a new file in migrations/versions."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

# Ids come from here, so that none is used twice and a batch of rows needs no reply from the database.
counters = Table("counters", metadata, Column("name", Text, primary_key=True), Column("value", BigInteger))

chats = Table(
    "chats",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("revision", BigInteger, index=True),  # of its latest change, which tells replicas what to reload
    Column("settings", JSON),  # those that were changed
    Column("version", BigInteger),  # the adaptation in use
)

items = Table(
    "items",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("chat", Text),
    Column("message", Text),
    Column("sender", Text),
    Column("time", Double),
    Column("text", Text),
    Column("spans", Text),  # JSON; a reason's words are cut from the masked text
    Column("campaign", BigInteger),
    Column("copies", BigInteger),
    Column("score", Double),
    Column("action", Text),
    Column("kind", Text),
    Column("tier", Text),
    Column("cause", Text),
    Column("model", Text),
    Column("enforced", Boolean),
    Column("state", Text),
    Column("label", Text),
    Column("decided_by", Text),
    Column("decided_at", Double),
    Column("appealed_at", Double),
)
Index("items_by_state", items.c.chat, items.c.state, items.c.id)
for _column in (items.c.decided_at, items.c.campaign):
    _where = _column.is_not(None)
    Index(f"items_by_{_column.name}", items.c.chat, _column, sqlite_where=_where, postgresql_where=_where)

# A hash of chat, id and masked text for each stored message that had an id.
receipts = Table(
    "receipts",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("item", BigInteger),
    Column("time", Double),
)

events = Table(
    "events",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("chat", Text, index=True),
    Column("item", BigInteger, index=True),
    Column("time", Double),
    Column("actor", Text),
    Column("what", Text),
)

rules = Table(
    "rules",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("chat", Text, index=True),
    Column("action", Text),
    Column("kind", Text),
    Column("value", Text),
)

senders = Table(
    "senders",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("sender", Text, primary_key=True),
    Column("clean", BigInteger),
    Column("first_seen", Double),
    Column("last_seen", Double),
)

tallies = Table(
    "tallies",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("hour", Integer, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("total", BigInteger),
)

versions = Table(
    "versions",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("chat", Text, index=True),
    Column("time", Double),
    Column("status", Text),
    Column("note", Text),
    Column("base", Text),
    Column("parent", BigInteger),
    Column("foundation", LargeBinary),  # the delta from uploads alone, whose text is not kept
    Column("delta", LargeBinary),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text),
    Column("role", Text),
    Column("chat", Text),
)

sessions = Table("sessions", metadata, Column("proof", Text, primary_key=True), Column("expires", Double))
