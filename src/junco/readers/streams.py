"""A file's bytes: unzipped, as UTF-8, and in blocks of whole lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import IO, Any, cast

import charset_normalizer
import pyarrow as pa

from junco.readers.limits import MOST_ROW_BYTES, megabytes
from junco.readers.source import NoMessages, ReadError

SAMPLE_BYTES = 1 << 20
BLOCK_BYTES = 2 << 20

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\x28\xb5\x2f\xfd": lambda file: io.BufferedReader(pa.CompressedInputStream(file, "zstd")),
}
# What compressing and rotating add to a name, as in sms.csv.1.gz or sms.csv-20240301.
_ADDED_SUFFIXES = re.compile(r"([._-]\d[\d._-]{0,30})?(\.(gz|xz|bz2|zst))?$")
# Left to choose among all encodings, the library takes Western files for cp1250 and garbles every £.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]
# The byte 0x0A is also the first half of some UTF-16 low surrogates.
_UP_TO_LAST_LINE_END = re.compile(rb".*(?=[\r\n](?![\xdc-\xdf]))", re.DOTALL)
_BINARY_BYTES = bytes([*range(1, 9), *range(14, 27)])


class Stream:
    """An open file, read as if it had never been compressed."""

    def __init__(self, file: io.BufferedReader, size: int) -> None:
        self._file, self._size = file, size
        self.content: IO[bytes] = file
        start = file.peek()
        for magic, decompressing in _DECOMPRESSORS.items():
            if re.match(magic, start):
                self.content = decompressing(file)

    @property
    def progress(self) -> float:
        return self._file.tell() / max(self._size, 1)

    def blocks(self) -> Iterator[bytes]:
        while block := self.content.read(BLOCK_BYTES):
            yield block + self.line()

    def line(self) -> bytes:
        if len(line := self.content.readline(MOST_ROW_BYTES + 1)) > MOST_ROW_BYTES:
            raise ReadError(f"a line is longer than the limit of {megabytes(MOST_ROW_BYTES)}")
        return line

    def rest_of_row(self) -> Iterator[bytes]:
        """The next lines, for as long as they could belong to one row."""
        size = 0
        while size <= MOST_ROW_BYTES and (line := self.line()):
            size += len(line)
            yield line


@contextmanager
def open_stream(path: Path) -> Iterator[Stream]:
    with path.open("rb") as file:
        yield Stream(file, path.stat().st_size)


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    sample: str
    """The first lines."""
    sample_is_whole: bool

    def without_sample(self) -> "TextFile":
        """For a source to keep, as a scan may have thousands of them."""
        return replace(self, sample="", sample_is_whole=False)

    @contextmanager
    def open(self) -> Iterator[Stream]:
        """The content as UTF-8 without a byte-order mark."""
        with open_stream(self.path) as stream:
            content = stream.content
            if self.encoding != "utf-8":
                content = pa.transcoding_input_stream(pa.PythonFile(content, "r"), self.encoding, "utf-8")
            stream.content = buffered = io.BufferedReader(cast(io.RawIOBase, content))
            if buffered.peek().startswith(codecs.BOM_UTF8):
                buffered.read(len(codecs.BOM_UTF8))
            yield stream


def read_head(path: Path, size: int = SAMPLE_BYTES) -> bytes:
    with open_stream(path) as stream:
        return stream.content.read(size)


def suffix_of(path: Path) -> str:
    return Path(_ADDED_SUFFIXES.sub("", path.name.lower())).suffix


def decode_head(path: Path, head: bytes, encoding: str | None) -> TextFile:
    """Settle the encoding from the file's first bytes."""
    is_whole = len(head) < SAMPLE_BYTES
    if not is_whole and (lines := _UP_TO_LAST_LINE_END.match(head)):
        # Half a character would rule out the true encoding. An even length suits UTF-16 too.
        head = head[: lines.end() + lines.end() % 2]
    encoding = encoding or _detect_encoding(head)
    sample = decode(head, encoding)
    if not sample.strip():
        raise NoMessages("the file is empty") if is_whole else ReadError("the file's first megabyte is blank")
    if _looks_binary(sample[:4096].encode()):
        raise ReadError("this is not a text file; if it is one, name its encoding with --encoding")
    return TextFile(path, codecs.lookup(encoding).name, sample, is_whole)


def decode(content: bytes, encoding: str, errors: str = "strict") -> str:
    try:
        return content.decode(encoding, errors).removeprefix("\ufeff")
    except LookupError:
        raise ReadError(f"--encoding {encoding} is not an encoding; try utf-8, cp1252 or cp1251") from None


def _detect_encoding(head: bytes) -> str:
    # The library judges by how tidy the text looks, and spam in UTF-8 can look tidier garbled. So no text is too
    # messy, and UTF-8 wins whenever it is among the matches.
    matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    if not matches:
        raise ReadError("this is not a text file in a usual encoding; if it is text, name it with --encoding")
    return min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset).encoding


def _looks_binary(start: bytes) -> bool:
    controls = len(start) - len(start.translate(None, _BINARY_BYTES))
    return controls > 4 + len(start) / 25 or start.count(0) > 4 + len(start) / 4
