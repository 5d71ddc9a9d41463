"""Streams of real messages that no code was tuned to, saved in each format that junco reads."""

import json
import lzma
from functools import cache
from html import escape
from pathlib import Path

import polars as pl

from junco.readers import read_labelled
from recipe.sources import DATA
from tests import exports


@cache
def _streams() -> dict[str, pl.DataFrame]:
    def labelled(*paths: Path) -> pl.DataFrame:
        read = read_labelled(paths)
        return pl.DataFrame({"text": read.texts, "label": read.labels}).with_columns(chat=pl.lit("one"))

    train = DATA / "train"
    languages = labelled(
        DATA / "files" / "TurkishSMSCollection.csv", train / "thai-sms.jsonl.gz", train / "indonesian-sms.jsonl.gz"
    )
    rooms = pl.read_ndjson(lzma.open(DATA / "chats" / "gitter-rooms.jsonl.xz").read())  # noqa: SIM115
    chats = rooms.select("text", label=False, chat="chat").filter(pl.col("text").str.len_chars().is_between(1, 4096))
    long = chats.group_by(pl.int_range(pl.len()) // 20, maintain_order=True).agg(
        pl.col("text").str.join(" "), pl.col("label", "chat").first()
    )
    return {
        "languages": languages,
        "spam": labelled(train / "tg-spam-2023.jsonl.gz"),
        "long": long.select(chats.columns),
        "chats": pl.concat([chats, languages.filter("label")]),
    }


def messages(stream: str, count: int) -> pl.DataFrame:
    """A number after each text keeps repeats from being exact."""
    rows, number = _streams()[stream], pl.int_range(pl.len())
    return rows.sample(count, with_replacement=count > len(rows), shuffle=True, seed=0).with_columns(
        text=pl.format("{} {}", "text", number),
        label=pl.when("label").then(pl.lit("spam")).otherwise(pl.lit("ham")),
        sender=pl.format("user{}", number % (count // 20 + 2)),
        time=pl.from_epoch(1_700_000_000 + 60 * number).cast(pl.String),
    )


def save(rows: pl.DataFrame, form: str, folder: Path) -> Path:
    path, sent = folder / f"in.{form}", enumerate(rows.select("sender", "text").rows(), 1)
    match form:
        case "csv" | "parquet" | "json":
            getattr(rows, f"write_{form}")(path)
        case "jsonl":
            rows.write_ndjson(path)
        case "xlsx":
            rows.write_excel(path)
        case "txt":
            path.write_text("\n".join(" ".join(text.split()) for text in rows["text"]), encoding="utf-8")
        case "json-export":
            exports.write_json(path, exports.chat([exports.entry(n, *each) for n, each in sent]))
        case "html-export":
            divs = [exports.div(n, sender, exports.text_div(escape(text))) for n, (sender, text) in sent]
            for page, start in enumerate(range(0, len(divs), 1000), 1):
                exports.write_html(path, divs[start : start + 1000], page=f"messages{page}.html")
        case "list":
            path.write_text(json.dumps(rows["text"].to_list()))
    return path
