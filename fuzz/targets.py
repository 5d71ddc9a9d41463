"""Targets for the code that reads a message."""

from functools import cache
from pathlib import Path
from random import Random

from junco import Detector
from junco.detector.passages import passages
from junco.moderation.likeness import contacts, repeat_key
from junco.moderation.masking import mask_codes
from junco.text.domains import linked_domains
from junco.text.duplicates import short_signatures
from junco.text.packing import pack
from junco.text.scripts import scripts_used
from junco.web.jasmin import decode_sms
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


TARGETS = {"text": text, "sms": sms}
SEEDS = {name: [each.encode() for each in (SCAM, PROMO, HAM)] for name in TARGETS}
