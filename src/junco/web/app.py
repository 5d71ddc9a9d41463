"""The application."""

from contextlib import nullcontext
from importlib.metadata import version
from typing import TYPE_CHECKING

from litestar import Litestar, Router
from litestar.datastructures import State
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin

from junco.moderation.service import Moderation
from junco.web import api, checks, forms, jasmin, monitoring, pages, reference, sessions, telegram, tg_spam
from junco.web.calls import OPEN, Call, guard
from junco.web.failures import as_json

if TYPE_CHECKING:
    from junco.telegram.bot import Bot

_BODY_BYTES = 1 << 20


def create_app(core: Moderation, bot: "Bot | None" = None) -> Litestar:
    site = Router(
        "/",
        route_handlers=[
            *sessions.ROUTES,
            Router(
                "/",
                route_handlers=[*pages.ROUTES, *forms.ROUTES, *(telegram.PAGES if bot else [])],
                guards=[sessions.signed_in],
            ),
        ],
        opt=OPEN,  # to tokens; the pages have sessions instead
        exception_handlers={Exception: sessions.as_page},
        include_in_schema=False,
    )
    doors = [*tg_spam.ROUTES, *jasmin.ROUTES, *([telegram.webhook] if bot else [])]
    return Litestar(
        [checks.check, checks.check_batch, *api.ROUTES, *monitoring.ROUTES, *doors, *reference.ROUTES, site],
        state=State({"core": core, "bot": bot}),
        lifespan=[lambda _: core.running(), lambda _: bot.running() if bot else nullcontext()],
        guards=[guard],
        request_class=Call,
        request_max_body_size=_BODY_BYTES,
        exception_handlers={Exception: as_json},
        logging_config=None,
        openapi_config=OpenAPIConfig(
            "junco", version("junco"), use_handler_docstrings=True, render_plugins=[JsonRenderPlugin()]
        ),
    )
