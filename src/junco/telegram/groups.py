"""The operator, and the groups that the bot is in."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from junco.moderation.access import Caller
from junco.moderation.database import upsert
from junco.moderation.errors import Conflict, NotFound
from junco.moderation.service import Moderation
from junco.telegram.outbox import say
from junco.telegram.posts import DELETABLE_SECONDS
from junco.telegram.schema import calls, cards, facts, groups, posts

DELETING, BANNING = "Delete messages", "Ban users"  # as Telegram's apps name the rights


class Group(NamedTuple):
    chat: str
    place: int
    title: str
    status: str
    lacking: str | None
    cards_place: int | None
    cards_thread: int | None
    noticed: float | None


def fact(connection: sa.Connection, name: str) -> int | None:
    return connection.scalar(sa.select(facts.c.value).where(facts.c.name == name))


def set_fact(connection: sa.Connection, name: str, value: int) -> None:
    statement = upsert(connection, facts).values(name=name, value=value)
    connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


def find_groups(connection: sa.Connection, *which: sa.ColumnElement[bool]) -> list[Group]:
    return [Group(*row) for row in connection.execute(sa.select(groups).where(*which).order_by("title", "chat"))]


def desk_of(connection: sa.Connection, group: Group) -> tuple[int | None, int | None]:
    """The chat and topic where its cards go."""
    return group.cards_place or fact(connection, "operator"), group.cards_thread


def tell_moderators(connection: sa.Connection, group: Group, text: str) -> None:
    place, thread = desk_of(connection, group)
    say(connection, place, text, thread)


class Groups:
    def __init__(self, core: Moderation) -> None:
        self._configuration, self._database = core.configuration, core.database

    def operator(self) -> int | None:
        with self._database.read() as connection:
            return fact(connection, "operator")

    def all(self) -> list[Group]:
        with self._database.read() as connection:
            return find_groups(connection)

    def get(self, chat: str) -> Group:
        with self._database.read() as connection:
            if not (found := find_groups(connection, groups.c.chat == chat)):
                raise NotFound("there is no such group")
        return found[0]

    def pair(self, user: int) -> None:
        with self._database.write() as connection:
            set_fact(connection, "operator", user)
            say(connection, user, "You are my operator. Add me to a group as an admin, and I will ask you here.")
            for group in find_groups(connection, groups.c.status == "pending"):
                _ask(connection, group)

    def meet(self, place: int, title: str) -> None:
        """The bot is in this group. If that is news, the operator is asked."""
        with self._database.write() as connection:
            this = groups.c.place == place
            if not find_groups(connection, this | (groups.c.chat == str(place))):
                connection.execute(groups.insert().values(chat=str(place), place=place, status="left"))
            connection.execute(groups.update().where(this).values(title=title))
            arrival = groups.update().where(this, groups.c.status == "left").values(status="pending")
            if connection.execute(arrival).rowcount:
                _ask(connection, find_groups(connection, this)[0])

    def accept(self, chat: str, actor: str) -> None:
        if (status := self.get(chat).status) in ("accepted", "left"):
            raise Conflict("that group is accepted already" if status == "accepted" else "the bot has left that group")
        self._configuration.change(chat, {"profile": "chat", "watch_only": True}, Caller(actor, "admin"))
        with self._database.write() as connection:
            connection.execute(groups.update().where(groups.c.chat == chat).values(status="accepted", lacking=None))

    def drop(self, chat: str, status: str = "ignored") -> None:
        """Stop serving it. What it has learnt stays."""
        group = self.get(chat)
        with self._database.write() as connection:
            connection.execute(groups.update().where(groups.c.chat == chat).values(status=status))
            connection.execute(calls.delete().where(calls.c.place == group.place))
            connection.execute(posts.update().where(posts.c.chat == chat, posts.c.fate == "doomed").values(fate=None))
            if (group.status, status) == ("accepted", "left"):
                tell_moderators(connection, group, f"I was removed from {group.title}, and no longer guard it.")

    def migrate(self, old: int, new: int) -> None:
        """It keeps its name in the core, and with that its settings, memory and model."""
        with self._database.write() as connection:
            if find_groups(connection, groups.c.place == old):
                # The supergroup may have been met first, as if it were another group.
                connection.execute(groups.delete().where(groups.c.place == new, groups.c.status != "accepted"))
                if find_groups(connection, groups.c.place == new):
                    connection.execute(groups.update().where(groups.c.place == old).values(status="left"))
                else:
                    connection.execute(groups.update().where(groups.c.place == old).values(place=new))
            connection.execute(groups.update().where(groups.c.cards_place == old).values(cards_place=new))
            connection.execute(calls.update().where(calls.c.place == old).values(place=new))
            connection.execute(cards.update().where(cards.c.place == old).values(place=new, message=None))

    def send_cards_to(self, chat: str, place: int | None, thread: int | None, why: str = "") -> None:
        """A `place` of None is the operator."""
        with self._database.write() as connection:
            values = {"cards_place": place, "cards_thread": thread}
            connection.execute(groups.update().where(groups.c.chat == chat).values(values))
            group = find_groups(connection, groups.c.chat == chat)[0]
            place, thread = desk_of(connection, group)
            unsent = (cards.c.chat == chat) & cards.c.message.is_(None)
            connection.execute(cards.update().where(unsent).values(place=place, thread=thread))
            say(connection, place, f"The cards of {group.title} now come here. {why}".strip(), thread)

    def note_rights(self, chat: str, lacking: str) -> None:
        with self._database.write() as connection:
            found = find_groups(connection, groups.c.chat == chat, groups.c.status == "accepted")
            if not found or (group := found[0]).lacking == lacking:
                return
            connection.execute(groups.update().where(groups.c.chat == chat).values(lacking=lacking))
            rights = f"I lack these admin rights: {lacking}." if lacking else "I have the rights that I need."
            tell_moderators(connection, group, f"In {group.title}, {rights}")
            if group.lacking is None:
                watching = "I am watching this group for spam, and delete nothing until an admin sends /enforce."
                say(connection, group.place, f"{watching} {rights if lacking else ''}".strip())
            elif DELETING in group.lacking and DELETING not in lacking:
                stuck = posts.c.chat == chat, posts.c.fate == "stuck", posts.c.time > time.time() - DELETABLE_SECONDS
                connection.execute(posts.update().where(*stuck).values(fate="doomed"))


def _ask(connection: sa.Connection, group: Group) -> None:
    buttons = [("Accept", f"accept:{group.chat}"), ("Ignore", f"ignore:{group.chat}")]
    text = f"I am in the group {group.title} ({group.chat}). Shall I guard it?"
    say(connection, fact(connection, "operator"), text, keyboard=[buttons])
