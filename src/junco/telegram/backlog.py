"""What waits to be sent, and striking it off."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from junco.moderation.database import upsert
from junco.moderation.service import Moderation
from junco.telegram.cards import UNSHOWN, draw, open_card
from junco.telegram.groups import Group, fact, find_groups, tell_moderators
from junco.telegram.outbox import redraw, say
from junco.telegram.pacing import Lane
from junco.telegram.penalties import repost
from junco.telegram.schema import calls, cards, cases, groups, posts

_DELETED_AT_ONCE = 100
_NOTICE_SECONDS = 600


class Drawn(NamedTuple):
    card: sa.Row[Any]
    group: Group
    content: dict[str, Any]


def _waiting_messages(connection: sa.Connection) -> list[tuple[float, int, str, Any]]:
    """Oldest first: since when, where to, the kind, and the id of the call or card, or the chat of new cases."""
    said = sa.select(sa.func.min(calls.c.time), calls.c.place, sa.func.min(calls.c.id)).where(calls.c.kind == "say")
    stale = sa.select(cards.c.stale_since, cards.c.place, cards.c.id).where(cards.c.stale_since.is_not(None))
    desk = sa.func.coalesce(sa.func.min(groups.c.cards_place), fact(connection, "operator") or 0)
    new = sa.select(sa.func.min(cases.c.opened), desk, cases.c.chat).join(groups, groups.c.chat == cases.c.chat)
    new = new.where(UNSHOWN, groups.c.status == "accepted").group_by(cases.c.chat)
    queries: dict[str, Any] = {"new": new, "card": stale, "call": said.group_by(calls.c.place)}
    found = [(row[0], row[1], kind, row[2]) for kind, query in queries.items() for row in connection.execute(query)]
    return sorted(each for each in found if each[1])


class Backlog:
    def __init__(self, core: Moderation) -> None:
        self._database, self._settings = core.database, core.configuration.settings

    def lanes(self) -> list[Lane]:
        """Those with work, the most urgent first."""
        doomed = sa.select(posts.c.place).where(posts.c.fate == "doomed").group_by(posts.c.place)
        penalties = sa.select(calls.c.place).where(calls.c.kind != "say").group_by(calls.c.place)
        with self._database.read() as connection:
            return [
                *(Lane("delete", each) for each in connection.scalars(doomed.order_by(sa.func.min(posts.c.time)))),
                *(Lane("punish", each) for each in connection.scalars(penalties.order_by(sa.func.min(calls.c.id)))),
                *dict.fromkeys(Lane("say", each[1]) for each in _waiting_messages(connection)),
            ]

    def doomed(self, place: int) -> Sequence[sa.Row[Any]]:
        query = sa.select(posts).where(posts.c.place == place, posts.c.fate == "doomed").order_by(posts.c.message)
        with self._database.read() as connection:
            return connection.execute(query.limit(_DELETED_AT_ONCE)).all()

    def deleted(self, doomed: Sequence[sa.Row[Any]], fate: str, username: str) -> None:
        place, ids = doomed[0].place, [post.message for post in doomed]
        with self._database.write() as connection:
            these = (posts.c.place == place) & posts.c.message.in_(ids)
            connection.execute(posts.update().where(these).values(fate=fate))
            theirs = (cases.c.place == place) & cases.c.message.in_(ids)
            redraw(connection, theirs)
            for group in find_groups(connection, groups.c.chat == doomed[0].chat) if fate == "gone" else ():
                repost(connection, group)
                if self._settings(group.chat).notices and (group.noticed or 0) < time.time() - _NOTICE_SECONDS:
                    _give_notice(connection, group, theirs, username)

    def penalty(self, place: int) -> sa.Row[Any] | None:
        query = sa.select(calls).where(calls.c.place == place, calls.c.kind != "say").order_by(calls.c.id)
        with self._database.read() as connection:
            return connection.execute(query.limit(1)).first()

    def punished(self, call: sa.Row[Any], trouble: str | None) -> None:
        with self._database.write() as connection:
            connection.execute(calls.delete().where(calls.c.id == call.id))
            if not trouble:
                return
            unset = {"ban": {"banned_at": None}, "mute": {"muted_until": None}}.get(call.kind, {})
            trouble = f"could not {'lift the penalty' if call.kind == 'lift' else call.kind}: {trouble}"
            connection.execute(cases.update().where(cases.c.item == call.item).values(**unset, trouble=trouble))
            redraw(connection, cases.c.item == call.item)
            for group in find_groups(connection, groups.c.place == call.place) if call.kind == "lift" else ():
                tell_moderators(connection, group, f"Please free {call.sender} in {group.title} by hand. I {trouble}")

    def message(self, place: int) -> sa.Row[Any] | Drawn | None:
        """A card is made only now, so that it holds all that has piled up."""
        with self._database.write() as connection:
            kind, key = next((each[2:] for each in _waiting_messages(connection) if each[1] == place), (None, None))
            if kind in ("call", None):
                return connection.execute(sa.select(calls).where(calls.c.id == key)).first()
            if kind == "new":
                group = find_groups(connection, groups.c.chat == key)[0]
                key = open_card(connection, group, place, group.cards_thread)
            card = connection.execute(sa.select(cards).where(cards.c.id == key)).one()
            group = find_groups(connection, groups.c.chat == card.chat)[0]
            return Drawn(card, group, draw(connection, group, card))

    def said(self, call: sa.Row[Any], message: int | None) -> None:
        with self._database.write() as connection:
            wanted = connection.execute(calls.delete().where(calls.c.id == call.id)).rowcount
            chat = connection.scalar(sa.select(cases.c.chat).where(cases.c.item == call.item))
            if message and chat:  # a repost, which goes again if its item turns out to be spam after all
                values = {"place": call.place, "message": message, "chat": chat, "album": f"repost {call.item}"}
                statement = upsert(connection, posts).values(
                    **values, time=time.time(), fate=None if wanted else "doomed"
                )
                connection.execute(statement.on_conflict_do_nothing())

    def shown(self, card: sa.Row[Any], message: int | None) -> None:
        """It stays stale if it has changed since it was drawn."""
        stale = sa.case((cards.c.changes == card.changes, None), else_=time.time())
        with self._database.write() as connection:
            this = cards.c.id == card.id, cards.c.place == card.place
            connection.execute(cards.update().where(*this).values(message=message, stale_since=stale))


def _give_notice(connection: sa.Connection, group: Group, removed: sa.ColumnElement[bool], username: str) -> None:
    """A bot cannot write to anyone first. The notice names nobody, as a name can be the advert."""
    unheard = sa.select(cases.c.thread).where(removed, cases.c.guilty, cases.c.sentence.is_(None))
    if case := connection.execute(unheard.limit(1)).first():
        text = f"I removed a message that looked like spam. If it was yours and I was wrong, write to @{username}."
        say(connection, group.place, text, case.thread)
        connection.execute(groups.update().where(groups.c.chat == group.chat).values(noticed=time.time()))
