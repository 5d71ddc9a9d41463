"""The routes for moderators and admins. Their docstrings are the API's documentation."""

import asyncio
import tempfile
from collections.abc import AsyncIterable
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from litestar import delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from msgspec import Meta, Struct

from junco.moderation.access import Caller, Role
from junco.moderation.drift import Drift, drift
from junco.moderation.items import MOST_AT_ONCE, Event, Item, Queue, State
from junco.moderation.learning import Version
from junco.moderation.lesson import Upload
from junco.moderation.messages import Label, Message, Name, Text
from junco.moderation.retention import erase_sender
from junco.moderation.rules import Rule, RuleAction, RuleKind
from junco.moderation.settings import Settings
from junco.web.calls import CHECK, LARGEST_ID, MODERATE, Call, ChatName, Id, OptionalId, OptionalName

UPLOAD_BYTES = 256 << 20

Limit: TypeAlias = Annotated[int, QueryParameter(ge=1, le=MOST_AT_ONCE)]
# Litestar keeps the name `state` for itself.
OfState: TypeAlias = Annotated[State | None, QueryParameter(name="state")]

_MODERATING: dict[str, Any] = {"opt": MODERATE, "sync_to_thread": True, "status_code": 200}


class Chosen(Struct):
    items: Annotated[list[Annotated[int, Meta(ge=1, le=LARGEST_ID)]], Meta(min_length=1, max_length=MOST_AT_ONCE)]


class Decision(Chosen):
    label: Label


class Feedback(Struct):
    text: Text
    label: Label
    id: Name | None = None
    sender: Name | None = None
    chat: Name | None = None


class Sender(Struct):
    sender: Name
    chat: Name | None = None


class NewRule(Struct):
    action: RuleAction
    kind: RuleKind
    value: Name
    chat: Name | None = None


class NewToken(Struct, forbid_unknown_fields=True):  # a misspelt `chat` must not make a token for every chat
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$(?!\n)")]
    role: Role
    chat: Name | None = None


@post("/v1/feedback", opt=MODERATE, status_code=200)
async def feedback(request: Call, data: JSONBody[Feedback], chat: ChatName = None) -> Item:
    """Say that a text is spam or ham, whether or not it was flagged. The text is stored."""
    message = Message(data.text, data.id, data.sender, request.user.one_chat(data.chat or chat))
    return await request.core.feedback(message, data.label, request.user.name)


@get("/v1/queue", **_MODERATING)
def queue(request: Call, chat: ChatName = None, of_state: OfState = None, limit: Limit = 100) -> Queue:
    """The open items, or those in another state, riskiest first and with near-duplicates grouped."""
    return request.core.items.queue(request.user.scope(chat), of_state or "open", limit)


@post("/v1/decisions", **_MODERATING)
def decide(request: Call, data: JSONBody[Decision]) -> list[Item]:
    """Decide items. Returns those that were undecided, and answers 409 if none was."""
    return request.core.decisions.decide(request.user.chat, data.items, data.label, request.user.name)


@post("/v1/decisions/undo", **_MODERATING)
def undo(request: Call, data: JSONBody[Chosen]) -> list[Item]:
    """Take decisions back. The items return to the queue."""
    return request.core.decisions.undo(request.user.chat, data.items, request.user.name)


@get("/v1/items/{item:int}", **_MODERATING)
def show_item(request: Call, item: Id) -> Item:
    """One stored message."""
    return request.core.items.get(request.user.chat, item)


@post("/v1/items/{item:int}/appeal", opt=CHECK, sync_to_thread=True, status_code=200)
def appeal(request: Call, item: Id, data: JSONBody[Sender]) -> dict[str, str]:
    """Reopen a blocked item, or one decided as spam, on behalf of its sender. It works once."""
    return {"state": request.core.decisions.appeal(request.user.chat, item, data.sender).state}


@get("/v1/history", **_MODERATING)
def history(
    request: Call,
    chat: ChatName = None,
    search: OptionalName = None,
    sender: OptionalName = None,
    of_state: OfState = None,
    before: OptionalId = None,
    limit: Limit = 100,
) -> list[Item]:
    """Stored messages with their decisions, newest first. For the next page, give the last id as `before`."""
    return request.core.items.history(request.user.scope(chat), search, sender, of_state, before, limit)


@get("/v1/events", **_MODERATING)
def events(
    request: Call, chat: ChatName = None, item: OptionalId = None, before: OptionalId = None, limit: Limit = 100
) -> list[Event]:
    """The audit trail: who did what, newest first."""
    return request.core.items.events(request.user.scope(chat), item, before, limit)


@post("/v1/erase", **_MODERATING)
def erase(request: Call, data: JSONBody[Sender], chat: ChatName = None) -> dict[str, int]:
    """Erase a sender's texts, name and trust, in one chat or in all."""
    chat = request.user.scope(data.chat or chat)
    return {"erased": erase_sender(request.core.mirror, chat, data.sender, request.user.name)}


@get("/v1/settings", **_MODERATING)
def settings(request: Call, chat: ChatName = None) -> Settings:
    """A chat's settings."""
    return request.core.configuration.settings(request.user.one_chat(chat))


@patch("/v1/settings", **_MODERATING)
def change_settings(request: Call, data: JSONBody[dict[str, Any]], chat: ChatName = None) -> Settings:
    """Change some of a chat's settings. Only an admin may change what is kept, and for how long."""
    return request.core.configuration.change(request.user.one_chat(chat), data, request.user)


@get("/v1/rules", **_MODERATING)
def rules(request: Call, chat: ChatName = None) -> list[Rule]:
    """A chat's rules."""
    return request.core.configuration.rules(request.user.one_chat(chat))


@post("/v1/rules", **_MODERATING)
def add_rule(request: Call, data: JSONBody[NewRule], chat: ChatName = None) -> Rule:
    """Allow or block a phrase, a domain or a sender."""
    chat = request.user.one_chat(data.chat or chat)
    return request.core.configuration.add_rule(chat, data.action, data.kind, data.value, request.user.name)


@delete("/v1/rules/{rule:int}", opt=MODERATE, sync_to_thread=True)
def remove_rule(request: Call, rule: Id, chat: ChatName = None) -> None:
    """Remove a rule."""
    request.core.configuration.remove_rule(request.user.one_chat(chat), rule, request.user.name)


@get("/v1/models", **_MODERATING)
def models(request: Call, chat: ChatName = None) -> list[Version]:
    """A chat's retrainings and how each ended, newest first."""
    return request.core.learning.versions(request.user.one_chat(chat))


@post("/v1/models/retrain", opt=MODERATE, status_code=202)
async def retrain(request: Call, chat: ChatName = None) -> Version:
    """Begin to adapt a chat's model to its decisions."""
    return await request.core.learning.start(request.user.one_chat(chat), request.user.name)


@post("/v1/models/upload", opt=MODERATE, status_code=202, request_max_body_size=UPLOAD_BYTES)
async def upload(request: Call, chat: ChatName = None, label: FromQuery[Label | None] = None) -> Version:
    """Begin to learn from the file in the body: a chat export with `label=ham`, or a table with its own labels."""
    return await learn_from(request, request.user.one_chat(chat), request.stream(), label)


@post("/v1/models/rollback", **_MODERATING)
def roll_back(request: Call, chat: ChatName = None) -> list[Version]:
    """Go back to the model that the chat used before."""
    chat = request.user.one_chat(chat)
    request.core.learning.roll_back(chat, request.user.name)
    return request.core.learning.versions(chat)


@get("/v1/drift", **_MODERATING)
def show_drift(request: Call, chat: ChatName = None) -> list[Drift]:
    """Each chat's last day beside the week before it."""
    return drift(request.core.database, request.user.scope(chat))


@get("/v1/tokens", sync_to_thread=True)
def tokens(request: Call) -> list[Caller]:
    """The tokens' names, roles and chats."""
    return request.core.access.callers()


@post("/v1/tokens", sync_to_thread=True, status_code=200)
def create_token(request: Call, data: JSONBody[NewToken], chat: OptionalName = None) -> dict[str, str]:
    """Make a token. It is shown this once."""
    caller = Caller(data.name, data.role, data.chat or chat or None)
    return {"token": request.core.access.create(caller, request.user.name)}


@delete("/v1/tokens/{name:str}", sync_to_thread=True)
def revoke_token(request: Call, name: FromPath[str]) -> None:
    """Revoke a token, and end its sessions."""
    request.core.access.revoke(name, request.user.name)


async def learn_from(request: Call, chat: str, chunks: AsyncIterable[bytes], label: Label | None) -> Version:
    with tempfile.NamedTemporaryFile(prefix="junco-upload-", delete=False) as file:
        try:
            async for chunk in chunks:
                await asyncio.to_thread(file.write, chunk)
        except BaseException:
            Path(file.name).unlink()
            raise
    return await request.core.learning.start(chat, request.user.name, Upload(file.name, label))


ROUTES = [
    *(feedback, queue, decide, undo, show_item, appeal, history, events, erase),
    *(settings, change_settings, rules, add_rule, remove_rule),
    *(models, retrain, upload, roll_back, show_drift, tokens, create_token, revoke_token),
]
