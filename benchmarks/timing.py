"""Timing shared by the benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

# A child's peak memory starts from its parent's, so a bare interpreter starts the command and reports on it.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(command: list[Any], folder: Path | None = None) -> Cost:
    """The wall time, and the peak memory of the command's largest process."""
    seconds, memory = subprocess.check_output([sys.executable, "-c", _MEASURE, *command], cwd=folder).split()
    return Cost(float(seconds), int(memory) * (1 if sys.platform == "darwin" else 1024) / 1e6)


def fresh(texts: list[str]) -> list[str]:
    """New string objects, as Python caches a string's UTF-8 and a repeat run would get it for free."""
    return [text.encode().decode() for text in texts]


def best_rates(contenders: dict[str, tuple[Callable[[list[str]], Any], list[str]]], rounds: int) -> dict[str, float]:
    """Messages a second for each contender on its messages: the best of some rounds, in which they take turns."""
    rates = dict.fromkeys(contenders, 0.0)
    for run, texts in contenders.values():
        run(texts[:300])
    for _ in range(rounds):
        for name, (run, texts) in contenders.items():
            copies = fresh(texts)
            started = time.perf_counter()
            run(copies)
            rates[name] = max(rates[name], len(copies) / (time.perf_counter() - started))
    return rates


def seconds_each(run: Callable[[str], Any], texts: list[str]) -> list[float]:
    for text in texts[:50]:
        run(text)
    seconds = []
    for text in fresh(texts):
        started = time.perf_counter()
        run(text)
        seconds.append(time.perf_counter() - started)
    return seconds
