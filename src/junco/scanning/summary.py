"""What a scan found, in a size that does not grow with the input."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

_MOST_EXAMPLES = 10


@dataclass(frozen=True)
class Example:
    path: Path
    number: int
    """The message's place in its file, from 1."""
    text: str | None
    score: float | None
    action: str | None
    kind: str | None
    error: str | None


@dataclass
class Summary:
    actions: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    refused: int = 0
    first_flagged: list[Example] = field(default_factory=list)
    first_refused: Example | None = None
    notes: list[str] = field(default_factory=list)
    """What the readers skipped, joined or guessed."""
    messages_by_file: Counter[Path] = field(default_factory=Counter)

    @property
    def messages(self) -> int:
        return self.messages_by_file.total()

    @property
    def flagged(self) -> int:
        return self.actions["review"] + self.actions["block"]

    def add(self, path: Path, texts: pa.Array, verdicts: pa.RecordBatch, above: int) -> None:
        """`above` counts the file's messages that come before these."""
        actions = verdicts["action"]
        self.actions.update(_counts(actions))
        self.kinds.update(_counts(verdicts["kind"]))
        self.refused += actions.null_count

        def examples(wanted: pa.Array, most: int) -> list[Example]:
            rows = pc.indices_nonzero(wanted)[:most]
            fields = verdicts.select(["score", "action", "kind", "error"]).take(rows).to_pylist()
            return [
                Example(path, above + row + 1, texts[row].as_py(), **verdict)
                for row, verdict in zip(rows.to_pylist(), fields, strict=True)
            ]

        if room := _MOST_EXAMPLES - len(self.first_flagged):
            self.first_flagged += examples(pc.not_equal(actions, "allow"), room)
        if actions.null_count and not self.first_refused:
            [self.first_refused] = examples(actions.is_null(), 1)
        self.messages_by_file[path] += len(texts)

    def merge(self, other: "Summary") -> None:
        """Add the counts of another part of the same scan."""
        self.actions += other.actions
        self.kinds += other.kinds
        self.refused += other.refused
        self.messages_by_file.update(other.messages_by_file)
        ours, theirs = self.first_refused, other.first_refused
        if not ours or (theirs and theirs.path == ours.path and theirs.number < ours.number):
            self.first_refused = theirs


def _counts(column: pa.Array) -> dict[str, int]:
    return {entry["values"]: entry["counts"] for entry in pc.value_counts(column).to_pylist() if entry["values"]}
