"""Buttons. Their data can be forged, so it only names a row, and the presser's rights in that row's group decide."""

import re
from asyncio import gather, to_thread

from junco.moderation.errors import Conflict, Forbidden, NotFound
from junco.moderation.service import Moderation
from junco.telegram.cards import standing
from junco.telegram.content import Json
from junco.telegram.groups import BANNING, DELETING, Group, Groups
from junco.telegram.ledger import Ledger
from junco.telegram.penalties import Case
from junco.telegram.posts import actor_of, thread_of
from junco.telegram.schema import cases
from junco.telegram.staff import Roster

_DATA = re.compile(r"([a-z]+):(-?[0-9]{1,18})(?::([0-9]{1,4}))?")
_NOT_YOURS = "this is for that group's moderators, or is too old"  # the same for both, so that it tells nothing


class Buttons:
    def __init__(self, core: Moderation, groups: Groups, ledger: Ledger, roster: Roster) -> None:
        self._decisions, self._groups, self._ledger, self._roster = core.decisions, groups, ledger, roster

    async def press(self, query: Json) -> str:
        """Returns what to tell the presser."""
        try:
            if not (data := _DATA.fullmatch(query.get("data", ""))):
                raise NotFound(_NOT_YOURS)
            verb, key, page = data.groups()
            if verb in ("accept", "ignore"):
                return await self._admit(query["from"], key, verb)
            if verb == "cards":
                return await self._move_cards(query, key)
            return await self._decide(query["from"], int(key), verb, int(page or 0))
        except (Conflict, Forbidden, NotFound) as error:
            return f"Not done: {error}."

    async def groups_of(self, user: int) -> list[Group]:
        """Those whose cards they may move. Anyone can ask, so Telegram is not asked afresh."""
        served = [group for group in await to_thread(self._groups.all) if group.status == "accepted"]
        if user == await to_thread(self._groups.operator):
            return served
        staffs = await gather(*map(self._roster.at_best, served))
        return [group for group, staff in zip(served, staffs, strict=True) if staff and staff.permits(user, BANNING)]

    async def _may(self, user: int, group: Group, right: str) -> bool:
        if group.status != "accepted":
            return False
        if user == await to_thread(self._groups.operator):
            return True
        staff = await self._roster.for_order(group, user)
        return bool(staff and staff.permits(user, right))

    async def _admit(self, user: Json, chat: str, verb: str) -> str:
        if user["id"] != await to_thread(self._groups.operator):
            raise Forbidden("this is for my operator")
        if verb == "ignore":
            await to_thread(self._groups.drop, chat)
            return "I ignore that group. /groups can change that."
        await to_thread(self._groups.accept, chat, actor_of(user))
        return "Accepted. I only watch it, until one of its admins sends /enforce there."

    async def _move_cards(self, query: Json, chat: str) -> str:
        known, here = await to_thread(self._groups.all), query.get("message")
        group = next((each for each in known if each.chat == chat), None)
        if not (here and group and await self._may(query["from"]["id"], group, BANNING)):
            raise Forbidden(_NOT_YOURS)
        if any(each.place == here["chat"]["id"] and each.status == "accepted" for each in known):
            raise Forbidden("cards cannot go to a group that I guard")
        await to_thread(self._groups.send_cards_to, chat, here["chat"]["id"], thread_of(here))
        return "Done."

    async def _decide(self, user: Json, item: int, verb: str, page: int) -> str:
        found = await to_thread(self._ledger.cases, cases.c.item == item)
        group = await to_thread(self._groups.get, found[0].chat) if found else None
        if not (group and await self._may(user["id"], group, DELETING)):
            raise Forbidden(_NOT_YOURS)
        case = found[0]
        if verb == "page":
            await to_thread(self._ledger.turn_page, case, page)
            return ""
        on_card = await to_thread(self._ledger.cases, cases.c.card == case.card) if case.card else found
        entry = [each for each in on_card if standing(each) == standing(case)]
        ordered = verb in ("ham", "undo") and any(each.sentence in ("mute", "ban") for each in entry)
        if (verb == "ban" or ordered) and not await self._may(user["id"], group, BANNING):
            raise Forbidden(f"an admin needs {BANNING} for that")
        return await to_thread(self._apply, verb, case, [each.item for each in entry], actor_of(user))

    def _apply(self, verb: str, case: Case, ids: list[int], actor: str) -> str:
        match verb:
            case "spam":
                self._decisions.decide(case.chat, ids, "spam", actor)
                return "Marked as spam."
            case "ham" | "undo":
                self._decisions.decide(case.chat, ids, "ham", actor, overrule=verb == "undo" and case.label == "spam")
                return "Marked as not spam."
            case "reopen":
                self._decisions.undo(case.chat, ids, actor)
                return "Reopened."
            case "keep" if case.sentence:
                self._decisions.remove(case.chat, ids, actor, "kept")
                return "It stands."
            case "ban":
                self._decisions.remove(case.chat, ids, actor, "ban")
                return "Banning."
        raise NotFound(_NOT_YOURS)
