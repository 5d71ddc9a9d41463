"""A request, and who may make it. A route that names no role is for admins only."""

from base64 import b64decode
from typing import Annotated, Any, TypeAlias

from litestar import Request
from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException
from litestar.handlers import BaseRouteHandler
from litestar.params import PathParameter, QueryParameter

from junco.moderation.access import Caller
from junco.moderation.errors import Forbidden
from junco.moderation.messages import NAME_PATTERN
from junco.moderation.service import Moderation

OPEN, CHECK, MODERATE = ({"role": role} for role in (None, "check", "moderate"))
LARGEST_ID = 2**63 - 1
NAMES = ("id", "sender", "chat")

_NAME: dict[str, Any] = {"max_length": 200, "pattern": NAME_PATTERN}
ChatName: TypeAlias = Annotated[str | None, QueryParameter(**_NAME, description="A bound token needs none.")]
OptionalName: TypeAlias = Annotated[str | None, QueryParameter(**_NAME)]
Id: TypeAlias = Annotated[int, PathParameter(ge=1, le=LARGEST_ID)]
OptionalId: TypeAlias = Annotated[int | None, QueryParameter(ge=1, le=LARGEST_ID)]


class Call(Request[Caller, None, Any]):
    @property
    def core(self) -> Moderation:
        return self.app.state.core

    async def json(self) -> Any:
        return with_names_as_text(await super().json())


def with_names_as_text(body: Any) -> Any:
    """Many platforms have numbers for ids."""
    messages = body.get("messages") if isinstance(body, dict) else None
    for each in (body, *(messages if isinstance(messages, list) else ())):
        if each and isinstance(each, dict):
            each |= {name: str(each[name]) for name in NAMES if type(each.get(name)) is int}
    return body


async def guard(connection: ASGIConnection[Any, Any, Any, Any], handler: BaseRouteHandler) -> None:
    role = handler.opt.get("role", "admin")
    if role is None:
        return
    if "token" in connection.path_params:
        token = connection.path_params["token"]
    else:
        header = next((value for name, value in connection.scope["headers"] if name == b"authorization"), b"")
        token = _token_in(header, basic=handler.opt.get("basic", False))
    if not (caller := connection.app.state.core.access.caller(token)):
        scheme = "Basic" if handler.opt.get("basic") else "Bearer"
        cause = "this token is unknown or revoked" if token else "send a token, as in Authorization: Bearer TOKEN"
        raise NotAuthorizedException(cause, headers={"WWW-Authenticate": f'{scheme} realm="junco"'})
    caller.require(role)
    # A browser sends Basic credentials that it remembers with any site's request.
    if handler.opt.get("basic") and "origin" in connection.headers:
        raise Forbidden("this route is not for browsers")
    connection.scope["user"] = caller


def _token_in(header: bytes, *, basic: bool) -> str:
    scheme, _, value = header.partition(b" ")
    if basic and scheme.lower() == b"basic":
        try:
            return b64decode(value).partition(b":")[2].decode()
        except ValueError:
            return ""
    return value.strip().decode(errors="replace") if scheme.lower() == b"bearer" else ""
