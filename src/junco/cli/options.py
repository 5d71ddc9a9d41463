"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[Path | None, Option("--model", metavar="MODEL", help="A model file, in place of the bundled model.")]
Fast = Annotated[bool, Option("--fast", help="The lexical tier alone: far faster, and less accurate.")]
AllowPromotions = Annotated[bool, Option("--allow-promotions", help="Flag scams only, and let marketing through.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, max=2**32 - 1, help="Seeds the splits and the training.")]

LabelledFiles = Annotated[list[Path] | None, Argument(metavar="FILE", help="Files with a text and a label column.")]
SpamFiles = Annotated[list[Path] | None, Option("--spam", metavar="FILE", help="A file that is all spam.")]
HamFiles = Annotated[list[Path] | None, Option("--ham", metavar="FILE", help="A file that is all honest messages.")]
MaxFalseAlarms = Annotated[
    float | None,
    Option(
        "--max-false-alarms",
        metavar="RATE",
        help="The share of honest messages that may be flagged, 0.01 by default. A tenth of it may be blocked.",
    ),
]

Encoder = Annotated[
    str | None, Option("--encoder", metavar="NAME", help="The encoder to fine-tune: a Hugging Face hub id or a folder.")
]
Layers = Annotated[
    int | None, Option("--layers", metavar="N", min=1, help="How many of its layers to keep, 12 by default.")
]
Epochs = Annotated[
    float | None, Option("--epochs", metavar="N", min=0.01, help="Fine-tuning's passes over the data, 3 by default.")
]
