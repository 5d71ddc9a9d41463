"""What is fuzzed. Each target takes bytes, and may only return or raise `JuncoError`."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random

from junco import Detector
from junco.detector.passages import passages
from junco.moderation.likeness import contacts, repeat_key
from junco.moderation.masking import mask_codes
from junco.readers import open_source, read_labelled
from junco.readers.chat_columns import chat_columns
from junco.scanning.writers import open_writer
from junco.text.domains import linked_domains
from junco.text.duplicates import short_signatures
from junco.text.packing import pack
from junco.text.scripts import scripts_used
from junco.web.jasmin import decode_sms
from tests import exports
from tests.messages import HAM, PROMO, SCAM
from tests.strategies import PIECES

_detector = cache(lambda: Detector.load(fast=True))


def text(data: bytes, _: Path) -> None:
    """Every Numba routine that reads a message, and the service's patterns."""
    # Coverage cannot guide the search inside Numba, so the bytes also seed texts of the pieces that folding looks for.
    chance = Random(data)
    texts = [data.decode(errors="replace")]
    for length in (chance.randrange(12), chance.randrange(100), int(2 ** chance.uniform(0, 11))):
        pieces = [*chance.sample(PIECES, chance.randint(1, 20)), chr(chance.randrange(0x20000))]
        texts.append("".join(chance.choices(pieces, k=length)))
    for each, verdict in zip(texts, _detector().check_many(texts), strict=True):
        assert 0 <= verdict.score <= 1
        assert all(reason.text == each[reason.start : reason.end] != "" for reason in verdict.reasons)
        assert len(mask_codes(each)) == len(each)
        contacts(each), repeat_key(each)
    packed = pack(texts)
    parts = passages(packed, _detector().model.lexical.weights)
    assert ((packed.starts <= parts.starts) & (parts.starts <= parts.ends) & (parts.ends <= packed.ends)).all()
    linked_domains(packed), short_signatures(packed), scripts_used(packed)


def sms(data: bytes, _: Path) -> None:
    decode_sms(data[1:].split(b"\xff"), data[0] if data else 0)


def reader(name: str) -> Callable[[bytes, Path], None]:
    def read(data: bytes, folder: Path) -> None:
        (path := folder / name).write_bytes(data)
        source = open_source(path)
        with open_writer(folder / "out.csv", source.schema) as writer:
            for batch in source.batches():
                assert batch.columns.schema == source.schema and len(batch.text) == batch.columns.num_rows
                writer.write(writer.encode(batch.columns))
        chat_columns([source])
        read_labelled([path])

    return read


def seeds(target: str, folder: Path) -> list[bytes]:
    rows = [
        {"label": label, "text": each, "time": "2024-03-01 12:00"} for label, each in (("spam", SCAM), ("ham", HAM))
    ]
    link = {"type": "text_link", "text": "here", "href": "https://a.example"}
    chat = exports.chat([exports.entry(1, "Ann", ["see ", link]), exports.service(2), exports.entry(3, None, HAM)])
    markup = exports.text_div('see <a href="https://a.example">here</a><br>now')
    tables = [
        f'label{mark}text{mark}time\r\nspam{mark}"{SCAM}"{mark}1709294400\r\nham{mark}hi{mark}\r\n' for mark in ",;\t"
    ]
    examples = {
        "csv": tables,
        "txt": [*tables, f"{HAM}\n{SCAM}\n"],
        "json": [json.dumps(each) for each in (rows, chat, {"about": "", "chats": {"list": [chat]}})],
        "jsonl": ["\n".join(map(json.dumps, rows))],
        "html": [exports.write_html(folder, [exports.div(1, "Ann", markup), exports.div(2, None, markup)]).read_text()],
    }
    return [each.encode() for each in examples.get(target, [SCAM, PROMO, HAM])]


TARGETS = {"text": text, "sms": sms} | {name: reader(f"in.{name}") for name in ("csv", "txt", "json", "jsonl", "html")}
