import time
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from junco.moderation import schema
from junco.moderation.drift import drift
from junco.moderation.masking import mask_codes
from junco.moderation.messages import Message, Outcome
from junco.moderation.retention import expire
from junco.moderation.settings import DAY, HOUR
from junco.moderation.storing import Entry, store
from tests.messages import HAM, SCAM
from tests.servers import Client

NOTICE = "Thanks all for coming yesterday, I have put the notes from our meeting at {} if anyone needs them"


def test_the_migrations_make_the_schema(any_core):
    with any_core.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_only_flagged_messages_are_stored_and_a_retry_only_once(any_api):
    assert not any_api.check(HAM, id="1")["recorded"]
    first, retry, edit = (any_api.check(text, id="2", sender="bob") for text in (SCAM, SCAM, SCAM + " now\0"))
    assert first["recorded"] and first["item"] == retry["item"] != edit["item"]
    newest, oldest = any_api.history()
    assert (oldest["text"], oldest["state"], oldest["model"]) == (SCAM, "blocked", first["model"])
    assert [each["text"] for each in oldest["reasons"]] == [each["text"] for each in first["reasons"]]
    assert any_api.history(search="PAY NOW") == [newest] and any_api.history(search="%") == []
    assert any_api.history(before=newest["id"]) == [oldest]


def test_a_decision_applies_to_repeats_in_its_chat_until_undone(any_api):
    item = any_api.check(SCAM)["item"]
    assert any_api.decide(item, "ham")[0]["decided_by"] == "admin"
    assert "already decided" in any_api.decide(item, "spam", 409)["error"]
    repeat = any_api.check(SCAM.replace("Your parcel", "YOUR  parcel"))
    assert (repeat["action"], repeat["tier"], repeat["reasons"]) == ("allow", "memory", []) and repeat["score"] > 0.5
    assert any_api.check(SCAM.replace("post-", "parcel-"))["action"] == "block"
    assert Client(any_api.base_url, "another").check(SCAM)["action"] != "allow"
    any_api.call("POST", "/v1/decisions/undo", {"items": [item]})
    assert any_api.check(SCAM)["action"] == "block"
    assert [event["what"] for event in any_api.call("GET", "/v1/events", item=item)] == ["undo", "ham"]


@pytest.mark.parametrize(
    ("contact", "other"),
    [
        ("a.notes.example", "b.notes.example"),
        ("notes.example", "nоtes.example"),
        ("@anns_notes", "@bobs_notes"),
        ("t.me/anns", "t.me/bobs"),
        ("t.me/joinchat/anns", "t.me/joinchat/bobs"),
        ("＠anns_notes", "＠bobs_notes"),
        ("the desk, or text 8007", "the desk, or text 8118"),
        ("202 555 0100", "202 555 0199"),
    ],
)
def test_a_variant_is_only_reviewed_and_only_with_the_same_contacts(api, contact, other):
    api.configure(review_above=1, block_above=1)
    api.teach(NOTICE.format(contact), "spam")
    texts = NOTICE.format(contact), NOTICE.format(contact).replace("Thanks", "Thank you"), NOTICE.format(other)
    assert [api.check(text)["action"] for text in texts] == ["block", "review", "allow"]


def test_memory_passes_over_short_texts_and_expires(api, monkeypatch):
    for text in ("thanks, see you", HAM):
        api.teach(text, "spam")
    assert [api.check(text)["action"] for text in ("thanks, see you", HAM)] == ["allow", "block"]
    tomorrow = time.time() + DAY + 1
    monkeypatch.setattr("junco.moderation.memory.time", type("Clock", (), {"time": lambda: tomorrow}))
    assert api.check(HAM)["action"] == "allow"


def test_memory_holds_only_so_many_characters(any_api, monkeypatch):
    monkeypatch.setattr("junco.moderation.items._MOST_DECIDED_CHARACTERS", len(HAM) + len(SCAM))
    texts = NOTICE.format("the desk"), SCAM, HAM
    for text in texts:
        any_api.teach(text, "ham")
    assert [any_api.check(text)["tier"] for text in texts] == ["lexical", "memory", "memory"]


def test_a_sender_may_appeal_once(any_api):
    item = any_api.check(SCAM, sender="bob")["item"]
    path = f"/v1/items/{item}/appeal"
    any_api.call("POST", path, {"sender": "eve"}, 404)
    assert any_api.call("GET", "/v1/queue")["total"] == 0
    any_api.call("POST", path, {"sender": "bob"})
    assert any_api.call("GET", "/v1/queue")["groups"][0][0]["id"] == item
    any_api.decide(item, "spam")
    any_api.call("POST", path, {"sender": "bob"}, 409)


def test_the_queue_is_by_risk_and_groups_only_what_leads_to_one_place(api):
    api.configure(review_above=0, block_above=1)
    for text in (HAM, SCAM, "Hello! " + SCAM, SCAM.replace("redelivery", "redeliver")):
        api.check(text)
    groups = api.call("GET", "/v1/queue")["groups"]
    assert sorted(map(len, groups)) == [1, 1, 2] and groups[-1][0]["text"] == HAM


def test_rules(any_api):
    def add(action, kind, value):
        return any_api.call("POST", "/v1/rules", {"action": action, "kind": kind, "value": value})["id"]

    rule = add("block", "phrase", "Ten Minutes")
    add("block", "domain", "https://notes.example/x")
    add("block", "domain", "example.com")
    add("block", "sender", "eve")
    add("allow", "domain", "post-redelivery.example")
    add("allow", "sender", "ann")
    disguised = any_api.check("Running TЕN  minutes late")
    assert (disguised["action"], disguised["tier"], disguised["reasons"][0]["text"]) == (
        "block",
        "rule",
        "TЕN  minutes",
    )
    for text, sender, action in [
        ("I have written minutes for the meeting", None, "allow"),
        (NOTICE.format("my.notes.example"), None, "block"),
        (NOTICE.format("exam\u200bple.com"), None, "block"),
        (SCAM + " or http://3221225985/pay", None, "block"),
        ("see you", "eve", "block"),
        (SCAM, None, "allow"),
        (SCAM + " or fee-due.example", None, "block"),
        (SCAM.replace("post-", "pоst-"), None, "block"),
        (SCAM.replace(".example", ".example.net"), None, "block"),
        (SCAM.replace("post-", "p-"), "ann", "allow"),
        (HAM, "ann", "block"),
    ]:
        assert any_api.check(text, sender=sender)["action"] == action, text
    any_api.call("DELETE", f"/v1/rules/{rule}", status=204)
    assert any_api.check(HAM)["action"] == "allow"


def test_a_burst_takes_three_senders(api):
    senders = ("ann", "ann", "bob", "bob", "cat")
    actions = [api.check(NOTICE.format(f"desk {row}"), sender=name)["action"] for row, name in enumerate(senders)]
    assert actions == ["allow"] * 4 + ["review"]
    assert api.check(HAM, sender="dan")["action"] == "allow"


def test_a_gateway_has_no_bursts_and_counts_a_campaign(any_api):
    any_api.configure(profile="gateway")
    assert {any_api.check(HAM, sender=name)["action"] for name in "abcd"} == {"allow"}
    campaign = [{"text": f"{name}: {SCAM}", "id": name} for name in ("Ann", "Bob", "Cat", "Dan")]
    for messages in (campaign[:2], campaign, [SCAM.replace("post-", "parcel-")]):
        any_api.call("POST", "/v1/check/batch", {"messages": messages})
    assert [(item["copies"], item["state"]) for item in any_api.history()] == [(1, "open"), (4, "open")]


@pytest.mark.parametrize("contact", ["202 555 01{}", "+44 7700 9001{}", "bank-482{}.example", "@help4829{}"])
def test_masking_does_not_merge_messages_with_other_contacts(api, contact):
    api.configure(profile="gateway", review_above=0, block_above=1)
    for ending in ("00", "99"):
        api.check(f"Your bank: to verify a payment that we have just put on hold, contact {contact.format(ending)}")
    assert [len(group) for group in api.call("GET", "/v1/queue")["groups"]] == [1, 1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"watchonly": True}, "there is no setting watchonly; there are profile, watch_only"),
        ({"mute_after": "x"}, "mute_after must be a whole number from 0 to 100"),
        ({"block_above": 95}, "block_above must be a number from 0 to 1"),
        ({"profile": "sms"}, "profile must be chat or gateway"),
        ({"notices": None}, "notices must be true or false"),
        ({"review_above": 0.9}, "review_above must not be higher than block_above"),
    ],
)
def test_a_bad_setting_is_told_what_it_takes(api, change, cause):
    assert api.call("PATCH", "/v1/settings", change, 400)["error"].startswith(cause)


def test_watch_only_records_and_allows(api):
    api.configure(watch_only=True)
    assert api.check(SCAM).items() >= {"action": "allow", "would": "block", "recorded": True}.items()
    assert api.history()[0].items() >= {"action": "block", "enforced": False, "state": "open"}.items()


def test_trust_is_gradual_never_ends_checking_and_is_lost_by_spam(any_core, any_api):
    now, score = time.time(), any_api.check(HAM)["score"]
    with any_core.database.write() as connection:
        for sender, clean, days in (("old", 40, 10), ("newer", 6, 10), ("chatty", 500, 0)):
            row = (any_api.chat, sender, clean, now - days * DAY, now)
            connection.execute(schema.senders.insert().values(row))
    any_api.configure(review_above=0, block_above=4 * score)
    senders = ("old", "newer", "chatty")
    assert [any_api.check(HAM, sender=name)["action"] for name in senders] == ["allow", "review", "review"]
    assert [any_api.check(SCAM, sender=name)["action"] for name in senders] == ["review", "block", "block"]
    any_api.decide(any_api.history(sender="old")[0]["id"], "spam")
    assert any_api.check(SCAM.replace("post-", "parcel-"), sender="old")["action"] == "block"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Ваш код: 4829.", "Ваш код: ••••."),
        ("验证码482913，请勿泄露", "验证码••••••，请勿泄露"),
        ("Your code is 482 913", "Your code is •••••••"),
        ("Use 482-913 to sign in", "Use ••••••• to sign in"),
        ("Login code AB12CD", "Login code ••••••"),
        ("OTP482913", "OTP••••••"),
        ("482913- use it to sign in", "••••••- use it to sign in"),
        ("Code 4829 2025-01-01", "Code •••••••••-01-01"),
        ("Code 482913.Do not share, or call 202 555 0100", "Code ••••••.Do not share, or call 202 555 0100"),
        ("Verify at pay-48291.example/?c=482913 or @id482913", "Verify at pay-48291.example/?c=•••••• or @id482913"),
        ("Card 4111 1111 1111 1111, or 5500000000000004", "Card •••••••••••••• 1111, or ••••••••••••0004"),
        ("Win $100000, call 202-555-0100", "Win $100000, call 202-555-0100"),
    ],
)
def test_masking(text, masked):
    assert mask_codes(text) == masked


def test_codes_allowed_text_and_erased_text_are_not_in_the_files(core, api):
    def stored():
        return b"".join(file.read_bytes() for file in Path(core.database.engine.url.database).parent.iterdir())

    api.check("I left the marmalade on the kitchen table", sender="ann")
    api.decide(api.check(f"{SCAM} with code 739104, quince", sender="mallory")["item"], "spam")
    assert b"quince" in stored() and b"739104" not in stored() and b"marmalade" not in stored()
    assert api.call("POST", "/v1/erase", {"sender": "mallory"}) == {"erased": 1}
    assert b"quince" not in stored() and b"mallory" not in stored()
    assert api.history()[0].items() >= {"text": None, "label": "spam"}.items()


def test_nothing_that_is_stored_depends_on_a_masked_code(core):
    def stored(code, score):
        message, outcome = Message(f"{SCAM} with code {code}", "7"), Outcome(score, "block", "scam", "semantic", (), "")
        with core.database.write() as connection:
            [item] = store(connection, [Entry(message, outcome, by_campaign=True)])
            query = sa.select(schema.items, schema.receipts.c.key).join(schema.receipts, schema.receipts.c.item == item)
            row = connection.execute(query.where(schema.items.c.id == item)).one()
            connection.rollback()
        return row._asdict() | {"time": None}

    assert stored(482913, 0.93121) == stored(739104, 0.93187)


@pytest.mark.parametrize(
    ("part", "action"),
    [("room {}", "block"), ("the desk, or text {}", "review"), ("notes.example/{}", "review")],
)
def test_a_decision_covers_other_codes_unless_they_could_be_contacts(api, part, action):
    api.configure(review_above=1, block_above=1)
    api.teach(NOTICE.format(part.format(482913)), "spam")
    assert api.check(NOTICE.format(part.format(739104)))["action"] == action


def test_erasing_keeps_to_its_chat_and_takes_taught_copies(any_api):
    everywhere, elsewhere = Client(any_api.base_url), Client(any_api.base_url, f"{any_api.chat}-2")
    for each in (any_api, elsewhere):
        each.check(SCAM, sender=4242, id=1)
    for text in (SCAM, HAM):
        any_api.teach(text, "spam")
    assert everywhere.call("POST", "/v1/erase", {"sender": 4242, "chat": any_api.chat}) == {"erased": 2}
    assert [item["text"] for item in any_api.history() + elsewhere.history()] == [HAM, None, None, SCAM]
    assert any_api.teach(SCAM, "spam", id=1)["text"] == SCAM  # not taken for a retry of the erased one


def test_a_rule_goes_to_the_chat_in_its_body(api):
    Client(api.base_url).call(
        "POST", "/v1/rules", {"action": "block", "kind": "sender", "value": "9", "chat": api.chat}
    )
    assert api.check(HAM, sender=9)["action"] == "block"


def test_text_expires_and_decided_text_later(any_core, any_api, monkeypatch):
    monkeypatch.setattr("junco.moderation.retention._ROWS_AT_ONCE", 7)
    any_api.check(SCAM)
    any_api.teach(HAM, "ham")
    for days, texts in ((29, [HAM, SCAM]), (31, [HAM, None]), (181, [None, None]), (401, [])):
        expire(any_core.mirror, time.time() + days * DAY)
        assert [item["text"] for item in any_api.history()] == texts


def test_a_shift_in_scores_is_measured(any_core):
    hour = int(time.time() // HOUR)
    with any_core.database.write() as connection:
        for chat, when, tenth in (("calm", hour, 0), ("calm", hour - 48, 0), ("raid", hour, 9), ("raid", hour - 48, 0)):
            connection.execute(
                schema.tallies.insert().values([(chat, when, name, 100) for name in ("checked", f"score{tenth}")])
            )
    calm, raid = (drift(any_core.database, chat)[0].score_shift for chat in ("calm", "raid"))
    assert calm == 0 and raid > 1
