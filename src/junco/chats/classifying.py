"""A two-set model's answers for each message, sender and chat."""

import polars as pl

from junco.chats.loading import Chats
from junco.chats.set_model import SetModel


def by_message(chats: Chats, model: SetModel) -> pl.DataFrame:
    """Each message gets the answer for its block. A block without text gets none."""
    blocks = chats.blocks()
    score, known = model.score(blocks["text"])
    scores = blocks.drop("text").with_columns(score=score, known_terms=known)
    messages = chats.messages.join(scores, ["chat", "block"], how="left", maintain_order="left")
    return messages.with_columns(label=_label(pl.col("score"), model))


def by_sender(messages: pl.DataFrame, model: SetModel) -> pl.DataFrame:
    return _pooled(messages.drop_nulls("account"), model, "account", pl.col("sender").last())


def by_chat(messages: pl.DataFrame, model: SetModel) -> pl.DataFrame:
    return _pooled(messages, model, "chat")


def _pooled(messages: pl.DataFrame, model: SetModel, key: str, *more: pl.Expr) -> pl.DataFrame:
    """`share` is that of the messages labelled as the first set, and decides the label.

    `unknown` is the share that have none of the model's terms, and so get its default label.
    """
    score = pl.col("score")
    pooled = messages.drop_nulls("score").group_by(key)
    pooled_figures = pooled.agg(
        *more,
        messages=pl.len(),
        share=(score > 0.5).mean(),
        unknown=(pl.col("known_terms") == 0).mean(),
        score=score.mean(),
    )
    deciding = pl.when(pl.col("share") == 0.5).then(score).otherwise("share")
    labelled = pooled_figures.with_columns(label=_label(deciding, model))
    return labelled.sort("share", "messages", key, descending=[True, True, False])


def _label(probability: pl.Expr, model: SetModel) -> pl.Expr:
    first, second = map(pl.lit, model.names)
    return pl.when(probability > 0.5).then(first).when(probability <= 0.5).then(second)
