"""When two messages count as the same: an exact repeat, or a close variant that leads to the same place."""

import re
import unicodedata
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from junco.moderation.masking import MASK
from junco.text.compiling import compiled, inlined
from junco.text.domains import linked_domains
from junco.text.duplicates import SIMILARITY, short_signatures
from junco.text.packing import pack

Signatures = NDArray[np.uint8]

SHORTEST = 40  # characters; shorter messages are alike by chance
SHORT_CODE, PHONE_NUMBER = 5, 7  # digits
_NORMALISED_AT_ONCE = 500  # characters

# Hosts as they are written. `linked_domains` would take two sites under one domain for the same.
_HOST = re.compile(r"(?<![\w-])[\w-]++(?:\.[\w-]++)+|(?<=://)[\w\[\]:-]++")
_DECIMAL = re.compile(r"\w*(?:\.\d+){1,2}")  # a price, date or version; an IP address has three dots
_HANDLE = re.compile(r"(?:@|\b(?:t|wa|telegram)\.me/)[\w+./-]*\w")
_DIAL = r"\b(?:to|call|text|txt|sms|на|номер) "
_DIALLED = re.compile(rf"{_DIAL}(\d{{3,6}})\b(?![ ().-]{{0,2}}\d)")  # a short code
_MASKED_CONTACT = re.compile(rf"/[^\s/{MASK}]*+{MASK}{{4}}|{_DIAL}{MASK}{{4}}|{MASK}{{{PHONE_NUMBER}}}", re.IGNORECASE)
_NUMBER = re.compile(rf"[\d{MASK}](?:[ ().-]{{0,2}}[\d{MASK}])*")


def number_for(*parts: str) -> int:
    return int.from_bytes(blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).digest(), signed=True)


def _normalised(text: str) -> str:
    """In pieces, as a run of combining marks takes the square of its length."""
    pieces = range(0, len(text), _NORMALISED_AT_ONCE)
    return "".join(unicodedata.normalize("NFKC", text[start : start + _NORMALISED_AT_ONCE]) for start in pieces)


def repeat_key(text: str) -> int | None:
    """Ignores only width, case and spacing, and not even case in a link's path.

    >>> text = "Claim the prize before midnight at short.example/aB3"
    >>> repeat_key(text) == repeat_key(text.replace("Claim ", "CLAIM  ")) != repeat_key(text.replace("aB3", "ab3"))
    True
    """
    words = _normalised(text).split()
    plain = " ".join(words).lower()
    paths = [word.rpartition("//")[2].partition("/")[2] for word in words if "/" in word] if "/" in plain else ()
    return number_for(plain, *paths) if len(plain) >= SHORTEST else None


def may_hide_a_contact(masked: str) -> bool:
    """Whether what was masked could be a phone number, a short code or a part of a link.

    >>> [may_hide_a_contact(text) for text in ("Your code is ••••••", "Text YES to •••••", "See s.example/••••••")]
    [False, True, True]
    """
    return bool(_MASKED_CONTACT.search(masked))


def written_hosts(text: str) -> set[str]:
    hosts = _HOST.findall(_normalised(text).lower())
    return {host for host in hosts if not _DECIMAL.fullmatch(host)}


def contacts(text: str, fewest_digits: int = SHORT_CODE) -> int:
    """A hash of the hosts, handles and numbers that a message sends its reader to."""
    plain = _normalised(text).lower()
    numbers = (re.sub("[ ().-]", "", number) for number in _NUMBER.findall(plain))
    found = {*written_hosts(text), *linked_domains(pack([text]))[0], *_HANDLE.findall(plain), *_DIALLED.findall(plain)}
    return number_for(*sorted(found | {number for number in numbers if len(number) >= fewest_digits}))


def signatures_of(texts: Sequence[str]) -> Signatures:
    return short_signatures(pack(texts))


@inlined
def _alike(signature: Signatures, others: Signatures, row: int) -> bool:
    same = np.uint8(0)
    for slot in range(len(signature)):
        same = np.uint8(same + (signature[slot] == others[row, slot]))
    return bool(same >= SIMILARITY * len(signature))


@compiled
def close_to(signature: Signatures, others: Signatures) -> list[int]:
    """The rows of `others` that are near-duplicates."""
    return [row for row in range(len(others)) if _alike(signature, others, row)]


@compiled
def join_ring(
    signatures: Signatures,
    senders: NDArray[np.int64],
    ring: Signatures,
    ring_senders: NDArray[np.int64],
    ring_times: NDArray[np.float64],
    now: float,
    since: float,
) -> NDArray[np.bool_]:
    """Put each message in the oldest one's place. Returns whether two other senders have lately sent its like."""
    crowded, place = np.zeros(len(senders), np.bool_), ring_times.argmin()
    for row, sender in enumerate(senders):
        signature, other = signatures[row], sender
        for earlier in range(len(ring)):
            if _alike(signature, ring, earlier) and ring_times[earlier] > since and ring_senders[earlier] != sender:
                crowded[row] |= other != sender and other != ring_senders[earlier]
                other = ring_senders[earlier]
        ring[place], ring_senders[place], ring_times[place] = signature, sender, now + row * 1e-6
        place = (place + 1) % len(ring)
    return crowded
