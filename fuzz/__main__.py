"""`python -m fuzz TARGET [libFuzzer's options]`. Inputs that fail are saved in build/fuzz.

A target takes bytes and a folder, and may only return or raise `JuncoError`.
"""

import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType

import atheris

WORK = Path(__file__).parents[1] / "build" / "fuzz"
# Routines with bounds checks get a cache of their own.
os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(WORK / "numba")}

# Loaded first, as Numba cannot compile what atheris has instrumented.
for compiled in ("detector.detector", "moderation.likeness"):
    import_module(f"junco.{compiled}")
with atheris.instrument_imports(include=["junco", "fuzz"]):
    from junco import JuncoError
    from junco.readers.telegram import html_export, json_export  # noqa: F401  # they would load later, uncounted


def module_of(name: str) -> ModuleType:
    """Only as many are loaded as it takes, since instrumenting is slow."""
    known: list[str] = []
    for each in ("reader_targets", "targets", "service_targets"):
        with atheris.instrument_imports(include=["junco", "fuzz"]):
            module = import_module(f"fuzz.{each}")
        if name in module.TARGETS:
            return module
        known += module.TARGETS
    sys.exit(f"name one of {', '.join(known)}")


def main() -> None:
    name, *options = sys.argv[1:] or [""]
    module = module_of(name)
    (corpus := WORK / name).mkdir(parents=True, exist_ok=True)
    (folder := WORK / f"{name}-files").mkdir(exist_ok=True)

    def run(data: bytes) -> None:
        with suppress(JuncoError):
            module.TARGETS[name](data, folder)

    for number, seed in enumerate(module.SEEDS[name]):
        (corpus / f"seed-{number}").write_bytes(seed)
        run(seed)  # compiles, before the time limit applies
    defaults = [f"-artifact_prefix={WORK}/{name}-", "-timeout=20", "-len_control=0", "-max_total_time=120"]
    atheris.Setup([sys.argv[0], str(corpus), *defaults, *options], run)
    atheris.Fuzz()


main()
