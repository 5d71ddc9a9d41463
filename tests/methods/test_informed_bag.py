from collections import Counter
from math import log

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from junco.errors import JuncoError
from junco.methods.informed_bag import InformedBagOfWords
from tests.talk import TOPICS, talk

BIRDS, CARDS = [*talk("birds", 100, 0), "unshared"], talk("cards", 100, 1)
TEXTS, LABELS = BIRDS + CARDS, [0] * len(BIRDS) + [1] * len(CARDS)


def test_scores_follow_the_papers_formula_over_shared_words():
    cards, birds = (Counter(" ".join(texts).split()) for texts in (CARDS, BIRDS))
    shares = {word: (cards[word] / cards.total(), birds[word] / birds.total()) for word in cards & birds}
    bag = InformedBagOfWords(50).fit(TEXTS, LABELS)
    expected = {word: p * log(p / q) - q * log(q / p) for word, (p, q) in shares.items()}
    assert dict(zip(bag.terms_, bag.scores_, strict=True)) == pytest.approx(expected)
    assert "unshared" not in bag.terms_


def test_both_tails_are_kept_whichever_class_is_first():
    bag = InformedBagOfWords(12).fit(TEXTS, LABELS)
    assert bag.terms_ == sorted(TOPICS["birds"] + TOPICS["cards"])
    assert InformedBagOfWords(12).fit(TEXTS, 1 - np.array(LABELS)).terms_ == bag.terms_


def test_idf_is_scikit_learns_and_comes_from_the_training_texts():
    bag = InformedBagOfWords(20, idf=True).fit(TEXTS, LABELS)
    new = [*talk("birds", 5, 9), "nothing known"]
    expected = TfidfVectorizer(vocabulary=bag.terms_).fit(TEXTS).transform(new)
    assert bag.transform(new).toarray() == pytest.approx(expected.toarray())


@pytest.mark.parametrize(
    ("option", "usual", "opposite"), [({"phrases": 2}, "aa bb", "bb aa"), ({"emoji": True}, "aa bb 🎉", "aa bb 💳")]
)
def test_phrases_and_emoji_tell_apart_what_words_cannot(option, usual, opposite):
    texts, labels = [usual] * 9 + [opposite] * 10 + [usual], [0] * 10 + [1] * 10
    accuracies = [
        make_pipeline(InformedBagOfWords(**options), LogisticRegression()).fit(texts, labels).score(texts, labels)
        for options in ({}, option)
    ]
    assert accuracies == [0.5, 0.9]


def test_a_table_of_one_column_is_read_as_its_rows():
    assert InformedBagOfWords().fit_transform(pd.DataFrame({"text": TEXTS}), LABELS).shape[0] == len(TEXTS)


def test_it_can_be_tuned_in_a_pipeline():
    pipeline = make_pipeline(InformedBagOfWords(), LogisticRegression())
    search = GridSearchCV(pipeline, {"informedbagofwords__percentile": [1, 12]}).fit(TEXTS, LABELS)
    assert search.best_params_ == {"informedbagofwords__percentile": 12}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize(
    ("percentile", "texts", "labels", "cause"),
    [
        (10, ["aa", "bb"], [0, 1], "share no words"),
        (10, ["aa", ""], [0, 1], "share no words"),
        (10, ["aa", "aa"], [1, 1], "two classes"),
        (60, ["aa", "aa"], [0, 1], "at most 50"),
    ],
)
def test_bad_input(percentile, texts, labels, cause):
    with pytest.raises(JuncoError, match=cause):
        InformedBagOfWords(percentile).fit(texts, labels)
