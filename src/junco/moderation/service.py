"""The core, put together."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from junco.detector.model_file import load_model
from junco.moderation.access import Access
from junco.moderation.bursts import Bursts
from junco.moderation.checking import Checker
from junco.moderation.configuring import Configuration
from junco.moderation.database import Database
from junco.moderation.deciding import Decisions
from junco.moderation.errors import Conflict, Unavailable
from junco.moderation.items import Item, Items
from junco.moderation.learning import Learning
from junco.moderation.likeness import close_to, contacts, signatures_of
from junco.moderation.messages import Label, Message
from junco.moderation.mirror import POLL_SECONDS, Mirror
from junco.moderation.retention import expire
from junco.moderation.rules import Rule, Rules
from junco.moderation.settings import Settings
from junco.moderation.tallies import Tallies
from junco.text.packing import pack

_SAVING_SECONDS, _HOUSEKEEPING_SECONDS = 5, 600

log = logging.getLogger("junco")


class Moderation:
    """Use it inside `async with moderation.running()`. Methods that are not async block, and belong in a thread."""

    def __init__(
        self,
        url: str,
        model: Path | None = None,
        *,
        fast: bool = False,
        defaults: Settings | None = None,
        admin_token: str | None = None,
    ) -> None:
        base = load_model(model, fast=fast)
        self.database = Database(url)
        self.database.migrate()
        self.mirror = Mirror(self.database, base, defaults or Settings())
        self.mirror.refresh(everything=True)
        self.checker = Checker(self.mirror)
        self.check = self.checker.check
        self.items = Items(self.database)
        self.decisions = Decisions(self.mirror)
        self.configuration = Configuration(self.mirror)
        self.learning = Learning(self.mirror, model)
        self.access = Access(self.mirror, admin_token)
        self.earlier_verdicts: Counter[tuple[str, str, str | None, int]] = Counter()  # of all chats, since the start
        self._warm_up()

    async def feedback(self, message: Message, label: Label, actor: str) -> Item:
        outcome = (await self.check([message], record=False))[0]
        return await asyncio.to_thread(self.decisions.teach, message, outcome, label, actor)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Moderation"]:
        await asyncio.to_thread(self.learning.recover)
        chores = {POLL_SECONDS: self._poll, _SAVING_SECONDS: self.save_tallies, _HOUSEKEEPING_SECONDS: self.keep_house}
        tasks = [asyncio.create_task(_repeat(chore, seconds)) for seconds, chore in chores.items()]
        tasks.append(asyncio.create_task(self.checker.bursts.share(self.database)))
        try:
            yield self
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.learning.close()
            await self.checker.close()
            with suppress(Unavailable):
                await self.save_tallies()
            self.database.close()

    async def save_tallies(self) -> None:
        tallies, self.checker.tallies = self.checker.tallies, Tallies()
        for key, count in tallies.verdicts.items():
            self.earlier_verdicts[key[1:]] += count
        keeps_trust = {chat: self.mirror.chat(chat).settings.profile == "chat" for chat, *_ in tallies.verdicts}
        if self.mirror.available:
            await asyncio.to_thread(tallies.save, self.database, keeps_trust)

    async def keep_house(self) -> None:
        await asyncio.to_thread(expire, self.mirror)
        await asyncio.to_thread(self.mirror.refresh, everything=True)
        for chat in await asyncio.to_thread(self.learning.due):
            with suppress(Conflict):  # another replica has begun, or nothing is left to learn from
                await self.learning.start(chat, "the schedule")
                await self.learning.finish()

    async def _poll(self) -> None:
        was_available = self.mirror.available
        try:
            await asyncio.to_thread(self.mirror.refresh)
        except Unavailable as error:
            if was_available:
                log.warning("%s; checks go on, but nothing is recorded", error)
        else:
            if not was_available:
                log.warning("the database is back")

    def _warm_up(self) -> None:
        """Compile and load all that a check may need, so that no request waits for it."""
        text = "Your parcel is on hold. Pay the fee today at https://post-fee.example/pay"
        texts, judge = [text, "გამარჯობა, როგორ ხარ?"], self.mirror.default.judge
        for each in (judge, judge.lexical):
            each.outcomes(texts, pack(texts))
        Bursts().observe("", [Message(text, sender="a")], pack([text]))
        close_to(signatures_of(texts)[0], signatures_of(texts))
        Rules("block", [Rule(0, "block", "phrase", "fee")]).match(Message(text))
        contacts(text)


async def _repeat(chore: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        try:
            await chore()
        except Unavailable:
            pass  # the poll has said so
        except Exception:
            log.exception("a background task failed")
        await asyncio.sleep(seconds)
