import shutil

import pytest

from tests.servers import TOKEN, Client, until
from tests.telegram.stand_in import BOT, BOT_TOKEN, user
from tests.telegram.world import SCAM, TALK, labels

ANONYMOUS = user() | {"id": 1087968824}


@pytest.mark.parametrize(
    ("command", "status", "label"),
    [("/spam", "kicked", "spam"), ("/ban", "kicked", None), ("/mute", "restricted", None), ("/warn", "member", None)],
)
def test_a_moderators_word_and_its_undoing(world, group, command, status, label):
    sender = user("Ann Lee")
    message = world.post(group, sender, TALK)
    order = world.post(group, group.mod, f"{command}@{BOT['username']}", to=message)
    assert not group.has(message) and not group.has(order) and group.status(sender) == status
    assert group.api.history()[0]["label"] == label
    assert group.has(world.post(group, user(), TALK)) == (label is None)
    assert len(group.said("Ann Lee, a moderator")) == (command == "/warn")
    world.press(group.mod, world.cards(sender)[0], "Undo")
    assert group.status(sender) in ("member", "left") and group.said(TALK)


def test_rights_are_checked_on_every_command(world, group):
    victim, former, junior = user(), group.admin(), group.admin(can_restrict_members=False)
    message = world.post(group, victim, TALK)
    del group.members[former["id"]]  # and no update says so
    for sender in (former, user(), junior, world.group().mod):
        world.post(group, sender, "/ban", to=message)
    world.post(group, group.mod, "/ban", to=message, forward_origin={"type": "hidden_user"})
    world.post(group, group.mod, "/ban@another_bot", to=message)
    group.edit(world.post(group, group.mod, "hm", to=message), text="/ban")
    world.post(group, group.mod, "/ban", to=world.post(group, junior, TALK))
    assert group.has(message) and group.status(victim) == "member" and not group.api.history()
    assert len(group.said("needs Ban users")) == len(group.said("from an admin")) == 1
    assert not group.has(world.post(group, user(), f"/status {SCAM}"))


def test_an_anonymous_admin_has_the_rights_that_all_of_them_have(world, group):
    group.admin(is_anonymous=True)
    first, second = (world.post(group, user(), "hello") for _ in range(2))
    world.post(group, ANONYMOUS, "/ban", to=first, sender_chat=group.about)
    group.admin(is_anonymous=True, can_restrict_members=False)
    world.post(group, ANONYMOUS, "/ban", to=second, sender_chat=group.about)
    assert not group.has(first) and group.has(second)


def test_one_groups_admins_can_neither_see_nor_press_anothers_cards(world, doubting):
    other, sender = world.group(title="Other"), user()
    message = world.post(doubting, sender, SCAM)
    item, private = doubting.api.history()[0]["id"], world.telegram.private(other.mod)
    world.post(private, other.mod, "/cards")
    [offer] = private.said()
    assert labels(offer) == ["Other"]
    forged = [f"{verb}:{item}" for verb in ("spam", "ham", "ban", "undo")] + [f"page:{item}:0", f"cards:{doubting.id}"]
    answers = {world.press(other.mod, offer, data=data) for data in [*forged, "spam:999999", "nonsense"]}
    assert answers == {world.press(sender, world.cards(sender)[0], "Not spam")} and "Not done" in answers.pop()
    assert doubting.has(message) and doubting.api.history()[0]["state"] == "open" and private.said() == [offer]


def test_a_button_needs_the_right_for_what_it_does(world, group):
    sender, junior = user(), group.admin(can_restrict_members=False)
    world.post(group, sender, SCAM)
    [card] = world.cards(sender)
    assert "needs Ban users" in world.press(junior, card, "Ban")
    world.press(group.mod, card, "Ban")
    assert "needs Ban users" in world.press(junior, card, "Undo") and group.status(sender) == "kicked"


def test_cards_go_where_they_are_sent_and_come_back_when_that_fails(world, group):
    room, first, second = world.telegram.chat("Moderators"), user(), user()
    room.admin(BOT)
    world.post(room, group.mod, "/cards", message_thread_id=5, is_topic_message=True)
    world.press(group.mod, room.said()[0], "Garden")
    world.post(group, first, SCAM)
    assert world.cards(first, room)[0]["message_thread_id"] == 5 and not world.cards(first)
    assert "a group that I guard" in world.press(group.mod, group.said()[0], data=f"cards:{group.id}")
    room.set_member(BOT, "kicked")
    world.post(group, second, SCAM)
    assert world.cards(second)


def test_a_former_admin_gets_no_more_cards(world, group):
    private, sender = world.telegram.private(group.mod), user()
    world.post(private, group.mod, "/cards")
    world.press(group.mod, private.said()[0], "Garden")
    group.set_member(group.mod, "member")
    world.post(group, sender, SCAM)
    assert world.cards(sender) and not world.cards(sender, private)


def test_reports_are_limited_and_remove_nothing(world, group):
    reporter, senders = user(), [user() for _ in range(7)]
    messages = [group.post(sender, photo=[]) for sender in senders]
    for message in messages:
        world.post(group, reporter, "/report", to=message)
    world.post(group, user(), "/report", to=messages[0])
    assert [len(world.cards(sender)) for sender in senders] == [1] * 5 + [0] * 2
    assert "reported by a member" in world.cards(senders[0])[0]["text"] and all(map(group.has, messages))
    assert len(group.api.call("GET", "/v1/queue")["groups"]) == 5


def test_each_group_has_its_own_settings(world, group):
    other = world.group()
    for words in ("ban_after 2", "notices off", "block_above default", "ban_after many", "keep_allowed on", ""):
        world.post(group, group.mod, f"/set {words}")
    world.post(group, group.mod, "/watch")
    world.post(group, group.mod, "/status")
    status = group.said()[-1]["text"]
    assert all(each in status for each in ("only watch", "ban_after 2", "notices off", "block_above default"))
    assert len(group.said("Not done")) == 3 and other.api.call("GET", "/v1/settings")["ban_after"] == 5


def test_a_code_pairs_only_once(world):
    intruder, code = user(), world.desk.messages[3]["text"]
    world.post(private := world.telegram.private(intruder), intruder, code)
    world.post(private, intruder, "/groups")
    assert [each["text"].startswith("I guard groups") for each in private.said()] == [True, True]


def test_the_operator_accepts_and_configures_on_the_pages(world):
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    group = world.telegram.chat("<i>Chess</i> club")
    group.admin(BOT, can_restrict_members=False)
    world.settle()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(world.url)
        page.fill("[name=token]", TOKEN)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Groups").click()
        entry = page.locator("article", has_text="<i>Chess</i> club")
        entry.get_by_role("button", name="Accept").click()
        until(lambda: group.said("I lack these admin rights: Ban users"))
        page.reload()
        assert "lacks these admin rights: Ban users" in entry.inner_text()
        assert BOT_TOKEN.partition(":")[2] not in page.content()
        page.get_by_role("link", name="Rules", exact=True).click()
        assert page.input_value("[name=chat]").startswith("-")  # a group, and not the unused default chat
        page.go_back()
        entry.get_by_role("link", name="Rules and settings").click()
        assert "<i>Chess</i> club" in page.locator("h1").inner_text()
        page.fill("[name=ban_after]", "9")
        page.get_by_role("button", name="Save").click()
        until(lambda: Client(world.url, str(group.id)).call("GET", "/v1/settings")["ban_after"] == 9)
