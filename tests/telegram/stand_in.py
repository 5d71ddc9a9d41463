"""A Bot API server on loopback, with the documented rules and limits, and people who use its chats."""

import asyncio
import json
import socket
import threading
import time
from collections import defaultdict, deque
from contextlib import contextmanager, suppress
from itertools import count
from math import ceil
from typing import NamedTuple

import aiohttp
from aiohttp import web

BOT_TOKEN = "4242:a-made-up-secret-of-the-stand-in"
BOT = {"id": 4242, "is_bot": True, "first_name": "junco", "username": "junco_test_bot"}
ALL_RIGHTS = {"can_delete_messages": True, "can_restrict_members": True}
_DEFAULT_KINDS = ("message", "edited_message", "callback_query", "my_chat_member")
_MESSAGING = ("sendMessage", "editMessageText")
_PLAIN_FIELDS = ("text", "callback_query_id", "url", "secret_token")
_ids = count(1000)


def user(name="Sam Reed"):
    return {"id": next(_ids), "is_bot": False, "first_name": name}


def channel(title="Daily notes"):
    return {"id": -(10**12) - next(_ids), "type": "channel", "title": title}


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status, self.reply = status, {"description": description, "parameters": parameters}


class Call(NamedTuple):
    time: float
    method: str
    arguments: dict
    status: int


class Chat:
    """`messages` holds those that are still there."""

    def __init__(self, telegram, about):
        self.telegram, self.about, self.id = telegram, about, about["id"]
        self.messages, self.members, self.banned_channels = {}, {}, set()
        self.posted_at, self.deleted_at = {}, {}
        self.linked = self.moved_to = None
        self.closed_topics = set()
        self._numbers = count(1)

    def status(self, who):
        return self.members.get(who["id"], {"status": "member"})["status"]

    def set_member(self, who, status, by=None, **fields):
        old = self.members.get(who["id"], {"status": "left" if who is BOT else "member", "user": who})
        new = self.members[who["id"]] = {"status": status, "user": who, **fields}
        change = {"chat": self.about, "from": by or user(), "date": int(time.time())}
        kind = "my_chat_member" if who is BOT else "chat_member"
        self.telegram.push(kind, change | {"old_chat_member": old, "new_chat_member": new})
        return who

    def admin(self, who=None, **rights):
        return self.set_member(who or user("Mia"), "administrator", **ALL_RIGHTS | rights)

    def add(self, sender, **fields):
        message = {"message_id": next(self._numbers), "date": int(time.time()), "chat": self.about, "from": sender}
        message |= {name: value for name, value in fields.items() if value is not None}
        self.messages[message["message_id"]], self.posted_at[message["message_id"]] = message, time.monotonic()
        return message

    def post(self, sender, text=None, to=None, **fields):
        """None if the sender may not write."""
        silenced = self.status(sender) in ("kicked", "restricted")
        if silenced or fields.get("sender_chat", {}).get("id") in self.banned_channels:
            return None
        message = self.add(sender, **{"text": text, "reply_to_message": to} | fields)
        self.telegram.push("message", message)
        return message

    def edit(self, message, **fields):
        message.update(fields, edit_date=int(time.time()))
        self.telegram.push("edited_message", message)

    def has(self, message):
        return message["message_id"] in self.messages

    def said(self, words=""):
        """The bot's messages that have these words."""
        return [each for each in list(self.messages.values()) if each["from"] is BOT and words in each["text"]]

    def become_supergroup(self):
        new = self.telegram.chat(self.about["title"])
        new.members, self.moved_to = self.members, new.id
        new.set_member(BOT, "administrator", **ALL_RIGHTS)
        self.post(user(), migrate_to_chat_id=new.id)
        new.post(user(), migrate_from_chat_id=self.id)
        return new


class Telegram:
    """`second` is how long a second of its limits lasts. `faults` are the rules that the bot has broken."""

    def __init__(self, second=1.0):
        self.second = second
        self.chats, self.calls, self.answers, self.faults = {}, [], {}, []
        self.pending, self.history = deque(), []
        self.failures = defaultdict(deque)  # by method: a status, "drop", "garbage", "lose reply" or ("wait", seconds)
        self.webhook = self.secret = None
        self._kinds, self._update_ids, self._lock = _DEFAULT_KINDS, count(500), threading.RLock()
        self._recent, self._held = defaultdict(deque), {}

    def chat(self, title="Garden", kind="supergroup", **fields):
        number = -next(_ids) - (10**12 if kind == "supergroup" else 0)
        self.chats[number] = Chat(self, {"id": number, "type": kind, "title": title, **fields})
        return self.chats[number]

    def private(self, who):
        """A bot can write only to someone for whom this exists."""
        return self.chats.setdefault(who["id"], Chat(self, {"id": who["id"], "type": "private"}))

    def push(self, kind, content):
        with self._lock:
            if kind in self._kinds:
                self.history.append(json.loads(json.dumps({"update_id": next(self._update_ids), kind: content})))
                self.pending.append(self.history[-1])
        self._loop.call_soon_threadsafe(self._news.set)

    def press(self, who, message, label=None, data=None):
        """Returns the key of its answer."""
        keys = {
            each["text"]: each for row in message.get("reply_markup", {}).get("inline_keyboard", []) for each in row
        }
        query = {"id": str(next(_ids)), "from": who, "chat_instance": "1", "message": message}
        self.push("callback_query", query | {"data": data or keys[label]["callback_data"]})
        return query["id"]

    def called(self, method, chat=None):
        """The calls that worked."""
        worked = [call for call in list(self.calls) if (call.method, call.status) == (method, 200)]
        return [call for call in worked if chat is None or call.arguments["chat_id"] == chat.id]

    @contextmanager
    def serving(self):
        self._loop, self._news = asyncio.new_event_loop(), asyncio.Event()
        app = web.Application()
        app.router.add_post("/bot{token}/{method}", self._serve)
        runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            self._loop.run_until_complete(runner.setup())
            self._loop.run_until_complete(web.SockSite(runner, listener).start())
            delivering = self._loop.create_task(self._deliver())
            thread = threading.Thread(target=self._loop.run_forever, daemon=True)
            thread.start()
            try:
                yield self
            finally:
                self._loop.call_soon_threadsafe(delivering.cancel)
                asyncio.run_coroutine_threadsafe(runner.cleanup(), self._loop).result(10)
                self._loop.call_soon_threadsafe(self._loop.stop)
                thread.join()
                self._loop.close()

    async def _serve(self, request):
        method, form = request.match_info["method"], await request.post()
        arguments = {name: value if name in _PLAIN_FIELDS else json.loads(value) for name, value in form.items()}
        failure = self.failures[method].popleft() if self.failures[method] else None
        try:
            if request.match_info["token"] != BOT_TOKEN:
                raise Refusal(401, "Unauthorized")
            self._limit(method, arguments.get("chat_id"), failure)
            if failure in (None, "lose reply"):
                result = getattr(self, f"_{method}")(**arguments)
                status, reply = 200, {"result": await result if method == "getUpdates" else result}
            else:
                raise Refusal(failure if isinstance(failure, int) else 502, f"Failed at {request.url}")
        except Refusal as refusal:
            status, reply = refusal.status, {"error_code": refusal.status, **refusal.reply}
        except (AssertionError, TypeError, AttributeError) as error:
            self.faults.append(f"{method}: {error!r}")
            status, reply = 400, {"error_code": 400, "description": "Bad Request"}
        self.calls.append(Call(time.monotonic(), method, arguments, status))
        if failure in ("drop", "lose reply"):
            request.transport.abort()
        if failure == "garbage":
            return web.Response(text=f"<html>{request.url}</html>")
        return web.json_response({"ok": status == 200, **reply}, status=status)

    def _limit(self, method, chat, failure):
        now, wait = time.monotonic(), failure[1] if isinstance(failure, tuple) else 0
        if now < self._held.get((method, chat), 0):
            self.faults.append(f"{method} came before its retry_after")
            wait = 1
        limits = [("all", 30, 1)] if method in (*_MESSAGING, "deleteMessages") or "ChatMember" in method else []
        if method in _MESSAGING:
            limits += [((chat, "second"), 1, 1)] + [((chat, "minute"), 20, 60)] * (chat < 0)
        for key, most, seconds in limits:
            if len(times := self._recent[key]) >= most and (left := times[-most] + seconds * self.second - now) > 0:
                self.faults.append(f"{method} went over the limit {key}")
                wait = ceil(left / self.second)
        if wait:
            self._held[method, chat] = now + wait * self.second
            raise Refusal(429, f"Too Many Requests: retry after {wait}", retry_after=wait)
        for key, _, _ in limits:
            self._recent[key].append(now)

    def _chat(self, chat_id, right=None):
        if not (chat := self.chats.get(chat_id)):
            raise Refusal(403, "Forbidden: bot can't initiate conversation with a user")
        if chat.moved_to:
            raise Refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=chat.moved_to)
        if chat.status(BOT) in ("left", "kicked"):
            raise Refusal(403, "Forbidden: bot was kicked from the chat")
        if right and not chat.members[BOT["id"]].get(right):
            cause = "message can't be deleted" if right == "can_delete_messages" else "not enough rights"
            raise Refusal(400, f"Bad Request: {cause}")
        return chat

    async def _deliver(self):
        async with aiohttp.ClientSession() as session:

            async def deliver(update):
                headers = {"X-Telegram-Bot-Api-Secret-Token": self.secret}
                with suppress(aiohttp.ClientError):
                    async with session.post(self.webhook, json=update, headers=headers) as reply:
                        if reply.ok:
                            self.pending.remove(update)

            while True:
                await asyncio.sleep(0.02 if self.webhook else 0.2)
                if self.webhook:
                    await asyncio.gather(*map(deliver, list(self.pending)[:40]))

    async def _getUpdates(self, offset=0, timeout=0, allowed_updates=None):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self._kinds = allowed_updates or self._kinds
        while self.pending and self.pending[0]["update_id"] < offset:
            self.pending.popleft()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout * self.second):
                while not self.pending:
                    self._news.clear()
                    await self._news.wait()
        with self._lock:
            return list(self.pending)[:100]

    def _getMe(self):
        return BOT

    def _setWebhook(self, url, secret_token, allowed_updates, max_connections):
        assert url.startswith("http://127.0.0.1:") and 1 <= max_connections <= 100
        self.webhook, self.secret, self._kinds = url, secret_token, allowed_updates
        return True

    def _deleteWebhook(self):
        self.webhook = None
        return True

    def _setMyCommands(self, commands, scope):
        assert all(len(each["command"]) <= 32 and 1 <= len(each["description"]) <= 256 for each in commands)
        return True

    def _getChat(self, chat_id):
        chat = self._chat(chat_id)
        return chat.about | ({"linked_chat_id": chat.linked["id"]} if chat.linked else {})

    def _getChatAdministrators(self, chat_id, return_bots=False):
        admins = [
            each for each in self._chat(chat_id).members.values() if each["status"] in ("creator", "administrator")
        ]
        return [each for each in admins if return_bots or each["user"] is BOT or not each["user"]["is_bot"]]

    def _getChatMember(self, chat_id, user_id):
        return self._chat(chat_id).members.get(user_id, {"status": "member", "user": {"id": user_id}})

    def _sendMessage(self, chat_id, text, link_preview_options, message_thread_id=None, **content):
        chat = self._chat(chat_id)
        check_content(text, **content)
        if message_thread_id in chat.closed_topics:
            raise Refusal(400, "Bad Request: TOPIC_CLOSED")
        topic = {"message_thread_id": message_thread_id, "is_topic_message": message_thread_id and True}
        return chat.add(BOT, text=text, **topic, **content)

    def _editMessageText(self, chat_id, message_id, text, link_preview_options, **content):
        check_content(text, **content)
        if not (message := self._chat(chat_id).messages.get(message_id)):
            raise Refusal(400, "Bad Request: message to edit not found")
        if message == message | {"text": text, **content}:
            raise Refusal(400, "Bad Request: message is not modified")
        message.update(text=text, **content)
        return message

    def _answerCallbackQuery(self, callback_query_id, text=""):
        assert len(text) <= 200
        self.answers[callback_query_id] = text
        return True

    def _deleteMessages(self, chat_id, message_ids):
        assert 1 <= len(message_ids) <= 100
        chat = self._chat(chat_id, "can_delete_messages")
        found = [chat.messages[each] for each in message_ids if each in chat.messages]
        if any(each["date"] < time.time() - 48 * 3600 or "forum_topic_created" in each for each in found):
            raise Refusal(400, "Bad Request: message can't be deleted")
        for message in found:
            chat.deleted_at[message["message_id"]] = time.monotonic()
            del chat.messages[message["message_id"]]
        return True

    def _change(self, chat_id, user_id, status, until_date=0):
        assert user_id not in (777000, 1087968824, 136817688) and user_id > 0
        assert not until_date or 30 < until_date - time.time() < 366 * 86400, "that would be for ever"
        chat, who = self._chat(chat_id, "can_restrict_members"), {"id": user_id}
        assert chat.status(who) not in ("creator", "administrator")
        chat.set_member(who, status, BOT, until_date=until_date)
        return True

    def _banChatMember(self, chat_id, user_id):
        return self._change(chat_id, user_id, "kicked")

    def _unbanChatMember(self, chat_id, user_id, only_if_banned=False):
        if only_if_banned and self._chat(chat_id).status({"id": user_id}) != "kicked":
            return True
        return self._change(chat_id, user_id, "left")  # which removes a member

    def _restrictChatMember(self, chat_id, user_id, permissions, until_date=0):
        assert self._chat(chat_id).about["type"] == "supergroup"
        freed = sum(permissions.values()) == 16
        return self._change(chat_id, user_id, "member" if freed else "restricted", until_date)

    def _banChatSenderChat(self, chat_id, sender_chat_id):
        self._chat(chat_id, "can_restrict_members").banned_channels.add(sender_chat_id)
        return True

    def _unbanChatSenderChat(self, chat_id, sender_chat_id):
        self._chat(chat_id, "can_restrict_members").banned_channels.discard(sender_chat_id)
        return True


def check_content(text, entities=(), reply_markup=None):
    """There is no `parse_mode` here, so using one is a fault."""
    length = len(text.encode("utf-16-le")) // 2
    assert text.strip() and length <= 4096 and len(entities) <= 100
    assert all(each["length"] > 0 and each["offset"] + each["length"] <= length for each in entities)
    keys = [each for row in (reply_markup or {}).get("inline_keyboard", []) for each in row]
    assert len(keys) <= 100 and all(each["text"] and 1 <= len(each["callback_data"].encode()) <= 64 for each in keys)
