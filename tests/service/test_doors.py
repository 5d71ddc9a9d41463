import re
import socket
from enum import Enum
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.messages import HAM, SCAM
from tests.servers import Client

SCRIPT = Path(__file__).parents[2] / "deploy" / "jasmin_interceptor.py"
UCS2 = SimpleNamespace(schemeData=Enum("DataCodingDefault", "UCS2").UCS2)


def test_tg_spam(core, api):
    client = Client(core.url, token=None)
    assert client.get("/ping").text == "pong"
    assert client.post("/check", json={"msg": SCAM}, auth=("tg-spam", "wrong")).status_code == 401
    client.auth = ("tg-spam", api.with_token("tg", "moderate", api.chat).token)
    reply = client.call("POST", "/check", {"msg": "hi", "quote": SCAM, "user_id": "5", "meta": {"links": 1}})
    assert reply["spam"] is True and reply["checks"][0].keys() == {"name", "spam", "details"}
    assert api.history() == []
    client.call("POST", "/check", {"msg": SCAM, "user_id": "5", "check_only": False})
    assert api.history()[0]["sender"] == "5"
    for label in ("spam", "ham"):
        assert client.call("POST", f"/update/{label}", {"msg": HAM}) == {"updated": True, "msg": HAM}
        assert client.call("POST", "/check", {"msg": HAM})["spam"] is (label == "spam")
    assert api.call("POST", "/update/spam", {"msg": HAM}) and api.history()[0]["label"] == "spam"  # by ?chat=
    assert client.post("/update/ham", json={"msg": SCAM}, headers={"Origin": "null"}).status_code == 403


@pytest.mark.parametrize(
    ("method", "coding", "data", "text"),
    [
        ("POST", "0", b"Win \x015 \x00 \x1b\x65", "Win £5 @ €"),
        ("GET", None, b"plain", "plain"),
        ("POST", "3", "café £".encode("latin-1"), "café £"),
        ("GET", "8", "Привет 🎁".encode("utf-16-be"), "Привет 🎁"),
        ("POST", "\x08", "Привет".encode("utf-16-be"), "Привет"),
    ],
)
def test_jasmins_webhook(core, api, method, coding, data, text):
    api.call("POST", "/v1/rules", {"action": "block", "kind": "sender", "value": "555"})
    path = f"/jasmin/inbound/{api.with_token(api.chat, 'check', api.chat).token}"
    fields = {"id": "a1", "from": "555", "to": "1", "content": "?", "binary": data.hex()} | (
        {"coding": coding} if coding else {}
    )
    for _ in range(2):
        reply = Client(core.url, token=None).request(method, path, **{"params" if method == "GET" else "data": fields})
        assert (reply.status_code, reply.text) == (200, "ACK/Jasmin")
    assert [item["text"] for item in api.history()] == [text]


def intercept(parts, coding=0, customer=None, **more):
    """Run the script as Jasmin does."""
    pdu = None
    for part in reversed(parts):
        params = {"short_message": part, "source_addr": b"555", "data_coding": coding, **more}
        pdu = SimpleNamespace(params=params, nextPdu=pdu)
    routable = SimpleNamespace(pdu=pdu, **({"user": SimpleNamespace(uid=customer)} if customer else {}))
    names = {"routable": routable, "smpp_status": None, "http_status": None, "extra": {}}
    eval(compile(SCRIPT.read_text(), "", "exec"), {}, names)
    return names["smpp_status"], names["http_status"]


def test_the_interceptor(core, api, monkeypatch):
    monkeypatch.setenv("JUNCO_URL", core.url)
    monkeypatch.setenv("JUNCO_CHECK_TOKEN", api.with_token("jasmin", "check", api.chat).token)
    assert intercept([HAM.encode()]) == (None, None)
    assert intercept([SCAM.encode("utf-16-be")], UCS2) == (101, 403)
    assert intercept([SCAM.encode()], 4) == (None, None)

    # A delivery receipt quotes the message that it is about, and must not be rejected for it.
    receipt = f"id:7a sub:001 dlvrd:001 stat:DELIVRD err:000 text:{SCAM}".encode()
    assert intercept([receipt]) == intercept([SCAM.encode()], receipted_message_id=1, message_state=2) == (None, None)

    # Parts that come together are joined, and one that comes alone is judged alone.
    api.call("POST", "/v1/rules", {"action": "block", "kind": "phrase", "value": "late, can you"})
    parts = [
        b"\x05\x00\x03\x07\x02" + bytes([row + 1]) + each.encode() for row, each in enumerate((HAM[:25], HAM[25:]))
    ]
    assert intercept(parts, customer=api.chat) == (69, 403)
    assert [intercept([part]) for part in parts] == [(None, None)] * 2
    assert intercept([b"\x06\x08\x04\x00\x07\x02\x01" + HAM.encode()]) == (101, 403)
    assert [item["text"] for item in api.history()] == [HAM, HAM, SCAM]
    assert intercept([receipt], customer=api.chat) == (69, 403)

    monkeypatch.setenv("JUNCO_CHECK_TOKEN", "wrong")
    assert intercept([SCAM.encode()]) == (None, None)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("JUNCO_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert intercept([SCAM.encode()]) == (None, None)


def test_spamblockers_pattern_cannot_be_fooled_by_the_message(api):
    def blocks(text):
        path = f"/v1/check?chat={api.chat}&sender=+15550100"  # it escapes nothing
        reply = api.post(path, content=text, headers={"Content-Type": "text/plain"})
        return bool(re.search('"action":"block"', reply.raise_for_status().text))

    assert blocks(f'{SCAM}\n"quoted" )}}') and not blocks(HAM)
    assert api.history()[0]["sender"] == "+15550100"
    api.configure(review_above=0, block_above=1)
    assert not blocks('"action":"block"')
