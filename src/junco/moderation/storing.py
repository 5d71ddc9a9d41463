"""Checked messages become items: once for each id, and in the gateway profile once for each campaign."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
import sqlalchemy as sa

from junco.moderation.database import insert_rows, take_ids
from junco.moderation.likeness import PHONE_NUMBER, close_to, contacts, number_for, signatures_of
from junco.moderation.masking import mask_codes
from junco.moderation.messages import Message, Outcome
from junco.moderation.schema import items, receipts
from junco.moderation.settings import DAY

_COLUMNS = items.c.keys()[: items.c.keys().index("state") + 1]
_MOST_CAMPAIGNS = 1000  # the latest, of those in a chat that have the same contacts
_KEYS_AT_ONCE = 5000


class Entry(NamedTuple):
    message: Message
    outcome: Outcome
    by_campaign: bool = False


def store(connection: sa.Connection, entries: Sequence[Entry]) -> list[int]:
    """Returns each entry's item."""
    now = time.time()
    texts = [mask_codes(each.text).replace("\0", "\ufffd") for each, _, _ in entries]  # PostgreSQL has no NUL
    keys = [
        number_for(each.chat, each.id, text) if each.id else None
        for (each, _, _), text in zip(entries, texts, strict=True)
    ]
    received = _received(connection, [key for key in keys if key is not None])
    ids, campaigns = iter(take_ids(connection, "item", len(entries))), _Campaigns(connection, now - DAY)
    stored, rows, new_receipts = [], [], []
    copies: Counter[int] = Counter()
    for entry, text, key in zip(entries, texts, keys, strict=True):
        if key in received:
            stored.append(received[key])
            continue
        item, campaign = next(ids), None
        first = item
        if entry.by_campaign:
            campaign, first = campaigns.join(entry.message.chat, text, item)
        if first == item:
            rows.append(_row(item, now, text, campaign, entry))
        else:
            copies[first] += 1
        if key is not None:
            received[key] = first
            new_receipts.append((key, first, now))
        stored.append(first)
    insert_rows(connection, items, _COLUMNS, rows)
    insert_rows(connection, receipts, receipts.c.keys(), new_receipts)
    for more in set(copies.values()):
        alike = [item for item, count in copies.items() if count == more]
        connection.execute(items.update().where(items.c.id.in_(alike)).values(copies=items.c.copies + more))
    return stored


def _received(connection: sa.Connection, keys: list[int]) -> dict[int | None, int]:
    found: dict[int | None, int] = {}
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        wanted = ",".join(map(str, keys[start : start + _KEYS_AT_ONCE]))
        rows = connection.exec_driver_sql(f"SELECT key, item FROM receipts WHERE key IN ({wanted})")
        found |= {row.key: row.item for row in rows}
    return found


def _row(item: int, now: float, text: str, campaign: int | None, entry: Entry) -> tuple[Any, ...]:
    message, outcome, by_campaign = entry
    action = outcome.would or outcome.action
    # A block needs no review, unless the model alone stopped a whole campaign or is still on trial.
    on_trial = outcome.cause is None and (by_campaign or outcome.would)
    state = "allowed" if action == "allow" else "open" if action == "review" or on_trial else "blocked"
    spans = msgspec.json.encode([(each.start, each.end, round(each.weight, 2)) for each in outcome.reasons]).decode()
    score = outcome.score if text == message.text else round(outcome.score, 2)  # in full, it would tell the code
    return (
        *(item, message.chat, message.id, message.sender, now, text, spans, campaign, 1),
        *(score, action, outcome.kind, outcome.tier, outcome.cause, outcome.model, not outcome.would, state),
    )


class _Campaigns:
    """A campaign is a chat's near-duplicates that lead to the same hosts, handles and phone numbers."""

    def __init__(self, connection: sa.Connection, since: float) -> None:
        self._connection, self._since = connection, since
        self._known: dict[tuple[str, int], tuple[list[int], Any]] = {}
        self._by_text: defaultdict[str, dict[str, tuple[int, int]]] = defaultdict(dict)

    def join(self, chat: str, text: str, item: int) -> tuple[int, int]:
        """The hash of the contacts, and the campaign's item, which is `item` if this message starts one."""
        if text not in self._by_text[chat]:
            key, signature = contacts(text, PHONE_NUMBER), signatures_of([text])
            ids, signatures = self._known.get((chat, key)) or self._load(chat, key)
            close = close_to(signature[0], signatures)
            self._known[chat, key] = (ids, signatures) if close else ([*ids, item], np.vstack([signatures, signature]))
            self._by_text[chat][text] = key, ids[close[0]] if close else item
        return self._by_text[chat][text]

    def _load(self, chat: str, key: int) -> tuple[list[int], Any]:
        # An open campaign goes on for as long as it is open; a closed one starts afresh after a day.
        current = (items.c.state == "open") | (items.c.time > self._since)
        query = sa.select(items.c.id, items.c.text).where(items.c.chat == chat, items.c.campaign == key, current)
        rows = self._connection.execute(query.order_by(items.c.id.desc()).limit(_MOST_CAMPAIGNS)).all()
        return [row.id for row in rows], signatures_of([row.text for row in rows])
