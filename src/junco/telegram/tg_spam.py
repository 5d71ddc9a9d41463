"""Moving in from tg-spam: its samples, stop words and approved users become a chat's model, rules and trust."""

import csv
import json
import re
import sqlite3
import tempfile
from asyncio import to_thread
from collections.abc import AsyncIterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from junco.errors import JuncoError
from junco.moderation.lesson import MOST_UPLOADED, Upload, latest
from junco.moderation.rules import rule_value
from junco.moderation.service import Moderation
from junco.telegram.groups import Groups
from junco.telegram.posts import SHARED_IDS
from junco.text.packing import MAX_CHARACTERS

_ACTOR = "the import from tg-spam"
_DATABASE = "tg-spam.db"


class Holdings(NamedTuple):
    samples: dict[str, str]  # each text's label
    stop_words: list[str]
    approved: list[str]


def read_holdings(path: Path, instance: str | None = None) -> Holdings:
    """From its SQLite database, or from a folder with that, its text files, or both. Nothing there is changed."""
    if not path.exists():
        raise JuncoError(f"there is no {path}")
    database = path / _DATABASE if path.is_dir() else path
    held = _read_database(database, instance) if database.is_file() else Holdings({}, [], [])
    if path.is_dir():
        # A file that it has loaded is out of date beside the database, where entries can be deleted.
        endings = ("",) if held.samples or held.stop_words else (".loaded", "")
        for ending in endings:
            for name in ("spam-samples", "ham-samples", "spam-dynamic", "ham-dynamic"):
                held.samples.update(dict.fromkeys(_lines(path / f"{name}.txt{ending}"), name.partition("-")[0]))
            for line in _lines(path / f"stop-words.txt{ending}"):
                if len(line) > MAX_CHARACTERS:
                    raise JuncoError(f"stop-words.txt{ending} has a line of over {MAX_CHARACTERS:,} characters")
                held.stop_words.extend(next(csv.reader([line], skipinitialspace=True)))
    if not any(held):
        raise JuncoError(f"{path} has none of tg-spam's samples, stop words or approved users")
    return held


async def move_in(core: Moderation, group: int, held: Holdings) -> AsyncIterator[str]:
    """Yields a line for each step. It can be repeated."""
    known = next((each for each in await to_thread(Groups(core).all) if each.place == group), None)
    chat, where = known.chat if known else str(group), core.database.engine.url.render_as_string()
    yield f"Into {known.title}" if known else f"The bot has not met group {group} in {where}; check --chat and --db"
    words = {word.strip() for word in held.stop_words} - {""}
    phrases = sorted(filter(_is_phrase, words))
    if phrases:
        await to_thread(core.configuration.add_rules, chat, "block", "phrase", phrases, _ACTOR)
    yield f"Stop words that are now block rules: {len(phrases):,}"
    if left_out := sorted(words - {*phrases}):
        yield f"Left out, as a rule cannot match them in the same way: {', '.join(left_out)}"
    approved = {user for user in held.approved if re.fullmatch("-?[0-9]{1,18}", user) and int(user) not in SHARED_IDS}
    if approved:
        await to_thread(core.configuration.trust, chat, sorted(approved), _ACTOR)
    yield f"Approved users who are now trusted: {len(approved):,}"
    samples = _fitting(held.samples)
    spam, more = sum(label == "spam" for _, label in samples), len(held.samples) - len(samples)
    yield f"Samples to learn from: {spam:,} spam, {len(samples) - spam:,} ham" + f"; {more:,} do not fit" * bool(more)
    if samples:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="junco-", suffix=".jsonl", delete=False) as file:
            file.writelines(json.dumps({"text": text, "label": label}) + "\n" for text, label in samples)
        await core.learning.start(chat, _ACTOR, Upload(file.name, None))
        await core.learning.finish()
        version = (await to_thread(core.learning.versions, chat))[0]
        if version.status != "promoted":
            raise JuncoError(f"the samples were not learnt, and the model stays as it was: {version.note}")
        yield f"The group has its own model now: {version.note}"


def _fitting(samples: dict[str, str]) -> list[tuple[str, str]]:
    """The latest of each class in turn, so that much of one cannot crowd out the other."""
    usable = [each for each in reversed(samples.items()) if each[0].strip() and len(each[0]) <= MAX_CHARACTERS]
    turns = zip_longest(*([each for each in usable if each[1] == label] for label in ("spam", "ham")))
    return latest(reversed([each for turn in turns for each in turn if each]), MOST_UPLOADED)


def _is_phrase(word: str) -> bool:
    """With `=` it matched only a whole message, so as a rule it would block far more."""
    try:
        return not word.startswith("=") and len(rule_value("phrase", word)) <= 200
    except JuncoError:
        return False


def _lines(path: Path) -> list[str]:
    lines = path.read_text("utf-8-sig", "replace").split("\n") if path.is_file() else []
    return [line.strip() for line in lines if line.strip()]


def _as_text(cursor: sqlite3.Cursor, row: tuple[object, ...]) -> dict[str, str]:
    """SQLite lets any cell be of any type."""
    cells = (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell or "") for cell in row)
    return dict(zip((column[0] for column in cursor.description), cells, strict=True))


def _read_database(path: Path, instance: str | None) -> Holdings:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = _as_text
            database.text_factory = bytes
            present = {row["name"] for row in database.execute("SELECT name FROM sqlite_master")}
            tables = [
                database.execute(f"SELECT * FROM {name}").fetchall() if name in present else []
                for name in ("samples", "dictionary", "approved_users")
            ]
        instances = {row["gid"] for rows in tables for row in rows if row.get("gid")}
        if len(instances) > 1 if instance is None else instance not in instances:
            raise JuncoError(
                f"name one of its instances with --instance: {', '.join(sorted(instances)) or 'it has none'}"
            )
        samples, words, users = (
            [row for row in rows if instance is None or row.get("gid") in (instance, "", None)] for rows in tables
        )
        return Holdings(
            {row["message"]: row["type"] for row in samples if row["type"] in ("spam", "ham")},
            [row["data"] for row in words if row["type"] == "stop_phrase"],
            [row.get("uid", row["id"]) for row in users],  # older versions have the user in `id`
        )
    except (sqlite3.Error, KeyError) as error:
        raise JuncoError(f"cannot read {path} as tg-spam's database: {error}") from error
