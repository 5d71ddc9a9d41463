"""Learn to tell two named sets of messages apart."""

import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import polars as pl
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from junco.chats.set_model import SetModel
from junco.chats.validation import Labels, Outcome, Protocol, cross_validate
from junco.errors import JuncoError
from junco.evaluation.splits import stratified_folds
from junco.methods.informed_bag import InformedBagOfWords
from junco.text.duplicates import near_duplicate_groups
from junco.text.packing import pack_marking_refused


def train_sets(
    sets: Mapping[str, Sequence[str] | pl.Series], bag: InformedBagOfWords, *, seed: int = 0, blocks: bool = True
) -> SetModel:
    """Fit `bag` and a logistic regression on equal samples of two sets. `blocks` records what the texts are."""
    protocol = Protocol((bag.percentile,), tfidf=False, tokenizer=bag.tokenizer, idf=bag.idf, seed=seed)
    first, second = sets
    smaller = min(sets, key=lambda name: len(sets[name]))
    if (size := len(sets[smaller])) < protocol.folds:
        unit, advice = ("blocks", "; --no-blocks keeps a sender's messages apart") if blocks else ("messages", "")
        raise JuncoError(f"set {smaller!r} has {size} {unit} of text, and training takes {protocol.folds}{advice}")
    sampler = random.Random(seed)
    texts = [each[row] for each in sets.values() for row in sampler.sample(range(len(each)), size)]
    labels = np.arange(2 * size) < size
    classifier = protocol.fitted(bag.fit_transform(texts, labels), labels)
    card = {
        "available": {name: len(each) for name, each in sets.items()},
        "sampled": size,
        "protocol": asdict(protocol),
        "held_out": _held_out(texts, labels, protocol),
    }
    weights, bias = classifier.coef_[0], float(classifier.intercept_[0])
    return SetModel((first, second), bag.tokenizer, blocks, bag.terms_, bag.idf_, weights, bias, card)


def _held_out(texts: list[str], labels: Labels, protocol: Protocol) -> dict[str, dict[str, float]]:
    """The paper's figure, and two that show how much of it is owed to repeats and to length."""
    counts = protocol.tokenizer.count(texts).matrix
    splits = stratified_folds(labels, protocol.folds, protocol.seed)
    [method] = protocol.methods
    outcomes = {"random folds": cross_validate(counts, labels, splits, protocol)[method]}
    groups = near_duplicate_groups(pack_marking_refused(texts))
    with suppress(JuncoError):  # a set may have fewer distinct texts than there are folds
        grouped = stratified_folds(labels, protocol.folds, protocol.seed, groups)
        outcomes["near-duplicates in one fold"] = cross_validate(counts, labels, grouped, protocol)[method]
    lengths = np.array([[len(text)] for text in texts])
    by_length = cross_val_predict(DecisionTreeClassifier(max_depth=2, random_state=0), lengths, labels, cv=splits)
    outcomes["length alone"] = Outcome(by_length, [1])
    figures = {name: outcome.figures(labels) for name, outcome in outcomes.items()}
    return {name: {key: each[key] for key in ("accuracy", "mcc")} for name, each in figures.items()}
