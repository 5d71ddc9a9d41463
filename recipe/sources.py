"""The bundled model's sources, their credits, and the three fixed folds of whole source families."""

import csv
import gzip
import hashlib
import html
import json
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import polars as pl

from junco.readers import read_batches

DATA = Path(__file__).parents[2] / "shared" / "data"
CORPUS = Path(__file__).with_name("corpus")
CORRECTIONS = Path(__file__).with_name("corrections.tsv")
DOUBTFUL_HAM = Path(__file__).with_name("doubtful_ham.tsv")
MODEL_WRITTEN = "model-written"
FOLDS = 3
ALWAYS_TRAINED, REGRESSION = -1, -2  # the `fold` of rows that no fold holds out, and of rows that no model trains on


class Source(NamedTuple):
    fold: int
    credit: str
    licence: str
    kind: str | None = None  # of its spam, where the rows do not say
    spam_weight: float = 1.0  # below 1 where the spam is narrow or loosely labelled
    presumed: bool = False  # unlabelled chat taken as ham


SOURCES = {
    "smishx": Source(0, "Wang et al., SOUPS 2025; yizhu-joy/SmishX", "MIT"),
    "mendeley": Source(0, "Mishra, Soni; doi:10.17632/f45bkkt8pr.1", "CC BY 4.0"),
    "uci-sms": Source(0, "Almeida, Gómez Hidalgo, Yamakami 2011; doi:10.24432/C5CC84", "CC BY 4.0"),
    "youtube": Source(0, "Alberto, Lochter 2015; doi:10.24432/C58885", "CC BY 4.0", "promo", 0.5),
    "gitter-en": Source(0, "freeCodeCamp/gitter-history", "BSD-3-Clause", presumed=True),
    "gitter-intl": Source(0, "freeCodeCamp/gitter-history", "BSD-3-Clause", presumed=True),
    "tg-spam": Source(1, "umputun/tg-spam", "MIT", "scam"),
    "fsocll": Source(1, "FSOCllDRUG/antispam_bot", "MIT", "scam"),
    "tg-spam-2023": Source(1, "umputun/tg-spam", "MIT", "scam"),
    "india-sms": Source(1, "junioralive/india-spam-sms-classification", "MIT", "promo"),
    "otp": Source(1, "transitive-bullshit/parse-otp-message; LeeeSe/MessAuto", "MIT"),
    "janitr": Source(1, "janitrai/janitr (model-labelled)", "MIT", "scam", 0.7),
    "ubuntu-irc": Source(1, "Kummerfeld et al. 2019; jkkummerfeld/irc-disentanglement", "CC BY 4.0", presumed=True),
    "indonesian-sms": Source(2, "Rahmi, Wibisono 2016", "CC BY-SA 4.0"),
    "thai-sms": Source(2, "Sivakorn; ssivakorn/Thai-SMS-spam-filter", "MIT"),
    "scamspot": Source(2, "Erben; ScamSpot/scamspot_ml-models", "MIT", "scam", 0.7),
    "qaload": Source(2, "qaload/qa_load", "Apache-2.0", presumed=True),
    "goemotions": Source(2, "Demszky et al. 2020", "CC BY 4.0", presumed=True),
}


def read_jsonl(path: Path) -> list[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def without_source_marks(text: str) -> str:
    """Remove the placeholders and markup that would tell a source, and with it a label."""
    text = re.sub(r"<br ?/>|</?[abis]\b[^<>]*>|\ufeff", " ", text)
    text = re.sub(r"<(?:#|DECIMAL|TIME)>", str(len(text) % 40), html.unescape(text))
    return re.sub(r"\[(?:NAME|RELIGION)\]|<(?:URL|EMAIL)>", "they", text).strip()


def row_key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def public_rows() -> pl.DataFrame:
    """Every public row. `correction` is the label that a model gave where it disagreed with the published one."""
    rows = [
        {
            "key": row_key(row["text"]),
            "original": row["text"],
            "text": without_source_marks(row["text"]),
            "spam": row["label"] == "spam",
            "kind": row.get("kind") or (source.kind if row["label"] == "spam" else None),
            "published_kind": row.get("kind"),
            "source": name,
            "fold": source.fold,
        }
        for name, source in SOURCES.items()
        for row in read_jsonl(DATA / "train" / f"{name}.jsonl.gz")
        if "@bankrbot" not in row["text"]
    ]
    corrections = pl.read_csv(CORRECTIONS, separator="\t", infer_schema=False)
    return pl.DataFrame(rows, infer_schema_length=None).join(corrections, "key", "left", maintain_order="left")


def other_copies() -> list[str]:
    """The texts of the widely shared files that repeat training sources, often in a garbled encoding."""
    names = [
        "SMSSpamCollection",
        "spam.csv",
        "Mendeley_Dataset_5971.csv",
        "dataset_sms_spam_v1.csv",
        "Youtube01-Psy.csv",
    ]
    paths = [DATA / "files" / name for name in (*names, "spam-samples.txt", "ham-samples.txt")]
    return [text for path in paths for batch in read_batches(path) for text in batch.text.drop_null().to_pylist()]


def corpus_rows() -> pl.DataFrame:
    """The model-written templates. Each fold holds out a twentieth, and 3% are the regression set."""
    rows = []
    for path in sorted(CORPUS.glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as lines:
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                lot = zlib.crc32(row["text"].encode()) % 100
                fold = lot // 5 if lot < 5 * FOLDS else REGRESSION if lot >= 97 else ALWAYS_TRAINED
                language = path.stem.partition("-")[0]
                rows.append((row["text"], row["label"] == "spam", row["kind"], MODEL_WRITTEN, fold, language))
    columns = ["template", "spam", "kind", "source", "fold", "language"]
    return pl.DataFrame(rows, schema=columns, orient="row").unique("template", maintain_order=True)
