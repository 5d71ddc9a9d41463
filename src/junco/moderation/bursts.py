"""Near-identical messages from three or more senders. Only hashes are held, and none is stored."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from zlib import crc32

import numpy as np

from junco.moderation.database import Database
from junco.moderation.likeness import SHORTEST, join_ring
from junco.moderation.messages import Message
from junco.moderation.mirror import POLL_SECONDS
from junco.moderation.relay import Relay
from junco.text.duplicates import short_signatures
from junco.text.packing import Packed

_WINDOW = 600  # seconds
_LATEST = 256  # messages of a chat
_MOST_CHATS = 1000
_MOST_UNSHARED = 1000  # parcels
_PARCEL = 64  # messages, which with a chat's name fit in one notification


def _empty_ring(_chat: str) -> tuple[Any, Any, Any]:
    return np.zeros((_LATEST, 64), np.uint8), np.zeros(_LATEST, np.int64), np.zeros(_LATEST)


class Bursts:
    """Use it from one event loop."""

    def __init__(self) -> None:
        self._ring_of = lru_cache(_MOST_CHATS)(_empty_ring)
        self._unshared: deque[tuple[str, bytes, bytes]] | None = None

    def observe(self, chat: str, messages: Sequence[Message], packed: Packed) -> set[int]:
        """The rows that belong to a burst."""
        senders = {row: each.sender for row, each in enumerate(messages) if each.sender and len(each.text) >= SHORTEST}
        if not senders:
            return set()
        rows, hashes = np.array([*senders]), np.array([crc32(name.encode()) for name in senders.values()], np.int64)
        signatures = short_signatures(packed.take(rows))
        if self._unshared is not None:
            for start in range(max(len(rows) - _LATEST, 0), len(rows), _PARCEL):
                part = slice(start, start + _PARCEL)
                self._unshared.append((chat, signatures[part].tobytes(), hashes[part].tobytes()))
        return set(rows[self._join(chat, signatures, hashes)].tolist())

    async def share(self, database: Database) -> None:
        """Swap hashes with the other replicas, until cancelled. No check waits for it."""
        if database.is_local:
            return
        relay, self._unshared = Relay(database, "junco_bursts", tuple[str, bytes, bytes]), deque(maxlen=_MOST_UNSHARED)
        try:
            while True:
                own, self._unshared = self._unshared, deque(maxlen=_MOST_UNSHARED)
                for chat, signatures, hashes in await asyncio.to_thread(relay.exchange, own):
                    rows = np.frombuffer(bytearray(signatures), np.uint8).reshape(-1, 64)
                    self._join(chat, rows, np.frombuffer(bytearray(hashes), np.int64))
                await asyncio.sleep(POLL_SECONDS)
        finally:
            await asyncio.to_thread(relay.close)

    def _join(self, chat: str, signatures: Any, senders: Any) -> Any:
        now = time.time()
        return join_ring(signatures, senders, *self._ring_of(chat), now, now - _WINDOW)
