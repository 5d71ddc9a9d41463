"""What each fold's tiers say of the source families that they never saw. Calibration and the card rest on this."""

from typing import NamedTuple

import numpy as np
import polars as pl

from junco.detector.lexical import Floats, LexicalReading
from junco.detector.policy import BLOCKED_SHARE, DEFAULT_BUDGET, RATES, Policy
from junco.detector.semantic import SemanticReading
from junco.text.packing import pack
from junco.training.calibration import ham_policy, joined
from recipe import stages
from recipe.dataset import PRESUMED, examples_of
from recipe.sources import DOUBTFUL_HAM, FOLDS, MODEL_WRITTEN

CHAT_ROWS = 4000  # of each source of presumed chat
SMALL_SOURCE = 1500  # a source with fewer messages of a class weighs less in proportion
SPAM_SHARE = 0.2  # the prior that scores are calibrated for
WEIGH_LESS = ["youtube", "janitr", "scamspot", MODEL_WRITTEN]  # not real SMS or chat
DOUBTFUL = pl.col("key").is_in(DOUBTFUL_HAM.read_text().split()[1:]).fill_null(False)
_OTP = ((pl.col("kind") == "otp") | (pl.col("source") == "otp")).fill_null(False)
CODE = _OTP & pl.col("text").str.contains(r"\d")  # a few of those rows have only a link
# A user's ham may be all of one genre. Each has a limit of its own, as a multiple of the budget.
GENRES = [
    (pl.col("source").is_in(["smishx", "india-sms", "indonesian-sms", "thai-sms", "otp"]), 3.0),  # notices
    (PRESUMED, 0.5),  # group chat
    (pl.col("source").is_in(["mendeley", "uci-sms"]), 0.3),  # personal SMS
]


class HeldOut(NamedTuple):
    rows: pl.DataFrame
    lexical: LexicalReading
    semantic: SemanticReading


def fold_rows(fold: int) -> pl.DataFrame:
    place = pl.int_range(pl.len()).shuffle(seed=0).over("source")
    return stages.rows().filter(pl.col("fold") == fold).filter(~PRESUMED | (place < CHAT_ROWS))


def semantic_reading(fold: int) -> SemanticReading:
    return stages.checkpoint(f"reading-{fold}", lambda: stages.semantic_tier(fold).read(pack(fold_rows(fold)["text"])))


def balanced(rows: pl.DataFrame) -> pl.DataFrame:
    """Weights by which each source has the same say, and spam makes up `SPAM_SHARE`."""
    spam = pl.col("spam")
    size = pl.len().over("source", "spam").clip(pl.when(spam).then(SMALL_SOURCE // 3).otherwise(SMALL_SOURCE))
    weight = pl.when(pl.col("source").is_in(WEIGH_LESS)).then(0.25).otherwise(1.0) / size
    share = pl.when(spam).then(SPAM_SHARE).otherwise(1 - SPAM_SHARE)
    return rows.with_columns(weight=weight).with_columns(
        weight=pl.col("weight") / pl.col("weight").sum().over("spam") * share * pl.len()
    )


def held_out() -> HeldOut:
    folds = range(FOLDS)
    parts = [fold_rows(fold) for fold in folds]
    lexical = [stages.lexical_tier(fold).read(pack(part["text"])) for fold, part in zip(folds, parts, strict=True)]
    rows, readings = pl.concat(parts), (joined(lexical), joined([semantic_reading(fold) for fold in folds]))
    clear = rows.select(~DOUBTFUL).to_series().to_numpy()
    return HeldOut(balanced(rows.filter(clear)), *(type(each)(*np.array(each)[:, clear]) for each in readings))


def policy_for(ham: pl.DataFrame, scores: Floats) -> Policy:
    """Thresholds that keep this ham within the budget, the flags on each genre within its limit, and block no code."""
    policy = ham_policy(scores, examples_of(ham), DEFAULT_BUDGET)
    for genre, multiple in GENRES:
        own = scores[ham.select(genre).to_series().to_numpy()]
        measured = Policy.from_ham(own, np.ones(len(own)), DEFAULT_BUDGET).ham_scores
        limit = Policy(DEFAULT_BUDGET, np.interp(RATES * multiple, RATES, measured).tolist())
        policy = policy.at_least(limit, DEFAULT_BUDGET)
    highest_code = scores[ham.select(CODE).to_series().to_numpy()].max()
    blocking = np.less_equal(RATES.round(9), DEFAULT_BUDGET * BLOCKED_SHARE)
    return policy.at_least(Policy(DEFAULT_BUDGET, (highest_code * blocking).tolist()), RATES[0])
