"""The options of `junco lab`. Those that `taking_settings` names fill the fields of `Settings`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from junco.cli import options
from junco.cli.grouping import taking

_SEARCH, _MODELS = "Time and fidelity", "Pretrained models, by Hugging Face hub id or folder"

Calibration = StrEnum("Calibration", ["platt", "isotonic", "temperature"])
Calibrate = Annotated[Calibration | None, Option(help="Calibrate each method on a quarter of its training data.")]
Model = Annotated[Path | None, Option("--model", metavar="MODEL", help="Add a row for this model.")]

Output = Annotated[
    Path, Option("-o", "--output", metavar="DIR", help="The folder for the results. A run resumes from what it holds.")
]
Folds = Annotated[int | None, Option("--folds", metavar="K", min=2, help="Folds of cross-validation.")]
GroupDuplicates = Annotated[bool, Option("--group-duplicates", help="Keep near-duplicates in one fold.")]
Jobs = Annotated[
    int | None, Option("--jobs", metavar="N", min=1, help="Fits at a time; by default one a core, up to 8.")
]

Budget = Annotated[
    int | None,
    Option("--budget", metavar="N", min=1, help="Try at most N settings in each search.", rich_help_panel=_SEARCH),
]
Trials = Annotated[
    int | None,
    Option("--trials", metavar="N", min=1, help="Trials for gru and albert, 10 by default.", rich_help_panel=_SEARCH),
]
Epochs = Annotated[
    float | None,
    Option("--epochs", metavar="N", min=0.01, help="Passes over the data for every network.", rich_help_panel=_SEARCH),
]

Albert = Annotated[
    str | None, Option("--albert", metavar="NAME", help="The encoder that albert fine-tunes.", rich_help_panel=_MODELS)
]
Bert = Annotated[
    str | None, Option("--bert", metavar="NAME", help="The encoder of fusion and bert-*.", rich_help_panel=_MODELS)
]
Embedder = Annotated[
    str | None, Option("--embedder", metavar="NAME", help="The embedder of sentence-*.", rich_help_panel=_MODELS)
]
Endpoint = Annotated[
    str | None,
    Option(
        "--endpoint",
        metavar="URL",
        help="Send the messages to this OpenAI-compatible API for --embedder. Its key goes in JUNCO_EMBEDDING_KEY.",
        rich_help_panel=_MODELS,
    ),
]
Cache = Annotated[
    Path | None,
    Option("--cache", metavar="DIR", help="Keeps embeddings; ~/.cache/junco by default.", rich_help_panel=_MODELS),
]

taking_settings = partial(
    taking,
    "settings",
    "junco.methods.settings:Settings",
    seed=options.Seed,
    budget=Budget,
    trials=Trials,
    epochs=Epochs,
    albert=Albert,
    bert=Bert,
    embedder=Embedder,
    endpoint=Endpoint,
    cache=Cache,
)
