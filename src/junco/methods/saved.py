"""Finished work on disk, as JSON with a checksum, so that a resumed run never builds on a damaged or edited file."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

from junco import __version__
from junco.output import whole_file

_FORMAT_VERSION = 2
_VERSIONS = (_FORMAT_VERSION, __version__)


def digest(*parts: Any) -> str:
    """Changes with the parts, and with junco's version."""
    return sha256(ascii((_VERSIONS, parts)).encode()).hexdigest()[:20]


def save(path: Path, content: Any) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(json.dumps({"check": digest(path.name, json.dumps(content)), "content": content}))


def load(path: Path) -> Any:
    """None unless the file is as `save` left it, and under the same name."""
    try:
        saved = json.loads(path.read_bytes())
        return saved["content"] if saved["check"] == digest(path.name, json.dumps(saved["content"])) else None
    except (OSError, KeyError, TypeError, ValueError, RecursionError):
        return None
