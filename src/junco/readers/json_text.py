"""JSON as bytes, before any parser sees it: how deep it is, and where the entries of a list end."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from junco.readers.limits import MOST_JSON_DEPTH, MOST_ROW_BYTES, megabytes
from junco.readers.source import ReadError

_SURROGATE = re.compile(rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
_MAYBE_SURROGATE = re.compile(rb"\\u[dD]")
_IS_MARK = bytes(byte in b'"[]{},' for byte in range(256))
_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
_QUOTE, _COMMA = b'",'


def without_lone_surrogates(block: bytes) -> bytes:
    """Half an emoji, left where an exporter cut a text short, has no UTF-8 form."""
    if not _MAYBE_SURROGATE.search(block):
        return block
    return _SURROGATE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], block)


class Nesting:
    """Follows consecutive blocks, and refuses the depths at which parsers overflow their stack or fill the memory."""

    def __init__(self) -> None:
        self._depth, self._in_string, self._escaping = 0, False, False

    def follow(self, block: bytes) -> NDArray[np.intp]:
        """Where the outermost brackets are, and the commas right within them."""
        block = b" " + block[1:] if self._escaping else block
        if b"\\" in block:
            block = block.replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
        self._escaping = block.endswith(b"\\")
        places = np.flatnonzero(np.frombuffer(block.translate(_IS_MARK), np.bool_))
        if not len(places):
            return places
        marks = np.frombuffer(block, np.uint8)[places]
        outside = np.logical_xor.accumulate(marks == _QUOTE) == self._in_string
        steps = _STEPS.take(marks) * outside
        depths = steps.cumsum(dtype=np.int32) + self._depth
        if depths.max() > MOST_JSON_DEPTH:
            raise ReadError(f"the JSON is nested too deeply, past the limit of {MOST_JSON_DEPTH} levels")
        self._depth, self._in_string = int(depths[-1]), not outside[-1]
        return places[np.flatnonzero((depths == 0) | ((depths == 1) & ((steps == 1) | (outside & (marks == _COMMA)))))]


def line_ends(block: bytes) -> NDArray[np.intp]:
    return np.append(np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")), len(block))


def check_nesting_of_lines(block: bytes) -> None:
    """Following costs more than parsing, so it is kept for when a line has enough brackets to be too deep."""
    openings = np.flatnonzero(np.frombuffer(block, np.uint8) | 0x20 == ord("{"))  # and [
    if np.diff(openings.searchsorted(line_ends(block)), prepend=0).max() > MOST_JSON_DEPTH:
        Nesting().follow(block)


def list_entries(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    r"""The entries of a list, each on one line, so that a parser of JSON Lines can take them in runs.

    >>> list(list_entries([b'[{"a": [1,\n2]}, "b', b',]"]']))
    [[b'{"a": [1, 2]}'], [b'"b,]"']]
    """
    nesting, rest, borders = Nesting(), b"", b""
    for block in blocks:
        places = (nesting.follow(block) + len(rest)).tolist()
        block = rest + block.replace(b"\n", b" ").replace(b"\r", b" ")
        if borders:
            places.insert(0, 0)
        if places:
            borders, rest = bytes(block[place] for place in places), block[places[-1] :]
        if b"]" in borders[:-1] or (borders.endswith(b"]") and rest[1:].strip()):
            raise ReadError("the file is not valid JSON (there is more after the list)")
        if len(rest) > MOST_ROW_BYTES:
            raise ReadError(f"an entry is longer than the limit of {megabytes(MOST_ROW_BYTES)}")
        yield [entry for start, end in pairwise(places) if (entry := block[start + 1 : end].strip())]
    if not borders.endswith(b"]"):
        raise ReadError("the file is not valid JSON (the list is never closed)")
