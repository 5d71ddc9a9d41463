"""Lines and tables for `junco chats`, on the terminal and in files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from junco.cli.terminal import say
from junco.output import printable

if TYPE_CHECKING:
    import polars as pl

_MOST_ROWS = 1000  # Rich takes a millisecond a row


def show(frame: "pl.DataFrame", style: str = ".3f", **styles: str) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(name: str, value: Any) -> Text:
        if isinstance(value, int | float):
            return Text(format(value, styles.get(name, "," if isinstance(value, int) else style)))
        text = Text("-" if value is None else printable(str(value)))
        text.truncate(40, overflow="ellipsis")
        return text

    table = Table(box=None)
    for name, dtype in frame.schema.items():
        table.add_column(Text(printable(name)), justify="right" if dtype.is_numeric() else "left")
    for row in frame.head(_MOST_ROWS).iter_rows(named=True):
        table.add_row(*(cell(name, value) for name, value in row.items()))
    Console(width=200).print(table)  # a narrow terminal may wrap a row, but no figure is cut
    if len(frame) > _MOST_ROWS:
        say(f"and {len(frame) - _MOST_ROWS:,} more; -o writes every row")


def write(output: Path | None, frame: "pl.DataFrame") -> None:
    if output:
        from junco.scanning.writers import write_table

        write_table(output, frame)
        say(f"Wrote {output}")
