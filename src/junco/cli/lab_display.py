"""The top of the leaderboard, as lines of text."""

from collections.abc import Iterator
from typing import Any

from rich.filesize import decimal

from junco.lab.report import duration, p_value

_ROWS = 12


def leaderboard_lines(results: dict[str, Any]) -> Iterator[str]:
    def line(name: str, *cells: str) -> str:
        return f"{name:20}" + "".join(f"{cell:>{width}}" for cell, width in zip(cells, widths, strict=True))

    widths, board = (7, 22, 9, 11, 9, 12, 10), results["leaderboard"]
    ranked = [row for row in board if row["rank"]]
    if ranked:
        yield line("method", "errors", "accuracy", "spam F1", "p vs best", "fit", "messages/s", "size")
    for row in ranked[:_ROWS]:
        accuracy = "{:.2%} ({:.1%}-{:.1%})".format(row["accuracy"], *row["intervals"]["accuracy"])
        p = "" if row["p_against_best"] is None else p_value(row["p_against_best"])
        costs = duration(row["fit_seconds"]), f"{row['messages_per_second']:,.0f}", decimal(row["size_bytes"])
        yield line(row["method"], f"{row['errors']:,}", accuracy, f"{row['f1']:.2%}", p, *costs)
    if len(ranked) > _ROWS:
        yield f"and {len(ranked) - _ROWS} more"
    for row in board[len(ranked) :]:
        rest = (
            f"it made {row['errors']:,} errors in the other {row['messages']:,}" if row["messages"] else "none is left"
        )
        yield f"{row['method']} is not ranked: it has seen {row['seen_in_training']:,} of these messages, and {rest}."
    yield f"\n{results['verdict']}"
