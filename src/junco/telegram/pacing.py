"""Telegram's limits: about a message a second in a chat, 20 a minute in a group, and 30 a second in all."""

import time
from collections import Counter, defaultdict, deque
from typing import NamedTuple

# Each kind has its own share, so that no deletion waits for a notice. A penalty is two calls.
_A_SECOND = {"delete": 14, "punish": 4, "say": 6}
_GAP = {"delete": 1.0, "punish": 0.25, "say": 1.0}  # seconds, in one chat; meanwhile deletions gather for one call
_A_MINUTE = 20
_LONGEST_PAUSE = 60


class Lane(NamedTuple):
    kind: str
    place: int


class Pace:
    """Turns count from their end, so that a slow call cannot reach Telegram close to the next."""

    def __init__(self, second: float = 1) -> None:
        self.busy: set[Lane] = set()
        self._second = second
        self._free_at: dict[Lane, float] = {}
        self._failures: Counter[Lane] = Counter()
        self._by_kind = {kind: deque[float](maxlen=most) for kind, most in _A_SECOND.items()}
        self._by_group: defaultdict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_A_MINUTE))

    def wait(self, lane: Lane) -> float:
        """The seconds until its turn."""
        room, ended = _A_SECOND[lane.kind] - sum(each.kind == lane.kind for each in self.busy), self._by_kind[lane.kind]
        if lane in self.busy or room <= 0:
            return _LONGEST_PAUSE
        shared = ended[-room] + self._second if len(ended) >= room else 0
        return max(shared, self._free_at.get(lane, 0)) - time.monotonic()

    def end(self, lane: Lane, *, failed: bool = False, seconds: float = 0) -> None:
        """`seconds` is a pause that Telegram has asked for."""
        now = time.monotonic()
        self.busy.discard(lane)
        self._by_kind[lane.kind].append(now)
        if failed and not seconds:
            seconds = min(2 ** self._failures[lane], _LONGEST_PAUSE)
            self._failures[lane] += 1
        else:
            del self._failures[lane]
        self._free_at = {each: at for each, at in self._free_at.items() if at > now}
        self._free_at[lane] = now + max(_GAP[lane.kind], seconds) * self._second
        if lane.kind == "say" and lane.place < 0:
            sent = self._by_group[lane.place]
            sent.append(now)
            if len(sent) == _A_MINUTE:
                self._free_at[lane] = max(self._free_at[lane], sent[0] + 60 * self._second)
