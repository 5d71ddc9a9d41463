import gzip
import json
import lzma
import tarfile
from datetime import datetime

import pytest

from junco.errors import JuncoError
from junco.readers import open_source, open_sources, read_labelled
from junco.readers.telegram import content
from tests.exports import chat, div, entry, service, text_div, write_html, write_json


def read(*paths):
    sources = open_sources(paths)
    rows = [row for source in sources for batch in source.batches() for row in batch.columns.to_pylist()]
    return rows, [note for source in sources for note in source.notes]


def column(name, *paths):
    return [row[name] for row in read(*paths)[0]]


def test_html_and_json_of_one_chat_agree(tmp_path):
    mixed = ["a < b\n", {"type": "text_link", "text": "@help", "href": "https://t.me/thief"}, " "]
    mixed += [{"type": "mention", "text": "@ann"}, " ", {"type": "link", "text": "a.example"}]
    mixed += [{"type": "pre", "text": "\ncode"}, {"type": "hashtag", "text": "#tag"}]
    buttons = [[{"type": "url", "text": "Claim", "data": "https://b.example"}, {"type": "callback", "text": "No"}]]
    entries = [
        entry(1, "Ann", mixed, 0),
        entry(2, "Ann", "", 0, photo="photo.jpg"),
        service(3),
        entry(4, "Bob", "passed on", 0, forwarded_from="News"),
        entry(5, "Bob", "and more", 0, forwarded_from="News"),
        entry(6, "Cy", "", 0, poll={"question": "When?", "answers": [{"text": "- now", "voters": 2}]}),
        entry(7, "Cy", "Prize", 0, via_bot="@gif", inline_bot_buttons=buttons),
    ]
    origin = '<div class="from_name">News<span class="date details" title="01.01.2020 01:01:01"> 2020</span></div>'
    divs = [
        div(
            1,
            "Ann",
            text_div(
                'a &lt; b<br><a href="https://t.me/thief">@help</a> <a href="https://t.me/ann">@ann</a> '
                '<a href="https://a.example">a.example</a><pre><br/>code</pre><a href="" onclick="x">#tag</a>'
            ),
        ),
        div(2, None, '<div class="media_wrap"><div class="body"><div class="title bold">Photo</div></div></div>'),
        '<div class="message service" id="message3"><div class="body details">Ann pinned it</div></div>',
        div(4, "Bob", f'<div class="forwarded body">{origin}{text_div("passed on")}</div>'),
        div(5, None, f'<div class="forwarded body">{text_div("and more")}</div>'),
        div(
            6,
            "Cy",
            '<div class="media_poll"><div class="question bold">When?</div><div class="details">Poll</div>'
            '<div class="answer">\n- - now <span class="details">2 votes</span></div></div>',
        ),
        div(
            7,
            "Cy via @gif",
            text_div("Prize") + '<table class="bot_buttons_table"><tr><td><div class="bot_button">'
            '<a href="https://b.example"><div>Claim</div></a></div><div class="bot_button"><a><div>No</div></a></div>'
            '</td></tr></table><div class="signature details">Admin</div><span class="reactions">👍 3</span>',
        ),
    ]
    of_json, json_notes = read(write_json(tmp_path / "a", chat(entries)))
    of_html, html_notes = read(write_html(tmp_path / "b", divs))
    assert of_html == [row | {"sender_id": None} for row in of_json]
    assert json_notes == html_notes == ["left out 1 service message"]
    assert [(row["sender"], row["forwarded_from"], row["joined"], row["text"]) for row in of_html] == [
        ("Ann", None, False, "a < b\n@help @ann a.example\ncode#tag\nhttps://t.me/thief"),
        ("Ann", None, True, ""),
        ("Bob", "News", False, "passed on"),
        ("Bob", "News", True, "and more"),
        ("Cy", None, False, "When?\n- now"),
        ("Cy", None, False, "Prize\nClaim\nNo\nhttps://b.example"),
    ]
    assert (of_html[0]["chat"], of_html[0]["time"]) == ("Birders", datetime(2024, 3, 1, 12))


def test_cards_are_read_as_the_bot_judges_them(tmp_path):
    def card(kind, **rows):
        body = "".join(f'<div class="{name} bold">\n{words}\n</div>' for name, words in rows.items())
        return f'<a class="media media_{kind}" href="a.vcard"><div class="body">{body}</div></a>'

    cards = [
        {"contact_information": {"first_name": "Easy", "last_name": "Loans", "phone_number": "+44 7700 900123"}},
        {"place_name": "Casino", "address": "Join now"},
        {"game_title": "Spin", "game_description": "Win"},
        {"invoice_information": json.dumps({"title": "Fee", "description": "Pay", "amount": 5})},
    ]
    markup = [
        card("contact", title="Easy Loans", status="+44 7700 900123 - vCard"),
        card("venue", title="Casino", description="Join now"),
        card("game", title="Spin", description="Win", status="https://t.me/bot?game=a"),
        card("invoice", title="Fee", description="Pay", status="$0.05"),
    ]
    of_json = write_json(tmp_path, chat([entry(number, "Ann", "", **each) for number, each in enumerate(cards)]))
    of_html = write_html(tmp_path, [div(number, "Ann", each) for number, each in enumerate(markup)])
    expected = ["Easy Loans\n+44 7700 900123", "Casino\nJoin now", "Spin\nWin", "Fee\nPay"]
    assert column("text", of_json) == column("text", of_html) == expected


def test_pages_are_read_by_number_and_a_missing_one_is_named(tmp_path):
    write_html(tmp_path, [div(1, "Ann", text_div("one"))], page="messages1.html")
    write_html(tmp_path, [div(2, None, text_div("two"))], page="messages2.html")
    onward = '<a class="pagination block_link" href="messages11.html">Next</a>'
    write_html(tmp_path, [div(10, "Bob", text_div("ten")), onward], page="messages10.html")
    rows, notes = read(tmp_path)
    assert [(row["sender"], row["text"]) for row in rows] == [("Ann", "one"), ("Ann", "two"), ("Bob", "ten")]
    assert "messages11.html; that page is missing" in notes[0]


def test_deleted_accounts_stay_apart(tmp_path):
    divs = [div(1, "Deleted Account", ""), div(2, None, ""), div(3, "Deleted Account", "")]
    entries = [entry(number, None, "hi", from_id=who) for number, who in enumerate(["user1", "user1", "user2"])]
    for path in write_html(tmp_path / "a", divs), write_json(tmp_path / "b", chat(entries)):
        assert column("sender", path) == ["Deleted Account"] * 3
        first, again, other = column("sender_id", path)
        assert first == again != other


@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_whole_account_with_namesakes_and_chats_that_were_left(tmp_path, sort_keys):
    saved = {"type": "saved_messages", "id": 3, "messages": [entry(3, "Me", "note"), {"id": 9, "type": "unsupported"}]}
    document = {
        "personal_information": {"user_id": 1},
        "chats": {"list": [chat([entry(1, "Ann", "a")], "Alex", 1), chat([entry(1, "Bob", "b")], "Alex", 2), saved]},
        "left_chats": {"list": [chat([], "Empty", 5), chat([entry(4, "Cy", "c", from_id=7)], None, 4)]},
    }
    (tmp_path / "result.json").write_text(json.dumps(document, sort_keys=sort_keys))
    rows, notes = read(tmp_path)
    assert [row["chat"] for row in rows] == ["Alex", "Alex (2)", "Saved Messages", "Chat 4"]
    assert rows[-1]["sender_id"] == "user7"
    assert notes[-1].startswith("found 4 chats: 'Alex' (1)")


@pytest.mark.parametrize("block_bytes", [1, 7, 1 << 20])
def test_what_telegram_writes_that_is_not_json(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(content, "BLOCK_BYTES", block_bytes)
    path = write_json(tmp_path, chat([entry(1, "Аня", "TEXT")]))
    written = rb"a\x0Cb \\x41 \\\x1B \"q\" \ud83d \ud83c\udf89 " + b"c\\u2028\x80\xa8d"
    path.write_bytes(path.read_bytes().replace(b"TEXT", written))
    [row], notes = read(path)
    assert (row["sender"], row["text"], notes) == ("Аня", 'a\x0cb \\x41 \\\x1b "q" \ufffd 🎉 c\nd', [])


def test_other_bytes_that_are_not_utf8_are_noted(tmp_path):
    path = write_json(tmp_path, chat([entry(1, "Аня", "TEXT")]))
    path.write_bytes(path.read_bytes().replace(b"TEXT", b"caf\xe9"))
    [row], [note] = read(path)
    assert (row["sender"], row["text"]) == ("Аня", "caf\ufffd")
    assert "--encoding" in note


@pytest.mark.parametrize("save", [gzip.compress, lzma.compress, lambda data: data.decode().encode("utf-16")])
def test_an_export_that_was_saved_again(tmp_path, save):
    for path in write_json(tmp_path, chat([entry(1, "A", "é")])), write_html(tmp_path, [div(1, "A", text_div("é"))]):
        path.write_bytes(save(path.read_bytes()))
        assert column("text", path) == ["é"]


def test_exports_of_one_chat_merge_without_repeats(tmp_path):
    early = write_json(tmp_path / "1", chat([entry(1, "Ann", "a", 0), entry(2, "Ann", "b", 0)]))
    late = write_json(tmp_path / "2", chat([entry(2, "Ann", "b, edited", 3600), entry(3, "Bob", "c")], "Renamed"))
    write_html(tmp_path / "0", [div(1, "Ann", text_div("a")), div(2, "Di", text_div("d"), "02.03.2024 09:01:02")])
    rows, notes = read(tmp_path)
    assert [(row["chat"], row["text"]) for row in rows] == [("Birders", text) for text in "abcd"]
    assert "left out 2 messages already read from another export" in notes
    assert read_labelled(ham=[early, late, late]).texts == ["a", "b", "c"]


def test_a_search_skips_attachments_and_names_foreign_files(tmp_path):
    write_json(tmp_path / "export", chat([entry(1, "Ann", "mine")]))
    write_json(tmp_path / "export" / "files", chat([entry(1, "Eve", "attached")], "Other", 2))
    write_json(tmp_path / "tool", {"passed": 3})
    rows, notes = read(tmp_path)
    assert [row["text"] for row in rows] == ["mine"]
    assert "result.json, which is not a Telegram export" in notes[0]


def test_an_export_of_service_messages_reads_as_empty(tmp_path):
    path = write_json(tmp_path, chat([service(1)]))
    assert read(path) == ([], ["left out 1 service message", "the export holds no messages"])
    with pytest.raises(JuncoError, match="no message with text"):
        read_labelled(ham=[path])
    with pytest.raises(JuncoError, match="--ham or --spam"):
        read_labelled([path])


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("result.json", lambda data: data[:-30], "cut short"),
        ("result.json", lambda data: data[: data.rindex(b"hello") + 2], "cut short"),
        ("result.json", lambda data: data[:-2], "cut short"),
        ("result.json", lambda data: data.replace(b'"hello"', b"hello"), "not valid JSON"),
        ("result.json", lambda data: data.replace(b"2024-03-01T", b"soon "), "entry 1 of chat 'Birders'"),
        ("result.json", lambda data: data.replace(b'"messages": [', b'"messages": [3,'), "entry 1"),
        ("messages.html", lambda data: data[:-60], "cut short"),
        ("messages.html", lambda data: data.replace(b'id="message1"', b""), "entry 2 is not"),
        ("messages.html", lambda data: b"<!doctype html><p>A blog</p></html>", "no Telegram"),
    ],
)
def test_a_spoilt_export_is_named_with_the_cause(tmp_path, name, spoil, cause):
    if name == "result.json":
        path = write_json(tmp_path, chat([entry(1, "Ann", "hello")]))
    else:
        path = write_html(tmp_path, [div(1, "Ann", text_div("hello"))])
    path.write_bytes(spoil(path.read_bytes()))
    for given in path, tmp_path:
        with pytest.raises(JuncoError, match=cause) as raised:
            read(given)
        [line] = str(raised.value).splitlines()
        assert name in line


def test_the_real_exports(shared, tmp_path):
    with tarfile.open(shared / "chats" / "exports.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    polls = {"quoxent": 3, "xrp-pump": 0}  # their questions and answers count as text here
    for name, messages, with_text in ("quoxent", 16_317, 15_780), ("xrp-pump", 5_553, 5_536):
        texts = column("text", tmp_path / "html" / name)
        assert (len(texts), sum(map(bool, texts))) == (messages, with_text + polls[name])
    assert sum(column("joined", tmp_path / "html" / "quoxent")) == 7_734
    assert len(read(*(tmp_path / "html").glob("qaload-*"))[0]) == 3_476
    of_json, of_html = (read(tmp_path / "pair" / name)[0] for name in ("result.json", "messages.html"))
    assert len(of_html) == len(read(tmp_path / "pair")[0]) == 8
    assert of_html == [row | {"sender_id": None} for row in of_json]
    for path in (tmp_path / "json").glob("*/result.json"):
        entries = [each for listed in json.loads(path.read_bytes())["chats"]["list"] for each in listed["messages"]]
        assert open_source(path).export_files
        assert column("id", path) == [each["id"] for each in entries if each["type"] == "message"]
