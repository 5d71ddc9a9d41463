"""Working off the backlog: each chat's deletions, penalties and messages in a lane of their own."""

import asyncio
import logging
import time
from asyncio import to_thread
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from junco.moderation.errors import Unavailable
from junco.telegram.backlog import Backlog, Drawn
from junco.telegram.errors import Later, Refused
from junco.telegram.groups import DELETING, Groups
from junco.telegram.outbox import markup
from junco.telegram.pacing import Lane, Pace
from junco.telegram.posts import DELETABLE_SECONDS
from junco.telegram.staff import Call, Roster

_IDLE_SECONDS, _LOOKING_SECONDS = 5, 0.05
_SHORTEST_MUTE = 120  # seconds; Telegram takes one of under 30 as for ever
_NO_PREVIEW = {"is_disabled": True}
_PERMISSIONS = (
    *(f"can_send_{what}" for what in ("messages", "audios", "documents", "photos", "videos", "video_notes")),
    *(f"can_send_{what}" for what in ("voice_notes", "polls", "other_messages")),
    *("can_add_web_page_previews", "can_react_to_messages", "can_edit_tag", "can_change_info", "can_invite_users"),
    *("can_pin_messages", "can_manage_topics"),
)

log = logging.getLogger("junco")


class Sender:
    def __init__(self, call: Call, backlog: Backlog, groups: Groups, roster: Roster, second: float) -> None:
        self.username = ""
        self._call, self._backlog, self._groups, self._roster = call, backlog, groups, roster
        self._pace, self._second, self._woken = Pace(second), second, asyncio.Event()
        self._at_once: dict[int, int] = {}  # fewer deletions a call, while one that fails them all is looked for

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as turns:
            while True:
                self._woken.clear()
                pause, was_busy = _IDLE_SECONDS * self._second, set(self._pace.busy)
                with suppress(Unavailable):
                    for lane in await to_thread(self._backlog.lanes):
                        if (wait := self._pace.wait(lane)) > 0:
                            pause = min(pause, wait)
                        elif lane not in was_busy:
                            self._pace.busy.add(lane)
                            turns.create_task(self._take_turn(lane))
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._woken.wait()
                await asyncio.sleep(_LOOKING_SECONDS * self._second)

    async def _take_turn(self, lane: Lane) -> None:
        failed, seconds = True, 0.0
        try:
            try:
                await {"delete": self._delete, "punish": self._punish, "say": self._say}[lane.kind](lane.place)
            except Refused as error:
                if not error.moved_to:
                    raise
                await to_thread(self._groups.migrate, lane.place, error.moved_to)
            failed = False
        except (Later, Unavailable) as error:
            seconds = getattr(error, "seconds", 0)
            log.warning("Telegram chat %d: %s; trying again", lane.place, error)
        except Exception:
            log.exception("a call to Telegram failed")
        finally:
            self._pace.end(lane, failed=failed, seconds=seconds)
            self.wake()

    async def _delete(self, place: int) -> None:
        doomed = await to_thread(self._backlog.doomed, place)
        if old := [post for post in doomed if post.time < time.time() - DELETABLE_SECONDS]:
            await self._strike_off(old, "stuck")
        if not (doomed := [post for post in doomed if post not in old][: self._at_once.get(place)]):
            return
        try:
            await self._call("delete_messages", chat_id=place, message_ids=[post.message for post in doomed])
        except Refused as error:
            if "message to delete not found" not in str(error):
                group = await to_thread(self._groups.get, doomed[0].chat)
                staff = await self._roster.of(group, 0) if group.place == place else None
                group = await to_thread(self._groups.get, group.chat)
                if len(doomed) > 1 and staff and DELETING not in (group.lacking or ""):
                    self._at_once[place] = len(doomed) // 2
                    return
                self._at_once.pop(place, None)
                return await self._strike_off(doomed, "stuck")
        self._at_once.pop(place, None)
        await self._strike_off(doomed, "gone")

    async def _strike_off(self, doomed: Sequence[sa.Row[Any]], fate: str) -> None:
        await to_thread(self._backlog.deleted, doomed, fate, self.username)

    async def _punish(self, place: int) -> None:
        if not (call := await to_thread(self._backlog.penalty, place)):
            return
        try:
            trouble = await self._carry_out(call, int(call.sender))
        except Refused as error:
            if error.moved_to:
                raise
            trouble = str(error).removeprefix("Bad Request: ")
        await to_thread(self._backlog.punished, call, trouble)

    async def _carry_out(self, call: sa.Row[Any], sender: int) -> str | None:
        """Returns why not. It looks first, so that nobody is punished twice and no admin's own order is replaced."""
        if sender < 0:
            method = "ban_chat_sender_chat" if call.kind == "ban" else "unban_chat_sender_chat"
            await self._call(method, chat_id=call.place, sender_chat_id=sender)
            return None
        who = {"chat_id": call.place, "user_id": sender}
        member = await self._call("get_chat_member", **who)
        status, until = member["status"], call.details.get("until")
        if call.kind == "lift":
            if status == "kicked" and call.details["unban"]:
                await self._call("unban_chat_member", **who, only_if_banned=True)
            elif status == "restricted" and member["until_date"] in call.details["mutes"]:
                await self._call("restrict_chat_member", **who, permissions=dict.fromkeys(_PERMISSIONS, True))
        elif status in ("creator", "administrator"):
            return "they are an admin"
        elif call.kind == "ban":
            if status != "kicked":
                await self._call("ban_chat_member", **who)
        elif status in ("kicked", "restricted"):
            return None if member["until_date"] == until else "they are banned or restricted already"
        elif until < time.time() + _SHORTEST_MUTE:
            return "its time was up"
        else:
            silence = dict.fromkeys(_PERMISSIONS, False)
            await self._call("restrict_chat_member", **who, permissions=silence, until_date=until)
        return None

    async def _say(self, place: int) -> None:
        waiting = await to_thread(self._backlog.message, place)
        if isinstance(waiting, Drawn):
            return await self._show(waiting)
        if waiting is None:
            return
        details, sent = waiting.details, None
        buttons = {"reply_markup": markup(details["keyboard"])} if details["keyboard"] else {}
        try:
            sent = await self._send(place, details["thread"], text=details["text"], **buttons)
        except Refused as error:
            if error.moved_to:
                raise
            log.warning("Telegram chat %d: a message was refused: %s", place, error)
        await to_thread(self._backlog.said, waiting, sent)

    async def _show(self, drawn: Drawn) -> None:
        card, group, content = drawn
        message, own_desk = card.message, card.place == group.cards_place
        if not message and own_desk and card.place > 0 and card.place != await to_thread(self._groups.operator):
            if not (staff := await self._roster.at_best(group)):
                raise Later("Telegram did not say who the admins are")
            if not staff.permits(card.place, DELETING):
                why = "The admin who got them is no longer one."
                return await to_thread(self._groups.send_cards_to, group.chat, None, None, why)
        try:
            if message:
                where = {"chat_id": card.place, "message_id": message}
                await self._call("edit_message_text", **where, **content, link_preview_options=_NO_PREVIEW)
            else:
                message = await self._send(card.place, card.thread, **content)
        except Refused as error:
            if error.moved_to and not message:
                raise
            if not message and own_desk:
                why = f"Telegram refused them in their own chat: {error}"
                return await to_thread(self._groups.send_cards_to, group.chat, None, None, why)
            if "not modified" not in str(error):
                log.warning("Telegram chat %d: a card was refused: %s", card.place, error)
        await to_thread(self._backlog.shown, card, message)

    async def _send(self, place: int, thread: int | None, **content: Any) -> int:
        content |= {"chat_id": place, "link_preview_options": _NO_PREVIEW}
        try:
            sent = await self._call("send_message", message_thread_id=thread, **content)
        except Refused as error:
            if not thread or error.moved_to:
                raise
            await asyncio.sleep(self._second)
            sent = await self._call("send_message", **content)  # the topic was closed or deleted
        return sent["message_id"]
