"""A vector for each message from a frozen model, cached on disk."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from junco.detector.lexical import Floats
from junco.errors import JuncoError
from junco.methods.base import Texts
from junco.methods.encoders import load_encoder, pools_first_token, revision, token_ids
from junco.methods.endpoint import embeddings_url, request_embeddings
from junco.methods.progress import advance, stage
from junco.methods.sharing import charge

_FORMAT_VERSION = 1
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS vectors (hash BLOB PRIMARY KEY, vector BLOB, seconds REAL);
    CREATE TABLE IF NOT EXISTS encoder (bytes INTEGER PRIMARY KEY);
"""


def _hash(text: str) -> bytes:
    return sha256(text.encode()).digest()


@dataclass(frozen=True)
class Embedder:
    """`name` is a hub id or a folder, or with `endpoint` a model of that API. The cache holds no message text."""

    name: str
    endpoint: str | None = None
    cache: Path | None = field(default=None, repr=False)

    def __call__(self, texts: Texts) -> Floats:
        hashes = [_hash(text) for text in texts]
        with self._open() as database:

            def stored(key: bytes) -> Any:
                return database.execute("SELECT vector, seconds FROM vectors WHERE hash = ?", (key,)).fetchone()

            found = {key: stored(key) for key in hashes}
            charge(sum(row[1] for row in found.values() if row))
            if missing := {key: text for key, text in zip(hashes, texts, strict=True) if not found[key]}:
                self._fill(database, tuple(missing.values()))
                found |= {key: stored(key) for key in missing}
        return np.array([np.frombuffer(found[key][0], np.float32) for key in hashes])

    def size(self) -> int:
        """The bytes of a local model's weights."""
        with self._open() as database:
            return database.execute("SELECT max(bytes) FROM encoder").fetchone()[0] or 0

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        folder = self.cache or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "junco"
        folder.mkdir(parents=True, exist_ok=True)
        model = f"{embeddings_url(self.endpoint)} {self.name}" if self.endpoint else revision(self.name)
        path = folder / f"embeddings-{_FORMAT_VERSION}-{_hash(model).hex()[:16]}.sqlite"
        try:
            with closing(sqlite3.connect(path, 60)) as database:
                database.executescript(_SCHEMA)
                yield database
        except sqlite3.Error as error:
            raise JuncoError(f"cannot use the cache {path}: {error}; delete it, or name another --cache") from error

    def _fill(self, database: sqlite3.Connection, texts: Texts) -> None:
        batches: Iterator[tuple[Any, Any]]
        if self.endpoint:
            batches = request_embeddings(self.endpoint, self.name, texts)
        else:
            from junco.methods.networks import Pooled
            from junco.methods.neural import outputs

            encoder = Pooled(load_encoder(self.name), "first" if pools_first_token(self.name) else "mean")
            size = sum(weights.nbytes for weights in encoder.parameters())
            database.execute("INSERT OR IGNORE INTO encoder VALUES (?)", (size,))
            batches = outputs(encoder, (token_ids(self.name, texts),))
        done, started = 0, time.perf_counter()
        with stage(f"embedding with {self.name}"):
            for rows, vectors in batches:
                seconds = (time.perf_counter() - started) / len(rows)
                values = [(_hash(texts[row]), each.tobytes(), seconds) for row, each in zip(rows, vectors, strict=True)]
                with database:  # a batch at a time, so that an interrupted run keeps what it has paid for
                    database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", values)
                done, started = done + len(rows), time.perf_counter()
                advance(done, len(texts))
