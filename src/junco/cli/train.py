"""`junco train`: adapt a model to labelled messages, or train a new one."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from junco.cli import options
from junco.cli.figures import figure_lines, flagged_line
from junco.cli.file_options import taking_labelled_file_options
from junco.cli.terminal import say
from junco.errors import JuncoError
from junco.output import check_destination

if TYPE_CHECKING:
    from junco.detector.model import Model
    from junco.readers import ReadOptions
    from junco.training.examples import Examples
    from junco.training.workflow import Trained


@taking_labelled_file_options
def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to write the model.")],
    files: options.LabelledFiles = None,
    spam: options.SpamFiles = None,
    ham: options.HamFiles = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Learn from these messages only.")] = False,
    max_false_alarms: options.MaxFalseAlarms = None,
    model: options.Model = None,
    fast: options.Fast = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    encoder: options.Encoder = None,
    layers: options.Layers = None,
    epochs: options.Epochs = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Adapt the bundled model to your messages, or train a new one."""
    from junco.cli.learning import progress_display, read_examples, refuse_options, tuning_for
    from junco.detector.model_file import load_model, save_model
    from junco.training.workflow import train_and_measure

    check_destination(output)
    if output.exists() and any(map(output.samefile, [*(files or ()), *(spam or ()), *(ham or ())])):
        raise JuncoError(f"{output} is one of the files to learn from; choose another name for the model")
    if from_scratch:
        refuse_options("names a model to adapt, and --from-scratch starts from none", model=model)
        base, tuning = None, tuning_for(fast, encoder, layers, epochs, seed)
    else:
        refuse_options("needs --from-scratch", encoder=encoder, layers=layers, epochs=epochs)
        base, tuning = load_model(model, fast=fast), None
    examples = read_examples(files, spam, ham, reading)
    with progress_display() as stage:
        trained = train_and_measure(examples, base, tuning, max_false_alarms, seed, stage)
    save_model(trained.model, output)
    if as_json:
        typer.echo(
            json.dumps({"messages": len(examples)} | {k: v for k, v in trained._asdict().items() if k != "model"})
        )
    else:
        _report(trained, examples, base, output)


def _report(trained: "Trained", examples: "Examples", base: "Model | None", output: Path) -> None:
    from junco.detector.model import ENOUGH_OF_A_SCRIPT
    from junco.training.record import class_counts
    from junco.training.workflow import FEWEST_TO_MEASURE

    model, counts = trained.model, class_counts(examples)
    policy = (model.escalation or model).policy
    review, block = policy.thresholds
    learnt = "adapted to" if base else "trained from scratch on"
    say(f"Wrote {output}, {learnt} {counts['spam']:,} spam and {counts['ham']:,} ham.")
    typer.echo(
        f"It reviews above {review:.3f} and blocks above {block:.3f}, for a false-alarm budget of {policy.budget:.2%}."
    )
    if not base:
        scripts = ", ".join(model.learnt_scripts) or "none"
        typer.echo(f"It blocks only in scripts with {ENOUGH_OF_A_SCRIPT} distinct messages of each class: {scripts}.")
    if base and model.card["adaptations"][-1]["toned_down"]:
        typer.echo("The change was toned down, as in full it made the model worse on other messages.")
    if trained.seen_in_training:
        typer.echo(f"The base model was trained on {trained.seen_in_training:,} of these, so they count in no figure.")
    if trained.held_out is None:
        typer.echo(
            f"Too little data to know how it does: that takes {FEWEST_TO_MEASURE} distinct new messages of a class."
        )
        return
    typer.echo("\nHeld out from a trial run, before the final one on everything:")
    if trained.before:
        typer.echo(flagged_line("Before", trained.before))
    typer.echo(flagged_line("After" if base else "Trained", trained.held_out))
    for name, group in trained.held_out["actions"].items():
        if group["allow"]["share"] is None:
            typer.echo(f"Too little {name} to measure: that takes {FEWEST_TO_MEASURE} distinct new messages.")
            return
    typer.echo("\n".join(["", *figure_lines(trained.held_out)]))
