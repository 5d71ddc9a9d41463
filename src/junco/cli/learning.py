"""What `train` and `eval` share: reading labelled files, the tuning options, and showing progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from junco.cli.terminal import note, progress_bars
from junco.errors import JuncoError
from junco.readers import ReadOptions, read_labelled
from junco.text.packing import pack_marking_refused
from junco.training.examples import Examples
from junco.training.tuning import Tuning, require_lab_extra

Paths = list[Path] | None


def read_examples(files: Paths, spam: Paths, ham: Paths, options: ReadOptions) -> Examples:
    if not (files or spam or ham):
        raise JuncoError("no messages: name a labelled FILE, or files of one class with --spam and --ham")
    labelled = read_labelled(files, spam, ham, options)
    for line in labelled.notes:
        note(line)
    examples = Examples.of(labelled.texts, labelled.labels, labelled.kinds)
    refused = pack_marking_refused(labelled.texts).refused
    if refused:
        row, cause = next(iter(refused.items()))
        if len(refused) == len(examples):
            raise JuncoError(f"no message can be used; the first is {cause}")
        note(f"skipped {len(refused):,} of {len(examples):,} messages; message {row + 1:,} is {cause}")
    return examples[np.delete(np.arange(len(examples)), list(refused))]


def refuse_options(reason: str, **options: object) -> None:
    """An option that would have no effect is an error, not something to ignore."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise JuncoError(f"--{name.replace('_', '-')} {reason}")


def tuning_for(fast: bool, encoder: str | None, layers: int | None, epochs: float | None, seed: int) -> Tuning | None:
    if fast:
        refuse_options(
            "is for the semantic tier, which --fast leaves out", encoder=encoder, layers=layers, epochs=epochs
        )
        return None
    require_lab_extra()
    return Tuning(encoder or Tuning.encoder, layers or Tuning.layers, epochs or Tuning.epochs, seed=seed)


@contextmanager
def progress_display() -> Iterator[Callable[[str], Callable[[int, int], None]]]:
    """Yields a function that names the current stage and returns the callback for its progress."""
    with progress_bars() as progress:

        def stage(description: str) -> Callable[[int, int], None]:
            for finished in progress.task_ids:
                progress.remove_task(finished)
            task = progress.add_task(description, total=None)
            return lambda done, total: progress.update(task, completed=done, total=total)

        yield stage
