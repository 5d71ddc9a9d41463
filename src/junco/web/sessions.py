"""Signing in to the pages, and what every page shares."""

import asyncio
import hmac
import secrets
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from litestar import MediaType, Response, get, post
from litestar.exceptions import NotAuthorizedException
from litestar.response import Redirect
from markupsafe import Markup

from junco.moderation.access import SESSION_SECONDS
from junco.moderation.errors import Forbidden
from junco.reports.page import render
from junco.web.calls import Call
from junco.web.failures import describe

_COOKIE = "junco_session"
_DEFAULTS: dict[str, Any] = {
    "chat": None,
    "chats": [],
    "titles": {},
    "spans_of": lambda reasons: [(each.start, each.end) for each in reasons],
}


@cache
def _script() -> str:
    return files("junco.web").joinpath("templates/shortcuts.js").read_text("utf-8")


def _csrf_token(session: str) -> str:
    return hmac.new(session.encode(errors="replace"), b"csrf", "sha256").hexdigest()


def page(request: Call, template: str, status: int = 200, **values: Any) -> Response[str]:
    secret = request.cookies.get(_COOKIE) or secrets.token_urlsafe(32)
    here = request.url.path + f"?{request.url.query}" * bool(request.url.query)
    shared = {"user": request.scope.get("user"), "csrf": _csrf_token(secret), "here": here, "script": Markup(_script())}
    script_hash = b64encode(sha256(_script().encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'unsafe-inline'; img-src data:"
    headers = {
        "Content-Security-Policy": f"{policy}; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
        "Cache-Control": "no-store",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    html = render("junco.web", f"{template}.html", **_DEFAULTS | shared | values)
    response = Response(html, status_code=status, media_type=MediaType.HTML, headers=headers)
    if not request.cookies.get(_COOKIE):  # no session yet, but the sign-in form needs a CSRF token too
        _set_cookie(request, response, secret)
    return response


def as_page(request: Any, error: Exception) -> Response[Any]:
    status, cause = describe(request, error)
    return Redirect("/login", status_code=303) if status == 401 else page(request, "error", status, cause=cause)


async def signed_in(request: Any, _: Any) -> None:
    secret = request.cookies.get(_COOKIE)
    if not (caller := secret and await asyncio.to_thread(request.core.access.session_caller, secret)):
        raise NotAuthorizedException
    caller.require("moderate")
    request.scope["user"] = caller
    if request.method != "GET":
        await _check_csrf(request)


async def _check_csrf(request: Call) -> None:
    secret, given = request.cookies.get(_COOKIE), str((await request.form()).get("csrf"))
    if not (secret and hmac.compare_digest(given.encode(errors="replace"), _csrf_token(secret).encode())):
        raise Forbidden("this form is out of date; reload its page and try again")


def _set_cookie(request: Call, response: Response[Any], secret: str) -> None:
    secure = request.scope["scheme"] == "https"
    response.set_cookie(_COOKIE, secret, max_age=SESSION_SECONDS, httponly=True, secure=secure, samesite="lax")


@get("/login")
async def login_page(request: Call) -> Response[str]:
    return page(request, "login", refused=False)


@post("/login")
async def login(request: Call) -> Response[Any]:
    await _check_csrf(request)
    token = str((await request.form()).get("token")).strip()
    caller = request.core.access.caller(token)
    if caller is None or caller.role == "check":
        return page(request, "login", 403, refused=True)
    response = Redirect("/", status_code=303)
    _set_cookie(request, response, await asyncio.to_thread(request.core.access.open_session, token))
    return response


@post("/logout", guards=[signed_in], sync_to_thread=True)
def logout(request: Call) -> Redirect:
    request.core.access.close_session(request.cookies[_COOKIE])
    return Redirect("/login", status_code=303)


ROUTES = [login_page, login, logout]
