"""Bringing Telegram in line with an item: deleting, muting and banning, and taking each of them back.

Every step looks at the state and not at what led to it, so it can be repeated after a crash.
"""

import time
from collections.abc import Sequence
from typing import Any, TypeAlias

import sqlalchemy as sa

from junco.moderation.schema import items
from junco.moderation.settings import DAY, HOUR, Settings
from junco.telegram.groups import Group
from junco.telegram.outbox import queue, redraw, say
from junco.telegram.schema import calls, cases, posts

Case: TypeAlias = sa.Row[Any]

_SENTENCES = ("warn", "mute", "ban")
IN_FLIGHT_SECONDS = 30  # how long after a ban its sender's messages may still be dated
_STRIKE_SECONDS = 7 * DAY
_SUPERGROUPS_BELOW = -(10**12)

CASES = sa.select(cases, *items.c["label", "action", "enforced", "state"]).join(items, items.c.id == cases.c.item)
ITS_POST = (posts.c.place == cases.c.place) & (posts.c.message == cases.c.message)
CONDEMNED = sa.or_(
    sa.exists().where(cases.c.guilty, ITS_POST),
    sa.exists().where(cases.c.guilty, cases.c.sender == posts.c.sender, cases.c.album == posts.c.album),
)


def settle(connection: sa.Connection, group: Group, settings: Settings, case: Case, event: str = "") -> None:
    """`event` is from the audit trail, or empty for a new case."""
    sentence = event if event in _SENTENCES else None if event in ("ham", "undo") else case.sentence
    guilty = case.label == "spam" or (not case.label and bool(sentence or (case.action == "block" and case.enforced)))
    this = cases.c.item == case.item
    if (guilty, sentence) != (case.guilty, case.sentence):
        strike = guilty and (case.strike if case.guilty else not settings.watch_only)
        _change(connection, this, guilty=guilty, sentence=sentence, strike=strike, trouble=None)
    if case.guilty and (not guilty or (case.sentence and not sentence)):
        _pardon(connection, group, case, wholly=not guilty)
    if guilty and not case.guilty:
        _remove(connection, case)
    if guilty and case.sender and (not case.guilty or event in _SENTENCES):
        _punish(connection, group, settings, case, event if event in _SENTENCES else None)
    if event == "spam" and guilty and case.sender:
        _change(connection, _of_sender(case), pardoned_at=None)
    if case.label == "ham":
        _spare(connection, _its_posts(case))
        _change(connection, this & cases.c.repost.is_(None), repost="due")
        repost(connection, group)
    if case.plea is not None and case.state != "open":
        result = "The decision stands." if guilty else "They agree with you. If you were removed, you may join again."
        say(connection, int(case.sender), f"The moderators of {group.title} have seen your appeal. {result}")
        _change(connection, this, plea=None)
    if case.card:
        redraw(connection, this)
    if event == "appeal":  # on a new card, as an edit would alert nobody
        _change(connection, this, card=None, opened=time.time())


def repost(connection: sa.Connection, group: Group) -> None:
    """Only what is really gone. A bot cannot bring back the message itself."""
    due = sa.select(*cases.c["item", "name", "thread"], items.c.text).join(items, items.c.id == cases.c.item)
    due = due.join(posts, ITS_POST).where(cases.c.chat == group.chat, cases.c.repost == "due", posts.c.fate == "gone")
    for case in connection.execute(due.order_by(cases.c.item)).all():
        if case.text:
            text = f"Deleted by mistake, sorry. {case.name or 'A member'} wrote:\n\n{case.text}"
            say(connection, group.place, text, case.thread, repost_of=case.item)
        _change(connection, cases.c.item == case.item, repost="done")
        redraw(connection, cases.c.item == case.item)


def yield_to_admin(connection: sa.Connection, group: Group, sender: str, *, freed: bool) -> None:
    """An admin has banned, muted or freed the sender by hand, which the bot must neither redo nor undo."""
    theirs = (cases.c.chat == group.chat) & (cases.c.sender == sender)
    _change(connection, theirs, banned_at=None, muted_until=None, **({"strike": False} if freed else {}))
    connection.execute(calls.delete().where(calls.c.place == group.place, calls.c.sender == sender))
    redraw(connection, theirs)


def doom(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    connection.execute(posts.update().where(which, posts.c.fate.is_(None)).values(fate="doomed"))


def _remove(connection: sa.Connection, case: Case) -> None:
    doom(connection, _its_posts(case))
    _drop_reposts(connection, case)
    if case.repost:
        doom(connection, (posts.c.chat == case.chat) & (posts.c.album == f"repost {case.item}"))
        connection.execute(calls.delete().where(calls.c.item == case.item, calls.c.kind == "say"))
        _change(connection, cases.c.item == case.item, repost=None, pardoned_at=None)


def _punish(connection: sa.Connection, group: Group, settings: Settings, case: Case, order: str | None) -> None:
    now, this = time.time(), cases.c.item == case.item
    record, strikes = _penalised(connection, case), 0 if settings.watch_only else _strikes(connection, case, settings)
    if order == "warn" and case.sentence != "warn":
        say(
            connection,
            group.place,
            f"{case.name}, a moderator has removed your message. This is a warning.",
            case.thread,
        )
    if order == "ban" or 0 < settings.ban_after <= strikes:
        banned = any(each.banned_at and each.banned_at + IN_FLIGHT_SECONDS > case.time for each in record)
        if not case.banned_at and (order == "ban" or not banned):
            _change(connection, this, banned_at=now)
            _cancel(connection, group, case, ["mute"])
            _drop_reposts(connection, case)
            queue(connection, group.place, "ban", case.sender, case.item)
            doom(connection, (posts.c.chat == case.chat) & (posts.c.sender == case.sender))
    elif order == "mute" or 0 < settings.mute_after <= strikes:
        if case.sender.startswith("-") or group.place > _SUPERGROUPS_BELOW:
            _change(connection, this, trouble="Telegram mutes only people, and only in supergroups")
        elif not any((each.muted_until or 0) > now for each in record):
            until = int(now + settings.mute_hours * HOUR)
            _change(connection, this, muted_until=until)
            queue(connection, group.place, "mute", case.sender, case.item, until=until)


def _pardon(connection: sa.Connection, group: Group, case: Case, *, wholly: bool) -> None:
    """One wrong removal ends every penalty that the bot chose. Those ordered for other messages stay."""
    if wholly and case.label == "ham":
        _change(connection, cases.c.item == case.item, pardoned_at=time.time())
    if wholly:
        _spare(connection, _its_posts(case))
    record = _penalised(connection, case) if case.sender else []
    ended = [each for each in record if each.item == case.item or (wholly and each.sentence not in ("mute", "ban"))]
    mutes = [each.muted_until for each in ended if each.muted_until]
    was_banned = any(each.banned_at for each in ended)
    unban = was_banned and not any(each.banned_at for each in record if each not in ended)
    if mutes or was_banned:
        ids = [each.item for each in ended]
        _change(connection, cases.c.item.in_(ids), muted_until=None, banned_at=None)
        redraw(connection, cases.c.item.in_(ids))
    if mutes or unban:
        _cancel(connection, group, case, ["mute"] * bool(mutes) + ["ban"] * unban)
        queue(connection, group.place, "lift", case.sender, case.item, unban=unban, mutes=mutes)
    if unban:
        _spare(connection, (posts.c.chat == case.chat) & (posts.c.sender == case.sender))


def _penalised(connection: sa.Connection, case: Case) -> Sequence[Case]:
    """The sender's cases that carry a mute or a ban."""
    carrying = cases.c.muted_until.is_not(None) | cases.c.banned_at.is_not(None)
    return connection.execute(sa.select(cases).where(_of_sender(case), carrying)).all()


def _strikes(connection: sa.Connection, case: Case, settings: Settings) -> int:
    """An album is one. Counting stops at the last penalty, or a flood would take the square of its length."""
    lately = _of_sender(case), cases.c.strike, cases.c.time > time.time() - _STRIKE_SECONDS
    distinct = sa.select(sa.func.coalesce(cases.c.album, sa.cast(cases.c.message, sa.Text))).where(*lately).distinct()
    return len(connection.execute(distinct.limit(max(settings.mute_after, settings.ban_after))).all())


def _spare(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    connection.execute(posts.update().where(which, posts.c.fate.in_(["doomed", "stuck"]), ~CONDEMNED).values(fate=None))


def _drop_reposts(connection: sa.Connection, case: Case) -> None:
    """A message that was cleared and stayed must not come back when it goes for another cause."""
    _change(connection, _of_sender(case) & (cases.c.repost == "due"), repost=None)


def _cancel(connection: sa.Connection, group: Group, case: Case, kinds: Sequence[str]) -> None:
    waiting = calls.c.place == group.place, calls.c.sender == case.sender, calls.c.kind.in_(kinds)
    connection.execute(calls.delete().where(*waiting))


def _its_posts(case: Case) -> sa.ColumnElement[bool]:
    if case.album:
        return (posts.c.chat == case.chat) & (posts.c.sender == case.sender) & (posts.c.album == case.album)
    return (posts.c.place == case.place) & (posts.c.message == case.message)


def _of_sender(case: Case) -> sa.ColumnElement[bool]:
    return (cases.c.chat == case.chat) & (cases.c.sender == case.sender)


def _change(connection: sa.Connection, which: sa.ColumnElement[bool], **values: Any) -> None:
    connection.execute(cases.update().where(which).values(values))
