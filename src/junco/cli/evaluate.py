"""`junco eval`: measure a model, or cross-validate training, on labelled messages."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from junco.cli import options
from junco.cli.figures import disguise_lines, figure_lines
from junco.cli.file_options import taking_labelled_file_options

if TYPE_CHECKING:
    from junco.detector.model import Model
    from junco.readers import ReadOptions
    from junco.training.examples import Examples
    from junco.training.tuning import Tuning


@taking_labelled_file_options
def evaluate(
    files: options.LabelledFiles = None,
    spam: options.SpamFiles = None,
    ham: options.HamFiles = None,
    cv: Annotated[int | None, typer.Option(metavar="K", min=2, help="Train from scratch in each of K folds.")] = None,
    group_duplicates: Annotated[
        bool, typer.Option("--group-duplicates", help="With --cv, keep near-duplicates in one fold.")
    ] = False,
    disguises: Annotated[bool, typer.Option("--disguises", help="Also measure the messages in disguise.")] = False,
    as_json: options.Json = False,
    model: options.Model = None,
    fast: options.Fast = False,
    allow_promotions: options.AllowPromotions = False,
    max_false_alarms: options.MaxFalseAlarms = None,
    seed: options.Seed = 0,
    encoder: options.Encoder = None,
    layers: options.Layers = None,
    epochs: options.Epochs = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Measure a model on labelled messages, or cross-validate."""
    from junco.cli.learning import progress_display, read_examples, refuse_options, tuning_for
    from junco.detector.detector import Detector
    from junco.detector.model_file import load_model
    from junco.text.packing import pack
    from junco.training import validation
    from junco.training.adapting import with_budget

    if cv:
        reason = "is for a trained model, and --cv trains its own"
        refuse_options(reason, model=model, disguises=disguises, allow_promotions=allow_promotions)
        tuning = tuning_for(fast, encoder, layers, epochs, seed)
        examples = read_examples(files, spam, ham, reading)
        report = _cross_validate(examples, cv, group_duplicates, tuning, max_false_alarms, seed)
    else:
        refuse_options("needs --cv", group_duplicates=group_duplicates, encoder=encoder, layers=layers, epochs=epochs)
        loaded = with_budget(load_model(model, fast=fast), max_false_alarms)
        detector = Detector(loaded, allow_promotions=allow_promotions)
        examples = read_examples(files, spam, ham, reading)
        with progress_display() as stage:
            stage("Judging")
            report = validation.evaluate(detector, examples)
            if disguises:
                stage("Judging in disguise")
                unseen = examples[~loaded.has_seen(pack(examples.texts))]
                report["disguises"] = validation.disguise_figures(detector, unseen, seed)
    typer.echo(json.dumps(report) if as_json else "\n".join(_cv_lines(report) if cv else _model_lines(report)))


def _cross_validate(
    examples: "Examples", folds: int, group_duplicates: bool, tuning: "Tuning | None", budget: float | None, seed: int
) -> dict[str, Any]:
    from junco.cli.learning import progress_display
    from junco.evaluation.splits import stratified_folds
    from junco.text.duplicates import near_duplicate_groups
    from junco.text.packing import pack
    from junco.training.scratch import require_both_classes, train_from_scratch
    from junco.training.validation import cross_validate

    require_both_classes(examples)
    groups = near_duplicate_groups(pack(examples.texts))
    splits = stratified_folds(examples.labels, folds, seed, groups if group_duplicates else None)
    numbers = iter(range(1, folds + 1))
    with progress_display() as stage:

        def fit(part: "Examples") -> "Model":
            return train_from_scratch(part, tuning, budget, seed, stage(f"Fold {next(numbers)} of {folds}"))

        report = cross_validate(fit, examples, splits)
    copies = len(examples) - int(groups.max()) - 1
    return report | {"folds": folds, "seed": seed, "near_duplicates": copies, "duplicates_grouped": group_duplicates}


def _cv_lines(report: dict[str, Any]) -> Iterator[str]:
    yield f"{report['folds']}-fold cross-validation from scratch, seed {report['seed']}"
    copies = f"{report['near_duplicates']:,} messages are near-duplicates of another"
    if report["duplicates_grouped"]:
        yield f"{copies}, and were kept in its fold.\n"
    else:
        yield f"{copies}; --group-duplicates keeps them in one fold.\n"
    yield from figure_lines(report)


def _model_lines(report: dict[str, Any]) -> Iterator[str]:
    if seen := report["seen_in_training"]:
        yield f"The model was trained on {seen:,} of these {report['messages']:,} messages, so those are set apart."
    if report["unseen"]:
        yield from figure_lines(report["unseen"])
        if "disguises" in report:
            yield ""
            yield from disguise_lines(report["disguises"])
    else:
        yield "None is left to measure it on. Use other messages, or --cv 10 to measure training from scratch."
