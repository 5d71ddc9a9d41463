"""A message as both forms of export give it."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa

JOIN_SECONDS = 900
"""The longest pause after which Telegram still draws a sender's next message as part of the last."""


class Chat(NamedTuple):
    name: str
    id: str | None = None


class Message(NamedTuple):
    id: int
    time: datetime | None
    """As the clock of the exporting machine showed it, which is all that older exports record."""
    sender: str | None
    sender_id: str | None
    forwarded_from: str | None
    joined: bool
    text: str


Entries = Iterator[tuple[Chat, Message | None, float]]
"""Each entry with its chat and the share of the export read so far. A service entry has no message."""

SCHEMA = pa.schema(
    {
        "chat": pa.large_string(),
        "id": pa.int64(),
        "time": pa.timestamp("ms"),
        "sender": pa.large_string(),
        "sender_id": pa.large_string(),
        "forwarded_from": pa.large_string(),
        "joined": pa.bool_(),
        "text": pa.large_string(),
    }
)
DELETED = "Deleted Account"
MADE_UP_ID = "message"
"""With a message's id after it, this stands in for the id of a deleted account that an export does not identify."""
