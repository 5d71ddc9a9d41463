import pytest

from junco.errors import JuncoError
from junco.text import words
from junco.text.words import Tokenizer


@pytest.mark.parametrize(
    ("options", "text", "terms"),
    [
        ({}, "I don't sell 5g, ПРИВЕТ café 🎉", "don sell 5g привет café"),
        ({}, "ＦＲＥＥ bo\u200bnus 𝐰𝐢𝐧", "free bonus win"),
        ({}, "नमस्ते مرحبا", "नमस्ते مرحبا"),
        ({}, "加微信ok", "加 微 信 加微 微信 ok"),
        ({"english_only": True}, "I don't sell 5g, ПРИВЕТ café b4you", "don sell caf you"),
        ({"emoji": True}, "go🎉 ❤️❤ 🇫🇷 #1", "go 🎉 ❤ 🇫🇷"),
    ],
)
def test_terms(options, text, terms):
    assert Tokenizer(**options).count([text]).terms == sorted(terms.split())


def test_phrases_stay_within_a_message():
    terms, counts = Tokenizer(phrases=3).count(["aa bb aa", "", "bb"])
    assert terms == ["aa", "aa bb", "aa bb aa", "bb", "bb aa"]
    assert counts.toarray().tolist() == [[2, 1, 1, 1, 1], [0] * 5, [0, 0, 0, 1, 0]]


@pytest.mark.parametrize("terms", [None, ["zz", "absent", "aa bb"]])
def test_counting_in_slices_changes_nothing(monkeypatch, terms):
    texts = ["zz yy zz", "", "aa bb 加微", "yy aa bb", "mm"]
    whole = Tokenizer(phrases=2).count(texts, terms)
    monkeypatch.setattr(words, "_SLICE_BYTES", 3)
    sliced = Tokenizer(phrases=2).count(texts, terms)
    assert (sliced.terms, sliced.matrix.toarray().tolist()) == (whole.terms, whole.matrix.toarray().tolist())
    assert sliced.matrix[:, sliced.terms.index("zz")].toarray().ravel().tolist() == [2, 0, 0, 0, 0]


def test_nothing_to_count():
    assert Tokenizer(phrases=2).count(["", "!"]).matrix.shape == (2, 0)
    assert Tokenizer().count([], ["aa"]).matrix.shape == (0, 1)
    with pytest.raises(JuncoError, match="1 to 5"):
        Tokenizer(phrases=0)
