"""Commands in an accepted group."""

from asyncio import to_thread
from typing import NamedTuple

from junco.errors import JuncoError
from junco.moderation.access import Caller
from junco.moderation.drift import drift
from junco.moderation.service import Moderation
from junco.telegram.content import Json
from junco.telegram.groups import BANNING, DELETING, Group, Groups
from junco.telegram.ledger import Charge, Ledger
from junco.telegram.posts import Post, actor_of, answered
from junco.telegram.schema import cases
from junco.telegram.staff import Roster, Staff

# The right that each needs, and what it does.
COMMANDS = {
    "report": (None, "Reply to spam with this to tell the moderators"),
    "spam": (BANNING, "In reply: delete, ban, and learn it as spam"),
    "ban": (BANNING, "In reply: delete and ban, without learning"),
    "mute": (BANNING, "In reply: delete and mute"),
    "warn": (DELETING, "In reply: delete and warn"),
    "trust": (DELETING, "In reply: send this member's messages to review, and delete none"),
    "untrust": (DELETING, "In reply: end this member's trust"),
    "status": (DELETING, "The mode, rights, counts and settings"),
    "enforce": (BANNING, "Start deleting spam"),
    "watch": (BANNING, "Only show what would be deleted"),
    "set": (BANNING, "Change a setting, as in /set ban_after 3"),
    "retrain": (DELETING, "Learn from the decisions now"),
}
_SETTINGS = (
    *("mute_after", "ban_after", "mute_hours", "notices", "allow_promotions", "review_above", "block_above"),
    *("memory_hours", "retrain_hours"),
)
_REPORTS_OF_ONE, _REPORTS_OF_ALL = 5, 30  # an hour


class _Order(NamedTuple):
    name: str
    words: str
    group: Group
    staff: Staff
    message: Json
    actor: str


class Commands:
    def __init__(self, core: Moderation, groups: Groups, ledger: Ledger, roster: Roster, bot: int) -> None:
        self._core, self._groups, self._ledger, self._roster, self._bot = core, groups, ledger, roster, bot

    async def obey(self, group: Group, message: Json, name: str, words: str) -> None:
        post, right = Post.of(group.chat, message), COMMANDS[name][0]
        user = None if message.get("sender_chat", {}).get("id") == group.place else int(post.sender or 0)
        staff = await (self._roster.for_order(group, user) if right else self._roster.at_best(group))
        if right and staff and user is not None and user not in staff.admins:
            return  # an answer would let any member make the bot flood the group
        try:
            if staff is None:
                raise JuncoError("Telegram did not say who the admins are; please try again")
            if right and not staff.permits(user, right):
                raise JuncoError(f"{'every anonymous admin' if user is None else 'an admin'} needs {right} for that")
            actor = "an anonymous admin" if user is None else actor_of({"id": user, "title": post.name})
            answer = await self._carry_out(_Order(name, words, group, staff, message, actor), post)
        except JuncoError as error:
            answer = f"Not done: {error}."
        if answer:
            await to_thread(self._ledger.say, group.place, answer, post.thread)

    async def _carry_out(self, order: _Order, command: Post) -> str | None:
        match order.name:
            case "report":
                return await self._report(order, command)
            case "spam" | "ban" | "mute" | "warn":
                await self._remove(order, self._target(order))
                await to_thread(self._ledger.tidy, command)
                return None
            case "trust" | "untrust":
                return await to_thread(self._trust, order, self._target(order))
            case "enforce" | "watch" | "set":
                return await to_thread(self._configure, order)
            case "retrain":
                await self._core.learning.start(order.group.chat, order.actor)
                return "I am learning from this group's decisions. /status will tell how it went."
        return await to_thread(self._status, order.group.chat)

    def _target(self, order: _Order) -> Post:
        if not (message := answered(order.message)):
            raise JuncoError(f"send /{order.name} as a reply to a message")
        post = Post.of(order.group.chat, message)
        if order.staff.exempts(post) or post.sender == str(self._bot):
            raise JuncoError("that message is from an admin, the group's channel or me")
        return post

    async def _remove(self, order: _Order, post: Post) -> None:
        decisions, chat, message = self._core.decisions, post.chat, post.message(mercy=f"/{order.name}")
        [outcome] = await self._core.check([message], record=False)

        def remove() -> None:
            item = decisions.keep(message, outcome)
            self._ledger.enter([post], [Charge(post, item)])
            if order.name == "spam" and post.text:
                decisions.decide(chat, [item], "spam", order.actor, overrule=True)
            elif self._core.items.get(chat, item).label == "ham":
                decisions.undo(chat, [item], order.actor)
            decisions.remove(chat, [item], order.actor, "ban" if order.name == "spam" else order.name)

        await to_thread(remove)

    async def _report(self, order: _Order, command: Post) -> str | None:
        """However many members report a message, it takes a moderator to remove it."""
        reporters, reporter = await to_thread(self._ledger.reporters, command.chat), command.sender or ""
        if reporters.count(reporter) >= _REPORTS_OF_ONE or len(reporters) >= _REPORTS_OF_ALL:
            return None
        try:
            post = self._target(order)
        except JuncoError:
            return None
        its = cases.c.place == post.place, cases.c.message == post.id
        if any(case.time >= (post.edited or 0) for case in await to_thread(self._ledger.cases, *its)):
            return None
        message = post.message(mercy="reported by a member")
        [outcome] = await self._core.check([message], record=False)
        item = await to_thread(self._core.decisions.report, message, outcome, "a member")
        await to_thread(self._ledger.enter, [post], [Charge(post, item.id, reporter=reporter)])
        return "Thank you. The moderators will look at it."

    def _trust(self, order: _Order, post: Post) -> str:
        if not post.sender:
            raise JuncoError("Telegram does not say who sent that")
        if order.name == "untrust":
            self._core.configuration.distrust(post.chat, post.sender, order.actor)
            return "This member starts afresh, with no trust."
        self._core.configuration.trust(post.chat, [post.sender], order.actor)
        if post.sender not in self._core.mirror.chat(post.chat).trust:
            raise JuncoError("a message of this member's was decided as spam; undo that first")
        return "This member is trusted. I will ask the moderators before I delete anything of theirs."

    def _configure(self, order: _Order) -> str:
        chat, caller = order.group.chat, Caller(order.actor, "moderate", order.group.chat)
        if order.name != "set":
            self._core.configuration.change(chat, {"watch_only": order.name == "watch"}, caller)
            return self._mode(self._groups.get(chat))
        name, value = [*order.words.lower().split(maxsplit=1), "", ""][:2]
        if name not in _SETTINGS or not value:
            raise JuncoError(f"send /set NAME VALUE, where NAME is one of {', '.join(_SETTINGS)}")
        given = {"on": True, "yes": True, "off": False, "no": False, "default": None}.get(value, value)
        settings = self._core.configuration.change(chat, {name: given}, caller)
        return f"{name} is now {_shown(getattr(settings, name))}."

    def _mode(self, group: Group) -> str:
        watching = self._core.configuration.settings(group.chat).watch_only
        mode = "I only watch this group, until /enforce." if watching else "I delete spam in this group."
        return mode + f" I lack these admin rights: {group.lacking}." * bool(group.lacking)

    def _status(self, chat: str) -> str:
        core, settings = self._core, self._core.configuration.settings(chat)
        day = next((each.last_day for each in drift(core.database, chat)), None)
        checked, review, block = (day.checked, day.review, day.block) if day else (0, 0, 0)
        lines = [
            self._mode(self._groups.get(chat)),
            f"Last day: {checked} checked, {review} sent to review, {block} judged as spam.",
            f"Waiting for review: {core.items.queue(chat, limit=0).total}.",
            *(f"Last retraining: {each.status}." for each in core.learning.versions(chat)[:1]),
            f"This group's name in junco: {chat}",
            "",
            *(f"{name} {_shown(getattr(settings, name))}" for name in _SETTINGS),
        ]
        return "\n".join(lines)


def _shown(value: object) -> str:
    return "default" if value is None else ("off", "on")[value] if isinstance(value, bool) else str(value)
