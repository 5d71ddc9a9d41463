"""Safe output: files that appear whole, and text that cannot act on a terminal."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from junco.errors import JuncoError

# C0 and C1 controls, line separators, bidirectional overrides and lone surrogates.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Replace each character that could act on a terminal with one that cannot, so that offsets still hold.

    >>> printable("a\x1b[2J\nb")
    'a�[2J b'
    """
    return _ACTIVE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def check_destination(path: Path) -> None:
    """Refuse a path that cannot become a file, before any long work."""
    if path.exists() and not path.is_file():
        raise JuncoError(f"cannot write {path}: it is not a regular file")
    _check_folder_of(path)


def _check_folder_of(path: Path) -> None:
    if not path.parent.is_dir():
        raise JuncoError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise JuncoError(f"cannot write {path}: its folder is read-only")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` on success and is removed otherwise."""
    check_destination(path)
    scratch = _scratch_beside(path)
    try:
        if path.exists():  # a private file stays private
            scratch.touch(path.stat().st_mode & 0o777 | 0o600)
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` on success and is removed otherwise. No file is ever replaced."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise JuncoError(f"cannot write {path}: it must be a new or an empty folder")
    _check_folder_of(path)
    scratch = _scratch_beside(path)
    scratch.mkdir()
    try:
        yield scratch
        scratch.replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(4)}.{path.name[-50:]}")
