"""The options of `junco lab`, some of which `chats compare` shares.

Those that `taking_settings` names fill the fields of `Settings`.
"""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from junco.cli import options
from junco.cli.grouping import taking

MOST = 1000  # trials, epochs or splits

Calibration = StrEnum("Calibration", ["platt", "isotonic", "temperature"])
Calibrate = Annotated[Calibration | None, Option(help="Calibrate each method on a quarter of its training data.")]
Model = Annotated[Path | None, Option("--model", metavar="MODEL", help="Add a row for this model.")]

Output = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The folder for the results. A run resumes from what it holds.")
]
Folds = Annotated[int | None, Option("--folds", metavar="K", min=2, help="Folds of cross-validation.")]
GroupDuplicates = Annotated[bool, Option("--group-duplicates", help="Keep near-duplicates in one fold.")]
Jobs = Annotated[
    int | None, Option("--jobs", metavar="N", min=1, help="Processes to use; by default one a core, up to 8.")
]

Budget = Annotated[
    int | None,
    Option("--budget", metavar="N", min=1, help="Try at most N settings in each search."),
]
Trials = Annotated[
    int | None,
    Option("--trials", metavar="N", min=1, max=MOST, help="Trials for gru and albert, 10 by default."),
]
Epochs = Annotated[
    float | None,
    Option("--epochs", metavar="N", min=0.01, max=MOST, help="Passes over the data for every network."),
]

Albert = Annotated[
    str | None, Option("--albert", metavar="NAME", help="The encoder that albert fine-tunes: a hub id or a folder.")
]
Bert = Annotated[str | None, Option("--bert", metavar="NAME", help="The encoder of fusion and bert-*, likewise.")]
Embedder = Annotated[str | None, Option("--embedder", metavar="NAME", help="The embedder of sentence-*, likewise.")]
Endpoint = Annotated[
    str | None,
    Option(
        "--endpoint",
        metavar="URL",
        help="Send the messages to this OpenAI-compatible API for --embedder. Its key goes in JUNCO_EMBEDDING_KEY.",
    ),
]
Cache = Annotated[
    Path | None,
    Option("--cache", metavar="DIR", help="Keeps embeddings; ~/.cache/junco by default."),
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
