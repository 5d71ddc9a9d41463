import asyncio
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from junco.moderation import checking, likeness
from junco.moderation.judging import Judge
from junco.moderation.messages import Message
from junco.moderation.service import Moderation
from junco.moderation.settings import Settings
from junco.text.packing import MAX_CHARACTERS, pack
from junco.training.replay import load_replay
from tests.messages import HAM, PROMO, SCAM
from tests.servers import Client, until

UNFAMILIAR = "გამარჯობა, როგორ ხარ?"


def test_a_verdict_is_the_librarys(core, fast_detector):
    client = Client(core.url)
    for text in (HAM, SCAM, PROMO, ""):
        assert client.check(text).items() >= fast_detector.check(text).to_dict().items()


def test_a_batch_keeps_its_order_across_chats(api):
    messages = [SCAM, {"text": HAM, "chat": "elsewhere"}, {"text": SCAM, "id": 7, "sender": 12}, HAM]
    verdicts = Client(api.base_url).call("POST", "/v1/check/batch", {"messages": messages, "chat": api.chat})[
        "verdicts"
    ]
    assert [each["action"] for each in verdicts] == ["block", "allow", "block", "allow"]
    assert [(item["message"], item["sender"]) for item in api.history()] == [("7", "12"), (None, None)]
    assert api.call("POST", "/v1/check/batch", {"messages": []}) == {"verdicts": []}


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/check", b"{not json", 400, "malformed"),
        ("/v1/check", b"", 400, "truncated"),
        ("/v1/check", b'{"txt": "a"}', 400, "`text`"),
        ("/v1/check", b'{"text": 5}', 400, "$.text"),
        ("/v1/check", b'{"text": "\xff"}', 400, "UTF-8"),
        ("/v1/check", b'{"text": "\\ud800"}', 400, "JSON"),
        ("/v1/check", b'{"text": "a", "chat": "a\\u0000"}', 400, "$.chat"),
        ("/v1/check", b'{"a": ' + b"[" * 100_000, 400, "nested"),
        ("/v1/check", b'{"text": "%s"}' % (b"a" * (MAX_CHARACTERS + 1)), 400, "65536"),
        ("/v1/check", b" " * (1 << 20) + b"{}", 413, "1,048,576 bytes"),
        ("/v1/check?deadline_ms=soon", b'{"text": "a"}', 400, "deadline_ms"),
        ("/v1/check/batch", b'{"messages": [%s""]}' % (b'"",' * 1000), 400, "1000"),
        ("/v1/feedback", b'{"text": "a", "label": "eggs"}', 400, "label"),
        ("/v1/feedback", b"[" * 100_000, 400, "nested"),
        ("/v1/feedback", b"", 400, "body"),
        ("/v1/decisions", b'{"items": [99999999999999999999], "label": "ham"}', 400, "items"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_with_its_cause(api, path, body, status, cause):
    reply = api.post(path, content=body)
    assert reply.status_code == status and cause in reply.json()["error"]


@pytest.mark.parametrize(("charset", "ending"), [("utf-7", "+2AA-"), ("punycode", "-")])
def test_plain_text_that_could_not_be_stored_or_is_slow_to_decode_is_refused(api, charset, ending):
    reply = api.post(
        "/v1/check", content=f"{SCAM} {ending}", headers={"Content-Type": f"text/plain; charset={charset}"}
    )
    assert reply.status_code == 400 and charset in reply.text


def test_a_long_run_of_combining_marks_is_normalised_in_pieces(monkeypatch):
    lengths = []
    counting = SimpleNamespace(normalize=lambda _, text: lengths.append(len(text)) or text)
    monkeypatch.setattr(likeness, "unicodedata", counting)
    for function in (likeness.repeat_key, likeness.contacts):
        function("a" + "\u0301\u0316" * 30_000)
    assert max(lengths) < 1000


def test_an_allow_does_not_wait_for_the_database(core, api):
    api.configure(keep_allowed=True)
    with core.database.write():
        assert api.check(HAM, sender="ann")["action"] == "allow"
    assert until(api.history)[0]["state"] == "allowed"


def test_metrics_and_drift_count_checks_and_overturned_verdicts(any_core, any_api):
    any_api.check(HAM)
    any_api.decide(any_api.check(SCAM)["item"], "ham")
    day = until(lambda: [each for each in any_api.call("GET", "/v1/drift") if each["last_day"]["checked"] == 2])
    assert day[0]["last_day"].items() >= {"block": 1, "decided": 1, "overturned": 1}.items()
    metrics = any_api.get("/metrics").text
    assert f'junco_share{{chat="{any_api.chat}",of="flagged",period="last_day"}} 0.5' in metrics
    assert 'junco_checks_total{action="block",degraded="no",tier="lexical"}' in metrics


def test_what_is_settled_on_the_loop_never_needs_the_semantic_tier(detector):
    texts = [*load_replay()[1].texts[:300], f"{HAM} {HAM} {HAM} {SCAM} {HAM} {HAM}"]
    escalation = replace(detector.model.escalation, tier=replace(detector.model.escalation.tier, encoder=None))
    deferred = Judge(replace(detector.model, escalation=escalation), "", Settings()).outcomes(
        texts, pack(texts), defer=True
    )
    settled = {text: outcome for text, outcome in zip(texts, deferred, strict=True) if outcome.tier == "lexical"}
    assert len(settled) > 20
    assert [*settled.values()] == Judge(detector.model, "", Settings()).outcomes([*settled], pack([*settled]))


def test_the_cascade_gives_way_to_deadlines_and_overload(tmp_path, detector, fast_detector, monkeypatch):
    free, judge = threading.Event(), checking._judge
    monkeypatch.setattr(checking, "_judge", lambda cases, **how: (how or free.wait(20)) and judge(cases, **how))
    monkeypatch.setattr(checking, "_MOST_ESCALATED", 100)

    texts = load_replay()[1].texts[:100]
    settled = texts[~detector.explained(pack(texts), defer=True)[0].escalated][0]

    async def scenario():
        async with Moderation(str(tmp_path / "junco.db")).running() as core:
            late = (await core.check([Message(UNFAMILIAR)], 0.01))[0]
            assert (late.degraded, late.tier, late.score) == (
                "deadline",
                "lexical",
                fast_detector.check(UNFAMILIAR).score,
            )
            stuck = asyncio.create_task(core.check([Message(UNFAMILIAR)] * 2, 20))
            started = time.monotonic()
            assert (await core.check([Message(settled)]))[0].degraded is None
            assert not stuck.done() and time.monotonic() - started < 10
            free.set()
            assert [(each.tier, each.degraded) for each in await stuck] == [("semantic", None), ("lexical", "overload")]
            for text in (settled, HAM, SCAM, PROMO, UNFAMILIAR):
                outcome, verdict = (await core.check([Message(text)], 20))[0], detector.check(text)
                assert (outcome.score, outcome.action, outcome.tier) == (verdict.score, verdict.action, verdict.tier)

    asyncio.run(scenario())
