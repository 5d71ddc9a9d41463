"""Rebuild the bundled model and the replay set from the training data, and print the card's tables.

Finished stages are kept in build/recipe; delete that folder after changing the data or the features.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import polars as pl

from junco.detector.cascade import probability
from junco.detector.detector import Detector
from junco.detector.model import Escalation, Model
from junco.detector.model_file import BUNDLED, save_model
from junco.detector.semantic import SemanticTier
from junco.text.packing import pack
from junco.training.calibration import calibrate_cascade, fit_blend, with_cascade_policy
from junco.training.record import class_counts, script_counts, seen_hashes
from junco.training.replay import save_replay
from junco.training.tuning import DEFAULT_ENCODER
from recipe import card, stages
from recipe.dataset import examples_of, training_rows
from recipe.held_out import HeldOut, held_out, policy_for, semantic_reading
from recipe.sources import DATA, FOLDS, MODEL_WRITTEN, REGRESSION, SOURCES, other_copies, public_rows

REPLAYED = 3000
UNSURE_SHARE = 0.2  # of held-out ham, much of which was written to be hard; of plain chat it is far less


def written_rows() -> tuple[pl.DataFrame, pl.DataFrame]:
    """The model-written rows to replay, and those that no model has trained on."""
    written = stages.rows().filter(source=MODEL_WRITTEN)
    return training_rows(written, None).sample(REPLAYED, seed=0), written.filter(fold=REGRESSION)


def on_the_folds_scale(tier: SemanticTier) -> SemanticTier:
    """Longer training stretches logits. Undo that, so that what was chosen on the folds holds for the final tier."""
    packed = pack(written_rows()[1]["text"])
    folds = np.array([stages.semantic_tier(fold).read(packed).logit for fold in range(FOLDS)])
    own = tier.read(packed).logit
    slope = folds.std(axis=1).mean() / own.std()
    head = tier.head.copy()
    head[0] *= slope
    head[0, -1] += folds.mean() - slope * own.mean()
    return replace(tier, head=head)


def calibrated(held: HeldOut, tier: SemanticTier, without: int | None = None) -> Model:
    """The model trained without one fold, or on all of them. The cascade's own thresholds are still to be set."""
    examples, learnt = examples_of(held.rows), examples_of(training_rows(stages.rows(), without))
    blend, ham = fit_blend([held.lexical.logit], examples.spam, examples.weights), ~examples.labels
    policy = policy_for(held.rows.filter(ham), probability(blend(held.lexical.logit[ham])))
    calibration = calibrate_cascade(held.lexical, held.semantic, examples, blend, UNSURE_SHARE)
    return Model(
        stages.lexical_tier(without),
        blend,
        policy,
        Escalation(tier, *calibration, stages.passage_weights(without), policy),
        has_kinds=True,
        scripts=script_counts(learnt),
        seen=seen_hashes(learnt.texts),
        card={"trained_on": class_counts(learnt), "encoder": DEFAULT_ENCODER},
    )


def train_tiers(without: int | None) -> None:
    stages.lexical_tier(without)
    stages.passage_weights(without)
    stages.branch(without)
    if without is not None:
        semantic_reading(without)


def main() -> None:
    if not DATA.is_dir():
        sys.exit(f"the recipe needs the public data in {DATA}")
    stages.trunk()
    # Two runs side by side beat one on all cores.
    os.environ["OMP_NUM_THREADS"] = str(max((os.cpu_count() or 1) // 2, 1))
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(train_tiers, [None, *range(FOLDS)]))

    held = held_out()
    fold_models = [calibrated(held, stages.semantic_tier(fold), fold) for fold in range(FOLDS)]
    ham = held.rows.filter(~pl.col("spam"))
    scores = [Detector(each).score(ham.filter(fold=fold)["text"]) for fold, each in enumerate(fold_models)]
    policy = policy_for(ham, np.concatenate(scores))
    model = with_cascade_policy(calibrated(held, on_the_folds_scale(stages.semantic_tier(None))), policy)
    tables = card.tables([with_cascade_policy(each, policy) for each in fold_models])
    sources = {name: {"credit": source.credit, "licence": source.licence} for name, source in SOURCES.items()}
    sources[MODEL_WRITTEN] = {"credit": "junco's model-written and model-labelled corpus", "licence": "MIT"}
    model = replace(
        model,
        # Every public row counts as seen in each of its published spellings, even one that was left out.
        seen=np.union1d(model.seen, seen_hashes([*public_rows()["original"], *other_copies()])),
        card=model.card | {"sources": sources, "held_out": {name: table.to_dicts() for name, table in tables.items()}},
    )
    save_model(model, BUNDLED)
    save_replay(*map(examples_of, written_rows()))
    card.show(tables, model)


if __name__ == "__main__":
    main()
