"""`junco scan --fast`, CSV to Parquet, beside fastText predicting on a list in memory.

python -m benchmarks.scan [--rows N] [--messages FILE]
"""

import argparse
import sys
import tempfile
import timeit
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from benchmarks.peers import one_line, train_fasttext
from benchmarks.timing import cost_of
from junco.readers import Labelled, read_labelled

UCI_SMS = Path(__file__).parents[2] / "shared" / "data" / "train" / "uci-sms.jsonl.gz"
PEER_ROWS = 200_000
LEAST_SPEED_UP = 3
MOST_MEGABYTES = 1000


@dataclass(frozen=True)
class Run:
    rows: int
    seconds: float
    megabytes: float

    @property
    def rate(self) -> float:
        return self.rows / self.seconds


def write_csv(path: Path, texts: list[str], rows: int) -> None:
    messages = pl.DataFrame({"text": texts})
    with path.open("wb") as file:
        for start in range(0, rows, len(texts)):
            part = messages.head(rows - start).with_row_index("id", start)
            part.write_csv(file, include_header=start == 0)


def time_scan(texts: list[str], rows: int, repeats: int, model: Path | None) -> Run:
    """The best wall time and the worst memory of the whole command, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "messages.csv"), Path(folder, "verdicts.parquet")
        write_csv(source, texts, rows)
        scan = [Path(sys.executable).with_name("junco"), "scan", "--fast", source, "-o", output]
        scan += ["--model", model] if model else []
        costs = [cost_of(scan) for _ in range(repeats)]
        if (written := pq.read_metadata(output).num_rows) != rows:
            sys.exit(f"scan wrote {written:,} of {rows:,} rows")
    return Run(rows, min(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def fasttext_rate(messages: Labelled, repeats: int) -> float:
    predict = train_fasttext(messages.texts, messages.labels)
    texts = [one_line(messages.texts[row % len(messages.texts)]) for row in range(PEER_ROWS)]
    return PEER_ROWS / min(timeit.repeat(lambda: predict(texts), number=1, repeat=repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="rows in the larger scan; the smaller has a tenth")
    parser.add_argument("--messages", type=Path, default=UCI_SMS, help="a labelled file, repeated to make the rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--model", type=Path, help="a model other than the bundled one")
    arguments = parser.parse_args()

    messages = read_labelled([arguments.messages])
    peer = fasttext_rate(messages, arguments.repeats)
    time_scan(messages.texts, 1, repeats=1, model=arguments.model)  # Fills Numba's cache.
    sizes = (1, max(arguments.rows // 10, 1), arguments.rows)
    start_up, small, large = (time_scan(messages.texts, rows, arguments.repeats, arguments.model) for rows in sizes)

    print("| | Rows | Seconds | Rows a second | Against fastText | Peak memory |\n|---|--:|--:|--:|--:|--:|")
    print(f"| fastText, in memory, one thread | {PEER_ROWS:,} | {PEER_ROWS / peer:.2f} | {peer:,.0f} | 1.0x | |")
    for run in (small, large):
        figures = (
            f"{run.rows:,} | {run.seconds:.2f} | {run.rate:,.0f} | {run.rate / peer:.1f}x | {run.megabytes:.0f} MB"
        )
        print(f"| `junco scan --fast` | {figures} |")
    print(f"\nEach scan includes {start_up.seconds:.2f} s of start-up, and has {pl.thread_pool_size()} cores.")
    met = large.rate >= LEAST_SPEED_UP * peer and large.megabytes < MOST_MEGABYTES
    print(f"Target of {LEAST_SPEED_UP}x fastText in under {MOST_MEGABYTES} MB: {'met' if met else 'MISSED'}")


if __name__ == "__main__":
    main()
