"""`junco check`: judge messages given on the command line or on standard input."""

import json
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from junco.cli.options import AllowPromotions, Fast, Json, Model
from junco.cli.terminal import note
from junco.errors import JuncoError
from junco.output import printable

if TYPE_CHECKING:
    from junco import Detector, Verdict

_COLOURS = {"allow": "green", "review": "yellow", "block": "red"}
_CHUNK_BYTES = 1 << 16


def check(
    texts: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT", help="Messages. With none, one a line is read from standard input."),
    ] = None,
    as_json: Json = False,
    model: Model = None,
    fast: Fast = False,
    allow_promotions: AllowPromotions = False,
) -> None:
    """Judge messages, and show why."""
    from junco import Detector

    if texts and sys.stderr.isatty() and os.path.exists(texts[0]):  # noqa: PTH110 - Path raises on a long text
        note("junco: check judges the words that it is given; for a file, use `junco scan`")
    detector = Detector.load(model, fast=fast, allow_promotions=allow_promotions)
    refused, number = False, 0
    for batch in [texts] if texts else _input_batches():
        lines = []
        for text, outcome in zip(batch, _outcomes(detector, batch), strict=True):
            number += 1
            if isinstance(outcome, JuncoError):
                refused = True
                note(f"junco: message {number:,}: {outcome}")
                empty = dict.fromkeys(("score", "action", "kind", "tier"))
                lines += [json.dumps(empty | {"reasons": [], "error": str(outcome)})] if as_json else []
            else:
                lines.append(json.dumps(outcome.to_dict()) if as_json else _describe(text, outcome))
        if lines:
            typer.echo("\n".join(lines))
    if refused:
        raise typer.Exit(1)


def _input_batches() -> Iterator[list[str]]:
    """The lines that have arrived so far: many from a file, and one at a time from a person or a program that waits."""
    from junco.text.packing import MAX_CHARACTERS

    if sys.stdin.isatty():
        note("Type one message a line. Ctrl-D ends.")
    pending = b""
    while chunk := sys.stdin.buffer.read1(_CHUNK_BYTES):  # type: ignore[union-attr]
        *lines, pending = (pending + chunk).split(b"\n")
        pending = pending[: 4 * MAX_CHARACTERS + 8]  # enough to be refused
        yield [line.removesuffix(b"\r").decode(errors="replace") for line in lines]
    if pending:
        yield [pending.decode(errors="replace")]


def _outcomes(detector: "Detector", texts: list[str]) -> "list[Verdict | JuncoError]":
    try:
        return [*detector.check_many(texts)]
    except JuncoError as error:
        return [error] if len(texts) == 1 else [_outcomes(detector, [text])[0] for text in texts]


def _describe(text: str, verdict: "Verdict") -> str:
    colour, shown = _COLOURS[verdict.action], printable(text)
    reasons = ", ".join(f'"{printable(reason.text)}" {reason.weight:+.1f}' for reason in verdict.reasons)
    for reason in sorted(verdict.reasons, key=lambda reason: -reason.start):
        marked = typer.style(shown[reason.start : reason.end], fg=colour, bold=True, underline=True)
        shown = shown[: reason.start] + marked + shown[reason.end :]
    action = typer.style(f"{verdict.action:6}", fg=colour, bold=True)
    line = f"{action}  {verdict.score:.2f}  {verdict.kind or '':5}  {shown}"
    return line + "\n" + typer.style(f"{'':21}{verdict.tier}: {reasons}", dim=True) if reasons else line
