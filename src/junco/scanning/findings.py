"""What a report needs to keep of each message, and the tables that are made from it.

The rows are on disk, so each table loads only the columns that it needs, and only the texts that it shows.
"""

from pathlib import Path
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from junco.output import printable
from junco.text.domains import linked_domains
from junco.text.duplicates import near_duplicate_groups
from junco.text.folding import fingerprints
from junco.text.packing import pack, pack_marking_refused

SHORTEST_CAMPAIGN_TEXT = 40  # people repeat shorter texts, such as greetings, by chance
MOST_TEXTS_COMPARED = 200_000
CHARACTERS_COMPARED = 500

_FLAGGED = pl.col("flagged")
_COUNTS = {"messages": pl.len(), "flagged": _FLAGGED.sum(), "blocked": pl.col("blocked").sum()}
_SPREAD = {
    "senders": pl.col("account").drop_nulls().n_unique(),
    "chats": pl.col("chat").n_unique(),
    "first": pl.col("time").min(),
    "last": pl.col("time").max(),
}
_PERIODS = {"hour": ("1h", 4), "day": ("1d", 180), "week": ("1w", 1100), "month": ("1mo", 7300), "year": ("1y", 10**7)}


class Volume(NamedTuple):
    period: str
    counts: pl.DataFrame


def digest(path: Path, messages: pl.DataFrame, verdicts: pa.RecordBatch) -> pl.DataFrame:
    """Join messages, as `ChatColumns` gives them, with their verdicts, less what no table shows."""
    packed = pack_marking_refused(messages["text"])
    text = pl.col("text")
    is_compared = _FLAGGED | (text.str.len_chars() >= SHORTEST_CAMPAIGN_TEXT) & pl.col("action").is_not_null()
    return (
        messages.drop("joined")
        .hstack(pl.DataFrame(verdicts.select(["score", "action", "kind", "reasons"])))
        .with_columns(
            file=pl.lit(printable(path.name)),
            flagged=(pl.col("action") != "allow").fill_null(False),
            fingerprint=fingerprints(packed),
            domains=pl.Series([" ".join(each) for each in linked_domains(packed)], dtype=pl.String),
        )
        .with_columns(
            text=pl.when(is_compared).then(text), compared=is_compared, blocked=pl.col("action").eq_missing("block")
        )
    )


def flagged_texts(rows: pl.LazyFrame) -> pl.DataFrame:
    """The first copy of each flagged text, highest score first."""
    flagged = _load(rows.filter(_FLAGGED).select("number", "fingerprint", "score"))
    texts = flagged.group_by("fingerprint").agg(pl.col("number", "score").first(), copies=pl.len())
    return texts.sort("score", "number", descending=[True, False]).select("number", "copies")


def with_messages(table: pl.DataFrame, rows: pl.LazyFrame) -> pl.DataFrame:
    """Add all that is known of the message that each row's `number` names."""
    messages = _load(rows.filter(pl.col("number").is_in(table["number"].implode())))
    return table.join(messages, "number", suffix="_example", maintain_order="left")


def senders(rows: pl.LazyFrame) -> int:
    return len(_load(rows.select("account").drop_nulls().unique()))


def by_chat(rows: pl.LazyFrame) -> pl.DataFrame:
    return _ranked(_load(rows.group_by("chat").agg(**_COUNTS, **_SPREAD)), "chat")


def by_sender(rows: pl.LazyFrame) -> pl.DataFrame:
    """The senders of flagged messages."""
    suspects = _load(rows.filter(_FLAGGED).select("account").drop_nulls().unique())["account"]
    theirs = rows.filter(pl.col("account").is_in(suspects.implode()))
    found = _load(theirs.group_by("account").agg(pl.col("sender").last(), **_COUNTS, **_SPREAD))
    return found.sort("flagged", "messages", "account", descending=[True, False, False])


def by_domain(rows: pl.LazyFrame) -> pl.DataFrame:
    links = rows.filter(pl.col("domains") != "").with_columns(domain=pl.col("domains").str.split(" ")).explode("domain")
    return _ranked(_load(links.group_by("domain").agg(**_COUNTS, **_SPREAD)), "domain")


def campaigns(rows: pl.LazyFrame) -> tuple[pl.DataFrame, int]:
    """Groups of near-duplicates from several senders or chats, and how many texts were only matched exactly."""
    rows = rows.filter("compared")
    groups, uncompared = _groups(rows)
    members = _load(
        rows.filter(pl.col("fingerprint").is_in(groups["fingerprint"].implode())).select(
            "number",
            "fingerprint",
            "score",
            "flagged",
            "blocked",
            "time",
            pl.col("account", "sender", "chat").cast(pl.Categorical),
        )
    )
    found = (
        members.join(groups, "fingerprint", maintain_order="left")
        .group_by("group")
        .agg(
            **_COUNTS,
            **_SPREAD,
            wordings=pl.col("fingerprint").n_unique(),
            number=pl.col("number").get(pl.col("score").arg_max()),
            sender_names=pl.col("sender").drop_nulls().unique(maintain_order=True).head(10),
            chat_names=pl.col("chat").unique(maintain_order=True).head(10),
        )
    )
    # Where senders are unknown, repetition is all there is to go by.
    is_spread = (pl.col("senders") != 1) | (pl.col("chats") > 1)
    found = found.filter(is_spread, (_FLAGGED > 0) | (pl.col("messages") > 2))
    return _ranked(found, "number"), uncompared


def _groups(rows: pl.LazyFrame) -> tuple[pl.DataFrame, int]:
    """A group for each fingerprint that is not alone, and how many were not compared."""
    marks = _load(rows.select("number", "fingerprint", "flagged", linked=pl.col("domains") != ""))
    texts = marks.group_by("fingerprint").agg(pl.col("number", "linked").first(), _FLAGGED.any(), copies=pl.len())
    del marks
    texts = texts.sort(_FLAGGED, pl.col("copies") > 1, "linked", "fingerprint", descending=True)
    compared, others = texts.head(MOST_TEXTS_COMPARED).sort("number"), texts.slice(MOST_TEXTS_COMPARED)
    wanted = rows.filter(pl.col("number").is_in(compared["number"].implode()))
    # As one buffer: a shortened text would keep all of the original in memory.
    starts = wanted.select(pl.col("text").str.head(CHARACTERS_COMPARED) + "")
    numbers = near_duplicate_groups(pack(_load(starts)["text"])) if len(compared) else None
    near = compared.with_columns(group=pl.Series(numbers, dtype=pl.Int64)).filter(
        pl.col("copies").sum().over("group") > 1
    )
    exact = others.filter(pl.col("copies") > 1).with_columns(group=-1 - pl.col("number").cast(pl.Int64))
    return pl.concat([near, exact]).select("fingerprint", "group"), len(others)


def volume(rows: pl.LazyFrame) -> Volume | None:
    """Counts for each period that has messages, in periods that give a readable number of bars."""
    dated = _load(rows.select("time", "flagged", "blocked").drop_nulls("time"))
    if dated.is_empty():
        return None
    days = dated.select((_SPREAD["last"] - _SPREAD["first"]).dt.total_days()).item()
    period, step = next((name, step) for name, (step, most_days) in _PERIODS.items() if days <= most_days)
    counts = dated.group_by(start=pl.col("time").dt.truncate(step)).agg(**_COUNTS).sort("start")
    return Volume(period, counts.with_columns(end=pl.col("start").dt.offset_by(step)))


def _load(rows: pl.LazyFrame) -> pl.DataFrame:
    return rows.collect(engine="streaming")


def _ranked(table: pl.DataFrame, tie_break: str) -> pl.DataFrame:
    return table.sort("flagged", "messages", tie_break, descending=[True, True, False])
