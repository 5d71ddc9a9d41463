"""Faults that users have reported of other bots, with made-up inputs."""

import math

import pytest

from tests.servers import until
from tests.telegram.stand_in import channel, user
from tests.telegram.world import SCAM, TALK, labels

PHOTO = [{"file_id": "a", "file_unique_id": "a", "width": 1, "height": 1}]
ANY_CHANNEL, TELEGRAM, ANONYMOUS = (user() | {"id": each} for each in (136817688, 777000, 1087968824))


def origin(title):
    return {"type": "channel", "date": 1, "chat": channel(title), "message_id": 1}


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("cl\u2062aim your bo\u2068nus today", "claim your bonus today"),
        ("ᴄᴏɴꜰɪʀᴍ ʏᴏᴜʀ ᴄᴀʀᴅ", "confirm your card"),
        ("Double your coins by Friday", "double your coins by friday"),
    ],
    ids=["1 invisible characters", "3 small capitals", "4 English beside Cyrillic"],
)
def test_no_spelling_hides_a_pitch_from_the_model_or_a_rule(world, group, written, plain):
    assert not group.has(world.post(group, user(), f"{written}! Send your details to https://fast-coins.example/win"))
    group.api.call("POST", "/v1/rules", {"action": "block", "kind": "phrase", "value": plain})
    assert not group.has(world.post(group, user(), written))
    assert group.has(world.post(group, user(), "Привет, кто идёт завтра в сад?"))


def test_2_a_long_pitch_in_look_alike_letters_gets_a_real_score(world, group):
    pitch = " ".join([SCAM, "Invest today and win a huge cash prize, limited offer, claim your bonus."] * 7)
    assert len(pitch.split()) >= 200
    assert not group.has(world.post(group, user(), pitch.translate(str.maketrans("oaiv", "οαιν"))))
    assert math.isfinite(score := group.api.history()[0]["score"]) and score > 0.5


def test_5_a_long_chatty_first_post_stays(world):
    group, newcomer = world.group(), user()
    story = (
        "Hi all, I'm new here! I stayed up until three for the meteor shower, made cocoa, dragged two chairs out, "
        "and then the clouds rolled in and I missed the whole thing. My neighbour says she counted forty. Did anyone "
        "get photos? I'd love to hear where you all go to watch, and what you bring to keep warm."
    )
    assert group.has(world.post(group, newcomer, story))
    assert group.status(newcomer) == "member"


def test_6_teaching_one_spam_and_no_ham_harms_no_newcomer(fast_world):
    world, group = fast_world, fast_world.group()
    spam = world.post(group, user(), "Selling my lovely channel, write to me for the price")
    world.post(group, group.mod, "/spam", to=spam)
    world.post(group, group.mod, "/retrain")
    until(lambda: world.core.mirror.chat(str(group.id)).judge.name.count("+"), 300)
    for question in (TALK, "What is the price of a day ticket?", "Can someone write to me about the keys?"):
        asker = user()
        assert group.has(world.post(group, asker, question)) and not world.cards(asker)


def test_7_a_polite_paragraph_buys_no_pass(world, group):
    sender = user()
    polite, scam = world.post(group, sender, TALK), world.post(group, sender, SCAM)
    assert group.has(polite) and not group.has(scam)


def test_8_an_edit_is_judged(world, group):
    message = world.post(group, user(), "nice talk")
    group.edit(message, text="Best casino! Claim 200 free spins and your bonus at https://lucky-spins.example/win")
    world.settle()
    assert not group.has(message)


def test_9_edits_that_change_nothing_count_for_nothing(world, doubting):
    talker, suspect = user(), user()
    messages = world.post(doubting, talker, TALK), world.post(doubting, suspect, SCAM)
    for message in messages * 3:
        doubting.edit(message)
        world.settle()
    assert all(map(doubting.has, messages))
    assert (len(world.cards(talker)), len(world.cards(suspect)), len(doubting.api.history())) == (0, 1, 1)


def test_10_a_quote_from_elsewhere_is_judged(world, group):
    quote = {
        "text": "Buy a fake driving licence, no exam, delivered in 2 days. Pay in crypto, DM @docs_desk",
        "position": 0,
    }
    source = origin("Docs")
    elsewhere = {"origin": source, "chat": source["chat"], "message_id": 1}
    assert not group.has(world.post(group, user(), "still available", quote=quote, external_reply=elsewhere))


def test_11_a_rich_message_is_not_empty(world, group):
    link = {"type": "url", "text": "Connect now", "url": "https://free-proxy.example/go"}
    spans = ["Free pro", {"type": "bold", "text": "xy"}, " for Telegram, fast and unlimited! ", link]
    blocks = [{"type": "details", "summary": "Offer", "blocks": [{"type": "paragraph", "text": spans}]}]
    assert not group.has(world.post(group, user(), rich_message={"blocks": blocks}))
    text = "Offer\nFree proxy for Telegram, fast and unlimited! Connect now\nhttps://free-proxy.example/go"
    assert group.api.history()[0]["text"] == text


def test_12_a_giveaway_without_text_reaches_the_moderators(world, group):
    sender, source = user(), origin("Daily notes")
    giveaway = {"chats": [source["chat"]], "winners_selection_date": 1, "winner_count": 3}
    message = world.post(group, sender, forward_origin=source, giveaway=giveaway)
    [card] = world.cards(sender)
    assert "giveaway" in card["text"] and "Daily notes" in card["text"]
    world.press(group.mod, card, "Spam")
    assert not group.has(message)


def test_13_an_advert_in_buttons_is_judged(world, group):
    keyboard = {"inline_keyboard": [[{"text": "Get prize", "url": "https://prize-drop.example/claim"}]]}
    assert not group.has(world.post(group, user(), photo=PHOTO, reply_markup=keyboard))


def test_14_a_channel_is_banned_as_a_channel(world, group):
    spammer, honest = channel(), channel()
    for _ in range(5):
        assert not group.has(world.post(group, ANY_CHANNEL, SCAM, sender_chat=spammer))
    assert group.banned_channels == {spammer["id"]} and group.status(ANY_CHANNEL) == "member"
    world.post(group, group.mod, "/trust", to=world.post(group, ANY_CHANNEL, TALK, sender_chat=honest))
    assert set(world.core.mirror.chat(str(group.id)).trust) == {str(honest["id"])}
    world.press(group.mod, world.cards(spammer)[-1], "Undo")
    assert not group.banned_channels


def test_15_the_owners_own_posts_stay(world, group):
    group.linked, helper = channel(), user() | {"is_bot": True}
    admin = group.admin()
    messages = [
        group.post(TELEGRAM, SCAM, sender_chat=group.linked, is_automatic_forward=True),
        group.post(TELEGRAM, SCAM),
        group.post(ANONYMOUS, SCAM, sender_chat=group.about),
        group.post(ANY_CHANNEL, SCAM, sender_chat=group.linked),
        group.post(admin, SCAM),
        world.post(group, group.admin(helper), SCAM),
    ]
    assert all(map(group.has, messages)) and not group.api.history()


def test_16_bare_media_never_points_at_a_bystander(world, group):
    first, second, audio = user(), user(), {"file_id": "b", "file_unique_id": "b", "duration": 1}
    photo, song = world.post(group, first, photo=PHOTO), world.post(group, second, audio=audio)
    forward = {"type": "user", "date": 1, "sender_user": second}
    world.post(world.telegram.private(group.mod), group.mod, audio=audio, forward_origin=forward)
    assert group.has(photo) and group.has(song) and group.status(second) == "member"
    world.post(group, group.mod, "/spam", to=song)
    assert not group.has(song) and group.status(second) == "kicked"
    assert group.has(photo) and group.status(first) == "member"
    assert group.has(world.post(group, user(), audio=audio))


def test_17_a_name_cannot_break_a_card(world, doubting):
    sender = user("🎁a_b*[c <b>")
    world.post(doubting, sender, f"🎁 {SCAM}")
    [card] = world.cards(sender)
    encoded = card["text"].encode("utf-16-le")
    quoted = [
        encoded[2 * each["offset"] : 2 * (each["offset"] + each["length"])].decode("utf-16-le")
        for each in card["entities"]
        if each["type"] in ("code", "pre")
    ]
    assert "🎁a_b*[c <b>" in quoted and f"🎁 {SCAM}" in quoted
    assert "Because of" in card["text"] and labels(card) == ["Spam", "Not spam"]


def test_18_a_command_in_a_topic_does_not_land_on_its_opener(world):
    group, founder = world.group(is_forum=True), user()
    opener = world.post(group, founder, forum_topic_created={"name": "Seeds", "icon_color": 1})
    topic = {"to": opener, "message_thread_id": opener["message_id"], "is_topic_message": True}
    world.post(group, user(), "/report", **topic)
    world.post(group, group.mod, "/ban", **topic)
    assert not group.api.history() and group.status(founder) == "member"
    assert group.said("as a reply")[0]["message_thread_id"] == opener["message_id"]
