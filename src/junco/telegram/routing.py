"""Each update goes to the part that handles it. Messages are judged in batches, and all else in its order."""

import logging
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from junco.moderation.errors import Unavailable
from junco.moderation.service import Moderation
from junco.telegram.buttons import Buttons
from junco.telegram.commands import COMMANDS, Commands
from junco.telegram.content import Json
from junco.telegram.conversations import Conversations
from junco.telegram.errors import Later, Refused
from junco.telegram.groups import Group, Groups
from junco.telegram.guarding import Guard
from junco.telegram.ledger import Ledger
from junco.telegram.outbox import clip
from junco.telegram.posts import command_of, name_of
from junco.telegram.staff import Call, Roster, lacking

UPDATE_KINDS = ["message", "edited_message", "callback_query", "my_chat_member", "chat_member"]

Step = Callable[[], Awaitable[None]]

_GROUP_TYPES = ("group", "supergroup")
_ADMINS, _PUNISHED = {"creator", "administrator"}, {"kicked", "restricted"}

log = logging.getLogger("junco")


class Router:
    def __init__(self, core: Moderation, call: Call, bot: int, groups: Groups, ledger: Ledger, roster: Roster) -> None:
        self.username = ""
        self._call, self._bot, self._groups, self._ledger, self._roster = call, bot, groups, ledger, roster
        self._guard = Guard(core, ledger, roster)
        self._commands = Commands(core, groups, ledger, roster, bot)
        self._buttons = Buttons(core, groups, ledger, roster)
        self.conversations = Conversations(core, groups, ledger, self._buttons)
        self._known: dict[int, Group] = {}

    async def handle(self, updates: Sequence[Json]) -> None:
        """Only `Unavailable` is raised, and then the same updates must be given again."""
        await self._load_groups()
        batch: list[tuple[Group, Json]] = []
        for update in updates:
            try:
                steps = self._sort(update, batch)
            except (KeyError, TypeError, AttributeError):
                log.exception("a Telegram update could not be read")
                continue
            if steps:
                await self._judge(batch)
                await self._once(update["update_id"], steps)
                await self._load_groups()
        await self._judge(batch)

    def _sort(self, update: Json, batch: list[tuple[Group, Json]]) -> list[Step]:
        if query := update.get("callback_query"):
            return [partial(self._press, query)]
        if change := update.get("my_chat_member"):
            return [partial(self._own_change, change)] if change["chat"]["type"] in _GROUP_TYPES else []
        if change := update.get("chat_member"):
            return self._member_change(change)
        if not (message := update.get("message") or update.get("edited_message")):
            return []
        chat = message["chat"]
        command, words = command_of(message, self.username) if "message" in update else ("", "")
        if chat["type"] == "private" and "message" in update:
            return [partial(self.conversations.hear, message, command, words)]
        if chat["type"] not in _GROUP_TYPES or not message["message_id"]:
            return []
        if "migrate_to_chat_id" in message or "migrate_from_chat_id" in message:
            ids = message.get("migrate_from_chat_id", chat["id"]), message.get("migrate_to_chat_id", chat["id"])
            return [partial(to_thread, self._groups.migrate, *ids)]
        group, steps = self._known.get(chat["id"]), list[Step]()
        if group is None or (group.status != "left" and "new_chat_title" in message):
            steps.append(partial(to_thread, self._groups.meet, chat["id"], name_of(chat)))
        if group and group.status == "accepted":
            batch.append((group, message))
            if command in COMMANDS:
                steps.append(partial(self._commands.obey, group, message, command, words))
        elif command == "cards":
            steps.append(partial(self.conversations.offer_cards, message))
        return steps

    def _member_change(self, change: Json) -> list[Step]:
        old, new = change["old_chat_member"], change["new_chat_member"]
        statuses, user, group = {old["status"], new["status"]}, new["user"]["id"], self._known.get(change["chat"]["id"])
        if statuses & _ADMINS:
            self._roster.forget(change["chat"]["id"])
        if group and statuses & _PUNISHED and change["from"]["id"] not in (self._bot, user):
            freed = new["status"] not in _PUNISHED
            return [partial(to_thread, self._ledger.yield_to_admin, group, str(user), freed)]
        return []

    async def _own_change(self, change: Json) -> None:
        place, member = change["chat"]["id"], change["new_chat_member"]
        group = self._known.get(place)
        self._roster.forget(place)
        if member["status"] in ("left", "kicked") or member.get("is_member") is False:
            if group:
                await to_thread(self._groups.drop, group.chat, "left")
            return
        await to_thread(self._groups.meet, place, name_of(change["chat"]))
        if group:
            await to_thread(self._groups.note_rights, group.chat, lacking(member))

    async def _press(self, query: Json) -> None:
        answer = clip(await self._buttons.press(query), 200)
        with suppress(Later, Refused):  # it only ends the button's spinner
            await self._call("answer_callback_query", callback_query_id=query["id"], text=answer, request_timeout=3)

    async def _once(self, update: int, steps: Sequence[Step]) -> None:
        if await to_thread(self._ledger.is_done, update):
            return
        for step in steps:
            await _surviving(step)
        await to_thread(self._ledger.mark_done, update)
        await _surviving(partial(to_thread, self._ledger.follow))

    async def _judge(self, batch: list[tuple[Group, Json]]) -> None:
        if batch and not await _surviving(partial(self._guard.judge, batch)) and len(batch) > 1:
            for each in batch:  # one bad message must not cover for the others
                await _surviving(partial(self._guard.judge, [each]))
        batch.clear()

    async def _load_groups(self) -> None:
        self._known = {group.place: group for group in await to_thread(self._groups.all)}


async def _surviving(step: Step) -> bool:
    """An update that always fails must not hold up all that follow it."""
    try:
        await step()
    except Unavailable:
        raise
    except Exception:
        log.exception("a Telegram update failed")
        return False
    return True
