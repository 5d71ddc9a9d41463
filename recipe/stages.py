"""The slow stages of the build. Each keeps its result in the work folder, so that a rerun resumes."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from junco.detector.lexical import LexicalTier, Weights
from junco.detector.semantic import SemanticTier
from junco.text.folding import folded_texts
from junco.text.packing import pack
from junco.training.lexical import fit_lexical
from junco.training.tuning import Tuning
from recipe.augmentation import augmented
from recipe.dataset import PRESUMED, all_rows, examples_of, training_rows, with_mined_chat
from recipe.pastes import with_pastes
from recipe.sources import ALWAYS_TRAINED, FOLDS, MODEL_WRITTEN

if TYPE_CHECKING:
    from junco.training.network import Network

Result = TypeVar("Result")
Parameters = dict[str, Any]

WORK = Path(__file__).parents[1] / "build" / "recipe"
PLAIN_TALK = ["mendeley", "scamspot", "youtube"]  # labelled sources whose ham holds no notices
LEXICAL_PENALTY = 0.1  # stronger than suits one source, as this model has to carry over to others


def checkpoint(name: str, make: Callable[[], Result]) -> Result:
    path = WORK / f"{name}.pickle"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps(make()))
        path.with_suffix(".part").replace(path)
    return pickle.loads(path.read_bytes())


def rows() -> pl.DataFrame:
    return checkpoint("rows", all_rows)


def lexical_tier(held_out: int | None) -> LexicalTier:
    """Trained without one fold, or on all of them."""
    return checkpoint(f"lexical-{held_out}", lambda: fit_lexical(examples_of(lexical_rows(held_out)), LEXICAL_PENALTY))


def lexical_rows(held_out: int | None) -> pl.DataFrame:
    return with_pastes(
        augmented(training_rows(rows(), held_out), 2)
        .group_by("text", "spam", "kind", maintain_order=True)
        .agg(pl.col("weight").sum() / 2)
    )


def passage_weights(held_out: int | None) -> Weights:
    """Small talk and pastes against the rest. Notices count with spam, so that none is cut down to its link."""

    def train() -> Weights:
        notice = pl.col("kind").is_in(["notice", "otp"]).fill_null(False)
        plain = pl.col("kind").eq("chat") | pl.col("source").is_in(PLAIN_TALK) | (PRESUMED & (pl.col("row") % 3 == 0))
        chosen = training_rows(rows(), held_out).filter(pl.col("spam") | notice | plain)
        labelled = chosen.with_columns(spam=pl.col("spam") | notice, kind=pl.lit(None, pl.String))
        return fit_lexical(examples_of(with_pastes(labelled)), penalty=1.0).weights

    return checkpoint(f"passages-{held_out}", train)


def _encoder_rows(held_out: int | None) -> pl.DataFrame:
    return checkpoint(f"mined-{held_out}", lambda: with_mined_chat(training_rows(rows(), held_out), 4000, 2000))


def _finetuned(name: str, chosen: pl.DataFrame, tuning: Tuning, start: Parameters | None = None) -> "Network":
    from junco.training.finetuning import finetune

    def progress(step: int, steps: int) -> None:
        if step % 100 == 0:
            print(f"{name}: step {step} of {steps}", flush=True)

    return finetune(examples_of(chosen), tuning, progress, start)


def _parameters(network: "Network") -> Parameters:
    return {name: parameter.detach() for name, parameter in network.named_parameters()}


def trunk() -> Parameters:
    """One pass over the model-written rows that no fold holds out. Every encoder goes on from here."""

    def train() -> Parameters:
        chosen = augmented(rows().filter(fold=ALWAYS_TRAINED), passes=1, seed=1)
        return _parameters(_finetuned("trunk", chosen, Tuning(epochs=1, learning_rate=2e-4)))

    return checkpoint("trunk", train)


def branch(held_out: int | None) -> Parameters:
    """The trunk trained further, on real messages too."""

    def train() -> Parameters:
        # The fold models only calibrate and measure, so they get less of the time.
        passes, written_share = (2, 0.55) if held_out is None else (1, 0.4)
        seed = 2 if held_out is None else 3 + held_out
        chosen = augmented(_encoder_rows(held_out), passes, seed)
        chance = pl.Series(np.random.default_rng(seed).random(len(chosen)))
        chosen = chosen.filter((pl.col("source") != MODEL_WRITTEN) | (chance < written_share))
        return _parameters(_finetuned(f"branch {held_out}", chosen, Tuning(epochs=1), trunk()))

    return checkpoint(f"branch-{held_out}", train)


def averaged_branches() -> Parameters:
    """Branches of one trunk can be averaged, which carries over to new sources better than any one of them."""
    whole, folds = branch(None), [branch(fold) for fold in range(FOLDS)]
    return {name: (whole[name] + sum(fold[name] for fold in folds) / FOLDS) / 2 for name in whole}


def semantic_tier(held_out: int | None) -> SemanticTier:
    def exported() -> SemanticTier:
        from junco.training.exporting import export
        from junco.training.network import Network

        network = Network(Tuning(), folded_texts(pack(_encoder_rows(held_out)["text"])))
        network.load_state_dict(averaged_branches() if held_out is None else branch(held_out), strict=False)
        return export(network)

    trained = checkpoint(f"semantic-{held_out}", exported)
    return SemanticTier(trained.encoder, trained.head)  # with today's settings, not the checkpoint's
