import numpy as np
import pytest

from junco import Detector
from junco.text.packing import pack
from junco.training.adapting import adapt, with_budget
from junco.training.examples import Examples
from junco.training.regression import MOST_NEW_MISSES
from junco.training.replay import load_replay
from junco.training.workflow import train_and_measure
from tests.messages import HAM, PROMO, SCAM, labelled

RAFFLE = "Club raffle! Win a free {}, claim your ticket now and get a bonus entry. Offer ends {}"
LURE = "the {} heron flies at dusk, ask the keeper about marsh lanterns"


def flagged_share(model, texts):
    return (Detector(model).decide(pack(texts)).actions > 0).mean()


def test_ham_alone_is_learnt_and_scams_are_still_caught(any_detector):
    taught = [RAFFLE.format(*each) for each in [("hamper", "Friday"), ("bike", "Monday"), ("cake", "soon")]]
    adapted = Detector(adapt(any_detector.model, Examples.of(taught, [0, 0, 0])))
    similar = RAFFLE.format("kettle", "Sunday")
    assert any_detector.check(similar).flagged and not adapted.check(similar).flagged
    assert adapted.check(SCAM).flagged
    assert adapted.thresholds == any_detector.thresholds


def test_one_spam_is_learnt_and_newcomers_are_still_allowed(any_detector):
    adapted = Detector(adapt(any_detector.model, Examples.of([LURE.format("grey")], [1])))
    assert not any_detector.check(LURE.format("grey")).flagged and adapted.check(LURE.format("grey")).flagged
    assert not any(each.flagged for each in adapted.check_many([HAM, "Hi all, how do I install this on Windows?"]))


def test_spam_that_is_mostly_repeats_can_be_taught(fast_detector):
    flood = "🐸🌵🎺 " * 12
    adapted = Detector(adapt(fast_detector.model, Examples.of([flood], [1])))
    assert not fast_detector.check(flood).flagged and adapted.check(flood).flagged


def test_a_kind_can_be_taught(any_detector):
    adapted = adapt(any_detector.model, Examples.of([PROMO], [1], ["scam"]))
    assert Detector(adapted, allow_promotions=True).check(PROMO).flagged


def test_the_figures_are_for_the_thresholds_that_ship(fast_detector):
    texts, _ = labelled(2400)
    noise = np.arange(len(texts)) % 5 == 0
    spammy = [f"{SCAM[:40]} {text}" if row % 2 else text for row, text in enumerate(texts)]
    trained = train_and_measure(Examples.of(spammy, noise), fast_detector.model, budget=0.05)
    assert trained.held_out["actions"]["ham"]["allow"]["share"] >= 0.95


def test_adapting_moves_both_tiers_and_leaves_the_base_alone(detector):
    base, before = detector.model, detector.score([PROMO, SCAM])
    adapted = adapt(base, Examples.of([PROMO], [0]))
    assert adapted.lexical.logits(pack([PROMO])) < base.lexical.logits(pack([PROMO])) - 2
    assert not np.array_equal(adapted.escalation.tier.head, base.escalation.tier.head)
    assert detector.score([PROMO, SCAM]).tolist() == before.tolist()
    assert adapted.has_seen(pack([PROMO.upper(), HAM])).tolist() == [True, False]


def test_spam_given_as_ham_cannot_wreck_the_model(fast_detector):
    replay, regression = load_replay()
    spam = replay.texts[replay.labels]
    adapted = adapt(fast_detector.model, Examples.of(spam, np.zeros(len(spam))))
    assert adapted.card["adaptations"][-1]["toned_down"]
    before, after = (
        flagged_share(each, regression.texts[regression.labels]) for each in (fast_detector.model, adapted)
    )
    assert after >= before - MOST_NEW_MISSES


def test_a_tighter_budget_flags_less(fast_detector):
    texts = load_replay()[1].texts
    tight, usual, loose = (flagged_share(with_budget(fast_detector.model, each), texts) for each in (0.001, None, 0.05))
    assert tight < usual < loose


@pytest.mark.parametrize(("count", "measured"), [(30, False), (300, True)])
def test_figures_come_only_from_enough_held_out_rows(fast_detector, count, measured):
    trained = train_and_measure(Examples.of(*labelled(count)), fast_detector.model)
    assert (trained.held_out is not None) == measured
    if measured:
        assert trained.held_out["messages"] == pytest.approx(count / 5, abs=5)
        assert trained.held_out["brier"] < trained.before["brier"]
        again = train_and_measure(Examples.of(*labelled(count)), trained.model)
        assert (again.seen_in_training, again.held_out) == (count, None)
