"""The pages that moderators read."""

from typing import Annotated, Any

from litestar import Response, get, post
from litestar.params import FromQuery, QueryParameter

from junco.moderation.drift import drift
from junco.moderation.items import MOST_AT_ONCE
from junco.moderation.messages import DEFAULT_CHAT, Label, Message
from junco.web import sessions
from junco.web.api import OfState
from junco.web.calls import Call, ChatName, Id, OptionalId, OptionalName
from junco.web.checks import convert

_A_PAGE = 50

Done = Annotated[str | None, QueryParameter(pattern=r"^[0-9]{1,18}(,[0-9]{1,18})*$", max_length=20 * MOST_AT_ONCE)]


def page(request: Call, template: str, **values: Any) -> Response[str]:
    return sessions.page(request, template, has_bot=request.app.state.bot is not None, **values)


def _page(request: Call, template: str, chat: str | None, **values: Any) -> Response[str]:
    titles = {group.chat: group.title for group in bot.groups.all()} if (bot := request.app.state.bot) else {}
    known = request.core.items.chats(request.user.chat)
    return page(request, template, chat=chat, chats=sorted({*known, chat or DEFAULT_CHAT}), titles=titles, **values)


def _one_chat(request: Call, chat: str | None) -> str:
    """Unless one is named, a chat that is in use: a rule that was added to an unused one would do nothing."""
    if named := request.user.scope(chat):
        return named
    known = request.core.items.chats(None)
    return known[0] if known and DEFAULT_CHAT not in known else DEFAULT_CHAT


@get("/", sync_to_thread=True)
def queue(
    request: Call,
    chat: ChatName = None,
    of_state: OfState = None,
    done: Done = None,
    label: FromQuery[Label | None] = None,
) -> Response[str]:
    chat, state = request.user.scope(chat), of_state or "open"
    found = request.core.items.queue(chat, state)
    return _page(
        request, "queue", chat, total=found.total, groups=found.groups[:_A_PAGE], state=state, done=done, label=label
    )


@get("/history", sync_to_thread=True)
def history(
    request: Call,
    chat: ChatName = None,
    search: OptionalName = None,
    before: OptionalId = None,
    done: Done = None,
    label: FromQuery[Label | None] = None,
) -> Response[str]:
    chat = request.user.scope(chat)
    items = request.core.items.history(chat, search, before=before, limit=_A_PAGE)
    return _page(
        request, "history", chat, items=items, search=search or "", more=len(items) == _A_PAGE, done=done, label=label
    )


@get("/items/{item:int}", sync_to_thread=True)
def show_item(request: Call, item: Id) -> Response[str]:
    found = request.core.items.get(request.user.chat, item)
    return page(request, "item", chat=found.chat, item=found, events=request.core.items.events(found.chat, item))


@get("/try", sync_to_thread=True)
def try_page(request: Call, chat: ChatName = None) -> Response[str]:
    return _page(request, "try", _one_chat(request, chat), text="", outcome=None)


@post("/try", status_code=200)
async def try_message(request: Call, chat: ChatName = None) -> Response[str]:
    text = str((await request.form()).get("text", "")).replace("\r\n", "\n")
    message = convert({"text": text, "chat": request.user.one_chat(chat)}, Message)
    outcome = (await request.core.check([message], record=False))[0]
    return page(request, "try", chat=message.chat, text=text, outcome=outcome)


@get("/rules", sync_to_thread=True)
def rules(request: Call, chat: ChatName = None) -> Response[str]:
    chat, core = _one_chat(request, chat), request.core
    values = {"settings": core.configuration.settings(chat), "thresholds": core.mirror.chat(chat).judge.thresholds}
    return _page(request, "rules", chat, rules=core.configuration.rules(chat), **values)


@get("/dashboard", sync_to_thread=True)
def dashboard(request: Call, chat: ChatName = None) -> Response[str]:
    chat, core = _one_chat(request, chat), request.core
    return _page(
        request,
        "dashboard",
        chat,
        drift=next(iter(drift(core.database, chat)), None),
        waiting=core.items.queue(chat, limit=0).total,
        model=core.mirror.chat(chat).judge.name,
        versions=core.learning.versions(chat),
        events=core.items.events(chat, limit=20),
    )


ROUTES = [queue, history, show_item, try_page, try_message, rules, dashboard]
