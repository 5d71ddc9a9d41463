import asyncio
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from junco.cli import app
from junco.errors import JuncoError
from junco.telegram.tg_spam import Holdings, move_in, read_holdings
from tests.servers import until
from tests.telegram.stand_in import user
from tests.telegram.world import SCAM, TALK

TABLES = {
    "samples": "type, origin, message",
    "dictionary": "type, data",
    "approved_users": "uid, name",
}
SPAM = [f"Lovely {thing} for the chosen few, knock twice at my door" for thing in ("marbles", "feathers", "shells")]


def database(path, **tables):
    with closing(sqlite3.connect(path)) as connection, connection:
        for table, rows in tables.items():
            connection.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, timestamp, gid, {TABLES[table]})")
            connection.executemany(f"INSERT INTO {table} VALUES (NULL, NULL{', ?' * len(rows[0])})", rows)
    return path


def test_a_group_gets_the_samples_stop_words_and_approved_users(fast_world, tmp_path):
    approved = user()
    source = database(
        tmp_path / "tg-spam.db",
        samples=[("tg-spam", "spam", "user", text) for text in SPAM] + [("tg-spam", "ham", "preset", TALK)],
        dictionary=[
            ("tg-spam", *each) for each in (("stop_phrase", "tulips"), ("stop_phrase", "=hi"), ("ignored_word", "the"))
        ],
        approved_users=[("tg-spam", str(approved["id"]), "Ann"), ("tg-spam", "136817688", "Channel_Bot")],
    )
    world, db = fast_world, fast_world.core.database.engine.url.database
    group = world.group()
    result = CliRunner().invoke(app, ["import", "tg-spam", str(source), "--chat", str(group.id), "--db", db, "--fast"])
    assert result.exit_code == 0, result.output
    assert "trusted: 1\n" in result.output and "same way: =hi\n" in result.output
    until(lambda: "+" in group.api.check("hello")["model"])
    assert group.api.check(SPAM[0])["action"] != "allow"
    assert not group.has(world.post(group, user(), "cheap TULIPS"))
    assert group.has(world.post(group, user(), "hi, the gate is open"))
    assert group.has(world.post(group, approved, SCAM)) and world.cards(approved)


def test_much_ham_does_not_crowd_out_the_spam_and_a_strange_group_is_named(fast_world, monkeypatch):
    async def lines():
        steps = move_in(fast_world.core, -7, Holdings(samples, [], []))
        return [await anext(steps) for _ in range(4)]

    monkeypatch.setattr("junco.telegram.tg_spam.MOST_UPLOADED", 8)
    samples = dict.fromkeys(SPAM, "spam") | {f"talk {number}": "ham" for number in range(20)}
    first, *_, last = asyncio.run(lines())
    assert "has not met group -7 in sqlite:///" in first and last.endswith("3 spam, 5 ham; 15 do not fit")


def test_a_sample_folder_is_read_as_tg_spam_reads_it(tmp_path):
    (tmp_path / "spam-samples.txt.loaded").write_text("\ufeff one \r\n\ntwo\n", "utf-8")
    (tmp_path / "ham-dynamic.txt").write_text("two\nthree")
    (tmp_path / "stop-words.txt").write_text('easy money\n"a, b", c\n')
    assert read_holdings(tmp_path) == Holdings(
        {"one": "spam", "two": "ham", "three": "ham"}, ["easy money", "a, b", "c"], []
    )


def test_cells_of_any_type_are_read_as_text(tmp_path):
    rows = [(7, "stop_phrase", 7), (7, "stop_phrase", b"\xffa"), (None, "stop_phrase", None), ("b", "stop_phrase", "b")]
    assert read_holdings(database(tmp_path / "a.db", dictionary=rows), "7").stop_words == ["7", "\ufffda", ""]


def test_an_endless_line_of_stop_words_is_refused(tmp_path):
    (tmp_path / "stop-words.txt").write_text("a" * 200_000)
    with pytest.raises(JuncoError, match="a line of over"):
        read_holdings(tmp_path)


def test_a_database_of_several_instances_needs_one_named(tmp_path):
    path = database(tmp_path / "a.db", approved_users=[("first", "1", ""), ("second", "2", "")])
    with pytest.raises(JuncoError, match="--instance: first, second"):
        read_holdings(path)
    assert read_holdings(path, "second").approved == ["2"]


@pytest.mark.parametrize(
    ("name", "cause"), [("none", "there is no"), ("", "has none of"), ("notes.txt", "cannot read")]
)
def test_what_is_not_tg_spams_is_refused(tmp_path, name, cause):
    (tmp_path / "notes.txt").write_text("Not a database, though it is long enough to be taken for one. " * 3)
    with pytest.raises(JuncoError, match=cause):
        read_holdings(tmp_path / name)
