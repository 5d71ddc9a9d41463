"""This process's copy of the chats and tokens, so that a check reads nothing from the database."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from junco.detector.delta import apply_delta, model_name
from junco.detector.model import Model
from junco.moderation import schema
from junco.moderation.chat import Chat
from junco.moderation.database import Database, insert_rows, take_ids, upsert
from junco.moderation.errors import Unavailable
from junco.moderation.items import latest_decided
from junco.moderation.judging import Judge
from junco.moderation.memory import Decision, Memory
from junco.moderation.rules import Rule, Rules
from junco.moderation.schema import chats, versions
from junco.moderation.settings import HOUR, Settings
from junco.moderation.trust import HAS_SOME, load_trust

POLL_SECONDS = 0.1
_MOST_REMEMBERED = 2000  # decisions of a chat


class Mirror:
    def __init__(self, database: Database, base: Model, defaults: Settings) -> None:
        self.database, self.base, self.base_name = database, base, model_name(base)
        self.default = Chat(defaults, Judge(base, self.base_name, defaults))
        self.chats: dict[str, Chat] = {}
        self.tokens: dict[str, sa.Row[Any]] = {}  # by digest
        self.available = False
        self.revision = -1
        self._refreshing = threading.Lock()

    def chat(self, name: str) -> Chat:
        return self.chats.get(name, self.default)

    def refresh(self, *, everything: bool = False) -> None:
        """Reload what has changed. Trust grows without any change, and is reloaded with `everything`."""
        try:
            with self._refreshing, self.database.read() as connection:
                latest = "SELECT value FROM counters WHERE name = 'revision'"
                revision = connection.exec_driver_sql(latest).scalar() or 0
                if everything or revision != self.revision:
                    everything |= revision < self.revision  # the database was restored from a backup
                    changed = sa.select(chats.c.chat).where(chats.c.revision > (0 if everything else self.revision))
                    names = set(connection.scalars(changed))
                    if everything:
                        trusting = sa.select(schema.senders.c.chat).where(HAS_SOME).distinct()
                        names |= {*self.chats, *connection.scalars(trusting)}
                    self.tokens = {row.digest: row for row in connection.execute(sa.select(schema.tokens))}
                    self.chats = self.chats | {name: self._load(connection, name) for name in names}
                    self.revision = revision
        except Unavailable:
            self.available = False
            raise
        self.available = True

    @contextmanager
    def changing(self) -> Iterator["Change"]:
        """A write that checks must see. It returns once this replica has it, and the others have had time to."""
        with self.database.write() as connection:
            yield Change(connection, take_ids(connection, "revision")[0])
        try:
            self.refresh()
        except Unavailable:
            return  # it is committed, and the next poll will bring it
        if not self.database.is_local:
            time.sleep(2.5 * POLL_SECONDS)

    def _load(self, connection: sa.Connection, name: str) -> Chat:
        row = connection.execute(sa.select(chats).where(chats.c.chat == name)).first()
        settings = self.default.settings.changed(row.settings or {} if row else {})
        rules = load_rules(connection, name)
        return Chat(
            settings,
            Judge(*self._model(connection, name, row and row.version), settings),
            Rules("block", rules),
            Rules("allow", rules),
            _load_memory(connection, name, settings.memory_hours * HOUR),
            load_trust(connection, name) if settings.profile == "chat" else {},  # an SMS sender is easily forged
        )

    def _model(self, connection: sa.Connection, chat: str, version: Any) -> tuple[Model, str]:
        name, current = f"{self.base_name}+{version}", self.chat(chat).judge
        if current.name == name:
            return current.model, name
        fitting = sa.select(versions.c.delta).where(versions.c.id == version, versions.c.base == self.base_name)
        delta = connection.scalar(fitting) if version else None
        return (apply_delta(self.base, delta), name) if delta else (self.base, self.base_name)


class Change:
    def __init__(self, connection: sa.Connection, revision: int) -> None:
        self.connection, self._revision = connection, revision

    def log(self, chat: str | None, actor: str, what: str, item_ids: list[int] | None = None, **values: Any) -> None:
        """Add to the audit trail, and have every replica reload the chat, after setting these `values` of it."""
        connection = self.connection
        about: Sequence[int | None] = item_ids or (None,)
        ids = take_ids(connection, "event", len(about))
        rows = [(id, chat, item, time.time(), actor, what) for id, item in zip(ids, about, strict=True)]
        insert_rows(connection, schema.events, schema.events.c.keys(), rows)
        if chat is not None:
            values["revision"] = self._revision
            statement = upsert(connection, chats).values(chat=chat, **values)
            connection.execute(statement.on_conflict_do_update(index_elements=["chat"], set_=values))


def load_rules(connection: sa.Connection, chat: str) -> list[Rule]:
    rows = connection.execute(sa.select(schema.rules).where(schema.rules.c.chat == chat).order_by("id"))
    return [Rule(row.id, row.action, row.kind, row.value) for row in rows]


def _load_memory(connection: sa.Connection, chat: str, lifetime: float) -> Memory:
    rows = latest_decided(connection, chat, _MOST_REMEMBERED, time.time() - lifetime)
    return Memory([Decision(row.id, row.label, row.text, row.decided_at + lifetime) for row in reversed(rows)])
