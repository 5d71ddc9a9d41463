"""The options of `junco chats`, and reading the chats that its arguments name."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from junco.cli.grouping import taking
from junco.cli.terminal import note

if TYPE_CHECKING:
    from junco.chats.loading import Chats
    from junco.readers import ReadOptions

ChatArguments = Annotated[list[str], Argument(metavar="CHAT", help="Exports, folders of exports, or tables.")]
Blocks = Annotated[bool, Option("--blocks/--no-blocks", help="Merge a sender's consecutive messages.")]
Percentile = Annotated[float, Option(metavar="P", help="The percentage of shared words to keep at each end.")]
Table = Annotated[
    Path | None, Option("--output", "-o", metavar="OUT", help="Write every row to a .csv, .jsonl or .parquet file.")
]
Top = Annotated[int, Option(metavar="N", min=1, help="How many rows to show of each side.")]
Idf = Annotated[bool, Option("--idf", help="Weigh words by inverse document frequency.")]

taking_tokenizer = taking(
    "tokenizer",
    "junco.text.words:Tokenizer",
    english_only=Annotated[bool, Option("--english-only", help="Keep only the letters a to z, as the paper does.")],
    phrases=Annotated[int | None, Option(metavar="N", help="Add runs of up to N words, at most 5.")],
    emoji=Annotated[bool, Option("--emoji", help="Count emoji too.")],
)


def read_chats(
    *groups: Sequence[str], reading: "ReadOptions", blocks: bool = True, outputs: Sequence[Path | None] = ()
) -> list["Chats"]:
    """The chats of each group of arguments. None of `outputs` may be a file that is read."""
    from junco.chats.loading import Selection, load_chats, notes_of
    from junco.readers import refuse_to_replace

    sides = load_chats(*([*map(Selection.parse, group)] for group in groups), options=reading, blocks=blocks)
    refuse_to_replace([source for side in sides for source in side.sources], *outputs)
    note(*notes_of(*sides))
    return sides


def check_table(output: Path | None) -> None:
    if output:
        from junco.scanning.writers import check_table_name

        check_table_name(output)
