"""The Telegram bot's webhook, and the page of its groups."""

from asyncio import to_thread
from typing import TYPE_CHECKING, Any

import msgspec
from litestar import Response, get, post
from litestar.response import Redirect

from junco.errors import JuncoError
from junco.moderation.errors import Forbidden
from junco.telegram.groups import Groups
from junco.telegram.options import WEBHOOK_PATH
from junco.web.calls import LARGEST_ID, OPEN, Call, ChatName
from junco.web.pages import page

if TYPE_CHECKING:
    from junco.telegram.bot import Bot


@post(WEBHOOK_PATH, opt=OPEN, status_code=200, include_in_schema=False)
async def webhook(request: Call) -> None:
    bot: Bot = request.app.state.bot
    if not bot.is_from_telegram(request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")):
        raise Forbidden("this route is for Telegram")
    try:
        update = msgspec.json.decode(await request.body(), type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise JuncoError(f"this is no update: {error}") from error
    if not (isinstance(number := update.get("update_id"), int) and 0 <= number <= LARGEST_ID):
        raise JuncoError("this is no update: it has no update_id")
    await bot.receive(update)


@get("/groups", sync_to_thread=True)
def groups(request: Call) -> Response[str]:
    known = Groups(request.core)
    shown = [group for group in known.all() if request.user.chat in (None, group.chat)]
    return page(request, "groups", groups=shown, paired=known.operator(), settings=request.core.configuration.settings)


@post("/groups")
async def admit(request: Call, chat: ChatName = None) -> Redirect:
    request.user.require("admin")
    known, chat = Groups(request.core), request.user.one_chat(chat)
    if (await request.form()).get("serve") == "yes":
        await to_thread(known.accept, chat, request.user.name)
    else:
        await to_thread(known.drop, chat)
    return Redirect("/groups", status_code=303)


PAGES = [groups, admit]
