import json

import numpy as np
import pytest

from junco.chats.set_model import SetModel
from junco.chats.set_training import train_sets
from junco.errors import JuncoError
from junco.methods.informed_bag import InformedBagOfWords
from tests.talk import talk


@pytest.fixture(scope="module")
def model():
    sets = {"shop": talk("cards", 80, 0), "birds": talk("birds", 800, 1)}
    return train_sets(sets, InformedBagOfWords(20, phrases=2, idf=True))


def test_sets_are_sampled_to_equal_size(model):
    assert (model.card["available"], model.card["sampled"]) == ({"shop": 80, "birds": 800}, 80)
    scores, known = model.score(["sell card", "nest wing", "unheard of"])
    assert scores[0] > 0.7 > scores[2] > 0.3 > scores[1]
    assert known[2] == 0
    accuracies = {name: figures["accuracy"] for name, figures in model.card["held_out"].items()}
    assert accuracies["random folds"] > 0.9
    assert accuracies["length alone"] < 0.65


def test_a_saved_model_scores_the_same(model, tmp_path):
    model.save(tmp_path / "model")
    texts = talk("cards", 20, 5)
    assert np.array_equal(SetModel.load(tmp_path / "model").score(texts)[0], model.score(texts)[0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"junco_chats_format": 2}, "upgrade junco"),
        ({"weights": [1.0]}, "damaged"),
        ({"bias": float("nan")}, "damaged"),
        ({"names": ["one"]}, "damaged"),
        ({"tokenizer": {"phrases": 10**9, "english_only": False, "emoji": False}}, "damaged"),
        ({"tokenizer": {"phrases": 2, "english_only": "false", "emoji": False}}, "damaged"),
        ({"tokenizer": {}}, "damaged"),
        ({"junco_chats_format": "one"}, "damaged"),
        ({"blocks": "false"}, "damaged"),
        ({"names": "ab"}, "damaged"),
        ({"names": ["a", "\ud800"]}, "damaged"),
        ({"terms": ["aa", "aa"], "weights": [1, 1], "idf": None}, "damaged"),
        ({"terms": ["aa", "bb"], "weights": [1e308, -1e308], "idf": None}, "damaged"),
        ({"terms": ["aa"], "weights": [1], "idf": [0]}, "damaged"),
    ],
)
def test_a_spoilt_model_is_refused(model, tmp_path, change, cause):
    path = tmp_path / "model"
    model.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(JuncoError, match=cause):
        SetModel.load(path)


def test_a_bot_with_one_text_has_no_figure_for_unseen_texts():
    model = train_sets({"bot": ["fresh nest here"] * 50, "people": talk("birds", 50, 0)}, InformedBagOfWords())
    assert list(model.card["held_out"]) == ["random folds", "length alone"]
    with pytest.raises(JuncoError, match="'bot' has 2 blocks"):
        train_sets({"bot": ["nest"] * 2, "people": talk("birds", 50, 0)}, InformedBagOfWords())
