"""The `junco` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import os
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

import junco
from junco.cli import chats, importing
from junco.cli.check import check
from junco.cli.evaluate import evaluate
from junco.cli.lab import lab
from junco.cli.scan import scan
from junco.cli.serve import serve
from junco.cli.train import train
from junco.errors import JuncoError
from junco.output import printable

app = typer.Typer(
    help="Find spam, scams and illicit listings in SMS and chat.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print message text from local variables
    rich_markup_mode=None,  # Rich's help shows a flag as if it took a value
)
app.command()(check)
app.command()(scan)
app.command()(train)
app.command("eval")(evaluate)
app.command()(serve)
app.add_typer(lab, name="lab")
app.add_typer(chats.app, name="chats")
app.add_typer(importing.app, name="import")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"junco {junco.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Arrow's own allocator keeps handing pages back to the system, which costs a large scan a sixth of its time.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe's encoding may lack a message's letters
    try:
        app(prog_name="junco")
    except (JuncoError, OSError) as error:
        sys.exit(f"junco: {printable(str(error))}")
