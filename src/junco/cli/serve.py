"""`junco serve`: the API, the review pages and the Telegram bot."""

import os
from contextlib import nullcontext
from enum import StrEnum
from typing import Annotated

import typer

from junco.cli import options
from junco.cli.terminal import note
from junco.errors import JuncoError, require_extra

DEFAULT_DATABASE = "sqlite:///junco.db"
DatabaseUrl = Annotated[str, typer.Option(metavar="URL", envvar="JUNCO_DB", help="sqlite:///PATH or postgresql://...")]
SERVER_MODULES = ("aiogram", "alembic", "filelock", "gsm0338", "litestar", "prometheus_client", "psycopg", "uvicorn")


class Profile(StrEnum):
    chat = "chat"
    gateway = "gateway"


def serve(
    host: Annotated[str, typer.Option("--host", metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8000,
    db: DatabaseUrl = DEFAULT_DATABASE,
    model: options.Model = None,
    fast: options.Fast = False,
    pair: Annotated[bool, typer.Option("--pair", help="Print a code for a new operator of the Telegram bot.")] = False,
    profile: Annotated[Profile, typer.Option(help="gateway suits bulk SMS.")] = Profile.chat,
    watch_only: Annotated[bool, typer.Option("--watch-only", help="Record verdicts, but answer allow.")] = False,
    keep_allowed: Annotated[bool, typer.Option("--keep-allowed", help="Store allowed messages too.")] = False,
    keep_days: Annotated[int, typer.Option(metavar="N", min=1, max=365, help="Days to store undecided text.")] = 30,
) -> None:
    """Run the moderation service: an HTTP API and review pages.

    JUNCO_TOKEN sets the admin token. With JUNCO_TELEGRAM_TOKEN set, it also runs the Telegram bot.
    The options from --profile on are defaults, which each chat can change.
    """
    require_extra("server", "the service", *SERVER_MODULES)
    import asyncio
    import logging

    from junco.moderation.service import Moderation
    from junco.moderation.settings import Settings
    from junco.telegram.options import Options
    from junco.telegram.thrift import loading_thriftily
    from junco.web.app import create_app
    from junco.web.serving import bind, run

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    telegram, token, bot = Options.of(os.environ), _admin_token(host), None
    if pair and not telegram:
        raise JuncoError("--pair needs JUNCO_TELEGRAM_TOKEN")
    with bind(host, port) as listener:
        defaults = Settings(profile.value, watch_only, keep_allowed=keep_allowed, keep_days=keep_days)
        with loading_thriftily() if telegram else nullcontext():
            core = Moderation(db, model, fast=fast, defaults=defaults, admin_token=token)
        if telegram:
            from junco.telegram.bot import Bot

            bot = Bot(core, telegram)
            typer.echo(asyncio.run(bot.introduce(pair=pair)))
        app = create_app(core, bot)
        if first := core.access.first_token():
            typer.echo(f"Admin token, shown only this once: {first}")
        run(app, listener)


def _admin_token(host: str) -> str:
    from junco.moderation.access import SHORTEST_SAFE_TOKEN as SHORTEST

    token = os.environ.get("JUNCO_TOKEN", "").strip()
    if 0 < len(token) < SHORTEST:
        if host not in ("127.0.0.1", "::1", "localhost"):
            raise JuncoError(f"JUNCO_TOKEN needs {SHORTEST} characters or more to listen on {host}")
        note(f"junco: warning: JUNCO_TOKEN has under {SHORTEST} characters, and could be guessed")
    return token
