"""What a resumable run shows while it works, and when it is interrupted."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn

from junco.cli.terminal import note, progress_bars
from junco.lab.runner import Display
from junco.output import printable

_LOG_SECONDS = 20


@contextmanager
def resumable() -> Iterator[Display]:
    """Two bars on a terminal, and otherwise a line now and then."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with progress_bars(*columns) as bars:
        overall, step = bars.add_task("Starting", total=None), bars.add_task("", visible=False)
        logged = time.monotonic()

        def show(task: Any, title: str, done: int, total: int) -> None:
            nonlocal logged
            bars.update(task, description=printable(title), completed=done, total=total)
            bars.update(step, visible=task == step and done < total)
            if bars.disable and time.monotonic() > logged + _LOG_SECONDS:
                note(f"{title}: {done:,} of {total:,}")
                logged = time.monotonic()

        # Dying of SIGTERM would leave the workers running.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            yield Display(note, lambda *progress: show(overall, *progress), lambda *progress: show(step, *progress))
        except KeyboardInterrupt:
            note("Interrupted. Finished work is kept, and the same command resumes.")
            raise typer.Exit(130) from None
        finally:
            signal.signal(signal.SIGTERM, usual)
