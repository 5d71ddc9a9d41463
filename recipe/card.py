"""The model card's tables: the fold models on what they held out, at the shipped model's thresholds."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from junco.detector.detector import Detector
from junco.detector.model import Model
from junco.detector.verdict import BLOCK, SCAM
from junco.text.packing import pack
from recipe.dataset import PRESUMED
from recipe.held_out import CODE, DOUBTFUL, fold_rows
from recipe.sources import MODEL_WRITTEN, public_rows

_LANGUAGE_OF_SOURCE = {"indonesian-sms": "id", "thai-sms": "th", "gitter-intl": "mul"}
_SAMPLE = 400
_SMALLEST = 40  # messages for a figure


def judged(fold_models: list[Model], rows_of: Callable[[int], pl.DataFrame]) -> pl.DataFrame:
    parts = []
    for fold, model in enumerate(fold_models):
        rows = rows_of(fold)
        rows = rows.filter(~model.has_seen(pack(rows["text"])))
        both, fast = (Detector(each).decide(pack(rows["text"])) for each in (model, replace(model, escalation=None)))
        flags = {"flagged": both.actions > 0, "blocked": both.actions == BLOCK, "flagged_fast": fast.actions > 0}
        parts.append(rows.with_columns(**flags, flagged_as_scam=both.kinds == SCAM))
    return pl.concat(parts)


def published_rows(fold: int) -> pl.DataFrame:
    """A sample of each labelled source with no row corrected or dropped, since corrections could flatter the model."""
    rows = public_rows().filter(~PRESUMED, fold=fold).unique("key", keep="first", maintain_order=True)
    return rows.filter(pl.int_range(pl.len()).shuffle(seed=0).over("source", "spam") < _SAMPLE)


def _percent(column: str, rows: pl.Expr) -> pl.Expr:
    return pl.when(rows.sum() >= _SMALLEST).then((100 * pl.col(column).filter(rows).mean()).round(1))


def _by(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    spam = pl.col("spam")
    figures = {
        f"{name} {column.replace('_', ' ')}": _percent(column, side)
        for name, side in (("spam", spam), ("ham", ~spam))
        for column in ("flagged", "blocked", "flagged_fast")
    }
    table = rows.group_by(keys).agg(spam=spam.sum(), ham=(~spam).sum(), **figures)
    return table.filter(pl.max_horizontal("spam", "ham") >= _SMALLEST).sort(keys)


def tables(fold_models: list[Model]) -> dict[str, pl.DataFrame]:
    text, source, kind = pl.col("text"), pl.col("source"), pl.col("published_kind")
    by_script = pl.when(text.str.contains(r"\p{Han}")).then(pl.lit("zh")).when(text.str.contains("[а-я]{3}"))
    guessed = source.replace_strict(_LANGUAGE_OF_SOURCE, default=by_script.then(pl.lit("ru")).otherwise(pl.lit("en")))
    rows = judged(fold_models, fold_rows).with_columns(
        language=pl.coalesce("language", guessed),
        measured_on=pl.when(source == MODEL_WRITTEN).then(source).otherwise(pl.lit("real")),
    )
    doubtful, rows = rows.filter(DOUBTFUL), rows.filter(~DOUBTFUL)
    kinds = rows.filter("spam", kind.is_in(["scam", "promo"])).group_by("source")
    return {
        "sources": _by(rows, "source"),
        "published labels": _by(judged(fold_models, published_rows), "source").select("source", "^.*flagged$"),
        "languages": _by(rows, "language", "measured_on").select(pl.exclude("^.*(blocked|fast)$")),
        "promotions allowed": kinds.agg(
            **{f"{name} flagged": _percent("flagged_as_scam", kind == name) for name in ("scam", "promo")}
        )
        .drop_nulls()
        .sort("source"),
        "doubtful ham": doubtful.select(pl.len(), pl.col("flagged", "blocked").sum()),
        "one-time codes": rows.filter(~pl.col("spam"), CODE)
        .group_by("measured_on")
        .agg(pl.len(), pl.col("flagged", "blocked").sum())
        .sort("measured_on"),
    }


def show(tables: dict[str, pl.DataFrame], model: Model) -> None:
    assert model.escalation
    print(f"Trained on {model.card['trained_on']}; scripts {model.learnt_scripts}")
    print(f"Thresholds {model.escalation.policy.thresholds}, and with --fast {model.policy.thresholds}")
    for name, table in tables.items():
        print(f"\n{name}\n\n| {' | '.join(table.columns)} |\n|{'---|' * table.width}")
        for row in table.rows():
            print(f"| {' | '.join('' if cell is None else str(cell) for cell in row)} |")
