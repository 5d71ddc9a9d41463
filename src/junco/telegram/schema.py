"""The bot's tables. A `chat` is a group's name in the moderation core, and a `place` is Telegram's id of a chat."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from junco.moderation.schema import metadata


def _key(name: str) -> Column[int]:
    return Column(name, BigInteger, primary_key=True, autoincrement=False)


# The operator's id, and the last event of the audit trail that was acted on.
facts = Table("telegram_facts", metadata, Column("name", Text, primary_key=True), Column("value", BigInteger))

# Commands and the like that were carried out, in case Telegram sends them again.
updates = Table("telegram_updates", metadata, _key("id"), Column("time", Double))

groups = Table(
    "telegram_groups",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("place", BigInteger),
    Column("title", Text),
    Column("status", Text),  # pending, accepted, ignored or left
    Column("lacking", Text),  # the rights that the bot needs; null until it has looked
    Column("cards_place", BigInteger),  # null for the operator
    Column("cards_thread", BigInteger),
    Column("noticed", Double),  # when it was last told of a removal
)

# Every message that could still be deleted, without its text.
posts = Table(
    "telegram_posts",
    metadata,
    _key("place"),
    _key("message"),
    Column("chat", Text),
    Column("sender", Text),
    Column("album", Text),
    Column("time", Double),
    Column("digest", BigInteger),
    Column("fate", Text, index=True),  # null while it stays, and else doomed, gone, or stuck if it cannot be deleted
)
Index("telegram_posts_by_sender", posts.c.chat, posts.c.sender)

# What the bot has done about an item.
cases = Table(
    "telegram_cases",
    metadata,
    _key("item"),
    Column("chat", Text),
    Column("place", BigInteger),
    Column("message", BigInteger),
    Column("thread", BigInteger),
    Column("album", Text),
    Column("sender", Text),
    Column("name", Text),
    Column("time", Double),  # of the message or its edit
    Column("opened", Double),
    Column("by_name", Boolean),
    Column("reporter", Text),
    Column("sentence", Text),  # a moderator's: warn, mute or ban
    Column("guilty", Boolean),
    Column("strike", Boolean),  # whether it counts towards a mute or a ban
    Column("muted_until", BigInteger),
    Column("banned_at", Double),
    Column("pardoned_at", Double),
    Column("repost", Text),  # due or done
    Column("trouble", Text),
    Column("plea", Text),  # until its appeal is answered
    Column("card", BigInteger, index=True),
    Column("entry", Integer),  # its number on the card, which near-duplicates share
)
Index("telegram_cases_by_sender", cases.c.sender, cases.c.chat)
Index("telegram_cases_by_message", cases.c.place, cases.c.message)

cards = Table(
    "telegram_cards",
    metadata,
    _key("id"),
    Column("chat", Text),
    Column("place", BigInteger),
    Column("thread", BigInteger),
    Column("message", BigInteger),  # null until it is sent
    Column("page", Integer),
    Column("changes", Integer),
    Column("stale_since", Double, index=True),
)

# Messages and penalties that wait for their turn.
calls = Table(
    "telegram_calls",
    metadata,
    _key("id"),
    Column("place", BigInteger),
    Column("kind", Text),  # say, mute, ban or lift
    Column("sender", Text),
    Column("item", BigInteger),
    Column("time", Double),
    Column("details", JSON),
)
