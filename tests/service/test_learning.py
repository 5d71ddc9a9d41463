import json
import sys
import tempfile
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from junco import Detector
from junco.detector.delta import apply_delta, model_name, take_delta
from junco.errors import JuncoError
from junco.moderation import retraining
from junco.moderation.learning import Learning
from junco.moderation.lesson import Lesson, Upload
from junco.moderation.schema import versions
from junco.moderation.settings import DAY, Settings
from junco.moderation.uploads import read_upload
from junco.text.packing import pack
from junco.training.adapting import adapt
from junco.training.examples import Examples
from junco.training.regression import RegressionSet, scaled
from junco.training.remembering import RememberingEncoder, with_encoder
from junco.training.replay import load_replay
from tests.messages import HAM, PROMO, SCAM
from tests.servers import Client, in_thread, until

VACANCY = "We are hiring a {}! Remote work, flexible hours, salary from ${} a month. Send your CV, DM me to apply"
JOBS = [
    "Python developer",
    "QA engineer",
    "product designer",
    "data analyst",
    "support agent",
    "DevOps engineer",
    "editor",
    "tutor",
]
JOB_SCAMS = [
    "Earn $500 a day from home just by liking videos! No experience needed, daily payouts. Message me on WhatsApp now",
    "Easy part-time job: make $3000 a week from your phone, guaranteed income. Pay a small deposit to start, DM me",
]


def finished(api):
    return until(lambda: (newest := api.call("GET", "/v1/models")[0])["status"] != "running" and newest, 300)


def retrained(model, ham):
    decisions = [(text, "ham", True) for text in ham]
    return retraining.retrain(model, Lesson(None, True, model_name(model), Settings(), None, None, decisions, []))


def export(texts):
    messages = [
        {"id": row, "type": "message", "date": "2024-01-01T10:00:00", "from": "Ann", "text": text}
        for row, text in enumerate(texts)
    ]
    return json.dumps({"name": "Jobs", "type": "private_group", "id": 1, "messages": messages})


@pytest.fixture(autouse=True)
def at_normal_priority(monkeypatch):
    """Or on a busy machine the child would starve."""
    code = "import os, runpy; os.nice = int; runpy.run_module('junco.moderation.retraining', run_name='__main__')"
    monkeypatch.setattr("junco.moderation.learning.CHILD", [sys.executable, "-c", code])


@pytest.fixture
def both_tiers(tmp_path):
    with in_thread(tmp_path / "junco.db", fast=False) as core:
        yield core


def test_a_delta_restores_the_adapted_model_and_shares_the_encoder(detector):
    base, texts = detector.model, [PROMO, SCAM, HAM, "გამარჯობა"]
    weights = np.roll(base.lexical.weights, 1)
    tier = replace(base.escalation.tier, head=base.escalation.tier.head * 0.5)
    adapted = replace(
        base, lexical=replace(base.lexical, weights=weights), escalation=replace(base.escalation, tier=tier)
    )
    restored = apply_delta(base, take_delta(base, adapted))
    assert (
        Detector(restored).score(texts).tolist()
        == Detector(adapted).score(texts).tolist()
        != detector.score(texts).tolist()
    )
    assert restored.escalation.tier.encoder is base.escalation.tier.encoder


def test_a_chat_learns_that_vacancies_are_fine_and_can_roll_back(both_tiers):
    api, other = Client(both_tiers.url, "jobs"), Client(both_tiers.url, "other")
    unseen = VACANCY.format("copywriter", 2700)
    before = [other.check(text)["score"] for text in (unseen, *JOB_SCAMS, HAM)]
    assert api.check(unseen)["action"] != "allow"
    for row, job in enumerate(JOBS):
        api.teach(VACANCY.format(job, 2000 + 500 * row), "ham")
    api.call("POST", "/v1/models/retrain", status=202)
    api.call("POST", "/v1/models/retrain", status=409)
    # Checks go on through the swap, and `check` fails on any that is dropped.
    until(lambda: "+" in api.check(HAM)["model"] or api.call("GET", "/v1/models")[0]["status"] != "running", 300)
    assert finished(api)["status"] == "promoted"
    assert api.check(unseen).items() >= {"action": "allow", "cause": None}.items()
    assert all(api.check(text)["action"] != "allow" for text in JOB_SCAMS)
    assert [other.check(text)["score"] for text in (unseen, *JOB_SCAMS, HAM)] == before
    assert api.call("POST", "/v1/models/rollback")[0]["status"] == "rolled back"
    assert api.check(unseen)["score"] == before[0]
    api.call("POST", "/v1/models/rollback", status=409)


def test_an_export_is_learnt_and_not_kept(core_on_postgresql, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    api, texts = Client(core_on_postgresql.url, "export"), [VACANCY.format(job, 3000) for job in JOBS]
    before = api.check(texts[0])["score"]
    assert api.post("/v1/models/upload?chat=export&label=ham", content=export(texts)).status_code == 202
    version = finished(api)
    assert version["status"] == "promoted" and f"{len(JOBS)} uploaded" in version["note"]
    assert until(lambda: api.check(texts[0])["score"] < before / 2)
    assert not list(tmp_path.iterdir()) and len(api.history()) <= 2


@pytest.mark.parametrize(
    ("content", "label", "cause"),
    [
        (b"", "ham", "the upload: the file is empty"),
        (export([HAM]).encode(), None, "has no labels; if all of it is of one class, give the label ham or spam$"),
        (b"a" * 70_000, "ham", "no message to learn from"),
        (b"label,text\n" + b"ham,hello there\n" * 100_001, None, "may have 100,000 rows"),
    ],
    ids=["empty", "unlabelled", "too long", "too many"],
)
def test_a_bad_upload_is_named(tmp_path, content, label, cause):
    (tmp_path / "upload").write_bytes(content)
    with pytest.raises(JuncoError, match=cause):
        read_upload(Upload(str(tmp_path / "upload"), label))


def test_a_bad_upload_is_refused_at_once_and_not_kept(api, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert "empty" in api.call("POST", "/v1/models/upload", status=400)["error"]
    assert not list(tmp_path.iterdir()) and api.call("GET", "/v1/models") == []


@pytest.mark.skipif(sys.platform != "linux", reason="memory is watched through /proc")
def test_a_reader_that_outgrows_its_memory_is_stopped(api, monkeypatch):
    greedy = "import time; held = b'a' * 60_000_000; time.sleep(60)"
    monkeypatch.setattr("junco.moderation.learning.READER", [sys.executable, "-c", greedy])
    monkeypatch.setattr("junco.moderation.learning._LARGEST_READER", 50)
    assert "over 50 MB of memory" in api.call("POST", "/v1/models/upload", status=400)["error"]


def test_a_model_that_is_worse_on_held_out_decisions_is_not_promoted(fast_detector, monkeypatch):
    def harmful(model, examples, in_full):
        """Right about what it is taught, but taught that the rest of its kind is spam."""
        rest = [text for text in talk if text not in examples.texts]
        return adapt(model, Examples.of(rest, [1] * len(rest)) if rest else examples)

    talk = [HAM, "Thanks, see you all at the station tomorrow", "Does anyone know why the build fails?"]
    monkeypatch.setattr(retraining, "adapt", harmful)
    monkeypatch.setattr(RegressionSet, "toned_down", lambda _, model: (model, 1))
    result = retrained(fast_detector.model, talk)
    assert (result.status, result.delta) == ("rejected", None) and "held out: 0 before, 1 after" in result.note


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_model_that_stays_worse_on_the_regression_set_is_not_promoted(fast_detector, monkeypatch, shift):
    def harmful(model, examples, in_full):
        return replace(model, lexical=replace(model.lexical, bias=model.lexical.bias + shift))

    monkeypatch.setattr(retraining, "adapt", harmful)
    result = retrained(fast_detector.model, [HAM])
    assert (result.status, result.delta) == ("rejected", None) and "nothing changed" not in result.note


@pytest.mark.parametrize("label", [0, 1])
def test_a_worse_model_is_toned_down_until_it_is_no_worse(fast_detector, label):
    base, examples = fast_detector.model, load_replay()[1]
    wrong = examples.texts[examples.labels != label][:6]
    worse, regression = adapt(base, Examples.of(wrong, [label] * 6)), RegressionSet(base, with_promotions=True)
    worse = scaled(base, worse, 8, 8)
    assert regression.compare(worse).is_worse
    toned, kept = regression.toned_down(worse)
    before, after = (Detector(each).decide(pack(examples.texts)).actions for each in (base, toned))
    assert kept < 1 and not regression.compare(toned).misses_more
    assert all((after[~examples.labels] > level).sum() <= (before[~examples.labels] > level).sum() for level in (0, 1))


def test_promotions_count_as_losses_unless_the_chat_allows_them(fast_detector):
    examples = load_replay()[1]
    for ham, counted in ((HAM, examples.labels), (PROMO, examples.scam == 1)):
        assert f" of {counted.sum()}" in retrained(fast_detector.model, [ham]).note


def test_a_remembering_encoder_gives_the_same_and_runs_once(detector):
    encoder, runs = detector.model.escalation.tier.encoder, []
    counting = SimpleNamespace(tokenizer=encoder.tokenizer, embed=lambda *each: runs.append(1) or encoder.embed(*each))
    tier = with_encoder(detector.model, RememberingEncoder(counting)).escalation.tier
    packed = pack([HAM, SCAM, PROMO])
    for unsure in ((0, 0), (-99, 99)) * 2:
        plain = replace(tier, encoder=encoder, unsure=unsure).read(packed)
        assert np.array_equal(replace(tier, unsure=unsure).read(packed), plain)
    assert 3 < len(runs) <= 6


def test_a_restart_ends_a_lost_retraining(core, api):
    with core.database.write() as connection:
        connection.execute(versions.insert().values(id=10**6, chat=api.chat, time=time.time(), status="running"))
    learning = Learning(core.mirror, None)  # as in an import, beside the service
    assert learning.versions(api.chat)[0].status == "running"
    learning.recover()
    assert finished(api)["note"] == "its process was lost"


def test_a_retraining_that_dies_changes_nothing_and_the_schedule_waits_for_news(core, api, monkeypatch):
    monkeypatch.setattr("junco.moderation.learning.CHILD", [sys.executable, "-c", "import os; os._exit(9)"])
    api.call("POST", "/v1/models/retrain", status=409)
    api.teach(HAM, "ham")
    tomorrow = time.time() + DAY + 60
    assert api.chat not in core.learning.due() and api.chat in core.learning.due(tomorrow)
    api.call("POST", "/v1/models/retrain", status=202)
    assert finished(api)["status"] == "failed" and api.check(SCAM)["action"] == "block"
    assert api.chat not in core.learning.due(tomorrow)
    api.teach(PROMO, "ham")
    assert api.chat in core.learning.due(tomorrow)
