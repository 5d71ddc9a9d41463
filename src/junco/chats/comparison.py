"""How well each pair of chats can be told apart."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from junco.chats.doc2vec import DOC2VEC, EPOCHS
from junco.chats.pair_job import PairJob, Side, fold_numbers
from junco.chats.pairing import Pairing, Skipped
from junco.chats.validation import Protocol
from junco.errors import JuncoError, require_extra
from junco.lab.runner import SILENT, Display, run_jobs
from junco.methods.saved import digest

MOST_CHATS, MOST_PAIRS, MOST_NAMED = 2000, 50_000, 10_000
_SMALL_COUNTS = 1_000_000


@dataclass(frozen=True)
class Comparison:
    protocol: Protocol
    sizes: dict[str, int]
    results: pl.DataFrame
    """A row for each pair, `a` and `b`, and each `method`. Chat `a` is the positive class."""
    skipped: list[Skipped]
    """The pairs that failed, and the first `MOST_NAMED` of those that were not tried."""
    skipped_counts: dict[str, int]
    """By reason."""
    failed: int
    eligible: int
    """How many pairs there were before any sampling."""
    doc2vec_epochs: int

    def summary(self, among: str | None = None) -> pl.DataFrame:
        """Means for each method: over all pairs, or over those that the method `among` ran on."""
        if among:
            results = self.results.filter((pl.col("method") == among).any().over("a", "b"))
        else:
            results = self.results.filter(pl.col("method") != DOC2VEC)
        return results.group_by("method", maintain_order=True).agg(
            pl.len().alias("pairs"),
            pl.col("accuracy", "mcc", "majority", "features", "seconds").mean(),
            pl.col("accuracy", "mcc").std().name.suffix("_deviation"),
        )


def compare(
    chats: Mapping[str, Sequence[str] | pl.Series],
    protocol: Protocol,
    work: Path,
    *,
    any_ratio: bool = False,
    sample: int | None = None,
    doc2vec: int = 0,
    doc2vec_epochs: int = EPOCHS,
    jobs: int | None = None,
    display: Display = SILENT,
) -> Comparison:
    """Cross-validate every eligible pair, or a random `sample` of them, and run Doc2Vec on `doc2vec` of those.

    Each finished pair is kept in the folder `work`, and is not compared again.
    """
    if len(chats) < 2:
        raise JuncoError(f"comparing takes two chats or more, and found {len(chats)}; a table needs a chat column")
    if doc2vec:
        require_extra("lab", "--doc2vec", "gensim")
    sizes = {name: len(texts) for name, texts in chats.items()}
    usable = [name for name in chats if sizes[name] >= protocol.folds]
    if len(usable) > MOST_CHATS:
        raise JuncoError(
            f"comparing takes up to {MOST_CHATS:,} chats, and found {len(usable):,}:"
            " pick some with PATH:chat=NAME, or check --chat-column"
        )
    columns = {name: pl.Series(chats[name], dtype=pl.String) for name in usable}
    counts = protocol.tokenizer.count(pl.concat(columns.values()) if usable else []).matrix
    bounds = np.cumsum([0, *(sizes[name] for name in usable)])
    pairing = Pairing(sizes, usable, _uses(counts, bounds), protocol.folds, any_ratio)
    if not pairing:
        a, b, reason = next(pairing.skipped())
        raise JuncoError(f"no pair can be compared; {a!r} ({sizes[a]:,} blocks) and {b!r} ({sizes[b]:,}): {reason}")
    if min(len(pairing), sample or len(pairing)) > MOST_PAIRS:
        raise JuncoError(f"a run takes up to {MOST_PAIRS:,} pairs, and there are {len(pairing):,}: use --sample")
    rows = dict(zip(usable, pairwise(bounds), strict=True))

    @cache
    def side(name: str) -> Side:
        own = counts[slice(*rows[name])]
        return Side(own, np.unique(own.indices), fold_numbers(sizes[name], protocol), digest(list(chats[name])))

    def job(a: str, b: str, with_doc2vec: bool) -> PairJob:
        key = digest(protocol, a, side(a).digest, b, side(b).digest, with_doc2vec and doc2vec_epochs)
        is_quick = protocol.classifier == "logistic" and not with_doc2vec
        return PairJob(
            name=f"{a} and {b}",
            path=work / f"pair.{key}.json",
            small=is_quick and side(a).counts.nnz + side(b).counts.nnz < _SMALL_COUNTS,
            a=side(a),
            b=side(b),
            protocol=protocol,
            doc2vec_epochs=doc2vec_epochs,
            texts=[*chats[a], *chats[b]] if with_doc2vec else [],
        )

    # All are shuffled, so that a larger sample starts with a smaller one's pairs.
    drawn = random.Random(protocol.seed).sample(range(len(pairing)), len(pairing))[:sample]
    planned = {number: job(*pairing[number], place < doc2vec) for place, number in enumerate(drawn)}
    causes = run_jobs(list(planned.values()), "pairs", jobs, display)

    results, failed = [], []
    for number, each in sorted(planned.items()):
        a, b = pairing[number]
        if each.path in causes:
            failed.append(Skipped(a, b, f"failed: {causes[each.path]}"))
        else:
            pair = {"a": a, "b": b, "a_blocks": sizes[a], "b_blocks": sizes[b]}
            results += [pair | {"method": method} | figures for method, figures in each.result().items()]
    if not results:
        raise JuncoError(f"every pair {failed[0].reason}")
    skipped = [*failed, *islice(pairing.skipped(), MOST_NAMED)]
    reasons = Counter(pair.reason for pair in failed) | Counter(pairing.skipped_counts())
    table = pl.DataFrame(results)
    return Comparison(protocol, sizes, table, skipped, dict(reasons), len(failed), len(pairing), doc2vec_epochs)


def _uses(counts: Any, bounds: Any) -> Any:
    """Whether each chat uses each term, from the counts of blocks and the rows at which the chats start."""
    members = csr_matrix((np.ones(counts.shape[0]), np.arange(counts.shape[0]), bounds), (len(bounds) - 1, bounds[-1]))
    return (members @ counts).astype(bool)
