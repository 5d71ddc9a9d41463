"""The service's and the bot's parsers. Each target takes bytes, and may only return or raise `JuncoError`."""

import asyncio
import logging
import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import httpx

from junco.moderation.masking import MASK, mask_codes
from junco.moderation.messages import Message
from junco.moderation.rules import Rule, Rules, rule_value
from junco.moderation.service import Moderation
from junco.telegram.backlog import Backlog, Drawn
from junco.telegram.commands import COMMANDS
from junco.telegram.content import Json
from junco.telegram.groups import Groups
from junco.telegram.ledger import Ledger
from junco.telegram.posts import Post
from junco.telegram.routing import Router
from junco.telegram.staff import Roster
from junco.telegram.tg_spam import move_in, read_holdings
from junco.text.packing import MAX_CHARACTERS
from junco.web.app import create_app
from tests.messages import HAM, SCAM
from tests.strategies import PIECES
from tests.telegram.stand_in import ALL_RIGHTS, check_content

_ADMIN, _BOT, _GROUP, _TOKEN = 1, 2, -(10**12) - 1, "a-token-for-the-fuzzer"
_WORDS = (SCAM, HAM, "code ", "482913", "4111 1111 ", "https://a.example/", "🎁", "\0", "\n", " ", "@ann", *PIECES)
_VALUES = ("on", "default", "0", "0.5", "-1", "1e999", "nan", "9" * 30)
_VERBS = ("spam", "ham", "undo", "reopen", "keep", "ban", "page", "cards", "accept", "x")
_loop, _ids = asyncio.new_event_loop(), count(1)


class _Choices:
    """Well-formed input that the bytes steer: Telegram's types are fixed, and only their contents are a sender's."""

    def __init__(self, data: bytes) -> None:
        self._bytes, self._chance = iter(data), Random(data)

    def below(self, limit: int) -> int:
        return next(self._bytes, 0) % limit

    def pick(self, choices: Sequence[Any]) -> Any:
        return choices[self.below(len(choices))]

    def text(self, longest: int = 4096) -> str:
        pieces = [
            self.pick(_WORDS) if self.below(4) else chr(self._chance.randrange(0xD800)) for _ in range(self.below(5))
        ]
        return ("".join(pieces) * self.pick((1, 1, 1, 2, 500)))[:longest].encode(errors="replace").decode()

    def entities(self) -> list[Json]:
        return [{"offset": self.below(99), "length": self.below(99), "url": self.text()} for _ in range(self.below(3))]

    def rich(self, depth: int = 5) -> Any:
        if not depth or not (kind := self.below(4)):
            return self.text()
        if kind == 1:
            return [self.rich(depth - 1) for _ in range(self.below(4))]
        name = self.pick(("text", "caption", "summary", "button", "blocks", "credit"))
        return {name: self.rich(depth - 1), self.pick(("url", "alternative_text", "type")): self.text()}

    def content(self) -> Json:
        chat = {"id": self.pick((_GROUP, -5)), "title": self.text(128)}
        parts = (
            lambda: {"text": self.text(), "entities": self.entities()},
            lambda: {"caption": self.text(1024), "caption_entities": self.entities(), "media_group_id": "1"},
            lambda: {"rich_message": {"blocks": [self.rich()]}},
            lambda: {"poll": {"question": self.text(), "options": [{"text": self.text()}]}},
            lambda: {"contact": {"first_name": self.text(), "phone_number": self.text()}},
            lambda: {"reply_markup": {"inline_keyboard": [[{"text": self.text(), "url": self.text()}]]}},
            lambda: {"external_reply": {"chat": chat}, "quote": {"text": self.text(), "entities": self.entities()}},
            lambda: {"forward_origin": {"chat": chat}},
            lambda: {"sender_chat": chat},
            lambda: {"giveaway": {"chats": [chat], "prize_description": self.text()}},
        )
        return {name: value for _ in range(1 + self.below(3)) for name, value in self.pick(parts)().items()}

    def message(self, sender: int, **content: Any) -> Json:
        user, chat = {"id": sender, "first_name": self.text(64)}, {"id": _GROUP, "type": "supergroup"}
        return {"message_id": next(_ids), "date": int(time.time()), "chat": chat, "from": user, **content}


class _Failing(logging.Handler):
    """The service logs what it did not expect, and goes on."""

    def emit(self, record: logging.LogRecord) -> None:
        raise AssertionError(record.getMessage()) from (record.exc_info[1] if record.exc_info else None)


@cache
def _core(folder: Path) -> Moderation:
    for stale in folder.glob("junco.db*"):
        stale.unlink()
    logging.getLogger("junco").addHandler(_Failing(logging.ERROR))
    return Moderation(str(folder / "junco.db"), fast=True, admin_token=_TOKEN)


@cache
def _router(folder: Path) -> Router:
    async def call(method: str, **_: Any) -> Any:
        admins = [{"user": {"id": each}, "status": "administrator", **ALL_RIGHTS} for each in (_ADMIN, _BOT)]
        return admins if method == "get_chat_administrators" else {}

    groups = Groups(core := _core(folder))
    groups.pair(_ADMIN), groups.meet(_GROUP, "Garden"), groups.accept(str(_GROUP), "the fuzzer")
    return Router(core, call, _BOT, groups, Ledger(core, ""), Roster(call, _BOT, groups, 1))


def bot_content(data: bytes, _: Path) -> None:
    choices = _Choices(data)
    text = Post.of("", choices.message(3, **choices.content())).text
    assert len(text) <= MAX_CHARACTERS
    text.encode()  # a lone surrogate could not be stored


def bot_orders(data: bytes, folder: Path) -> None:
    """A message, a command about it, an appeal and buttons; then all that the bot would say must suit Telegram."""
    choices, router, core = _Choices(data), _router(folder), _core(folder)
    sender = 10 + next(_ids) // 50
    post = choices.message(sender, **choices.content())
    command = choices.pick([name for name in COMMANDS if name != "retrain"])
    words = choices.pick(("ban_after", "block_above", "review_above", "notices", choices.text()))
    order = f"/{command}{choices.pick(('', '@', '@other'))} {words} {choices.pick((*_VALUES, choices.text()))}"
    appeal = choices.message(sender, text=f"/appeal {choices.text()}", chat={"id": sender, "type": "private"})
    messages = [post, choices.message(_ADMIN, text=order, reply_to_message=post), appeal]
    _loop.run_until_complete(router.handle([{"update_id": next(_ids), "message": each} for each in messages]))
    for _ in range(choices.below(3)):
        item = next((each.id for each in core.items.history(None, limit=1)), 1)
        key = choices.pick((item, item, item, 0, _GROUP, "9" * 18, choices.text(40)))
        pressed = f"{choices.pick(_VERBS)}:{key}{choices.pick(('', ':1', ':9999', ':'))}"
        query = {"id": "1", "from": {"id": _ADMIN}, "data": pressed, "message": {"chat": {"id": _ADMIN}}}
        _loop.run_until_complete(router.handle([{"update_id": next(_ids), "callback_query": query}]))
    backlog = Backlog(core)
    while lanes := backlog.lanes():
        kind, place = lanes[0]
        if kind == "delete":
            backlog.deleted(backlog.doomed(place), "gone", "bot")
        elif kind == "punish":
            backlog.punished(backlog.penalty(place), None)
        elif isinstance(waiting := backlog.message(place), Drawn):
            check_content(**waiting.content)
            backlog.shown(waiting.card, 1)
        else:
            check_content(waiting.details["text"])
            backlog.said(waiting, next(_ids))


def tg_spam_import(data: bytes, folder: Path) -> None:
    """The bytes are its text files, or the cells of its database, which SQLite lets be of any type."""
    (source := folder / "tg-spam").mkdir(exist_ok=True)
    for stale in source.iterdir():
        stale.unlink()
    choices = _Choices(data)
    if choices.below(2):
        (source / choices.pick(("stop-words.txt", "spam-samples.txt"))).write_bytes(data[2:])
    else:
        with closing(sqlite3.connect(source / "tg-spam.db")) as database, database:
            for table, column in (("samples", "message"), ("dictionary", "data"), ("approved_users", "uid")):
                database.execute(f"CREATE TABLE {table} (id, gid, type, {column})")
                for _ in range(choices.below(3)):
                    gid, kind = choices.pick(("a", "a", "", None, 7)), choices.pick(("spam", "ham", "stop_phrase"))
                    cell = choices.pick((choices.text(), choices.text(), None, 7, "7", data))
                    database.execute(f"INSERT INTO {table} VALUES (1, ?, ?, ?)", (gid, kind, cell))

    async def up_to_learning() -> None:
        async for line in move_in(_core(folder), -next(_ids), read_holdings(source)):
            if line.startswith("Samples"):
                return

    _loop.run_until_complete(up_to_learning())


def masking(data: bytes, _: Path) -> None:
    text = data.decode(errors="replace")
    assert all(after in (before, MASK) for before, after in zip(text, mask_codes(text), strict=True))
    if not re.search(r"\d", text):  # whatever stands around a plain code
        assert "482913" not in mask_codes(f"{text}: 482913, {text}")


def rules(data: bytes, _: Path) -> None:
    value, _, text = data.decode(errors="replace").partition("|")
    kind = ("phrase", "domain", "sender")[len(data) % 3]
    value, text = rule_value(kind, value), _Choices(data).text() + text
    for action in ("allow", "block"):
        own = Rules(action, [Rule(1, action, kind, value)])
        for each in (text, f"{text} {value}"):
            for reason in match[1] if (match := own.match(Message(each))) else ():
                assert reason.text == each[reason.start : reason.end]
        assert kind != "phrase" or own.match(Message(value))


@cache
def _client(folder: Path) -> httpx.AsyncClient:
    transport, headers = httpx.ASGITransport(create_app(_core(folder))), {"Authorization": f"Bearer {_TOKEN}"}
    return httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1", headers=headers)


def doors(data: bytes, folder: Path) -> None:
    """The first byte picks a route, and the rest is the body. Nothing goes over a socket."""
    path = _Choices(data).pick(
        ("/jasmin/intercept", f"/jasmin/inbound/{_TOKEN}", "/check", "/update/spam", "/v1/check", "/v1/check/batch")
    )
    assert _loop.run_until_complete(_client(folder).post(path, content=data[1:])).status_code < 500


TARGETS = {each.__name__: each for each in (bot_content, bot_orders, tg_spam_import, masking, rules, doors)}
SEEDS = {name: [Random(seed).randbytes(200) for seed in range(20)] for name in TARGETS}
SEEDS["tg_spam_import"] += [b'\1\0easy money\n"a, b", c\n=hi\n']
SEEDS["masking"] += [b"Your code is 4829, call +44 7700 900123 or see a.example/AB12CD", b"4111 1111 1111 1111"]
SEEDS["rules"] += [b"easy money|Make EASY  money" + b"!" * extra for extra in range(3)]
SEEDS["rules"] += [b"https://a.example/x|see www.a.example" + b"!" * extra for extra in range(3)]
SEEDS["doors"] += [
    b"\0coding=8&binary=00480069&binary=0500030102014869&from=1&chat=a&id=1",
    b"\1coding=%00&content=" + SCAM.encode() + b"&from=%2B1",
    b'\2{"msg": "%s", "quote": "a", "user_id": 7, "check_only": false}' % SCAM.encode(),
    b'\3{"msg": "a \\u0000 \\ud83c\\udf81"}',
    b'\4{"text": "%s", "id": 1, "sender": "a", "chat": -5}' % SCAM.encode(),
    b'\5{"messages": ["a", {"text": "b", "id": 1}], "chat": "c"}',
]
