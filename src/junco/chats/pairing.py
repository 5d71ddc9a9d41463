"""Which pairs of chats can be compared, and why the others cannot."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

LARGEST_RATIO = 5
_UNEQUAL = f"sizes differ over {LARGEST_RATIO}-fold; --any-ratio includes them"
_UNRELATED = "they share no words"


class Skipped(NamedTuple):
    a: str
    b: str
    reason: str


class Pairing:
    """Pairs are worked out as arrays, since a few thousand chats have millions.

    `uses` is sparse, with a column a term, and a row for each of `usable`: the chats with a block for every fold.
    """

    def __init__(self, sizes: Mapping[str, int], usable: list[str], uses: Any, folds: int, any_ratio: bool) -> None:
        self._names, self._usable = list(sizes), usable
        self._too_small = f"fewer blocks than the {folds} folds; --no-blocks keeps a sender's messages apart"
        blocks = np.array([sizes[name] for name in usable])
        unequal = (blocks[:, None] > LARGEST_RATIO * blocks) & (not any_ratio)
        self._unequal = np.triu(unequal | unequal.T, 1)
        self._unrelated = np.triu((uses @ uses.T).toarray() == 0, 1) & ~self._unequal
        self._eligible = np.argwhere(np.triu(~(self._unequal | self._unrelated), 1))

    def __len__(self) -> int:
        return len(self._eligible)

    def __getitem__(self, number: int) -> tuple[str, str]:
        a, b = self._eligible[number]
        return self._usable[a], self._usable[b]

    def skipped_counts(self) -> dict[str, int]:
        every, usable = (len(names) * (len(names) - 1) // 2 for names in (self._names, self._usable))
        counts = {self._too_small: every - usable, _UNEQUAL: self._unequal.sum(), _UNRELATED: self._unrelated.sum()}
        return {reason: int(count) for reason, count in counts.items() if count}

    def skipped(self) -> Iterator[Skipped]:
        place = {name: row for row, name in enumerate(self._usable)}
        for a, b in combinations(self._names, 2) if self.skipped_counts() else ():
            if a not in place or b not in place:
                yield Skipped(a, b, self._too_small)
            elif self._unequal[place[a], place[b]]:
                yield Skipped(a, b, _UNEQUAL)
            elif self._unrelated[place[a], place[b]]:
                yield Skipped(a, b, _UNRELATED)
