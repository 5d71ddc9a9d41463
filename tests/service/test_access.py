import re
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from junco.moderation.access import Access
from tests.messages import HAM, SCAM
from tests.servers import JUNCO, TOKEN, Client, in_process

OPEN = {"/health", "/ready", "/ping"}


def test_every_route_is_closed_and_a_checking_token_cannot_moderate(core, api):
    stranger, checker = Client(core.url, token="wrong"), api.with_token("a-checker", "check")
    moderator, paths = api.with_token("a-moderator", "moderate"), stranger.get("/openapi.json").json()["paths"]
    assert len(paths) > 25
    for path in paths.keys() - OPEN:
        for method in paths[path]:
            url = re.sub("{.*}", "1", path)
            assert stranger.request(method, url).status_code == 401, path
            if not re.search("check|jasmin|appeal|metrics", path):
                assert checker.request(method, url).status_code == 403, path
            if "tokens" in path:
                assert moderator.request(method, url).status_code == 403, path
    assert Client(core.url, token=None).post("/v1/check", json={"text": HAM}).status_code == 401
    moderator.call("PATCH", "/v1/settings", {"keep_allowed": True}, 403)
    assert checker.check(HAM)["action"] == "allow"
    api.call("DELETE", "/v1/tokens/a-checker", status=204)
    checker.call("POST", "/v1/check", {"text": HAM}, 401)


def test_a_bound_token_sees_and_changes_only_its_chat(api):
    theirs, bound = api.check(SCAM, sender="bob")["item"], api.with_token("bound", "moderate", "own")
    rule = api.call("POST", "/v1/rules", {"action": "block", "kind": "sender", "value": "eve"})["id"]
    own = bound.check(SCAM)["item"]
    assert [(item["id"], item["chat"]) for item in bound.history()] == [(own, "own")]
    for path in ("history", "queue", "events", "rules", "settings", "models", "drift"):
        bound.call("GET", f"/v1/{path}", status=403, chat=api.chat)
    bound.call("POST", "/v1/check", {"text": HAM, "chat": api.chat}, 403)
    bound.call("POST", "/v1/check/batch", {"messages": [{"text": HAM, "chat": api.chat}]}, 403)
    bound.call("POST", "/v1/feedback", {"text": HAM, "label": "spam", "chat": api.chat}, 403)
    bound.call("GET", "/metrics", status=403)
    bound.call("GET", f"/v1/items/{theirs}", status=404)
    bound.call("DELETE", f"/v1/rules/{rule}", status=404)
    bound.decide(theirs, "ham", 404)
    assert bound.call("POST", "/v1/erase", {"sender": "bob"}) == {"erased": 0}
    assert bound.call("GET", "/v1/events") == []


def test_a_token_is_bound_however_its_chat_is_given(api):
    api.call("POST", "/v1/tokens", {"name": "by-query", "role": "check"})
    api.call("POST", "/v1/tokens", {"name": "by-number", "role": "check", "chat": -100})
    api.call("POST", "/v1/tokens", {"name": "misspelt", "role": "check", "chat_id": "a"}, 400)
    api.call("POST", "/v1/tokens", {"name": "admin\n", "role": "check"}, 400)
    chats = {each["name"]: each["chat"] for each in api.call("GET", "/v1/tokens")}
    assert (chats["by-query"], chats["by-number"]) == (api.chat, "-100")


def test_a_short_token_is_locked_by_guesses_and_no_other_is(core, api, monkeypatch):
    stored = api.with_token("unaffected", "check").token
    short, long = Access(core.mirror, "abc123"), Access(core.mirror, TOKEN)
    assert not any(short.caller("stale") for _ in range(200)) and short.caller("abc123")
    assert not any(each.caller(f"guess{row}") for row in range(100) for each in (short, long))
    assert not short.caller("abc123") and short.caller(stored) and long.caller(TOKEN)
    later = time.monotonic() + 3601
    monkeypatch.setattr("junco.moderation.access.time", SimpleNamespace(monotonic=lambda: later))
    assert short.caller("abc123")


def test_pages_need_a_session_and_forms_its_csrf_token(core, api):
    def csrf(path):
        return re.search(r'name="csrf" value="(\w+)"', browser.get(path).text)[1]

    browser, token = Client(core.url, token=None), api.with_token("mia", "moderate", api.chat).token
    form = {"items": api.check(SCAM)["item"], "label": "ham"}
    for path in ("/", "/history", "/try", "/rules", "/dashboard", "/items/1"):
        assert browser.get(path).headers["location"] == "/login"
    assert browser.post("/decide", data=form | {"csrf": csrf("/login")}).headers["location"] == "/login"
    assert browser.post("/login", data={"token": token}).status_code == 403
    assert (
        browser.post(
            "/login", data={"token": api.with_token("gate", "check").token, "csrf": csrf("/login")}
        ).status_code
        == 403
    )
    before = csrf("/login")
    assert "HttpOnly" in browser.post("/login", data={"token": token, "csrf": before}).headers["set-cookie"]
    assert [browser.post("/decide", data=form | each).status_code for each in ({}, {"csrf": before})] == [403, 403]
    assert browser.get("/v1/history").status_code == 401 and browser.get("/?chat=other").status_code == 403
    assert api.history()[0]["label"] is None
    assert browser.post("/decide", data=form | {"csrf": csrf("/")}).status_code == 303
    assert api.history()[0]["decided_by"] == "mia"
    api.call("DELETE", "/v1/tokens/mia", status=204)
    assert browser.get("/").headers["location"] == "/login"


def test_a_first_start_prints_a_token_stores_it_hashed_and_refuses_endless_headers(tmp_path):
    with in_process(tmp_path, token="") as server:
        token = server.printed[0].split()[-1]
        assert server.url.startswith("http://127.0.0.1:")
        assert Client(server.url, token=token).check(SCAM)["recorded"]
        port = server.url.rpartition(":")[2]
        with socket.create_connection(("127.0.0.1", port), 10) as endless:
            endless.sendall(b"GET /health HTTP/1.1\r\nx: ".ljust(65_537, b"a"))
            assert b" 400 " in endless.recv(100)
        second = subprocess.run([*JUNCO, "serve", "--port", port], cwd=tmp_path, capture_output=True, text=True)
        assert second.returncode == 1 and "cannot listen" in second.stderr
    assert not any(token.encode() in file.read_bytes() for file in tmp_path.iterdir())
    assert (tmp_path / "junco.db").stat().st_mode & 0o077 == 0
    with in_process(tmp_path, token="") as server:
        assert len(server.printed) == 1 and len(Client(server.url, token=token).history()) == 1


@pytest.mark.filterwarnings("ignore")
def test_schemathesis_finds_no_server_error(any_core, monkeypatch, tmp_path):
    for child in ("CHILD", "READER"):
        monkeypatch.setattr(f"junco.moderation.learning.{child}", ["false"])
    monkeypatch.setattr("junco.moderation.mirror.POLL_SECONDS", 0)  # there is no other replica to wait for
    phases = "fuzzing" if any_core.database.is_local else "coverage,fuzzing"  # PostgreSQL refuses more values
    options = ["--checks", "not_a_server_error", "--phases", phases, "-n", "5", "--seed", "1"]
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    command += [f"{any_core.url}/openapi.json", "-H", f"Authorization: Bearer {TOKEN}", *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:]
