"""`python -m fuzz TARGET [libFuzzer's options]`. Inputs that fail are saved in build/fuzz."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import atheris

WORK = Path(__file__).parents[1] / "build" / "fuzz"
# Routines with bounds checks get a cache of their own.
os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(WORK / "numba")}

# Loaded first, as Numba cannot compile what atheris has instrumented.
for module in ("detector.detector", "moderation.likeness"):
    import_module(f"junco.{module}")
with atheris.instrument_imports(include=["junco", "fuzz"]):
    from fuzz.targets import TARGETS, seeds
    from junco import JuncoError
    from junco.readers.telegram import html_export, json_export  # noqa: F401  # they would load later, uncounted


def main() -> None:
    name, *options = sys.argv[1:] or [""]
    if name not in TARGETS:
        sys.exit(f"name one of {', '.join(TARGETS)}")
    (corpus := WORK / name).mkdir(parents=True, exist_ok=True)
    (folder := WORK / f"{name}-files").mkdir(exist_ok=True)

    def run(data: bytes) -> None:
        with suppress(JuncoError):
            TARGETS[name](data, folder)

    for number, seed in enumerate(seeds(name, folder)):
        (corpus / f"seed-{number}").write_bytes(seed)
        run(seed)  # compiles, before the time limit applies
    defaults = [f"-artifact_prefix={WORK}/{name}-", "-timeout=20", "-len_control=0", "-max_total_time=120"]
    atheris.Setup([sys.argv[0], str(corpus), *defaults, *options], run)
    atheris.Fuzz()


main()
