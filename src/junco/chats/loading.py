"""Command-line arguments to one table of messages, grouped into blocks."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl

from junco.errors import JuncoError
from junco.readers import ReadOptions, Source, open_sources
from junco.readers.chat_columns import SCHEMA, ChatColumns, chat_columns
from junco.readers.columns import listing
from junco.readers.finding import note_lines
from junco.readers.telegram.message import JOIN_SECONDS

_FILTER = re.compile(r":(chat|sender)(!?=)")
_HAS_TEXT = pl.col("text").str.contains(r"\S").fill_null(False)


@dataclass(frozen=True)
class Selection:
    """`[NAME=]PATH[:chat=VALUE][:sender!=VALUE]...`

    >>> Selection.parse("people=log.csv:chat=Owls:sender!=bot").filters
    (('chat', '=', 'Owls'), ('sender', '!=', 'bot'))
    """

    path: Path
    name: str | None = None
    """Makes one chat, of this name, of everything selected."""
    filters: tuple[tuple[str, str, str], ...] = ()

    @classmethod
    def parse(cls, argument: str) -> "Selection":
        if os.path.exists(argument):  # noqa: PTH110 (Path.exists raises on a long name)
            return cls(Path(argument))
        head, *rest = _FILTER.split(argument)
        name, _, path = head.partition("=") if "=" in head and not Path(head).exists() else ("", "", head)
        if not path:
            raise JuncoError(f"{argument!r} names no file")
        filters = tuple(zip(rest[::3], rest[1::3], rest[2::3], strict=True))
        return cls(Path(os.path.expanduser(path)), name or None, filters)  # noqa: PTH111 (Path's raises)

    def apply(self, messages: pl.DataFrame) -> pl.DataFrame:
        """Several `=` on one field are alternatives."""
        kept = pl.lit(True)
        for field, columns in (("chat", ["chat"]), ("sender", ["sender", "account"])):
            matches: dict[str, list[pl.Expr]] = {"=": [], "!=": []}
            for _, operator, value in (each for each in self.filters if each[0] == field):
                match = pl.any_horizontal(pl.col(columns).eq_missing(value))
                if messages.filter(match).is_empty():
                    known = messages[field].drop_nulls().value_counts(sort=True)[field].to_list()
                    raise JuncoError(f"{self.path} has no {field} {value!r}; it has {listing(known) or 'none'}")
                matches[operator].append(match)
            kept &= pl.any_horizontal(matches["="] or True) & ~pl.any_horizontal(matches["!="] or False)
        messages = messages.filter(kept)
        return messages.with_columns(chat=pl.lit(self.name)) if self.name else messages


@dataclass(frozen=True)
class Chats:
    messages: pl.DataFrame
    """The columns of `ChatColumns`, and `block`, a number that the messages of one block share."""
    sources: list[Source]

    def blocks(self) -> pl.DataFrame:
        """The `block`, `chat` and `text` of each block that has text."""
        written = self.messages.select("chat", "block", "text").filter(_HAS_TEXT).with_row_index("place")
        is_run = written["block"].is_duplicated()  # the text of any other block need not be copied
        runs = written.filter(is_run).group_by("chat", "block").agg(pl.min("place"), pl.col("text").str.join("\n"))
        return pl.concat([written.filter(~is_run), runs], how="diagonal").sort("place").drop("place")

    def texts_by_chat(self) -> dict[str, pl.Series]:
        empty = dict.fromkeys(self.messages["chat"].unique(maintain_order=True), pl.Series(dtype=pl.String))
        return empty | {name: own["text"] for (name,), own in self.blocks().group_by("chat")}

    def overview(self) -> pl.DataFrame:
        return self.messages.group_by("chat", maintain_order=True).agg(
            messages=pl.len(),
            with_text=_HAS_TEXT.sum(),
            blocks=pl.col("block").filter(_HAS_TEXT).n_unique(),
            senders=pl.col("account").drop_nulls().n_unique(),
            first=pl.col("time").min().dt.date(),
            last=pl.col("time").max().dt.date(),
        )


def notes_of(*sides: Chats) -> list[str]:
    sources = (source for side in sides for source in side.sources)
    return note_lines(dict.fromkeys((source.path, note) for source in sources for note in source.notes))


def load_chats(*groups: Sequence[Selection], options: ReadOptions | None = None, blocks: bool = True) -> list[Chats]:
    """The chats of each group of selections. Without `blocks`, each message is a block of its own."""

    @cache  # two sides are often parts of one file
    def read(*paths: Path) -> tuple[list[Source], dict[Path, pl.DataFrame]]:
        sources = open_sources(paths, options)
        columns = chat_columns(sources, options)
        whole, rows_above = {}, 0
        for source in sources:
            whole[source.path] = _read(source, columns[source.path], rows_above, blocks)
            rows_above += len(whole[source.path])
        return sources, whole

    def selected(selections: Sequence[Selection]) -> Chats:
        sources, whole = read(*dict.fromkeys(selection.path for selection in selections))
        messages = pl.concat(selection.apply(whole[selection.path]) for selection in selections)
        if len(selections) > len(sources):
            messages = messages.unique(["chat", "row"], maintain_order=True)
        return Chats(messages.drop("row"), sources)

    return [selected(group) for group in groups]


def _read(source: Source, columns: ChatColumns, rows_above: int, blocks: bool) -> pl.DataFrame:
    frames = [pl.DataFrame(schema=SCHEMA), *(columns.frame(batch.columns) for batch in source.batches())]
    messages = pl.concat(frames).with_row_index("row", rows_above)
    pause = pl.col("time").diff().dt.total_seconds().abs().fill_null(0)
    same_sender = (pl.col("account") == pl.col("account").shift()).fill_null(False)
    continues = same_sender & (pause <= JOIN_SECONDS) & pl.col("joined").fill_null(True) & blocks
    return messages.with_columns(block=pl.when(~continues).then("row").forward_fill().over("chat")).drop("joined")
