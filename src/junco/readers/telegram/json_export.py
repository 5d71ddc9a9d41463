"""result.json, of one chat or a whole account, streamed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any

import ijson

from junco.readers.json_text import Nesting, without_lone_surrogates
from junco.readers.source import ReadError
from junco.readers.streams import TextFile
from junco.readers.telegram.content import valid_blocks
from junco.readers.telegram.message import DELETED, JOIN_SECONDS, MADE_UP_ID, Chat, Entries, Message
from junco.text.joining import whole_text

Fields = dict[str, Any]

_CHATS = ("", "chats.list.item", "left_chats.list.item")
_TELLTALES = {
    *("personal_information", "chats.list", "left_chats.list"),
    *(f"messages.item.{key}" for key in ("from_id", "actor_id", "date_unixtime", "text_entities")),
}
_CHAT_TYPE = re.compile(r"(personal|bot)_chat|saved_messages|(private|public)_(group|supergroup|channel)")
_ATTACHED = {
    "poll",
    "todo_list",
    "inline_bot_buttons",
    "contact_information",
    "invoice_information",
    "place_name",
    "game_title",
}
_HEX_ESCAPE = re.compile(rb"\\(?:\\|x([0-9a-fA-F]{2}))")


def is_json_export(file: TextFile) -> bool:
    seen, sample = set(), file.sample.encode()
    Nesting().follow(sample)
    with suppress(ijson.JSONError, UnicodeError):  # the sample stops anywhere
        for place, _, value in islice(ijson.parse(_as_json(sample)), 1000):
            if place in _TELLTALES:
                return True
            if place == "messages" or (place == "type" and _CHAT_TYPE.fullmatch(str(value))):
                seen.add(place)
    return len(seen) == 2


def read_json_export(file: TextFile, notes: list[str]) -> Entries:
    @cache
    def whole_headers() -> list[Fields]:
        return [header for header, _ in _Parser(file, []).chats()]

    parser = _Parser(file, notes)
    try:
        for number, (header, entries) in enumerate(parser.chats()):
            # Telegram describes a chat above its messages; a tool that sorts keys does not.
            chat = _chat(header if "type" in header else whole_headers()[number])
            author: tuple[Any, ...] = ()
            message = None
            for position, entry in enumerate(entries, 1):
                try:
                    before, author = author, (entry.get("from_id"), entry.get("via_bot"), entry.get("forwarded_from"))
                    is_service = entry.get("type") in ("service", "unsupported")
                    message = None if is_service else _message(entry, message if author == before else None)
                except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
                    cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:80]
                    place = f"entry {position:,} of chat {chat.name!r}"
                    raise ReadError(f"{place} is not a Telegram message ({cause})") from None
                yield chat, message, parser.progress
    except ijson.JSONError as error:
        detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        if "premature EOF" in detail or "Incomplete" in detail:
            raise ReadError("the export is cut short; export the chat again") from None
        raise ReadError(f"the export is not valid JSON ({detail.splitlines()[0].rstrip('.')})") from None


class _Parser:
    def __init__(self, file: TextFile, notes: list[str]) -> None:
        self._blocks, self._nesting = valid_blocks(file, notes), Nesting()
        self.progress = 0.0

    def read(self, size: int) -> bytes:
        if not size:  # ijson asks for nothing, to learn the type
            return b""
        block, self.progress = next(self._blocks, (b"", 1.0))
        self._nesting.follow(block)
        return _as_json(block)

    def chats(self) -> Iterator[tuple[Fields, Iterator[Any]]]:
        """Each chat's own fields, which fill as the file is read, and its entries."""
        events = ijson.parse(self, use_float=True)
        header: Fields = {}
        for place, event, value in events:
            owner, _, key = place.rpartition(".")
            if place in _CHATS and event == "start_map":
                header = {}
            elif owner in _CHATS and key in ("name", "type", "id"):
                header[key] = value
            elif owner in _CHATS and key == "messages" and event == "start_array":
                within = iter(events.__next__, (place, "end_array", None))
                yield header, ijson.items(within, f"{place}.item")


def _as_json(block: bytes) -> bytes:
    r"""Telegram writes control characters as \xNN, which JSON lacks."""
    if b"\\x" in block:
        block = _HEX_ESCAPE.sub(lambda escape: rb"\u00" + escape[1] if escape[1] else escape[0], block)
    return without_lone_surrogates(block)


def _chat(header: Fields) -> Chat:
    number = None if header.get("id") is None else str(header["id"])
    unnamed = "Saved Messages" if header.get("type") == "saved_messages" else f"Chat {number or 'without a name'}"
    return Chat(str(header.get("name") or "").strip() or unnamed, number)


def _message(entry: Fields, previous: Message | None) -> Message:
    """`previous` is the entry above, if that is a message of the same author."""
    number, sender_id = int(entry["id"]), entry.get("from_id")
    if number.bit_length() > 63:
        raise ValueError(number)
    if isinstance(sender_id, int):  # before 2021
        sender_id = f"user{sender_id}"
    sender_id = sender_id.strip() if sender_id else None
    sender = (entry.get("from") or "").strip() or DELETED
    origin = (entry["forwarded_from"] or DELETED).strip() if "forwarded_from" in entry else None
    time = datetime.fromisoformat(entry["date"]) if entry.get("date") else None
    if time and time.tzinfo:
        time = time.replace(tzinfo=None)
    joined = False
    if sender_id and time and previous and previous.time and time.date() == previous.time.date():
        joined = abs((time - previous.time).total_seconds()) <= (1 if origin else JOIN_SECONDS)
    if sender == DELETED and not sender_id:
        sender_id = f"{MADE_UP_ID}{number}"
    return Message(number, time, sender, sender_id, origin, joined, _text(entry))


def _text(entry: Fields) -> str:
    if isinstance(text := entry.get("text"), str) and _ATTACHED.isdisjoint(entry):
        return whole_text([text], ())
    links: list[tuple[str, str]] = []

    def flat(text: Any) -> str:
        if isinstance(text, list):
            return "".join(map(flat, text))
        if not isinstance(text, dict):
            return "" if text is None else str(text)
        label = flat(text["text"])
        if target := text.get("href") or (text.get("type") == "url" and text.get("data")):
            links.append((label, target))
        return label

    parts = [entry.get("text", entry.get("text_entities"))]
    if poll := entry.get("poll") or entry.get("todo_list"):
        parts += [poll.get("question") or poll.get("title"), *poll.get("answers", ())]
    if contact := entry.get("contact_information"):
        parts += [f"{contact.get('first_name', '')} {contact.get('last_name', '')}", contact.get("phone_number")]
    if invoice := entry.get("invoice_information"):
        invoice = json.loads(invoice) if isinstance(invoice, str) else invoice  # Telegram quotes this one object
        parts += [invoice.get("title"), invoice.get("description")]
    parts += map(entry.get, ("place_name", "address", "game_title", "game_description"))
    parts += [button for row in entry.get("inline_bot_buttons") or () for button in row]
    return whole_text([flat(part) for part in parts], links)
