"""The bot's record of messages and cases, kept in step with the core's audit trail."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from junco.moderation.database import insert_rows, upsert
from junco.moderation.likeness import number_for
from junco.moderation.schema import events, items
from junco.moderation.service import Moderation
from junco.moderation.settings import DAY, HOUR
from junco.telegram.groups import Group, fact, find_groups, set_fact
from junco.telegram.outbox import Keyboard, redraw, say
from junco.telegram.penalties import (
    CASES,
    CONDEMNED,
    IN_FLIGHT_SECONDS,
    ITS_POST,
    Case,
    doom,
    settle,
    yield_to_admin,
)
from junco.telegram.posts import Post
from junco.telegram.schema import calls, cards, cases, groups, posts, updates

_GRACE_SECONDS = 2 * DAY  # after a wrong removal
_EVENTS_AT_ONCE = 500


class Charge(NamedTuple):
    post: Post
    item: int
    by_name: bool = False
    reporter: str | None = None


class History(NamedTuple):
    judged: set[Post]  # those that have not changed since
    pardoned: set[tuple[str, str | None]]  # chats and senders
    names: set[tuple[str, str | None, str]]  # chats, senders, and the names that moderators were asked about


class Ledger:
    def __init__(self, core: Moderation, secret: str) -> None:
        """`secret` is not in the database, whose holder therefore cannot test guesses at a post's text."""
        self._database, self._settings, self._secret = core.database, core.configuration.settings, secret

    def history(self, new: Sequence[Post]) -> History:
        theirs = sa.select(*cases.c["chat", "sender", "name", "by_name", "pardoned_at"]).where(
            cases.c.sender.in_({post.sender for post in new}), cases.c.by_name | cases.c.pardoned_at.is_not(None)
        )
        with self._database.read() as connection:
            digests = set(connection.scalars(sa.select(posts.c.digest).where(_among(new))))
            rows = connection.execute(theirs).all()
        pardoned = {(row.chat, row.sender) for row in rows if (row.pardoned_at or 0) > time.time() - _GRACE_SECONDS}
        judged = {post for post in new if self._digest(post) in digests}
        return History(judged, pardoned, {(row.chat, row.sender, row.name) for row in rows if row.by_name})

    def strays(self, new: Sequence[Post]) -> list[Charge]:
        """Items that were stored just before a crash. Judged again, their posts might get another verdict."""
        by_reference = {post.reference: post for post in new}
        query = sa.select(items.c.id, items.c.message).where(
            items.c.chat.in_({post.chat for post in new}),
            items.c.state.in_(["open", "blocked"]),
            items.c.message.in_(by_reference),
            ~sa.exists().where(cases.c.item == items.c.id),
        )
        with self._database.read() as connection:
            return [Charge(by_reference[row.message], row.id) for row in connection.execute(query)]

    def enter(self, new: Sequence[Post], charges: Sequence[Charge]) -> None:
        with self._database.write() as connection:
            rows = {
                post.reference: (post.place, post.id, post.chat, post.sender, post.album, post.time, self._digest(post))
                for post in new
            }
            anew = "ON CONFLICT (place, message) DO UPDATE SET digest = excluded.digest"
            insert_rows(connection, posts, posts.c.keys()[:-1], list(rows.values()), anew)
            if charges:
                self._open(connection, charges)
            # The rest of an album, and what was on its way when its sender was banned.
            banned = sa.exists().where(
                cases.c.sender == posts.c.sender,
                cases.c.chat == posts.c.chat,
                cases.c.banned_at + IN_FLIGHT_SECONDS > posts.c.time,
            )
            doom(connection, _among(new) & (CONDEMNED | banned))

    def follow(self) -> None:
        """Act on what was decided since the last time: by a button or a command, on the pages or through the API."""
        while True:
            with self._database.read() as connection:
                query = sa.select(events).where(events.c.id > (fact(connection, "event") or 0)).order_by("id")
                if not (trail := connection.execute(query.limit(_EVENTS_AT_ONCE)).all()):
                    return
            with self._database.write() as connection:
                served = _served(connection)
                for event in trail:
                    if event.what == "erased a sender":
                        _forget_erased(connection)
                    elif event.chat in served and event.item:
                        for case in connection.execute(CASES.where(cases.c.item == event.item)).all():
                            settle(connection, served[case.chat], self._settings(case.chat), case, event.what)
                set_fact(connection, "event", trail[-1].id)

    def cases(self, *which: sa.ColumnElement[bool]) -> Sequence[Case]:
        with self._database.read() as connection:
            return connection.execute(CASES.where(*which).order_by(cases.c.item)).all()

    def reporters(self, chat: str) -> Sequence[str]:
        """Of each report in the last hour."""
        lately = cases.c.chat == chat, cases.c.reporter.is_not(None), cases.c.opened > time.time() - HOUR
        with self._database.read() as connection:
            return connection.scalars(sa.select(cases.c.reporter).where(*lately)).all()

    def plead(self, item: int, words: str) -> None:
        with self._database.write() as connection:
            connection.execute(cases.update().where(cases.c.item == item).values(plea=words))

    def turn_page(self, case: Case, page: int) -> None:
        with self._database.write() as connection:
            connection.execute(cards.update().where(cards.c.id == case.card).values(page=page))
            redraw(connection, cases.c.item == case.item)

    def yield_to_admin(self, group: Group, sender: str, freed: bool) -> None:
        with self._database.write() as connection:
            yield_to_admin(connection, group, sender, freed=freed)

    def say(self, place: int, text: str, thread: int | None = None, keyboard: Keyboard = ()) -> None:
        """An answer. It is dropped if many wait already, so that nobody can pile them up."""
        with self._database.write() as connection:
            waiting = sa.select(sa.func.count()).where(calls.c.place == place, calls.c.kind == "say")
            if (connection.scalar(waiting) or 0) < 20:
                say(connection, place, text, thread, keyboard)

    def tidy(self, command: Post) -> None:
        """Delete a moderator's command."""
        with self._database.write() as connection:
            values = {"place": command.place, "message": command.id, "chat": command.chat, "time": command.time}
            connection.execute(upsert(connection, posts).values(**values, fate="doomed").on_conflict_do_nothing())

    def is_done(self, update: int) -> bool:
        with self._database.read() as connection:
            return connection.scalar(sa.select(updates.c.id).where(updates.c.id == update)) is not None

    def mark_done(self, update: int) -> None:
        with self._database.write() as connection:
            connection.execute(upsert(connection, updates).values(id=update, time=time.time()).on_conflict_do_nothing())

    def expire(self) -> None:
        old = time.time() - 2 * DAY
        with self._database.write() as connection:
            connection.execute(cases.delete().where(_ERASED))
            connection.execute(posts.delete().where(posts.c.time < old, ~sa.exists().where(ITS_POST)))
            connection.execute(cards.delete().where(_EMPTY, cards.c.stale_since.is_(None)))
            connection.execute(updates.delete().where(updates.c.time < old))
            connection.execute(calls.delete().where(calls.c.time < old, calls.c.kind == "say"))

    def _digest(self, post: Post) -> int:
        return number_for(self._secret, post.reference, post.text)

    def _open(self, connection: sa.Connection, charges: Sequence[Charge]) -> None:
        rows: dict[int, dict[str, Any]] = {}
        for post, item, by_name, reporter in charges:
            rows[item] = {name: getattr(post, name) for name in ("chat", "place", "thread", "album", "sender", "name")}
            rows[item] |= {"item": item, "message": post.id, "time": post.edited or post.time, "opened": time.time()}
            rows[item] |= {"by_name": by_name, "reporter": reporter, "guilty": False, "strike": False}
        for item in connection.scalars(sa.select(cases.c.item).where(cases.c.item.in_(rows))).all():
            del rows[item]
        if not rows:
            return
        connection.execute(cases.insert(), list(rows.values()))
        served = _served(connection)
        for case in connection.execute(CASES.where(cases.c.item.in_(rows)).order_by(cases.c.item)).all():
            if case.chat in served:
                settle(connection, served[case.chat], self._settings(case.chat), case)


_ERASED = ~sa.exists().where(items.c.id == cases.c.item, items.c.text.is_not(None))
_EMPTY = ~sa.exists().where(cases.c.card == cards.c.id)


def _forget_erased(connection: sa.Connection) -> None:
    redraw(connection, _ERASED)
    theirs = sa.exists().where(_ERASED, cases.c.chat == posts.c.chat, cases.c.sender == posts.c.sender)
    connection.execute(posts.update().where(theirs).values(sender=None))
    connection.execute(cases.delete().where(_ERASED))


def _served(connection: sa.Connection) -> dict[str, Group]:
    return {group.chat: group for group in find_groups(connection, groups.c.status == "accepted")}


def _among(some: Sequence[Post]) -> sa.ColumnElement[bool]:
    by_place: dict[int, list[int]] = {}
    for post in some:
        by_place.setdefault(post.place, []).append(post.id)
    return sa.or_(*((posts.c.place == place) & posts.c.message.in_(ids) for place, ids in by_place.items()))
