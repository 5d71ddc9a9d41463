"""Lines, notes and progress bars, with nothing in them that could act on a terminal."""

import sys
from typing import TYPE_CHECKING, Any

import typer

from junco.output import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def say(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))


def note(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line), err=True)


def progress_bars(*columns: Any) -> "Progress":
    """On standard error, only if that is a terminal, and gone afterwards."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
