"""Targets for the code that reads a message."""

from dataclasses import replace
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
_both_tiers = cache(Detector.load)


def _texts(data: bytes) -> list[str]:
    """Coverage cannot guide the search inside Numba, so the bytes also seed texts of pieces that folding looks for."""
    chance = Random(data)
    texts = [data.decode(errors="replace")]
    for length in (chance.randrange(12), chance.randrange(100), int(2 ** chance.uniform(0, 11))):
        pieces = [*chance.sample(PIECES, chance.randint(1, 20)), chr(chance.randrange(0x20000))]
        texts.append("".join(chance.choices(pieces, k=length)))
    return texts


def _check(detector: Detector, texts: list[str]) -> None:
    for each, verdict in zip(texts, detector.check_many(texts), strict=True):
        assert 0 <= verdict.score <= 1 and bool(verdict.reasons) == verdict.flagged
        assert all(reason.text == each[reason.start : reason.end] != "" for reason in verdict.reasons)


def cascade(data: bytes, _: Path) -> None:
    """A pitch goes with each text, so that most have reasons from both tiers."""
    _check(_both_tiers(), [f"{each[:200]}{SCAM}{each[200:300]}" for each in _texts(data)[:3]])


def model(data: bytes, folder: Path) -> None:
    """The bytes overwrite part of a model's header. It must then be refused, or judge as before."""
    content = bytearray(_saved(folder))
    header = 8 + int.from_bytes(content[:8], "little")
    start, patch = int.from_bytes(data[:2]) % header, data[2:10]
    content[start : start + len(patch)] = patch
    (path := folder / "damaged.junco").write_bytes(content)
    assert Detector.load(path).check(SCAM) == _detector().check(SCAM)


@cache
def _saved(folder: Path) -> bytes:
    Detector(replace(_detector().model, card={}, seen=_detector().model.seen[:9])).save(folder / "whole.junco")
    return (folder / "whole.junco").read_bytes()


def text(data: bytes, _: Path) -> None:
    """Every Numba routine that reads a message, and the service's patterns."""
    texts = _texts(data)
    _check(_detector(), texts)
    for each in texts:
        assert len(mask_codes(each)) == len(each)
        contacts(each), repeat_key(each)
    packed = pack(texts)
    parts = passages(packed, _detector().model.lexical.weights)
    assert ((packed.starts <= parts.starts) & (parts.starts <= parts.ends) & (parts.ends <= packed.ends)).all()
    linked_domains(packed), short_signatures(packed), scripts_used(packed)


def sms(data: bytes, _: Path) -> None:
    decode_sms(data[1:].split(b"\xff"), data[0] if data else 0)


TARGETS = {"text": text, "cascade": cascade, "model": model, "sms": sms}
SEEDS = {name: [each.encode() for each in (SCAM, PROMO, HAM)] for name in TARGETS}
