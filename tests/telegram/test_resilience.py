import os
import re
import shutil
import subprocess
import sys
import time

import httpx
import pytest

from junco.errors import JuncoError
from junco.moderation import learning
from junco.moderation.errors import Unavailable
from junco.moderation.service import Moderation
from junco.telegram.ledger import Ledger
from junco.telegram.options import Options
from junco.telegram.posts import Post
from tests.servers import JUNCO, PostgreSQL, until
from tests.telegram.raid import Raid
from tests.telegram.stand_in import BOT, BOT_TOKEN, Telegram, user
from tests.telegram.world import OTHER_SCAM, SCAM, TALK, World, bot_process, labels

SECRET = BOT_TOKEN.partition(":")[2]
CHATTER = ["see you at six", "thanks, that worked", "who has the keys?", "it is raining here"]


def raid_on(world, groups):
    groups = [world.group() for _ in range(groups)]
    for group in groups:
        group.api.configure(review_above=0.5, block_above=0.5)
    return Raid(groups, [SCAM, OTHER_SCAM, *(f"{SCAM}_{number}" for number in range(8))], CHATTER)


def test_a_raid_is_deleted_in_bulk_ahead_of_merged_cards(world):
    raid, telegram = raid_on(world, 3), world.telegram
    before = len(telegram.calls)
    telegram.failures["deleteMessages"].append(("wait", 20))
    telegram.failures["sendMessage"].append(("wait", 20))
    raid.send(300)
    world.settle()
    calls = telegram.calls[before:]
    assert not raid.left(raid.spam) and len(raid.left(raid.talk)) == len(raid.talk) and not raid.punished_members()
    assert set(raid.penalties().values()) == {1} and sum(call.status == 429 for call in calls) == 2
    assert sum(call.method == "deleteMessages" for call in calls) < len(raid.spam) / 5
    cards = [call for call in calls if call.method == "sendMessage" and "entities" in call.arguments]
    assert 3 <= len(cards) < len(raid.spam) / 10
    for group in raid.groups:
        assert telegram.called("deleteMessages", group)[0].time < telegram.called("sendMessage", group)[-1].time
    assert not [card for card in cards if "being deleted" in card.arguments["text"]]


def test_every_case_of_a_merged_card_can_be_reached_and_decided_with_its_like(world, group):
    world.telegram.failures["sendMessage"].extend([("wait", 5)] * 1000)
    world.desk.post(world.operator, "hello")  # the cases pile up behind its answer
    group.api.configure(block_above=1)
    twins = [group.post(user(), OTHER_SCAM) for _ in range(3)]
    others = [group.post(user("🎁" * 64), f"{SCAM}_{number} {'🎁' * 1900}") for number in range(6)]
    until(lambda: not world.telegram.pending)
    world.telegram.failures.clear()
    world.settle()
    [card] = world.cards(twins[0]["from"])
    assert "9 to review" in card["text"] and "3 messages" in card["text"]
    world.press(group.mod, card, "1. Spam")
    world.press(group.mod, card, "Next")
    world.press(group.mod, card, "7. Spam")
    assert list(map(group.has, twins + others)) == [False] * 3 + [True] * 5 + [False]
    assert "7. Ban" in labels(card)


def test_faults_of_the_network_and_of_telegram_do_not_stop_it(world, group, caplog):
    telegram, sender = world.telegram, user()
    group.api.configure(ban_after=1)
    for method in ("getUpdates", "deleteMessages", "banChatMember", "sendMessage"):
        telegram.failures[method].extend([500, "drop", "garbage", 409, "lose reply"])
    assert not group.has(world.post(group, sender, SCAM))
    assert group.status(sender) == "kicked" and len(telegram.called("banChatMember", group)) == 1
    assert world.cards(sender) and "trying again" in caplog.text and SECRET not in caplog.text
    assert "another program uses JUNCO_TELEGRAM_TOKEN" in caplog.text


def test_nothing_is_deleted_while_the_admins_are_unknown(world, group):
    world.telegram.failures["getChatAdministrators"].append(502)
    assert group.has(world.post(group, admin := group.admin(), SCAM))
    assert "who the admins are" in world.cards(admin)[0]["text"]


def test_lost_rights_are_told_and_made_up_for(world, group):
    sender = user()
    group.api.configure(ban_after=1)
    group.members[BOT["id"]] = {"status": "member", "user": BOT}  # and no update says so
    message = world.post(group, sender, SCAM)
    assert (
        "could not be deleted" in world.cards(sender)[0]["text"] and "could not ban" in world.cards(sender)[0]["text"]
    )
    assert any("lack these admin rights: Delete messages, Ban users" in each["text"] for each in world.desk.said()[-3:])
    group.admin(BOT)
    world.settle()
    assert not group.has(message)


def test_messages_that_are_gone_or_cannot_go_hold_up_no_others(world, group):
    sender = user()
    opener = group.post(sender, forum_topic_created={"name": "Seeds"})
    messages = [world.post(group, sender, text) for text in CHATTER]
    del group.messages[messages[0]["message_id"]]
    world.post(group, group.mod, "/ban", to=messages[-1])
    assert group.has(opener) and not any(map(group.has, messages))


def test_an_update_that_cannot_be_read_holds_up_no_others(world, group, caplog):
    world.telegram.push("message", {})
    world.telegram.push("message", {"message_id": 5})
    group.post(user(), "hi", entities=[{"url": 1}])
    assert not group.has(world.post(group, user(), SCAM))
    assert "could not be read" in caplog.text
    caplog.clear()


def test_updates_that_come_again_change_nothing(world, group):
    sender, telegram = user(), world.telegram
    first = len(telegram.history)
    world.post(group, group.mod, "/ban", to=world.post(group, sender, TALK))
    world.press(group.mod, world.cards(sender)[0], "Undo")
    telegram.pending.extend(telegram.history[first:])
    world.post(group, user(), "hello")
    assert group.status(sender) == "left" and len(group.said(TALK)) == len(telegram.called("banChatMember", group)) == 1


def test_a_posts_hash_cannot_be_recomputed_without_the_token(world, group):
    post = Post.of(str(group.id), world.post(group, user(), "4829"))
    assert [Ledger(world.core, each).history([post]).judged for each in (BOT_TOKEN, "4242:other")] == [{post}, set()]


def test_an_item_stored_just_before_a_failure_is_not_lost(world, group, monkeypatch):
    enter, rule = (
        Ledger.enter,
        group.api.call("POST", "/v1/rules", {"action": "block", "kind": "phrase", "value": "elm"}),
    )

    def fail_once(*_):
        monkeypatch.setattr(Ledger, "enter", enter)
        world.core.configuration.remove_rule(str(group.id), rule["id"], "a test")
        raise Unavailable

    monkeypatch.setattr(Ledger, "enter", fail_once)
    assert not group.has(world.post(group, sender := user(), "an elm")) and len(world.cards(sender)) == 1


def test_a_retraining_that_dies_does_not_stop_it(world, group, monkeypatch):
    monkeypatch.setattr(learning, "CHILD", (sys.executable, "-c", "import os; os.kill(os.getpid(), 9)"))
    world.post(group, group.mod, "/spam", to=world.post(group, user(), TALK))
    world.post(group, group.mod, "/retrain")
    until(lambda: group.api.call("GET", "/v1/models")[0]["status"] == "failed")
    world.post(group, group.mod, "/status")
    assert group.said("Last retraining: failed") and not group.has(world.post(group, user(), SCAM))


def test_killed_in_a_raid_it_loses_no_update_and_punishes_nobody_twice(tmp_path):
    with Telegram().serving() as telegram:
        with bot_process(telegram, tmp_path, "--fast") as bot:
            raid = raid_on(World(telegram, bot.url, bot.code), 1)
            [group] = raid.groups
            group.api.configure(mute_after=0, ban_after=7)
            raid.send(100)
            until(raid.penalties)
            raid.send(30)
            time.sleep(0.02)
            bot.kill()
        raid.send(20)
        assert raid.left(raid.spam)
        with bot_process(telegram, tmp_path, "--fast") as again:
            group.api.base_url = again.url
            until(lambda: not telegram.pending and not raid.left(raid.spam))
            items = group.api.history(limit=500)
            assert sorted(item["message"] for item in items) == sorted(
                f"{group.id}/{each['message_id']}" for _, each in raid.spam
            )
            senders = [item["sender"] for item in items]
            due = {int(each) for each in senders if senders.count(each) >= 7}
            until(lambda: {sender for _, _, sender in raid.penalties()} == due)
    assert set(raid.penalties().values()) == {1} and not raid.punished_members() and again.code is None
    assert len(raid.left(raid.talk)) == len(raid.talk) and not telegram.faults
    assert not re.search(f"{SECRET}|Traceback", bot.log.read_text() + again.log.read_text())


def test_a_webhook_on_postgresql(start):
    database = PostgreSQL()
    database.start()
    try:
        with start(database.url, webhook=True) as world:
            raid, hook = raid_on(world, 1), world.telegram.webhook
            [group], sender = raid.groups, user()
            forged = {"update_id": 1, "message": group.add(sender, text=SCAM)}
            header = "X-Telegram-Bot-Api-Secret-Token"
            for secret, body, status in (("", forged, 403), ("wrong", forged, 403), (world.telegram.secret, {}, 400)):
                assert httpx.post(hook, json=body, headers={header: secret}, trust_env=False).status_code == status
            raid.send(60)
            world.settle()
            assert not raid.left(raid.spam) and group.has(forged["message"]) and raid.penalties()
            world.post(group, group.mod, "/spam", to=world.post(group, sender, TALK))
            world.press(group.mod, world.cards(sender)[0], "Undo")
            assert group.status(sender) == "left" and group.said(TALK)
            Ledger(world.core, BOT_TOKEN).expire()
            database.stop()
            message = group.post(user(), SCAM)
            until(lambda: not world.core.mirror.available)
            assert group.has(message)
            database.start()
            until(lambda: not group.has(message))
            assert not world.telegram.faults and not world.telegram.called("getUpdates")
    finally:
        database.stop()
        shutil.rmtree(database.folder)


@pytest.mark.parametrize("name, value", [("API", "localhost"), ("WEBHOOK", "http://a.example"), ("SECRET", "short")])
def test_bad_options_are_named(name, value):
    with pytest.raises(JuncoError, match=f"JUNCO_TELEGRAM_{name}"):
        Options.of({"JUNCO_TELEGRAM_TOKEN": BOT_TOKEN, f"JUNCO_TELEGRAM_{name}": value})


def test_a_wrong_token_is_one_line_that_does_not_show_it(world, tmp_path):
    variables = {"JUNCO_TELEGRAM_TOKEN": "4242:wrong", "JUNCO_TELEGRAM_API": world.telegram.url, "JUNCO_DB": ""}
    command = [*JUNCO, "serve", "--fast", "--port", "0"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (1, "junco: Telegram does not accept JUNCO_TELEGRAM_TOKEN\n")


def test_a_second_bot_on_the_database_is_refused(world):
    from junco.telegram.bot import Bot

    second = Moderation(world.core.database.engine.url.database, fast=True)
    with pytest.raises(JuncoError, match="another junco runs the bot"):
        Bot(second, Options(BOT_TOKEN, world.telegram.url))


def test_without_a_token_serving_loads_neither_aiogram_nor_polars():
    program = "import sys, junco.web.app, junco.telegram.tg_spam; print({'aiogram', 'polars'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
