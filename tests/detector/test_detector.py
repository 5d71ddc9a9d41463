import pickle
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from junco import Detector, JuncoError
from junco.detector.cascade import Blend
from junco.detector.policy import Policy
from junco.detector.semantic import WINDOW, windows
from junco.text.features import extract_all
from junco.text.packing import MAX_CHARACTERS, pack
from junco.training.lexical import feature_matrix
from junco.training.remembering import with_encoder
from junco.training.replay import load_replay
from tests.messages import HAM, PROMO, SCAM
from tests.strategies import any_text

around_spam = st.one_of(any_text, st.tuples(any_text, any_text).map(lambda pair: f"{pair[0][:9]} {SCAM} {pair[1][:9]}"))


def test_the_three_kinds_of_message(any_detector):
    scam, promo, ham = any_detector.check_many([SCAM, PROMO, HAM])
    assert (scam.flagged, scam.kind, promo.flagged, promo.kind) == (True, "scam", True, "promo")
    assert (ham.action, ham.kind, ham.reasons) == ("allow", None, [])
    assert ham.score < 0.1 and scam.score > 0.9


@settings(deadline=None, max_examples=60)
@given(st.lists(around_spam, max_size=5))
def test_every_call_gives_the_same_verdict(any_detector, texts):
    verdicts = any_detector.check_many(texts)
    assert verdicts == [any_detector.check(text) for text in texts]
    assert any_detector.score(texts).tolist() == [verdict.score for verdict in verdicts]
    for text, verdict, row in zip(texts, verdicts, any_detector.judge(texts).to_pylist(), strict=True):
        if not any("\ud800" <= char <= "\udfff" for char in text):
            assert row == verdict.to_dict() | {"error": None}


@settings(deadline=None, max_examples=100)
@given(around_spam)
def test_reasons_are_disjoint_spans_of_the_original_strongest_first(any_detector, text):
    verdict = any_detector.check(text)
    assert 0 <= verdict.score <= 1
    assert bool(verdict.reasons) == verdict.flagged
    assert all(reason.text == text[reason.start : reason.end] != "" for reason in verdict.reasons)
    weights = [reason.weight for reason in verdict.reasons]
    assert weights == sorted(weights, reverse=True)
    covered = [place for reason in verdict.reasons for place in range(reason.start, reason.end)]
    assert len(covered) == len(set(covered))


def test_leaving_out_the_reasons_changes_nothing_else(any_detector):
    texts = [SCAM, HAM, None, PROMO]
    expected = [row | {"reasons": []} for row in any_detector.judge(texts).to_pylist()]
    assert any_detector.judge(texts, reasons=False).to_pylist() == expected


def test_reasons_point_into_disguised_text(fast_detector):
    text = "😀 Oh ﬁne… ᴄʟᴀɪᴍ your fr\u200bee b\u2062onus"
    assert any("fr\u200bee" in each.text or "ᴄʟᴀɪᴍ" in each.text for each in fast_detector.check(text).reasons)


def test_scoring_uses_the_features_that_training_does(fast_detector):
    tier = fast_detector.model.lexical
    expected = feature_matrix([SCAM, HAM]) @ (tier.weights / 512) + tier.bias
    assert tier.logits(pack([SCAM, HAM])) == pytest.approx(expected, abs=1e-4)


def test_repeats_add_little_outside_prose(fast_detector):
    tier = fast_detector.model.lexical
    texts = [" ".join(f"Ann 07700900{number:03}" for number in range(40)), " ".join([PROMO] * 5)] * 2
    counted = []
    for text in texts:
        features, uses = np.unique(extract_all(pack([text]))[0], return_counts=True)
        weights = tier.weights[features] / 512 / np.sqrt(uses.sum())
        counted.append((tier.bias + weights @ uses, max(tier.bias + weights @ uses.clip(max=2), 0) + 1))
    assert all(limited < plain for plain, limited in counted)
    assert tier.logits(pack(texts)) == pytest.approx([counted[0][1], counted[1][0]] * 2)


@pytest.mark.parametrize("items", [6, 20, 100])
def test_honest_lists_and_keys_are_not_blocked(any_detector, items):
    random = Random(items)
    makers = [
        lambda: str(random.randrange(10**5)),
        lambda: ".".join(map(str, random.randbytes(4))),
        lambda: f"{random.choice(['Ann', 'Raj', 'Kim'])} 07700 900{random.randrange(1000):03}",
        lambda: f"{random.choice(['fuel', 'hotel', 'food'])} £{random.randrange(200)}.50",
    ]
    texts = ["\n".join(make() for _ in range(items)) for make in makers]
    texts.append(f"here's my key: ssh-rsa {b64encode(random.randbytes(4 * items)).decode()} me@laptop")
    assert "block" not in [verdict.action for verdict in any_detector.check_many(texts)]


def test_the_semantic_tier_credits_what_it_relied_on(detector):
    tier = detector.model.escalation.tier
    parts = ["we met at the library yesterday. ", "earn 500 dollars a day from home, dm me. ", "the weather was nice"]
    packed = pack(["".join(parts)])
    credit = tier.credit(packed)[1:-1]
    before, pitch, after = (each.sum() for each in np.split(credit, np.cumsum([*map(len, parts[:2])])))
    assert max(before, after) < 0 < pitch
    early = replace(tier, unsure=(99, 99)).read(packed).logit[0]
    assert credit.sum() == pytest.approx(early, abs=0.6)  # all but the opening and closing tokens' share


def test_a_semantic_verdict_rests_on_its_reasons(detector):
    text = "Earn 500 a day from home, DM me"
    verdict = detector.check(text)
    _, start, end, _ = verdict.reasons[0]
    assert verdict.tier == "semantic"
    assert detector.check(text[:start] + text[end:]).score < verdict.score - 0.05


def test_deferring_settles_the_same_messages_without_the_encoder(detector):
    talk = "We walked along the river and talked about the garden and the kids. " * 3
    texts = [*load_replay()[1].texts[:150], *(talk + text for text in load_replay()[1].texts[:60]), ""]
    whole, _ = detector.explained(pack(texts))
    deferred, _ = Detector(with_encoder(detector.model, None)).explained(pack(texts), defer=True)
    settled = ~deferred.escalated
    assert 20 < settled.sum() < len(texts) - 20
    assert all(np.array_equal(each[settled], other[settled]) for each, other in zip(whole, deferred, strict=True))
    assert not deferred.actions[~settled].any()


@pytest.mark.parametrize("place", [0, 20, 40])
def test_a_pitch_is_found_anywhere_in_a_long_message(detector, place):
    talk = [f"On day {day} we walked along the river and talked about the garden and the kids." for day in range(40)]
    assert not detector.check(" ".join(talk)).flagged
    assert detector.check(" ".join([*talk[:place], SCAM, *talk[place:]])).flagged


def test_a_timetable_does_not_hide_a_pitch(detector):
    times = " ".join(f"{6 + minutes // 60}:{minutes % 60:02}" for minutes in range(0, 900, 25))
    assert [verdict.flagged for verdict in detector.check_many([times, f"{SCAM} {times}"])] == [False, True]


@given(st.integers(0, 2000))
def test_windows_cover_every_token(tokens):
    parts = [range(tokens)[window] for window in windows(tokens)]
    assert {token for part in parts for token in part} == set(range(tokens))
    assert max(map(len, parts)) <= WINDOW


def test_plain_talk_is_settled_and_unfamiliar_text_is_escalated(detector):
    assert detector.check("ok thanks, I will try that tomorrow").tier == "lexical"
    assert detector.check("გამარჯობა, როგორ ხარ? ხვალ შევხვდებით").tier == "semantic"


@pytest.mark.parametrize(
    "text",
    [
        "今天晚上一起吃饭吗？我六点下班",
        "السلام عليكم، هل وصلت إلى البيت؟",
        "कल सुबह स्टेशन पर मिलते हैं, देर मत करना",
        "Привіт, ти сьогодні будеш удома ввечері?",
        "482913 is your verification code. Do not share it with anyone.",
        "",
        " ",
    ],
)
def test_ordinary_messages_are_allowed(any_detector, text):
    assert any_detector.check(text).action == "allow"


def test_a_script_without_both_classes_is_never_blocked(fast_detector):
    eager = replace(fast_detector.model, policy=Policy(0.01, [0.0] * 101))
    assert Detector(eager).check(SCAM).action == "block"
    assert Detector(replace(eager, scripts={"Latin": [0, 1000]})).check(SCAM).action == "review"


@pytest.mark.parametrize(("log_odds", "action"), [(4.0, "review"), (5.0, "block")])
def test_a_promotion_is_blocked_only_when_nearly_certain(fast_detector, log_odds, action):
    model = replace(fast_detector.model, blend=Blend(0, 0, log_odds), policy=Policy(0.01, [0.0] * 101))
    assert [verdict.action for verdict in Detector(model).check_many([SCAM, PROMO])] == ["block", action]


def test_allowing_promotions_still_flags_scams():
    scam, promo = Detector.load(allow_promotions=True).check_many([SCAM, PROMO])
    assert scam.flagged
    assert (promo.action, promo.kind, promo.reasons) == ("allow", "promo", [])


def test_an_overlong_message_is_refused_or_marked(fast_detector):
    long = "a" * (MAX_CHARACTERS + 1)
    with pytest.raises(JuncoError, match="message 2: too long"):
        fast_detector.score([HAM, long])
    rows = fast_detector.judge(pl.Series([SCAM, long, None, HAM])).to_pylist()
    assert [row["action"] is None for row in rows] == [row["score"] is None for row in rows] == [0, 1, 1, 0]
    assert [bool(row["error"]) for row in rows] == [0, 1, 1, 0]


def test_the_longest_messages_are_judged(any_detector):
    scores = any_detector.score(["…" * MAX_CHARACTERS, "a." * (MAX_CHARACTERS // 2), "½" * MAX_CHARACTERS])
    assert np.isfinite(scores).all()


def test_a_detector_works_across_threads_and_processes(detector):
    texts = [SCAM, PROMO, HAM] * 5
    expected = detector.check_many(texts)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(detector.check, texts)) == expected
    assert pickle.loads(pickle.dumps(detector)).check_many(texts) == expected
