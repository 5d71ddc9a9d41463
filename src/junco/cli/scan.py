"""`junco scan`: judge every message in files."""

import json
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from junco.cli.file_options import taking_file_options
from junco.cli.options import AllowPromotions, Fast, Json, Model
from junco.cli.terminal import note, progress_bars, say
from junco.errors import JuncoError, require_extra

if TYPE_CHECKING:
    from junco.readers import ReadOptions
    from junco.scanning import Summary

_EXCERPT_LENGTH = 100
_ACTIONS = ("allow", "review", "block")


@taking_file_options
def scan(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
            help="Tables, lines of text, Telegram exports, folders, or patterns in quotes.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Write every verdict to a .csv, .jsonl or .parquet file."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option("--report", metavar="PAGE.html", help="Write a page of flagged messages, senders and campaigns."),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(
            "--ray", metavar="ADDRESS", help="Run on this Ray cluster. OUT is then a folder of Parquet parts."
        ),
    ] = None,
    model: Model = None,
    fast: Fast = False,
    allow_promotions: AllowPromotions = False,
    as_json: Json = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Judge every message in files."""
    from junco import Detector
    from junco.scanning import scan_files

    if ray and (report or not output or output.suffix.lower() in (".csv", ".jsonl")):
        raise JuncoError("--ray writes a folder of Parquet parts and no report: name the folder with -o")
    if ray:
        require_extra("ray", "--ray", "ray")
    detector = Detector.load(model, fast=fast, allow_promotions=allow_promotions)
    started = time.perf_counter()
    if ray and output:
        from junco.scanning.cluster import scan_on_ray

        summary = scan_on_ray(files, detector, output, ray, reading)
    else:
        with _stopping_at_once(), _progress_bar() as on_progress:
            summary = scan_files(files, detector, output, reading, on_progress, report)
    seconds = time.perf_counter() - started

    note(*summary.notes)
    if as_json:
        actions = {action: summary.actions[action] for action in _ACTIONS}
        typer.echo(
            json.dumps({"messages": summary.messages, **actions, "refused": summary.refused, "kinds": summary.kinds})
        )
        return
    lines = [] if output or report else list(_flagged_lines(summary))
    lines += _summary_lines(summary, seconds)
    written = [f"Wrote {path}" for path in (output, report) if path]
    lines += written or ["Add -o verdicts.csv to keep every verdict, or --report page.html for an overview."]
    say(*lines)


@contextmanager
def _stopping_at_once() -> Iterator[None]:
    """On Ctrl-C or `kill`, remove what is half written, and then end without waiting for the judging threads."""
    caught: int = signal.SIGINT

    def stop(number: int, _: object) -> None:
        nonlocal caught
        caught = number
        signal.signal(number, signal.SIG_IGN)  # a second one would cut the tidying short
        raise KeyboardInterrupt

    # Polars has by now put in a handler for Ctrl-C under which a waiting thread sleeps on.
    heeded = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    except KeyboardInterrupt:
        signal.signal(caught, signal.SIG_DFL)
        signal.raise_signal(caught)
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, TaskProgressColumn, TimeRemainingColumn

    columns = (BarColumn(), TaskProgressColumn(), "{task.fields[messages]:,} messages", TimeRemainingColumn())
    with progress_bars("Scanning", *columns) as progress:
        task = progress.add_task("", total=1, messages=0)
        yield lambda done, messages: progress.update(task, completed=done, messages=messages)


def _flagged_lines(summary: "Summary") -> Iterator[str]:
    if not summary.flagged:
        return
    shown = len(summary.first_flagged)
    yield "Flagged:" if shown == summary.flagged else f"The first {shown} of {summary.flagged:,} flagged:"
    several_files = len(summary.messages_by_file) > 1
    places = [f"{each.path.name if several_files else ''} #{each.number}".strip() for each in summary.first_flagged]
    width = max(map(len, places))
    for place, example in zip(places, summary.first_flagged, strict=True):
        text = example.text or ""
        excerpt = text if len(text) <= _EXCERPT_LENGTH else text[: _EXCERPT_LENGTH - 3] + "..."
        yield f"  {place:{width}}  {example.action:6}  {example.score:.2f}  {example.kind or '':5}  {excerpt}"
    yield ""


def _summary_lines(summary: "Summary", seconds: float) -> Iterator[str]:
    def share(name: str, count: int) -> str:
        return f"  {name:8}{count:>{len(f'{summary.messages:,}')},}  {count / max(summary.messages, 1):6.1%}"

    yield f"Scanned {summary.messages:,} message{'' if summary.messages == 1 else 's'} in {seconds:.1f} s"
    for action in _ACTIONS:
        yield share(action, summary.actions[action])
    if first := summary.first_refused:
        yield f"{share('refused', summary.refused)}  first at #{first.number} of {first.path.name}: {first.error}"
    if summary.kinds:
        yield "Kinds of spam: " + ", ".join(f"{count:,} {kind}" for kind, count in summary.kinds.most_common())
