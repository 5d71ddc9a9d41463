import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from junco.errors import JuncoError
from junco.moderation.database import Database
from tests.messages import HAM, SCAM
from tests.servers import Client, in_process, until


def test_kill_9_under_load_loses_nothing_that_was_acknowledged(tmp_path):
    items, decided = [], []

    def load(url, worker):
        with suppress(httpx.TransportError), Client(url) as client:
            for row in range(100_000):
                item = client.check(f"{SCAM} {worker}/{row}")["item"]
                items.append(item)
                if row % 4 == 0:
                    decided.append(client.decide(item, "spam")[0]["id"])

    with ThreadPoolExecutor(8) as pool, in_process(tmp_path) as server:
        workers = [pool.submit(load, server.url, worker) for worker in range(8)]
        until(lambda: len(decided) >= 30)
        server.kill()
    assert not any(worker.exception() for worker in workers)
    with in_process(tmp_path) as server:
        labels = {item["id"]: item["label"] for item in Client(server.url).history(limit=500)}
    assert set(items) <= labels.keys() and {labels[item] for item in decided} == {"spam"}


def test_two_replicas_agree_and_a_race_has_one_outcome(postgresql, core_on_postgresql, tmp_path):
    with in_process(tmp_path, "--db", postgresql.url) as other, ThreadPoolExecutor(2) as pool:
        replicas = Client(core_on_postgresql.url, "pair"), Client(other.url, "pair")
        replicas[0].teach(HAM, "spam")
        assert replicas[1].check(HAM)["tier"] == "memory"
        assert Client(other.url, token=replicas[0].with_token("shared", "check").token).check("hi")["action"] == "allow"
        text = "Has anyone seen the agenda for the meeting on Thursday?"
        for name in ("ann", "bob"):
            assert replicas[0].check(text, sender=name)["action"] == "allow"
        # The same third sender each time, who alone would never make a burst.
        until(lambda: replicas[1].check(text, sender="cat")["cause"] == "burst from several senders", 5)
        together = threading.Barrier(2)

        def race(client, label, text):
            together.wait()
            item = client.check(text, id="same")["item"]
            together.wait()
            return item, client.post("/v1/decisions", json={"items": [item], "label": label}).status_code

        for row in range(5):
            text = f"{SCAM}/{row}"
            (item, spam), (same, ham) = pool.map(race, replicas, ("spam", "ham"), [text] * 2)
            assert item == same and {spam, ham} == {200, 409}
            assert len(replicas[1].call("GET", "/v1/events", item=item)) == 1
            assert {each.check(text)["action"] for each in replicas} == {"block" if spam == 200 else "allow"}


def test_a_job_is_one_replicas_until_it_closes(any_core):
    first, second = (Database(str(any_core.database.engine.url)) for _ in range(2))
    assert first.claim("job") and not second.claim("job") and second.claim("other")
    first.close()
    until(lambda: second.claim("job"), 5)
    second.close()


def test_a_database_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(JuncoError, match=r"cannot write .*absent.junco\.db: No such file .* --db"):
        Database(str(tmp_path / "absent" / "junco.db"))


def test_checks_answer_while_the_database_is_down(postgresql, core_on_postgresql):
    api = Client(core_on_postgresql.url, "outage")
    item, checker = api.check(SCAM)["item"], api.with_token("during", "check", "outage")
    api.call("POST", "/v1/rules", {"action": "block", "kind": "sender", "value": "eve"})
    postgresql.stop()
    try:
        assert checker.check(HAM)["action"] == "allow"
        assert checker.check(HAM, sender="eve").items() >= {"action": "block", "recorded": False, "item": None}.items()
        assert "database" in api.decide(item, "ham", 503)["error"]
        until(lambda: api.get("/ready").status_code == 503)
        assert api.get("/health").status_code == 200 and "junco_database_up 0.0" in api.get("/metrics").text
        assert api.post(f"/jasmin/inbound/{checker.token}", data={"content": SCAM}).status_code == 503
    finally:
        postgresql.start()
    until(lambda: api.get("/ready").status_code == 200)
    assert api.check(SCAM)["recorded"] and api.decide(item, "ham")[0]["label"] == "ham"
