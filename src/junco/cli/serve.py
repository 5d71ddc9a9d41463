"""`junco serve`: the API, the review pages and the Telegram bot."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from junco.cli import options
from junco.errors import JuncoError

if TYPE_CHECKING:
    import socket

    from junco.telegram.bot import Bot

_DEFAULTS = "Defaults, for the chats that have not changed them"
_RESTARTED = "JUNCO_RESTARTED"
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h

DEFAULT_DATABASE = "sqlite:///junco.db"
DatabaseUrl = Annotated[str, typer.Option(metavar="URL", envvar="JUNCO_DB", help="sqlite:///PATH or postgresql://...")]


class Profile(StrEnum):
    chat = "chat"
    gateway = "gateway"


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    db: DatabaseUrl = DEFAULT_DATABASE,
    model: options.Model = None,
    fast: options.Fast = False,
    profile: Annotated[Profile, typer.Option(help="gateway suits bulk SMS.", rich_help_panel=_DEFAULTS)] = Profile.chat,
    watch_only: Annotated[
        bool, typer.Option("--watch-only", help="Record verdicts, but answer allow.", rich_help_panel=_DEFAULTS)
    ] = False,
    keep_allowed: Annotated[
        bool, typer.Option("--keep-allowed", help="Store allowed messages too.", rich_help_panel=_DEFAULTS)
    ] = False,
    keep_days: Annotated[
        int, typer.Option(min=1, max=365, help="How long undecided text is stored.", rich_help_panel=_DEFAULTS)
    ] = 30,
    pair: Annotated[bool, typer.Option("--pair", help="Print a code for a new operator of the Telegram bot.")] = False,
) -> None:
    """Run the moderation service: an HTTP API and review pages. JUNCO_TOKEN sets the admin token.

    With JUNCO_TELEGRAM_TOKEN set, it also runs the Telegram bot.
    """
    import gc
    import logging

    with server_extra():
        import uvicorn

        from junco.moderation.access import SHORTEST_SAFE_TOKEN
        from junco.moderation.service import Moderation
        from junco.moderation.settings import Settings
        from junco.telegram.options import Options
        from junco.web.app import create_app

        if telegram := Options.of(os.environ):
            from junco.telegram.bot import Bot

            _give_memory_back()
        elif pair:
            raise JuncoError("--pair needs JUNCO_TELEGRAM_TOKEN")

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    token = os.environ.get("JUNCO_TOKEN", "").strip()
    if 0 < len(token) < SHORTEST_SAFE_TOKEN:
        if host not in ("127.0.0.1", "::1", "localhost"):
            raise JuncoError(f"JUNCO_TOKEN needs {SHORTEST_SAFE_TOKEN} characters or more to listen on {host}")
        typer.echo(f"junco: JUNCO_TOKEN has under {SHORTEST_SAFE_TOKEN} characters, and could be guessed", err=True)
    with _bind(host, port) as listener:
        defaults = Settings(profile.value, watch_only, keep_allowed=keep_allowed, keep_days=keep_days)
        with _without_the_compiler() if telegram else nullcontext():
            core = Moderation(db, model, fast=fast, defaults=defaults, admin_token=token)
        bot = Bot(core, telegram) if telegram else None
        greeting = _greeting(bot, pair) if bot else None
        # No access log: a URL can hold a message or a token.
        config = uvicorn.Config(
            create_app(core, bot), log_config=None, access_log=False, server_header=False, timeout_graceful_shutdown=10
        )
        if first := core.access.first_token():
            typer.echo(f"Admin token, shown only this once: {first}")
        if greeting:
            typer.echo(greeting)
        listener.listen(config.backlog)
        typer.echo(f"Serving on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        gc.freeze()  # what is loaded by now stays, and need not be searched for garbage
        uvicorn.Server(config).run([listener])


@contextmanager
def server_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise JuncoError(f'this needs {error.name}: in a clone, run pip install ".[server]"') from error


def _give_memory_back() -> None:
    """glibc keeps what each thread has freed. A bot can spare the speed that this buys, and its server is small."""
    import ctypes

    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        tune(_M_ARENA_MAX, 1)
        tune(_M_MMAP_THRESHOLD, 1 << 17)


@contextmanager
def _without_the_compiler() -> Iterator[None]:
    """Numba keeps 160 MB after compiling, which a small server needs for retraining. So start again, from its cache."""
    from numba.core.event import install_recorder

    with install_recorder("numba:compile") as recorder:
        yield
    if recorder.buffer and os.name == "posix" and _RESTARTED not in os.environ:
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {_RESTARTED: "1"})


def _greeting(bot: "Bot", pair: bool) -> str:
    import asyncio

    username = asyncio.run(bot.introduce())
    name = f"@{username}" if username else "the bot"
    lines = [f"The Telegram bot is {name}" if username else "Telegram cannot be reached yet; the bot will keep trying"]
    if pair or not bot.groups.operator():
        lines.append(f"To become its operator, send {name} this code in private: {bot.new_code()}")
    return "\n".join(lines)


def _bind(host: str, port: int) -> "socket.socket":
    """Before the slow start, so that a port in use is reported at once."""
    import socket

    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise JuncoError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    return listener
