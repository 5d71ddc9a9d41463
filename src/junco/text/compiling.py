"""The three ways in which junco compiles with Numba, and two aids for fast loops."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


class _FirstRunNotice(event.Listener):  # type: ignore[misc]
    """Tells a person at a terminal why nothing happens for a while."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and sys.stderr and sys.stderr.isatty():
            self.given = started.data["dispatcher"].__module__.startswith("junco.")
            if self.given:
                print("junco: compiling, which takes some seconds on a first run", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())


def compiled(function: Function, **options: Any) -> Function:
    """For a routine that Python calls. It releases the GIL, and is cached on disk."""
    try:
        return cast(Function, njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:  # nowhere to write the cache, as in a read-only container
        return cast(Function, njit(nogil=True, **options)(function))


def allocation_free(function: Function) -> Function:
    """For a routine that runs once a message, where counting references to its arrays would cost more than it does."""
    return compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    return cast(Function, njit(inline="always")(function))


@inlined
def at(index: Any) -> np.uint64:
    """An index that Numba need not test for being negative."""
    return np.uint64(index)


@inlined
def whole_vectors(count: int) -> int:
    """Rounded up, so that a vectorised loop has no slow remainder."""
    return count + 7 & ~7
