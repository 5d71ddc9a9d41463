"""`python -m fuzz TARGET [libFuzzer's options]`. Inputs that fail are saved in build/fuzz."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

WORK = Path(__file__).parents[1] / "build" / "fuzz"
# Checked routines get their own cache. Numba's code has no coverage counters, so only its callers guide the search.
os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(WORK / "numba")}

with atheris.instrument_imports(include=["junco.readers", "junco.moderation.masking", "junco.web.jasmin"]):
    from fuzz.targets import TARGETS, seeds
    from junco import JuncoError
    from junco.readers.telegram import html_export, json_export  # noqa: F401  # they would load later, uncounted


def main() -> None:
    name, *options = sys.argv[1:] or [""]
    if name not in TARGETS:
        sys.exit(f"name one of {', '.join(TARGETS)}")
    (corpus := WORK / name).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=WORK) as folder:

        def run(data: bytes) -> None:
            with suppress(JuncoError):
                TARGETS[name](data, Path(folder))

        for number, seed in enumerate(seeds(name, Path(folder))):
            (corpus / f"seed-{number}").write_bytes(seed)
            run(seed)  # compiles, before the time limit applies
        defaults = [f"-artifact_prefix={WORK}/{name}-", "-timeout=20", "-max_total_time=120"]
        atheris.Setup([sys.argv[0], str(corpus), *defaults, *options], run)
        atheris.Fuzz()


main()
