"""`junco scan` on two Ray nodes of one core each, beside the same scan without Ray."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.door_inputs import messages
from benchmarks.timing import cost_of
from tests.cluster import two_nodes
from tests.servers import JUNCO

FILES = 4


def main() -> None:
    print("| Tiers | Messages | Seconds without Ray | On Ray |\n|---|--:|--:|--:|")
    with two_nodes() as scan:
        for options, count in ((["--fast"], 400), (["--fast"], 4_000_000), ([], 20_000)):
            with tempfile.TemporaryDirectory() as name:
                folder, rows = Path(name), messages("chats", count // FILES).select("text")
                for number in range(FILES):
                    rows.write_parquet(folder / f"in{number}.parquet")
                local = cost_of([*JUNCO, "scan", *options, "in*", "-o", "out.parquet"], folder)
                started, process = time.perf_counter(), scan(folder, *options, "in*", "-o", "parts")
                errors = process.communicate()[1]
                if process.returncode:
                    sys.exit(errors)
                seconds = time.perf_counter() - started
                print(
                    f"| {'lexical' if options else 'both'} | {count:,} | {local.seconds:.1f} | {seconds:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
