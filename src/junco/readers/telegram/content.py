"""An export's bytes. Telegram writes UTF-8, but not always valid UTF-8, so no encoding is guessed."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from junco.readers.limits import MOST_ROW_BYTES, megabytes
from junco.readers.source import ReadError
from junco.readers.streams import BLOCK_BYTES, TextFile, decode, read_head

_HEAD_BYTES = 16 << 10
# Telegram escapes the first byte of U+2028 and U+2029, and then copies the other two.
_LEFTOVER = re.compile(rb"(\\u202[89]|<br>)\x80[\xa8\xa9]")


def peek(path: Path, encoding: str | None) -> TextFile:
    head = read_head(path, _HEAD_BYTES)
    encoding = encoding or ("utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8")
    sample = decode(head, encoding, "replace")
    return TextFile(path, codecs.lookup(encoding).name, sample, len(head) < _HEAD_BYTES)


def valid_blocks(file: TextFile, notes: list[str]) -> Iterator[tuple[bytes, float]]:
    """Blocks of valid UTF-8 with the share read. Each ends at a quote, so no escape or character is split."""
    with file.open() as stream:
        rest = b""
        while (fresh := stream.content.read(BLOCK_BYTES)) or rest:
            block = rest + fresh
            end = block.rfind(b'"') + 1 if fresh else len(block)
            block, rest = block[:end], block[end:]
            if len(rest) > MOST_ROW_BYTES:
                raise ReadError(f"a text is longer than the limit of {megabytes(MOST_ROW_BYTES)}")
            try:
                block.decode()
            except UnicodeDecodeError:
                block = _LEFTOVER.sub(rb"\1", block)
                if (valid := block.decode(errors="replace").encode()) != block:
                    block = valid
                    note = f"{file.path.name} has bytes that are not UTF-8, read as \ufffd; --encoding names another"
                    notes += [] if note in notes else [note]
            if block:
                yield block, stream.progress
