"""Judging the messages of accepted groups."""

import time
from asyncio import gather, to_thread
from collections.abc import Sequence

from junco.moderation.checking import DEFAULT_DEADLINE
from junco.moderation.errors import Unavailable
from junco.moderation.messages import Bounded, Message, Outcome
from junco.moderation.service import Moderation
from junco.telegram.content import Json
from junco.telegram.groups import Group
from junco.telegram.ledger import Charge, History, Ledger
from junco.telegram.posts import BY_NAME, DELETABLE_SECONDS, Post
from junco.telegram.staff import Roster, Staff
from junco.text.packing import MAX_CHARACTERS

# In a raid the semantic tier gets less time, so that deletions do not fall behind; the lexical tier answers the rest.
_CROWD, _HURRIED_SECONDS = 20, 0.5


class Guard:
    def __init__(self, core: Moderation, ledger: Ledger, roster: Roster) -> None:
        self._core, self._ledger, self._roster = core, ledger, roster
        self._interrupted = True

    async def judge(self, messages: Sequence[tuple[Group, Json]]) -> None:
        """Returns once all that is to be done about them is committed. The same messages may be given again."""
        groups = {group.chat: group for group, _ in messages}
        staffs = dict(zip(groups, await gather(*map(self._roster.at_best, groups.values())), strict=True))
        posts = [Post.of(group.chat, message) for group, message in messages]
        posts = [each for each in posts if not (staff.exempts(each) if (staff := staffs[each.chat]) else each.official)]
        if not posts:
            return
        history = await to_thread(self._ledger.history, posts)
        # Telegram also reports edits that change nothing that is judged.
        changed = {(post.reference, post.text): post for post in posts if post not in history.judged}
        if not (posts := list(changed.values())):
            return
        charges = await to_thread(self._ledger.strays, posts) if self._interrupted else []
        self._interrupted = True
        outcomes = await self._record([self._message(post, staffs[post.chat], history) for post in posts])
        passed = [post for post, outcome in zip(posts, outcomes, strict=True) if not _flagged(outcome)]
        charges += _charges(posts, outcomes) + await self._judge_names(passed, history)
        await to_thread(self._ledger.enter, posts, charges)
        self._interrupted = False

    def _message(self, post: Post, staff: Staff | None, history: History) -> Bounded:
        trusted = self._trusted(post)
        from_own_channel = bool(staff and post.origin and post.origin == staff.channel)
        mercies = {
            "trusted sender": trusted,
            "the sender was wrongly blocked lately": (post.chat, post.sender) in history.pardoned,
            "forwarded from the group's channel": from_own_channel,
            "too old to delete": time.time() - post.time > DELETABLE_SECONDS,
            "Telegram did not say who the admins are": staff is None,
        }
        doubt = "a channel's giveaway" if post.giveaway and not (trusted or from_own_channel) else None
        return post.message(doubt, next((why for why, applies in mercies.items() if applies), None))

    async def _judge_names(self, posts: Sequence[Post], history: History) -> list[Charge]:
        """Apart from the text, or repeats would differ by sender. A name alone gets one review, and no deletion."""
        named = {(post.chat, post.sender, post.name): post for post in posts if post.name and not self._trusted(post)}
        posts = [post for key, post in named.items() if key not in history.names]
        names = [Message(post.name, chat=post.chat) for post in posts]
        outcomes = await self._core.check(names, _HURRIED_SECONDS, record=False)
        posts = [post for post, outcome in zip(posts, outcomes, strict=True) if _flagged(outcome)]
        joined = [post.message(BY_NAME, BY_NAME) for post in posts]
        for post, message in zip(posts, joined, strict=True):
            message.text = f"{post.name}\n{post.text}".strip()[:MAX_CHARACTERS]
        return _charges(posts, await self._record(joined), by_name=True) if joined else []

    async def _record(self, messages: Sequence[Message]) -> list[Outcome]:
        outcomes = await self._core.check(messages, _HURRIED_SECONDS if len(messages) > _CROWD else DEFAULT_DEADLINE)
        if any(_flagged(outcome) and not outcome.item for outcome in outcomes):
            raise Unavailable("the database is unavailable")  # what is not recorded could not be undone
        return outcomes

    def _trusted(self, post: Post) -> bool:
        return self._core.mirror.chat(post.chat).trust.get(post.sender or "") == 1


def _flagged(outcome: Outcome) -> bool:
    return (outcome.would or outcome.action) != "allow"


def _charges(posts: Sequence[Post], outcomes: Sequence[Outcome], by_name: bool = False) -> list[Charge]:
    return [Charge(post, each.item, by_name) for post, each in zip(posts, outcomes, strict=True) if each.item]
