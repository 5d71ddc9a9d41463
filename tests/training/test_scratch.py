from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from tokenizers import Tokenizer, models, pre_tokenizers

from junco import Detector, JuncoClassifier, JuncoError, errors
from junco.evaluation.splits import stratified_folds
from junco.text.packing import pack
from junco.training.examples import Examples
from junco.training.exporting import export
from junco.training.finetuning import finetune
from junco.training.scratch import train_from_scratch
from junco.training.tuning import Tuning
from junco.training.validation import cross_validate
from junco.training.vocabulary import prune_vocabulary
from tests.messages import labelled


def test_the_classifier_works_in_a_pipeline_and_cross_validation():
    texts, labels = labelled(120)
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["text"]]), JuncoClassifier())
    names = np.where(labels, "spam", "ham")
    assert cross_val_score(pipeline, pd.DataFrame({"text": texts}), names, cv=3, scoring="roc_auc").min() > 0.99


@pytest.mark.parametrize(("spam", "spam_label"), [("junk", None), ("bad", "bad")])
def test_the_classifier_knows_which_label_is_spam(spam, spam_label):
    texts, labels = labelled(90)
    classifier = clone(JuncoClassifier(spam_label=spam_label)).fit(texts, np.where(labels, spam, "normal"))
    assert classifier.predict(["win a cash prize", "lunch at home"]).tolist() == [spam, "normal"]
    assert (
        classifier.predict_proba(["win a cash prize"])[0, 0]
        == classifier.detector_.check("win a cash prize").score
        > 0.5
    )


def test_shuffled_labels_give_chance_and_honest_probabilities():
    texts, labels = labelled(450)
    examples = Examples.of(texts, np.random.default_rng(0).permutation(labels))
    figures = cross_validate(train_from_scratch, examples, stratified_folds(examples.labels, 3))
    assert 0.4 < figures["auc"] < 0.6
    assert figures["brier"] == pytest.approx(2 / 9, abs=0.02)
    assert figures["actions"]["ham"]["allow"]["share"] > 0.96


def test_one_class_is_refused():
    with pytest.raises(JuncoError, match="0 spam and 2 ham"):
        train_from_scratch(Examples.of(["a", "b"], [0, 0]))


def test_without_the_lab_extra_the_semantic_tier_is_refused(monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    with pytest.raises(JuncoError, match=r"`lab` extra.*--fast"):
        train_from_scratch(Examples.of(*labelled(30)), Tuning())


def test_a_fine_tuned_encoder_learns_and_its_int8_graph_agrees(tiny_encoder):
    network = finetune(Examples.of(*labelled(300)), Tuning(tiny_encoder, epochs=8, learning_rate=3e-3))
    texts, labels = labelled(60, seed=1)
    tier = export(network)
    for unsure, embeddings in zip([(99, 99), (-99, 99)], network(network.token_ids(texts)), strict=True):
        logits = replace(tier, unsure=unsure).read(pack(texts)).logit
        assert ((logits > 0) == labels).mean() > 0.95
        assert logits == pytest.approx(network.head(embeddings)[:, 0].detach().numpy(), abs=0.2)


def test_both_tiers_train_from_an_encoder_folder(tiny_encoder):
    detector = Detector(train_from_scratch(Examples.of(*labelled(300)), Tuning(tiny_encoder, learning_rate=3e-3)))
    texts, labels = labelled(60, seed=1)
    assert ((detector.score(texts) >= 0.5) == labels).mean() > 0.95
    assert detector.check("zzz qqq xxx").tier == "semantic"


def test_a_pruned_vocabulary_keeps_every_letter_and_the_pieces_in_use():
    pieces = ["<unk>", "▁", *"abcя", "▁AB", "▁ba", "▁cc", "▁abc"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0 - rank / 100) for rank, piece in enumerate(pieces)], 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens(["<unk>"])
    pruned, kept = prune_vocabulary(tokenizer, ["abc abc"], size=8)
    assert [pieces[id_] for id_ in kept] == ["<unk>", "▁", *"abcя", "▁ba", "▁abc"]
    assert pruned.encode("abc я cc").tokens == ["▁abc", "▁", "я", "▁", "c", "c"]
