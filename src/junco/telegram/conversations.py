"""Outside the guarded groups: pairing, listing groups, choosing where cards go, and appeals."""

import hmac
import secrets
from asyncio import to_thread

from junco.moderation.errors import Conflict, NotFound
from junco.moderation.masking import mask_codes
from junco.moderation.service import Moderation
from junco.output import printable
from junco.telegram.buttons import Buttons
from junco.telegram.content import Json
from junco.telegram.groups import BANNING, Group, Groups
from junco.telegram.ledger import Ledger
from junco.telegram.posts import thread_of
from junco.telegram.schema import cases

_GROUPS_A_MESSAGE = 25
_LONGEST_PLEA = 500
_HELP = (
    "I guard groups against spam. If I removed your message by mistake, send /appeal, with a few words after it if "
    "you like. Admins: /cards brings a group's cards here. To remove a message, reply to it in its group with /spam."
)


class Conversations:
    def __init__(self, core: Moderation, groups: Groups, ledger: Ledger, buttons: Buttons) -> None:
        self._core, self._groups, self._ledger, self._buttons = core, groups, ledger, buttons
        self._code: str | None = None

    def new_code(self) -> str:
        """Whoever sends it first is the operator. It is too long to guess, and ends with this process."""
        self._code = secrets.token_hex(8)
        return self._code

    async def hear(self, message: Json, command: str, words: str) -> None:
        """A private message. A forwarded one does not say which message it was, so nobody is punished for it."""
        user, given = message["chat"]["id"], words if command == "start" else message.get("text", "").strip()
        if self._code and hmac.compare_digest(given.encode(errors="replace"), self._code.encode()):
            await to_thread(self._groups.pair, user)
            self._code = None
        elif command == "appeal":
            await to_thread(self._appeal, user, words)
        elif command == "cards":
            await self.offer_cards(message)
        elif not (operator := await to_thread(self._groups.operator)):
            await to_thread(self._ledger.say, user, "I have no operator yet. Send me the code from my latest start.")
        elif user != operator:
            await to_thread(self._ledger.say, user, _HELP)
        elif command in ("groups", "status"):
            await to_thread(self._list_groups, user)
        else:
            await to_thread(self._ledger.say, user, f"{_HELP} /groups lists my groups.")

    async def offer_cards(self, message: Json) -> None:
        user, place = message.get("from", {}).get("id", 0), message["chat"]["id"]
        theirs = await self._buttons.groups_of(user)
        for some in _in_parts(theirs):
            keyboard = [[(group.title, f"cards:{group.chat}")] for group in some]
            text = "Which group's cards shall come here? Everyone in this chat will see them."
            await to_thread(self._ledger.say, place, text, thread_of(message), keyboard)
        if not theirs and place > 0:
            await to_thread(self._ledger.say, place, f"You have the right {BANNING} in no group that I guard.")

    def _list_groups(self, operator: int) -> None:
        if not (present := [group for group in self._groups.all() if group.status != "left"]):
            self._ledger.say(operator, "I am in no group yet. Add me to one as an admin.")
        for some in _in_parts(present):
            lines = [f"{group.title} ({group.chat}): {self._state(group)}" for group in some]
            keyboard = [
                [(f"Stop {group.title}", f"ignore:{group.chat}")]
                if group.status == "accepted"
                else [(f"Accept {group.title}", f"accept:{group.chat}")]
                for group in some
            ]
            self._ledger.say(operator, "\n".join(lines), keyboard=keyboard)

    def _state(self, group: Group) -> str:
        if group.status != "accepted":
            return group.status
        mode = "watching" if self._core.configuration.settings(group.chat).watch_only else "enforcing"
        return mode + f", lacking {group.lacking}" * bool(group.lacking)

    def _appeal(self, user: int, words: str) -> None:
        """In each group, the latest removal stands for all: it is appealed once, and winning lifts the penalty."""
        theirs = self._ledger.cases(cases.c.sender == str(user), cases.c.guilty)
        # What a moderator has ordered is lifted only with its own case.
        latest = {case.chat: case for case in sorted(theirs, key=lambda case: case.sentence in ("mute", "ban"))}
        answers = []
        for chat, case in latest.items():
            if (group := self._groups.get(chat)).status != "accepted":
                continue
            try:
                self._core.decisions.appeal(chat, case.item, str(user))
            except (Conflict, NotFound):
                answers.append(f"You have had your appeal in {group.title}.")
            else:
                self._ledger.plead(case.item, mask_codes(printable(words[:_LONGEST_PLEA])))
                answers.append(f"I have sent your appeal to the moderators of {group.title}.")
        self._ledger.say(user, "\n".join(answers) or "I have removed nothing of yours that could be appealed.")


def _in_parts(groups: list[Group]) -> list[list[Group]]:
    return [groups[start : start + _GROUPS_A_MESSAGE] for start in range(0, len(groups), _GROUPS_A_MESSAGE)]
