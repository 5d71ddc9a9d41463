"""What `lab compare` and `lab replicate` share: read the files, run the experiment, and print its outcome."""

import os
from dataclasses import replace
from pathlib import Path

import typer

from junco.cli.lab_display import leaderboard_lines
from junco.cli.lab_progress import resumable
from junco.cli.learning import read_examples
from junco.cli.terminal import note
from junco.errors import JuncoError
from junco.lab.applying import NewMessages
from junco.lab.experiment import Experiment
from junco.lab.files import OUTPUTS
from junco.lab.folder import REPORT
from junco.methods.base import Messages
from junco.methods.settings import Settings
from junco.output import printable
from junco.readers import ReadOptions, open_source

# glibc's workers otherwise hand each freed kernel matrix back to the system, and pay to map the next one.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}


def run_experiment(
    experiment: Experiment,
    labelled: tuple[list[Path] | None, list[Path] | None, list[Path] | None],
    reading: ReadOptions,
    folder: Path,
    apply: Path | None = None,
    apply_column: str | None = None,
) -> None:
    settings = experiment.settings
    if settings.endpoint and settings.embedder is Settings.embedder:  # the default, unless named, is for the hub
        raise JuncoError("--endpoint needs --embedder, the name of one of its models")
    experiment.methods()
    for name in vars(settings).keys() - experiment.settings_in_effect().keys() - {"cache"}:
        if getattr(settings, name) != getattr(Settings, name):
            note(f"--{name} changes none of these methods")

    paths = [path for group in labelled for path in group or ()]
    written = {(folder / name).resolve() for name in OUTPUTS}
    for path in filter(None, [*paths, apply]):
        if path.resolve() in written:
            raise JuncoError(f"{path} would be overwritten by the results; choose another folder with -o")
    examples = read_examples(*labelled, reading)
    new = None
    if apply:
        column = apply_column or reading.text_column
        new = NewMessages.read(source := open_source(apply, replace(reading, text_column=column)))
        for line in source.notes:
            note(f"{source.path}: {line}")

    os.environ.update({name: value for name, value in KEEP_FREED_MEMORY.items() if name not in os.environ})
    messages, names = Messages(tuple(examples.texts), examples.labels), ", ".join(path.name for path in paths)
    with resumable() as display:
        results = experiment.run(messages, folder, names, new, display)
    typer.echo("\n".join(leaderboard_lines(results)))
    typer.echo(printable(f"The report is {folder / REPORT}"))
    if results["failed"]:
        note(f"junco: no result for {', '.join(results['failed'])}; the report gives the cause")
        raise typer.Exit(1)
