"""What `junco chats` prints."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from junco.output import printable

if TYPE_CHECKING:
    import polars as pl

    from junco.chats.words import Contrast

_HISTOGRAM_BINS, _HISTOGRAM_WIDTH = 15, 30


def histogram_lines(found: "Contrast") -> Iterable[str]:
    from math import log1p

    counts, edges = found.histogram(_HISTOGRAM_BINS)
    for count, low, high in zip(counts[::-1], edges[-2::-1], edges[::-1], strict=False):
        bar = "#" * round(_HISTOGRAM_WIDTH * log1p(count) / log1p(counts.max()))
        examples = found.words["word"].filter(found.words["score"].is_between(low, high)) if count <= 4 else ()
        yield f"  {(low + high) / 2:+.4f}  {count:>7,.0f}  {bar}  {', '.join(examples)}".rstrip()


def say(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))


def show(frame: "pl.DataFrame", style: str = ".3f", **styles: str) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def cell(name: str, value: Any) -> Text:
        if isinstance(value, int | float):
            return Text(format(value, styles.get(name, "," if isinstance(value, int) else style)))
        text = Text("-" if value is None else printable(str(value)))
        text.truncate(40, overflow="ellipsis")
        return text

    columns = (
        Column(
            Text(printable(name).replace("with_text", "with text")), justify="right" if dtype.is_numeric() else "left"
        )
        for name, dtype in frame.schema.items()
    )
    table = Table(*columns, box=None)
    for row in frame.iter_rows(named=True):
        table.add_row(*(cell(name, value) for name, value in row.items()))
    Console(width=200).print(table)  # a narrow terminal may wrap a row, but no figure is cut


def write(output: Path | None, frame: "pl.DataFrame") -> None:
    from junco.scanning.writers import write_table

    if output:
        write_table(output, frame)
        say(f"Wrote {output}")
