"""Each chat's own adaptation of the shared model: its versions, retraining, and rolling back."""

import asyncio
import logging
import time
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from junco.errors import JuncoError
from junco.moderation.children import Channel, command_for, in_child
from junco.moderation.database import take_ids
from junco.moderation.errors import Conflict, Unavailable
from junco.moderation.items import latest_decided, moment
from junco.moderation.lending import lend_encoder
from junco.moderation.lesson import MOST_DECISIONS, Lesson, Result, Upload, Uploaded, latest
from junco.moderation.messages import Label
from junco.moderation.mirror import Mirror
from junco.moderation.schema import chats, events, versions
from junco.moderation.settings import HOUR
from junco.output import printable

CHILD, READER = command_for("junco.moderation.retraining"), command_for("junco.moderation.uploads")
_LONGEST_READ, _LARGEST_READER = 300, 500  # seconds and megabytes
_LONGEST_RUN = HOUR / 2  # with the wait for its turn
_KEPT_VERSIONS = 10

log = logging.getLogger("junco")


class Version(msgspec.Struct):
    id: int
    time: datetime
    status: str  # running, promoted, rejected, failed or rolled back
    note: str
    in_use: bool


class Learning:
    def __init__(self, mirror: Mirror, model_path: Path | None) -> None:
        self._mirror, self._model_path = mirror, str(model_path.resolve()) if model_path else None
        self._reading, self._retraining = asyncio.Lock(), asyncio.Lock()  # one of each at a time, to bound memory
        self._runs: set[asyncio.Task[None]] = set()

    def recover(self) -> None:
        """At the service's start. Not at an import's, beside which the service may be retraining."""
        if self._mirror.database.is_local:  # no other replica can be at work
            with self._mirror.database.write() as connection:
                _give_up(connection, sa.true())

    def versions(self, chat: str) -> list[Version]:
        query = sa.select(*versions.c["id", "time", "status", "note"]).where(versions.c.chat == chat)
        with self._mirror.database.read() as connection:
            rows = connection.execute(query.order_by(versions.c.id.desc()).limit(50)).all()
        self._mirror.refresh()  # so that whoever sees a promotion is then answered by that model
        in_use = self._mirror.chat(chat).judge.name.partition("+")[2]
        return [Version(row.id, moment(row.time), row.status, row.note, str(row.id) == in_use) for row in rows]

    async def start(self, chat: str, actor: str, upload: Upload | None = None) -> Version:
        """Retrain in the background. An upload's file is read first, and then deleted whatever happens."""
        uploaded: Uploaded = []
        if upload:
            try:
                async with self._reading:
                    uploaded = await _read(upload)
            finally:
                Path(upload.path).unlink(missing_ok=True)
        version, lesson = await asyncio.to_thread(self._prepare, chat, uploaded)
        run = asyncio.create_task(self._run(chat, version, lesson, actor))
        self._runs.add(run)
        run.add_done_callback(self._runs.discard)
        return Version(version, moment(time.time()), "running", "", False)

    def roll_back(self, chat: str, actor: str) -> None:
        """To the version that the one in use replaced, or to the shared model."""
        with self._mirror.changing() as change:
            if not (current := _in_use(change.connection, chat)):
                raise Conflict("this chat uses the shared model already")
            change.connection.execute(versions.update().where(versions.c.id == current.id).values(status="rolled back"))
            kept = sa.select(versions.c.id).where(versions.c.id == current.parent, versions.c.delta.is_not(None))
            change.log(chat, actor, f"rolled back model {current.id}", version=change.connection.scalar(kept))

    def due(self, now: float | None = None) -> list[str]:
        """The chats whose decisions or base have changed since their last retraining, if that was long enough ago."""
        with self._mirror.database.read() as connection:
            teaching = events.c.what.in_(["spam", "ham", "undo", "erased a sender"])
            taught = sa.select(events.c.chat, sa.func.min(events.c.time), sa.func.max(events.c.time)).where(teaching)
            newest = sa.select(sa.func.max(versions.c.id)).group_by(versions.c.chat)
            runs = sa.select(*versions.c["chat", "time", "base"]).where(versions.c.id.in_(newest))
            last_runs = {row.chat: row for row in connection.execute(runs)}
            due = []
            for chat, first, last in connection.execute(taught.group_by(events.c.chat)):
                hours, run = self._mirror.chat(chat).settings.retrain_hours, last_runs.get(chat)
                stale = run is None or last > run.time or run.base != self._mirror.base_name
                if hours and stale and (now or time.time()) > (run.time if run else first) + hours * HOUR:
                    due.append(chat)
        return due

    async def finish(self) -> None:
        await asyncio.gather(*self._runs, return_exceptions=True)

    async def close(self) -> None:
        for run in self._runs:
            run.cancel()
        await self.finish()

    def _prepare(self, chat: str, uploaded: Uploaded) -> tuple[int, Lesson]:
        mirror, now = self._mirror, time.time()
        with mirror.database.write() as connection:
            _give_up(connection, versions.c.time < now - _LONGEST_RUN)
            running = (versions.c.chat == chat) & (versions.c.status == "running")
            if connection.scalar(sa.select(versions.c.id).where(running)):
                raise Conflict("this chat is being retrained already")
            current = _in_use(connection, chat)
            current = current if current and current.base == mirror.base_name else None
            rows = latest_decided(connection, chat, MOST_DECISIONS)
            if not (rows or uploaded or current):
                raise Conflict("this chat has no decisions to learn from")
            version = take_ids(connection, "version")[0]
            values = {"id": version, "chat": chat, "time": now, "status": "running", "note": ""}
            connection.execute(versions.insert().values(**values, base=mirror.base_name, parent=current and current.id))
        last_words: dict[str, tuple[str, Label, bool]] = {}
        for row in rows:
            last_words.setdefault(row.text, (row.text, row.label, not current or row.decided_at > current.time))
        decisions = latest(reversed(last_words.values()), MOST_DECISIONS)
        foundation, delta = (current.foundation, current.delta) if current else (None, None)
        base = self._model_path, mirror.base.escalation is None, mirror.base_name
        return version, Lesson(*base, mirror.chat(chat).settings, foundation, delta, decisions, uploaded)

    async def _run(self, chat: str, version: int, lesson: Lesson, actor: str) -> None:
        def converse(channel: Channel) -> Result:
            channel.send(lesson)
            return lend_encoder(channel, self._mirror.base)

        result = Result("failed", "it was stopped")
        try:
            async with asyncio.timeout(_LONGEST_RUN), self._retraining:
                result = await in_child(CHILD, converse)
        except (TimeoutError, OSError) as error:
            result = Result("failed", str(error) or "it took too long")
        finally:
            try:
                await asyncio.to_thread(self._conclude, chat, version, result, actor)
            except Unavailable as error:
                log.warning("model %d was not saved: %s", version, error)

    def _conclude(self, chat: str, version: int, result: Result, actor: str) -> None:
        with self._mirror.changing() as change:
            connection, this = change.connection, versions.c.id == version
            current, parent = _in_use(connection, chat), connection.scalar(sa.select(versions.c.parent).where(this))
            if result.delta and parent and (current and current.id) != parent:
                result = Result("rejected", "the model that it built on was rolled back meanwhile")
            result.note = printable(result.note)
            connection.execute(versions.update().where(this).values(msgspec.structs.asdict(result)))
            promotion = {"version": version} if result.delta else {}
            change.log(chat, actor, f"model {version} {result.status}", None, **promotion)
            held = sa.select(versions.c.id).where(versions.c.chat == chat, versions.c.delta.is_not(None))
            old = connection.scalars(held.order_by(versions.c.id.desc())).all()[_KEPT_VERSIONS:]
            if result.delta:
                connection.execute(versions.update().where(versions.c.id.in_(old)).values(delta=None, foundation=None))


async def _read(upload: Upload) -> Uploaded:
    def converse(channel: Channel) -> Uploaded | str:
        channel.send(upload)
        return channel.receive(Uploaded | str)

    try:
        answer = await asyncio.wait_for(in_child(READER, converse, _LARGEST_READER), _LONGEST_READ)
    except (TimeoutError, OSError) as error:
        raise JuncoError(f"the upload could not be read: {str(error) or 'it took too long'}") from error
    if isinstance(answer, str):
        raise JuncoError(answer)
    return answer


def _give_up(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    lost = versions.update().where(versions.c.status == "running", which)
    connection.execute(lost.values(status="failed", note="its process was lost"))


def _in_use(connection: sa.Connection, chat: str) -> sa.Row[Any] | None:
    query = sa.select(versions).join(chats, chats.c.version == versions.c.id).where(chats.c.chat == chat)
    return connection.execute(query).first()
