"""Work in a child process, so that its memory is given back and its death harms nothing."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import inf
from mmap import PAGESIZE
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

Answer = TypeVar("Answer")

_WATCHING_SECONDS = 0.05
_THRIFT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_THRIFT["MALLOC_MMAP_THRESHOLD_"] = str(1 << 20)  # so that glibc gives a freed array back at once


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, value: Any) -> None:
        data = msgspec.msgpack.encode(value)
        self._outgoing.write(len(data).to_bytes(4) + data)
        self._outgoing.flush()

    def receive(self, kind: Any) -> Any:
        """Raises msgspec.DecodeError if the other end has gone."""
        return msgspec.msgpack.decode(self._incoming.read(int.from_bytes(self._incoming.read(4))), type=kind)


def command_for(module: str) -> tuple[str, ...]:
    return sys.executable, "-P", "-m", module


async def in_child(
    command: Sequence[str], converse: Callable[[Channel], Answer], most_megabytes: float = inf
) -> Answer:
    """`converse` runs in a thread. Raises ChildProcessError if the child ends before it does, or grows too large."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("JUNCO_")} | _THRIFT
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def attend() -> Answer:
        assert child.stdin and child.stdout
        with suppress(OSError, msgspec.DecodeError), child:
            return converse(Channel(child.stdout, child.stdin))
        raise ChildProcessError(f"its process ended with status {child.wait()}")

    with ThreadPoolExecutor(1) as thread:
        try:
            answer = thread.submit(attend)
            while not answer.done():
                if _megabytes(child.pid) > most_megabytes:
                    raise ChildProcessError(f"it took over {most_megabytes} MB of memory")
                await asyncio.sleep(_WATCHING_SECONDS)
            return answer.result()
        finally:
            child.kill()


def _megabytes(process: int) -> float:
    """Resident, on Linux. A limit set by the system would also count what allocators only reserve."""
    try:
        return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * PAGESIZE / 1e6
    except OSError:
        return 0


def as_child(converse: Callable[[Channel], None]) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # checks come first; the parent's thread is not slowed, as they would wait for its GIL
    # Off the main thread, the semantic tier starts no threads of its own.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(converse, Channel(sys.stdin.buffer, sys.stdout.buffer)).result()
