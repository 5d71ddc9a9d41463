import time

import pytest

from junco.telegram.content import judged_text
from tests.servers import until
from tests.telegram.stand_in import BOT, channel, user
from tests.telegram.world import OTHER_SCAM, SCAM, TALK, labels

LINK = "https://b.example"


def link(offset, length, url=LINK):
    return [{"type": "text_link", "offset": offset, "length": length, "url": url}]


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"caption": "see", "caption_entities": link(0, 3)}, f"see\n{LINK}"),
        ({"text": "🎁🎁 b.example", "entities": link(5, 9)}, "🎁🎁 b.example"),
        ({"text": "🎁 a.example", "entities": link(3, 9)}, f"🎁 a.example\n{LINK}"),
        ({"text": "hi", "link_preview_options": {"url": LINK}}, f"hi\n{LINK}"),
        ({"poll": {"question": "Q", "options": [{"text": "A", "text_entities": link(0, 1)}]}}, f"Q\nA\n{LINK}"),
        ({"checklist": {"title": "T", "tasks": [{"text": "A", "completed_by_chat": channel("No")}]}}, "T\nA"),
        ({"reply_markup": {"inline_keyboard": [[{"text": "Go", "web_app": {"url": LINK}}]]}}, f"Go\n{LINK}"),
        ({"text": "hi", "forward_origin": {"chat": channel("Title")}}, "hi\nTitle"),
        ({"contact": {"first_name": "Loans", "phone_number": "+100"}}, "Loans\n+100"),
        ({"story": {"chat": channel("Title")}}, "Title"),
        ({"text": "hi", "external_reply": {"origin": {"chat": channel("Title")}}}, "hi\nTitle"),
        ({"text": "hi", "quote": {"text": "Q"}, "external_reply": {"chat": {"id": 1, "title": "Ours"}}}, "hi"),
        ({"text": "hi", "quote": {"text": "Q"}, "reply_to_message": {"text": "Q"}}, "hi"),
        ({"rich_message": {"blocks": [{"type": "new", "cells": [[{"text": "A"}, {"text": ["B", "C"]}]]}]}}, "A\nBC"),
        ({"text": "a\ud800"}, "a?"),
    ],
)
def test_what_is_judged(fields, text):
    assert judged_text({"chat": {"id": 1}, **fields}) == text


def test_a_new_group_is_watched_until_an_admin_enforces(world):
    group, spammer = world.group(enforce=False), user()
    group.api.configure(review_above=0.5, block_above=0.5)
    watched = [world.post(group, spammer, SCAM) for _ in range(5)]
    assert "Would be deleted" in world.cards(spammer)[0]["text"]
    world.post(group, spammer, "/enforce")
    assert group.has(world.post(group, spammer, SCAM))
    world.post(group, group.mod, "/enforce")
    assert not group.has(world.post(group, spammer, SCAM))
    assert all(map(group.has, watched)) and group.status(spammer) == "member"


def test_only_accepted_groups_are_served(world):
    group = world.telegram.chat()
    mod = group.admin()
    group.admin(BOT)
    messages = world.post(group, mod, "/enforce"), world.post(group, user(), SCAM)
    [question] = world.desk.said(f"({group.id})")
    assert "for my operator" in world.press(mod, question, "Accept")
    world.press(world.operator, question, "Ignore")
    world.post(group, user(), SCAM)
    assert all(map(group.has, messages)) and not group.said() and not world.core.items.history(str(group.id))
    world.post(world.desk, world.operator, "/groups")
    assert world.desk.said(f"({group.id}): ignored")


def test_blocks_lead_to_a_mute_and_then_a_ban_that_clears_recent_messages(world, group):
    spammer, member = user(), user()
    early, other = world.post(group, spammer, TALK), world.post(group, member, "hello")
    statuses = []
    for _ in range(3):
        assert not group.has(world.post(group, spammer, SCAM))
        statuses.append(group.status(spammer))
    assert statuses == ["member", "member", "restricted"] and group.has(early)
    assert group.members[spammer["id"]]["until_date"] == pytest.approx(time.time() + 86400, abs=60)
    del group.members[spammer["id"]]  # its time is up
    world.post(group, spammer, SCAM)
    world.post(group, spammer, SCAM)
    assert group.status(spammer) == "kicked" and not group.has(early) and group.has(other)
    [notice] = group.said("I removed")
    assert spammer["first_name"] not in notice["text"]


@pytest.mark.parametrize(("setting", "penalty", "after"), [("mute", "restricted", "member"), ("ban", "kicked", "left")])
def test_undo_lifts_the_penalty_reposts_and_teaches_only_that_group(world, group, setting, penalty, after):
    other, sender = world.group(), user("Ann Lee")
    world.post(group, group.mod, f"/set {setting}_after 1")
    world.post(group, sender, SCAM)
    assert group.status(sender) == penalty
    [card] = world.cards(sender)
    world.press(group.mod, card, "Undo")
    assert group.status(sender) == after and "Not spam: reposted" in card["text"]
    assert group.said(f"Ann Lee wrote:\n\n{SCAM}")
    assert group.api.history()[0]["label"] == "ham" and group.has(world.post(group, user(), SCAM))
    assert other.api.check(SCAM)["action"] != "allow"
    assert group.has(world.post(group, sender, OTHER_SCAM)) and "wrongly blocked" in world.cards(sender)[-1]["text"]


def test_a_mistaken_undo_takes_the_repost_down_again(world, group):
    sender = user()
    world.post(group, sender, SCAM + "🎁" * 1990)
    [card] = world.cards(sender)
    world.press(group.mod, card, "Undo")
    assert sum(each["text"].count("🎁") for each in group.said()) == 1990
    world.press(group.mod, card, "Reopen")
    assert not group.said("🎁")


def test_a_review_leaves_the_message_and_banning_is_a_step_of_its_own(world, doubting):
    sender = user()
    message = world.post(doubting, sender, SCAM)
    [card] = world.cards(sender)
    assert doubting.has(message)
    world.press(doubting.mod, card, "Spam")
    assert not doubting.has(message) and doubting.status(sender) == "member"
    assert not doubting.api.call("GET", "/v1/queue")["total"]
    assert "already decided" in world.press(doubting.admin(), card, data=f"ham:{doubting.api.history()[0]['id']}")
    world.press(doubting.mod, card, "Ban")
    assert doubting.status(sender) == "kicked" and labels(card) == ["Undo"]


def test_cards_follow_the_web_queue(world, doubting):
    sender = user()
    message = world.post(doubting, sender, SCAM)
    [card], item = world.cards(sender), doubting.api.history()[0]["id"]
    doubting.api.decide(item, "spam")
    until(lambda: "Spam: deleted" in card["text"] and not doubting.has(message))
    doubting.api.call("POST", "/v1/decisions/undo", {"items": [item]})
    until(lambda: labels(card) == ["Spam", "Not spam"])
    doubting.api.decide(item, "ham")
    until(lambda: doubting.said(SCAM))
    doubting.api.call("POST", "/v1/erase", {"sender": str(sender["id"])})
    until(lambda: "erased" in card["text"])
    assert not world.cards(sender) and not labels(card)


def test_a_trusted_member_goes_to_review_even_against_a_rule(world, group):
    member = user()
    world.post(group, group.mod, "/trust", to=(hello := world.post(group, member, TALK)))
    group.api.call("POST", "/v1/rules", {"action": "block", "kind": "phrase", "value": "tulips"})
    assert group.has(world.post(group, member, SCAM)) and group.has(world.post(group, member, "tulips"))
    assert ["trusted sender" in card["text"] for card in world.cards(member)] == [True, True]
    world.post(group, group.mod, "/untrust", to=hello)
    assert not group.has(world.post(group, member, "tulips"))


def test_a_reply_is_not_judged_by_what_it_answers(world, doubting):
    scam, replier = world.post(doubting, user(), SCAM), user()
    world.post(doubting, replier, "is this real?", to=scam, quote={"text": SCAM, "position": 0})
    assert not world.cards(replier)


def test_a_name_alone_gets_one_review_and_no_deletion(world, group):
    sender = user("Earn $500 a day from home, DM me")
    messages = [world.post(group, sender, text) for text in ("hi", "nice weather")]
    [card] = world.cards(sender)
    assert "the sender's name" in card["text"] and all(map(group.has, messages))


def test_a_members_forward_of_the_groups_own_channel_is_not_deleted(world, group):
    group.linked = channel()
    group.admin()
    assert group.has(world.post(group, user(), SCAM, forward_origin={"type": "channel", "chat": group.linked}))


def test_an_album_goes_whole_and_counts_once(world, group):
    sender, album = user(), {"media_group_id": "7", "photo": []}
    parts = [world.post(group, sender, caption=caption, **album) for caption in (None, SCAM, SCAM, SCAM, None)]
    assert not any(map(group.has, parts)) and group.status(sender) == "member"


def test_a_repost_goes_to_its_topic_or_else_to_the_group(world, group):
    group.closed_topics.add(9)
    for thread, text in ((8, SCAM), (9, OTHER_SCAM)):
        world.post(group, sender := user(), text, message_thread_id=thread, is_topic_message=True)
        world.press(group.mod, world.cards(sender)[0], "Undo")
    assert [each.get("message_thread_id") for each in group.said("wrote:")] == [8, None]


def test_a_group_keeps_everything_when_it_becomes_a_supergroup(world):
    old, sender = world.group(kind="group"), user()
    old.api.configure(review_above=0.5, block_above=0.5, mute_after=1)
    world.post(old, sender, SCAM)
    assert old.status(sender) == "member" and "only in supergroups" in world.cards(sender)[0]["text"]
    new = old.become_supergroup()
    assert not new.has(world.post(new, sender, OTHER_SCAM)) and new.status(sender) == "restricted"
    world.press(old.mod, world.cards(sender)[0], "Undo")
    assert new.said(SCAM) and new.status(sender) == "member" and len(old.api.history()) == 2


def test_an_edit_of_a_message_too_old_to_delete_goes_to_review(world, group):
    sender = user()
    group.edit(group.add(sender, date=int(time.time()) - 50 * 3600), text=SCAM)
    world.settle()
    assert "too old to delete" in world.cards(sender)[0]["text"]


def test_an_admins_own_ban_is_neither_replaced_nor_lifted(world, group):
    sender = user()
    group.api.configure(mute_after=1)
    world.post(group, sender, SCAM)
    group.set_member(sender, "kicked", group.mod, until_date=0)
    world.press(group.mod, world.cards(sender)[0], "Undo")
    assert group.status(sender) == "kicked"


def test_whom_an_admin_frees_by_hand_starts_afresh(world, group):
    sender = user()
    group.api.configure(ban_after=2)
    world.post(group, sender, SCAM)
    world.post(group, sender, SCAM)
    group.set_member(sender, "member", group.mod)
    assert group.has(world.post(group, sender, TALK))
    world.post(group, sender, SCAM)
    assert group.status(sender) == "member"


def test_a_sender_can_appeal_once(world, group):
    sender, stranger = user(), user()
    private = world.telegram.private(sender)
    for text in (SCAM, SCAM, OTHER_SCAM):
        world.post(group, sender, text)
    world.post(world.telegram.private(stranger), stranger, "/appeal")
    assert world.telegram.private(stranger).said("nothing of yours")
    world.post(private, sender, "/appeal I was warning them")
    world.post(private, sender, "/appeal again")
    [card] = [each for each in world.cards(sender) if "Appeal" in each["text"]]
    assert "I was warning them" in card["text"] and private.said("You have had your appeal")
    assert group.status(sender) == "restricted"
    world.press(group.mod, card, "Not spam")
    assert group.status(sender) == "member" and private.said("They agree with you")


def test_an_order_can_be_kept_on_appeal_without_teaching_its_text(world, group):
    sender = user()
    private = world.telegram.private(sender)
    world.post(group, group.mod, "/ban", to=world.post(group, sender, TALK))
    world.post(private, sender, "/appeal")
    world.press(group.mod, world.cards(sender)[0], "Keep")
    assert private.said("The decision stands") and group.status(sender) == "kicked"
    assert (group.api.history()[0]["state"], group.api.history()[0]["label"]) == ("blocked", None)


def test_a_ban_does_not_repost_what_was_cleared_earlier(world, doubting):
    sender = user()
    cleared = world.post(doubting, sender, SCAM)
    world.press(doubting.mod, world.cards(sender)[0], "Not spam")
    world.post(doubting, doubting.mod, "/ban", to=world.post(doubting, sender, "hello"))
    assert not doubting.has(cleared) and not doubting.said(SCAM)
