"""`junco lab`: compare methods on a labelled file, or run a paper's protocol on it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from junco.cli import lab_options, options
from junco.cli.file_options import taking_labelled_file_options
from junco.cli.terminal import note
from junco.errors import JuncoError

if TYPE_CHECKING:
    from junco.methods.settings import Settings
    from junco.readers import ReadOptions

lab = typer.Typer(help="Find out which method to trust on your data, and what it costs.", no_args_is_help=True)

_DEFAULT_METHODS = ("junco-fast", "char3-lr", "tfidf-svm", "logistic", "bundled")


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
        str | None,
        typer.Option(
            metavar="A,B...",
            help="Names from `junco lab methods`, or patterns such as 'char3-*'.",
            show_default=", ".join(_DEFAULT_METHODS),
        ),
    ] = None,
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
    from junco.cli.lab_run import run_experiment
    from junco.cli.learning import refuse_options
    from junco.lab.experiment import Experiment
    from junco.lab.protocol import Protocol
    from junco.methods.catalogue import missing_modules, select

    if not apply:
        refuse_options("needs --apply", apply_column=apply_column)
    if methods is None:
        if absent := [name for name in _DEFAULT_METHODS if missing_modules(name, settings)]:
            note(f"left out {' and '.join(absent)}, which need junco's `lab` extra")
        methods = ",".join(name for name in _DEFAULT_METHODS if name not in absent)
    names = select([*methods.split(","), *["model"] * bool(settings.model)])
    protocol = Protocol("A comparison of methods", tuple(names), folds or 5, holdout)
    experiment = Experiment(protocol, settings, group_duplicates, jobs)
    run_experiment(experiment, (files, spam, ham), reading, output, apply, apply_column)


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
        int | None,
        typer.Option(
            metavar="N", min=1, max=lab_options.MOST, help="Splits for embedding-ensemble's votes, 10 by default."
        ),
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
    from junco.cli.lab_run import run_experiment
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
    run_experiment(Experiment(protocol, settings, group_duplicates, jobs), (files, spam, ham), reading, output)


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
