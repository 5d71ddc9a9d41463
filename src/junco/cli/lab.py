"""`junco lab`: compare methods on a labelled file, or run a paper's protocol on it."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from junco.cli import lab_options, options
from junco.cli.file_options import taking_labelled_file_options
from junco.errors import JuncoError
from junco.output import printable

if TYPE_CHECKING:
    from junco.lab.experiment import Experiment
    from junco.methods.settings import Settings
    from junco.readers import ReadOptions

lab = typer.Typer(help="Find out which method to trust on your data, and what it costs.", no_args_is_help=True)

_DEFAULT_METHODS = "junco-fast,char3-lr,tfidf-svm,logistic,bundled"
# glibc's workers otherwise hand each freed kernel matrix back to the system, and pay to map the next one.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}


@lab.command()
@taking_labelled_file_options
@lab_options.taking_settings(
    calibrate=lab_options.Calibrate,
    model=lab_options.Model,
    fast=options.Fast,
    encoder=options.Encoder,
    layers=options.Layers,
)
def compare(
    output: lab_options.Output,
    files: options.LabelledFiles = None,
    methods: Annotated[
        str, typer.Option(metavar="A,B...", help="Names from `junco lab methods`, or patterns such as 'char3-*'.")
    ] = _DEFAULT_METHODS,
    spam: options.SpamFiles = None,
    ham: options.HamFiles = None,
    folds: lab_options.Folds = 5,
    holdout: Annotated[bool, typer.Option("--holdout", help="Test on the first fold alone.")] = False,
    group_duplicates: lab_options.GroupDuplicates = False,
    apply: Annotated[
        Path | None, typer.Option(metavar="NEW", help="Also refit each method on everything, and score this file.")
    ] = None,
    apply_column: Annotated[str | None, typer.Option(metavar="NAME", help="The column of messages in NEW.")] = None,
    jobs: lab_options.Jobs = None,
    *,
    settings: "Settings",
    reading: "ReadOptions",
) -> None:
    """Run any mix of methods on the same splits."""
    from junco.cli.learning import refuse_options
    from junco.lab.experiment import Experiment
    from junco.lab.protocol import Protocol
    from junco.methods.catalogue import select

    if not apply:
        refuse_options("needs --apply", apply_column=apply_column)
    names = select([*methods.split(","), *["model"] * bool(settings.model)])
    protocol = Protocol("A comparison of methods", tuple(names), folds or 5, holdout)
    _run(
        Experiment(protocol, settings, group_duplicates, jobs), (files, spam, ham), reading, output, apply, apply_column
    )


@lab.command()
@taking_labelled_file_options
@lab_options.taking_settings()
def replicate(
    paper: Annotated[
        str, typer.Argument(metavar="PAPER", help="two-tier, fusion, embedding-ensemble or feature-grid.")
    ],
    output: lab_options.Output,
    files: options.LabelledFiles = None,
    methods: Annotated[str | None, typer.Option(metavar="A,B...", help="Only these of the paper's methods.")] = None,
    spam: options.SpamFiles = None,
    ham: options.HamFiles = None,
    folds: lab_options.Folds = None,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Splits for embedding-ensemble's votes, 10 by default.")
    ] = None,
    fine_tune: Annotated[
        bool, typer.Option("--fine-tune", help="For fusion, also fine-tune BERT on one fold.")
    ] = False,
    group_duplicates: lab_options.GroupDuplicates = False,
    jobs: lab_options.Jobs = None,
    *,
    settings: "Settings",
    reading: "ReadOptions",
) -> None:
    """Run a paper's protocol, and set its figures beside the paper's."""
    from junco.cli.learning import refuse_options
    from junco.lab.experiment import Experiment
    from junco.lab.papers import PAPERS
    from junco.methods.catalogue import select

    if paper not in PAPERS:
        raise JuncoError(f"there is no paper {paper!r}; choose one of {', '.join(PAPERS)}")
    protocol = PAPERS[paper]
    refuse_options(
        f"is not part of the {paper} protocol",
        folds=protocol.holdout and folds,
        repeats=not protocol.repeated and repeats,
        fine_tune=not protocol.once and fine_tune,
    )
    names = select(methods.split(",")) if methods else [name for name in protocol.methods if name not in protocol.once]
    own = tuple(name for name in protocol.methods if name in names or (fine_tune and name in protocol.once))
    for pattern in filter(str.strip, (methods or "").split(",")):
        if not set(select([pattern])) & set(own):
            raise JuncoError(f"{pattern} is not a method of {paper}; `junco lab compare` runs any mix")
    protocol = replace(protocol, methods=own, folds=folds or protocol.folds, repeats=repeats or protocol.repeats)
    _run(Experiment(protocol, settings, group_duplicates, jobs), (files, spam, ham), reading, output)


@lab.command("methods")
def list_methods(as_json: options.Json = False) -> None:
    """List the methods."""
    from junco.methods.catalogue import METHODS, missing_modules
    from junco.methods.settings import DEFAULTS

    source = None
    for name, entry in METHODS.items():
        missing = missing_modules(name, DEFAULTS)
        if as_json:
            typer.echo(
                json.dumps({"name": name, "source": entry.source, "description": entry.description, "missing": missing})
            )
            continue
        if source != (source := entry.source):
            typer.echo(source)
        typer.echo(f"  {name:21}{entry.description}{'  (needs the lab extra)' * bool(missing)}")


def _run(
    experiment: "Experiment",
    labelled: tuple[list[Path] | None, list[Path] | None, list[Path] | None],
    reading: "ReadOptions",
    folder: Path,
    apply: Path | None = None,
    apply_column: str | None = None,
) -> None:
    from junco.cli.lab_display import lab_display, leaderboard_lines
    from junco.cli.learning import note, read_examples
    from junco.lab.applying import NewMessages
    from junco.lab.files import OUTPUTS, REPORT
    from junco.methods.base import Messages
    from junco.methods.settings import Settings
    from junco.readers import open_source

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
    try:
        with lab_display() as display:
            results = experiment.run(messages, folder, names, new, display)
    except KeyboardInterrupt:
        note("Interrupted. Finished work is kept, and the same command resumes.")
        raise typer.Exit(130) from None
    typer.echo("\n".join(leaderboard_lines(results)))
    typer.echo(printable(f"The report is {folder / REPORT}"))
    if results["failed"]:
        note(f"junco: no result for {', '.join(results['failed'])}; the report gives the cause")
        raise typer.Exit(1)
