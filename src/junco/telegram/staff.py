"""Who runs a group, and what they and the bot may do there."""

import time
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from junco.telegram.content import Json
from junco.telegram.errors import Later, Refused
from junco.telegram.groups import BANNING, DELETING, Group, Groups
from junco.telegram.posts import Post

Call: TypeAlias = Callable[..., Awaitable[Any]]

_FIELDS = {DELETING: "can_delete_messages", BANNING: "can_restrict_members"}
_KEPT_SECONDS = 300  # updates tell of a change sooner, while the bot is an admin
_REFUSAL_SECONDS = 10  # so that members' commands cannot make the bot flood Telegram


def has_right(member: Json | None, right: str) -> bool:
    return bool(member and (member["status"] == "creator" or member.get(_FIELDS[right])))


def lacking(member: Json | None) -> str:
    return ", ".join(right for right in _FIELDS if not has_right(member, right))


@dataclass(frozen=True)
class Staff:
    admins: dict[int, Json]
    channel: int | None  # the linked one
    time: float

    def exempts(self, post: Post) -> bool:
        return post.official or (post.sender is not None and int(post.sender) in {*self.admins, self.channel})

    def permits(self, user: int | None, right: str) -> bool:
        """An anonymous admin, who is None, has only the rights that all the anonymous admins have."""
        if user is not None:
            return has_right(self.admins.get(user), right)
        hidden = [admin for admin in self.admins.values() if admin.get("is_anonymous")]
        return bool(hidden) and all(has_right(admin, right) for admin in hidden)


class Roster:
    def __init__(self, call: Call, bot: int, groups: Groups, second: float) -> None:
        self._call, self._bot, self._groups, self._second = call, bot, groups, second
        self._known: dict[int, Staff] = {}
        self._held: dict[int, float] = {}

    async def of(self, group: Group, seconds: float = _KEPT_SECONDS) -> Staff | None:
        """No older than `seconds`, or None if Telegram does not say."""
        known, now = self._known.get(group.place), time.monotonic()
        if known and now - known.time < seconds * self._second:
            return known
        if now < self._held.get(group.place, 0):
            return None
        try:
            members = await self._call("get_chat_administrators", chat_id=group.place, return_bots=True)
            channel = (await self._call("get_chat", chat_id=group.place)).get("linked_chat_id")
        except (Later, Refused) as error:
            self._held[group.place] = time.monotonic() + max(getattr(error, "seconds", 0), 2) * self._second
            if isinstance(error, Refused) and error.moved_to:
                await to_thread(self._groups.migrate, group.place, error.moved_to)
            return None
        staff = self._known[group.place] = Staff({each["user"]["id"]: each for each in members}, channel, now)
        if (missing := lacking(staff.admins.get(self._bot))) != group.lacking:
            await to_thread(self._groups.note_rights, group.chat, missing)
        return staff

    async def at_best(self, group: Group) -> Staff | None:
        return await self.of(group) or self._known.get(group.place)

    async def for_order(self, group: Group, user: int | None) -> Staff | None:
        """Telegram is asked afresh before any order is obeyed."""
        known = self._known.get(group.place)
        return await self.of(group, _REFUSAL_SECONDS if known and user and user not in known.admins else 0)

    def forget(self, place: int) -> None:
        self._known.pop(place, None)
        self._held.pop(place, None)
