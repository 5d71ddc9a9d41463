"""The part of tg-spam's HTTP API that its clients use."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from junco.moderation.messages import Label, Message, Text
from junco.web.calls import CHECK, MODERATE, OPEN, Call, ChatName
from junco.web.checks import convert

_BASIC = {"basic": True}


class TgSpamCheck(Struct):
    msg: Text
    quote: Text | None = None
    user_id: str | int | None = None
    check_only: bool = True


class TgSpamSample(Struct):
    msg: Text


@get("/ping", opt=OPEN)
async def ping() -> str:
    """As in tg-spam."""
    return "pong"


@post("/check", opt=CHECK | _BASIC, status_code=200)
async def tg_spam_check(request: Call, data: JSONBody[TgSpamCheck], chat: ChatName = None) -> dict[str, Any]:
    """As in tg-spam. Its clients ban on `spam`, so that is true for `block` only."""
    text = f"{data.msg}\n{data.quote}" if data.quote else data.msg
    message = convert(
        {"text": text, "sender": str(data.user_id or "") or None, "chat": request.user.one_chat(chat)}, Message
    )
    outcome = (await request.core.check([message], record=not data.check_only))[0]
    spam = outcome.action == "block"
    details = f"{outcome.action}, probability of spam {outcome.score:.2%}" + f", {outcome.cause}" * bool(outcome.cause)
    return {"spam": spam, "checks": [{"name": outcome.tier, "spam": spam, "details": details}]}


@post("/update/{label:str}", opt=MODERATE | _BASIC, status_code=200)
async def tg_spam_update(
    request: Call, label: FromPath[Label], data: JSONBody[TgSpamSample], chat: ChatName = None
) -> dict[str, Any]:
    """As in tg-spam: /update/spam and /update/ham."""
    await request.core.feedback(Message(data.msg, chat=request.user.one_chat(chat)), label, request.user.name)
    return {"updated": True, "msg": data.msg}


ROUTES = [ping, tg_spam_check, tg_spam_update]
