"""`junco import`: moving in from another tool."""

from pathlib import Path
from typing import Annotated

import typer

from junco.cli import options
from junco.cli.serve import DEFAULT_DATABASE, SERVER_MODULES, DatabaseUrl
from junco.cli.terminal import say
from junco.errors import require_extra

app = typer.Typer(help="Move in from another tool.", no_args_is_help=True)


@app.command("tg-spam")
def tg_spam(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="tg-spam.db, or a folder with that or its samples.")],
    chat: Annotated[int, typer.Option(metavar="ID", max=-1, help="The Telegram group's id, which is negative.")],
    instance: Annotated[str | None, typer.Option(metavar="ID", help="tg-spam's instance, if it has several.")] = None,
    db: DatabaseUrl = DEFAULT_DATABASE,
    model: options.Model = None,
    fast: options.Fast = False,
) -> None:
    """Give a group tg-spam's samples, stop words and approved users.

    Use the same --db, --model and --fast as for serve.
    """
    require_extra("server", "importing", *SERVER_MODULES)
    import asyncio

    from junco.moderation.service import Moderation
    from junco.telegram.tg_spam import move_in, read_holdings

    held = read_holdings(path, instance)
    core = Moderation(db, model, fast=fast)

    async def report() -> None:
        async for line in move_in(core, chat, held):
            say(line)

    asyncio.run(report())
