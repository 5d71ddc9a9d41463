"""The bot, put together. Telegram is told that an update has arrived only when its effects are committed."""

import asyncio
import hmac
import logging
import secrets
import time
from asyncio import to_thread
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from junco.errors import JuncoError
from junco.moderation.errors import Unavailable
from junco.moderation.mirror import POLL_SECONDS
from junco.moderation.service import Moderation
from junco.telegram.backlog import Backlog
from junco.telegram.client import Client
from junco.telegram.commands import COMMANDS
from junco.telegram.content import Json
from junco.telegram.errors import BadToken, Later, Refused
from junco.telegram.groups import Groups
from junco.telegram.ledger import Ledger
from junco.telegram.options import Options
from junco.telegram.routing import UPDATE_KINDS, Router
from junco.telegram.sending import Sender
from junco.telegram.staff import Roster

_POLLING_SECONDS, _LONGEST_PAUSE, _WELCOMING_SECONDS, _EXPIRING_SECONDS = 25, 30, 2, 600
_MENUS = {
    "all_private_chats": {"appeal": "Appeal against a removal", "cards": "Get a group's cards here"},
    "all_group_chats": {name: what for name, (right, what) in COMMANDS.items() if not right},
    "all_chat_administrators": {name: what for name, (right, what) in COMMANDS.items() if right},
}

log = logging.getLogger("junco")


class Bot:
    """Use it inside `async with core.running(), bot.running()`."""

    def __init__(self, core: Moderation, options: Options, second: float = 1) -> None:
        """`second` scales every wait, for a stand-in whose clock runs fast."""
        if not core.database.claim("bot"):
            raise JuncoError("another junco runs the bot on this database; stop it, or unset JUNCO_TELEGRAM_TOKEN here")
        self.groups, self.options = Groups(core), options
        self._core, self._second, self._ledger = core, second, Ledger(core, options.token)
        self._call = Client(options.token, options.address)
        self._roster = Roster(self._call, self._call.id, self.groups, second)
        self._router = Router(core, self._call, self._call.id, self.groups, self._ledger, self._roster)
        self._sender = Sender(self._call, Backlog(core), self.groups, self._roster, second)
        self.new_code = self._router.conversations.new_code
        self._secret = options.secret or secrets.token_urlsafe(32)
        self._turn, self._ready = asyncio.Lock(), asyncio.Event()
        self._posted: dict[int, Json] = {}
        self._offset: int | None = None
        self._followed = -1
        self._welcomed = 0.0

    async def introduce(self, *, pair: bool) -> str:
        """Before the start, and on any event loop: who the bot is, and how to become its operator."""
        try:
            name = "@" + (await self._call("get_me"))["username"]
            news = f"The Telegram bot is {name}"
        except BadToken as error:
            raise JuncoError(str(error)) from None
        except (Later, Refused):
            name, news = "the bot", "Telegram cannot be reached yet; the bot will keep trying"
        finally:
            await self._call.close()
        if pair or not self.groups.operator():
            return f"{news}\nTo become its operator, send {name} this code in private: {self.new_code()}"
        return news

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Bot"]:
        task = asyncio.create_task(self._run())
        try:
            yield self
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            await self._call.close()

    def is_from_telegram(self, secret: str) -> bool:
        return bool(self.options.webhook) and hmac.compare_digest(
            secret.encode(errors="replace"), self._secret.encode()
        )

    async def receive(self, update: Json) -> None:
        """From the webhook. Updates that arrive while others are handled make the next batch."""
        if not self._ready.is_set():
            raise Unavailable("the bot is starting")
        self._posted[update["update_id"]] = update
        async with self._turn:
            if update["update_id"] in self._posted:
                batch = sorted(self._posted)
                await self._handle([self._posted[number] for number in batch])
                for number in batch:
                    del self._posted[number]

    async def _run(self) -> None:
        await self._insist(self._connect)
        self._ready.set()
        chores = {self._sender.run: 0, self._follow: POLL_SECONDS, self._expire: _EXPIRING_SECONDS}
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._insist(self._set_menus))
            for chore, seconds in (chores | ({} if self.options.webhook else {self._poll: 0})).items():
                tasks.create_task(self._repeat(chore, seconds))

    async def _connect(self) -> None:
        self._router.username = self._sender.username = (await self._call("get_me"))["username"]
        if webhook := self.options.webhook:
            hook = {"url": webhook, "secret_token": self._secret, "max_connections": 100}
            await self._call("set_webhook", **hook, allowed_updates=UPDATE_KINDS)
        else:
            await self._call("delete_webhook")

    async def _set_menus(self) -> None:
        for scope, menu in _MENUS.items():
            commands = [{"command": name, "description": what} for name, what in menu.items()]
            await self._call("set_my_commands", commands=commands, scope={"type": scope})

    async def _poll(self) -> None:
        waiting = {"timeout": _POLLING_SECONDS, "request_timeout": _POLLING_SECONDS + 10}
        updates = await self._call("get_updates", offset=self._offset, allowed_updates=UPDATE_KINDS, **waiting)
        # The offset has done its work. After a quiet week ids start anywhere, and an old one could skip updates.
        self._offset = None
        if updates:
            async with self._turn:
                await self._handle(updates)
            self._offset = updates[-1]["update_id"] + 1

    async def _handle(self, updates: Sequence[Json]) -> None:
        try:
            await self._router.handle(updates)
        finally:
            self._sender.wake()

    async def _follow(self) -> None:
        if (revision := self._core.mirror.revision) != self._followed:
            async with self._turn:
                await to_thread(self._ledger.follow)
            self._followed = revision
            self._sender.wake()
        if time.monotonic() > self._welcomed + _WELCOMING_SECONDS * self._second:
            self._welcomed = time.monotonic()
            for group in await to_thread(self.groups.all):
                if group.status == "accepted" and group.lacking is None and await self._roster.of(group, 0):
                    self._sender.wake()

    async def _expire(self) -> None:
        await to_thread(self._ledger.expire)

    async def _repeat(self, chore: Callable[[], Awaitable[None]], seconds: float) -> None:
        while True:
            await self._insist(chore)
            await asyncio.sleep(seconds)

    async def _insist(self, chore: Callable[[], Awaitable[None]]) -> None:
        pause = 1
        while True:
            asked = 0.0
            try:
                return await chore()
            except Unavailable:
                pass  # the core has said so
            except (Later, Refused) as error:
                asked = getattr(error, "seconds", 0)
                log.warning("Telegram: %s; trying again", error)
            except Exception:
                log.exception("a task of the Telegram bot failed")
            await asyncio.sleep((asked or pause) * self._second)
            pause = min(2 * pause, _LONGEST_PAUSE)
