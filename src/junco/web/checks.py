"""The routes that check messages. They read their own bodies, which is faster and lets one take plain text."""

import codecs
import re
from typing import Annotated, Any, TypeVar

import msgspec
from litestar import post
from msgspec import Meta, Struct

from junco.errors import JuncoError
from junco.moderation.access import Caller
from junco.moderation.checking import DEFAULT_DEADLINE
from junco.moderation.messages import DEFAULT_CHAT, Message, Name, Outcome, Text
from junco.web.calls import CHECK, NAMES, Call, with_names_as_text

Body = TypeVar("Body")

MOST_MESSAGES = 1000
_BATCH_BYTES = 4 << 20
_LONGEST_DEADLINE = 60_000
_QUADRATIC_CODECS = ("punycode", "idna")


class Batch(Struct):
    messages: Annotated[list[Message | Text], Meta(max_length=MOST_MESSAGES)]
    chat: Annotated[Name, Meta(description="For the messages that name none.")] = DEFAULT_CHAT


class Verdicts(Struct):
    verdicts: list[Outcome]


@post("/v1/check", opt=CHECK, status_code=200)
async def check(request: Call) -> Outcome:
    """Judge a message. With a text/plain body, `id`, `sender` and `chat` go in the query."""
    if request.content_type[0].lower() == "text/plain":
        message = convert({"text": await _plain_text(request)} | _names_in_query(request), Message)
    else:
        message = _decode(await request.body(), Message)
        if request.scope["query_string"] and (names := _names_in_query(request)):
            message = convert(msgspec.structs.asdict(message) | names, Message)
    return (await request.core.check([in_own_chat(message, request.user)], _deadline(request)))[0]


@post("/v1/check/batch", opt=CHECK, status_code=200, request_max_body_size=_BATCH_BYTES)
async def check_batch(request: Call) -> Verdicts:
    """Judge up to 1,000 messages, each an object or a string. The verdicts come in the same order."""
    batch = _decode(await request.body(), Batch)
    if chat := request.query_params.get("chat"):
        batch.chat = convert({"text": "", "chat": chat}, Message).chat
    messages = [Message(each) if isinstance(each, str) else each for each in batch.messages]
    if request.user.chat or batch.chat != DEFAULT_CHAT:
        for message in messages:
            in_own_chat(message, request.user, batch.chat)
    return Verdicts(await request.core.check(messages, _deadline(request)))


def in_own_chat(message: Message, caller: Caller, otherwise: str = DEFAULT_CHAT) -> Message:
    named = otherwise if message.chat == DEFAULT_CHAT else message.chat
    message.chat = caller.one_chat(None if named == DEFAULT_CHAT else named)
    return message


def convert(values: Any, kind: type[Body], *, strict: bool = True) -> Body:
    try:
        return msgspec.convert(values, kind, strict=strict)
    except msgspec.ValidationError as error:
        raise JuncoError(str(error)) from error


def _decode(body: bytes, kind: type[Body]) -> Body:
    try:
        try:
            return msgspec.json.decode(body, type=kind)
        except msgspec.ValidationError as error:
            if "got `int`" not in str(error):
                raise JuncoError(str(error)) from error
            return convert(with_names_as_text(msgspec.json.decode(body)), kind)
    except msgspec.DecodeError as error:
        raise JuncoError(f"{error}; send JSON, or plain text as text/plain") from error


async def _plain_text(request: Call) -> str:
    charset = request.content_type[1].get("charset", "utf-8")
    try:
        if codecs.lookup(charset).name in _QUADRATIC_CODECS:
            raise LookupError
        return (await request.body()).decode(charset).encode().decode()  # a lone surrogate could not be stored
    except (LookupError, ValueError) as error:
        raise JuncoError(f"the body cannot be read as {charset}") from error


def _names_in_query(request: Call) -> dict[str, str]:
    names = {name: value for name in NAMES if (value := request.query_params.get(name))}
    if re.fullmatch(r" \d+", names.get("sender", "")):  # a phone number whose + was not escaped
        names["sender"] = names["sender"].replace(" ", "+")
    return names


def _deadline(request: Call) -> float:
    if not request.scope["query_string"] or (given := request.query_params.get("deadline_ms")) is None:
        return DEFAULT_DEADLINE
    if not (given.isdecimal() and len(given) < 9 and int(given) <= _LONGEST_DEADLINE):
        raise JuncoError(f"deadline_ms must be a whole number from 0 to {_LONGEST_DEADLINE}")
    return int(given) / 1000
