import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

from junco import JuncoError, errors
from junco.methods import catalogue
from junco.methods.catalogue import METHODS, make, select
from junco.methods.encoders import load_encoder
from junco.methods.networks import Pooled
from junco.methods.settings import Settings
from tests.messages import labelled
from tests.tiny_models import tiny_settings

ODD = ["", " ", "🤑", "<b>", "123", "win " * 2000, "Привет 你好"]
# Bigrams of shuffled words say little; the others are pretrained, or take too small steps for so few messages.
WEAK = select(["bigrams-*", "bundled*", "albert", "fusion-finetuned"])


@pytest.mark.parametrize("name", select(["*"]))
def test_every_method_learns_from_raw_text(name, tiny_encoder, tmp_path):
    texts, labels = labelled(160)
    method = clone(make(name, tiny_settings(tiny_encoder, tmp_path, epochs=6)))
    method.fit(texts, np.where(labels, "spam", "ham"))
    texts, labels = labelled(60, seed=1)
    probabilities = method.predict_proba(texts + ODD)
    assert probabilities.sum(1) == pytest.approx(1)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert method.size() > 0
    # A score does not depend on the other messages of its batch.
    assert method.predict_proba(texts[:1])[0] == pytest.approx(probabilities[0], abs=0.02)
    if name not in WEAK:
        assert roc_auc_score(labels, probabilities[:60, 1]) > 0.85


@pytest.mark.parametrize(("name", "network"), [("albert", "model_"), ("fusion-finetuned", "network_")])
def test_fine_tuning_moves_the_encoder_and_learns(name, network, tiny_encoder, tmp_path):
    method = make(name, tiny_settings(tiny_encoder, tmp_path, epochs=30)).fit(*labelled(160))
    texts, labels = labelled(60, seed=1)
    assert roc_auc_score(labels, method.predict_proba(texts)[:, 1]) > 0.85
    tuned = next(module.encoder for module in getattr(method, network).modules() if isinstance(module, Pooled))
    assert not tuned.get_input_embeddings().weight.cpu().equal(load_encoder(tiny_encoder).get_input_embeddings().weight)


def test_a_new_network_gets_enough_steps_on_a_small_file():
    assert make("words-cnn").fit(*labelled(60)).score(*labelled(60, seed=1)) > 0.9


def test_methods_follow_scikit_learns_conventions():
    texts, labels = labelled(90)
    assert cross_val_score(make("char3-lr"), pd.Series(texts), labels, cv=3, scoring="roc_auc").min() > 0.99
    with pytest.raises(NotFittedError):
        make("char3-lr").predict(texts)
    with pytest.raises(JuncoError, match="two classes"):
        make("char3-lr").fit(texts, [True] * 90)
    with pytest.raises(JuncoError, match="message 2: expected text"):
        make("char3-lr").fit(["a", None], [0, 1])
    with pytest.raises(JuncoError, match="put it in a list"):
        make("char3-lr").fit(texts, labels).predict("hello")


def test_an_unknown_method_gets_a_suggestion():
    with pytest.raises(JuncoError, match=r"did you mean char3-lr.*junco lab methods"):
        select(["char3-lrr"])
    assert set(METHODS) - set(select(["*"])) == {"model"}


def test_a_missing_extra_is_named(monkeypatch):
    for module in (catalogue, errors):
        monkeypatch.setattr(module, "find_spec", lambda name: name not in ("torch", "transformers"))
    with pytest.raises(JuncoError, match=r"albert needs.*\[lab\]"):
        make("albert")
    with pytest.raises(JuncoError, match="--fast"):
        make("junco")
    assert make("junco", Settings(fast=True)).tuning is None
    assert make("sentence-svm", Settings(endpoint="http://api.example/v1")).embedder.endpoint
