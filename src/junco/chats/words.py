"""The words that set two chats apart."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from junco.errors import JuncoError
from junco.methods.divergence import Floats, divergences, in_tails
from junco.text.words import Tokenizer


@dataclass(frozen=True)
class Contrast:
    names: tuple[str, str]
    sizes: tuple[int, int]
    percentile: float
    words: pl.DataFrame
    """Every shared word, from the most typical of the first chat to the most typical of the second."""
    unshared: tuple[pl.DataFrame, pl.DataFrame]
    """The words that only one chat uses, commonest first. The method cannot score these."""

    def tail(self, side: int) -> pl.DataFrame:
        """The selected words of the first or second chat, strongest first."""
        words = self.words.filter("selected", typical_of=self.names[side])
        return words.sort(pl.col("score").abs(), descending=True, maintain_order=True)

    def histogram(self, bins: int) -> tuple[Floats, Floats]:
        """Counts of words, and the scores at the bins' edges."""
        return np.histogram(self.words["score"].to_numpy(), bins)


def contrast(
    names: tuple[str, str], first: pl.Series, second: pl.Series, percentile: float, tokenizer: Tokenizer
) -> Contrast:
    terms, counts = tokenizer.count(pl.concat([first, second]))
    is_first = np.arange(counts.shape[0]) < len(first)
    totals = counts.T @ is_first, counts.T @ ~is_first
    shared, scores = divergences(*totals)
    if not len(shared):
        raise JuncoError(f"{names[0]!r} and {names[1]!r} share no words, and the informed bag scores only shared ones")
    table = pl.DataFrame({"word": terms, "count_a": totals[0].astype(int), "count_b": totals[1].astype(int)})
    per_thousand = {f"per_1000_{side}": 1000 * pl.col(f"count_{side}") / pl.col(f"count_{side}").sum() for side in "ab"}
    score = pl.col("score")
    words = (
        table.with_columns(**per_thousand)[shared]
        .with_columns(score=scores, selected=in_tails(scores, percentile))
        .with_columns(typical_of=pl.when(score > 0).then(pl.lit(names[0])).when(score < 0).then(pl.lit(names[1])))
        .sort("score", descending=True, maintain_order=True)
    )

    def only(own: str, other: str) -> pl.DataFrame:
        unshared = table.filter(pl.col(other) == 0).select("word", count=own)
        return unshared.sort("count", descending=True, maintain_order=True)

    unshared = only("count_a", "count_b"), only("count_b", "count_a")
    return Contrast(names, (len(first), len(second)), percentile, words, unshared)
