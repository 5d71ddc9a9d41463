"""What lets the bot fit a server of 1 GB."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core.event import install_recorder

_RESTARTED = "JUNCO_RESTARTED"
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h


@contextmanager
def loading_thriftily() -> Iterator[None]:
    """Load the models inside it. If that had to compile, the program starts again from the cache."""
    # glibc keeps what each thread has freed. A bot can spare the speed that this buys.
    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        tune(_M_ARENA_MAX, 1)
        tune(_M_MMAP_THRESHOLD, 1 << 17)
    with install_recorder("numba:compile") as recorder:
        yield
    if recorder.buffer and os.name == "posix" and _RESTARTED not in os.environ:  # Numba would keep 160 MB
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {_RESTARTED: "1"})
