"""One thread reads and writes, in order; the others judge."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any, Protocol, TypeVar

import polars as pl
import pyarrow as pa

from junco.readers import ReadOptions, Source, refuse_to_replace
from junco.readers.finding import find_sources, note_lines
from junco.scanning.output_table import OutputTable
from junco.scanning.summary import Summary
from junco.scanning.writers import check_table_name, open_writer

# Small enough to keep progress moving, and large enough that handing them round costs little.
_LEXICAL_SLICE_ROWS = 32_768
_SEMANTIC_SLICE_ROWS = 256

Item = TypeVar("Item")
Result = TypeVar("Result")


class Judge(Protocol):
    """What a scan needs of a detector."""

    @property
    def fast(self) -> bool: ...

    def judge(self, texts: Any, /, *, reasons: bool = True) -> pa.RecordBatch: ...


@dataclass(frozen=True)
class Slice:
    path: Path
    above: int
    """How many messages of the file come before these."""
    text: pa.Array
    columns: pa.RecordBatch
    progress: float


def scan_files(
    paths: Sequence[Path],
    detector: Judge,
    output: Path | None = None,
    options: ReadOptions | None = None,
    on_progress: Callable[[float, int], None] | None = None,
    report: Path | None = None,
) -> Summary:
    """Judge every message, and write one row for each to `output` if it is given.

    `on_progress` receives the share of the input that is done and the number of messages so far.
    With `report`, a page about the findings is written there.
    """
    if output:
        check_table_name(output)
    sources, skipped = find_sources(paths, options)
    refuse_to_replace(sources, output, report)
    table = OutputTable([source.schema for source in sources], detector.judge([""]).schema)
    summary = Summary()
    workers = pl.thread_pool_size()  # Unlike os.cpu_count(), this respects a container's limit.

    with ExitStack() as stack:
        page = None
        if report:
            from junco.scanning.report import Report  # loads Matplotlib

            page = stack.enter_context(closing(Report(report, sources, options)))

        def judge(part: Slice) -> tuple[Slice, pa.RecordBatch, Any, Any]:
            verdicts = detector.judge(part.text, reasons=bool(writer or page))  # the summary shows none
            encoded = writer and writer.encode(table.rows(part.path, part.columns, verdicts, part.above))
            return part, verdicts, encoded, page and page.digest(part.path, part.columns, verdicts)

        with (
            open_writer(output, table.schema) if output else nullcontext() as writer,
            closing(_map_in_order(judge, slices(sources, detector.fast, workers), workers)) as judged,
        ):
            for part, verdicts, encoded, digested in judged:
                if writer:
                    writer.write(encoded)
                if page:
                    page.add(digested, part.above)
                summary.add(part.path, part.text, verdicts, part.above)
                if on_progress:
                    on_progress(part.progress, summary.messages)
        summary.notes = note_lines([*skipped, *((source.path, note) for source in sources for note in source.notes)])
        if page:
            page.write(summary, detector.fast)
    return summary


def slices(sources: Sequence[Source], fast: bool, workers: int = 1) -> Iterator[Slice]:
    most_rows = _LEXICAL_SLICE_ROWS if fast else _SEMANTIC_SLICE_ROWS
    total = sum(source.size for source in sources)
    files_done = 0.0
    for source in sources:
        above, before, share = 0, 0.0, source.size / total
        for batch in source.batches():
            rows = len(batch.text)
            # The first batch may be the only one, so every worker gets a part of it.
            step = min(most_rows, rows if before else ceil(rows / workers))
            for start in range(0, rows, step):
                done = before + (batch.progress - before) * min(start + step, rows) / rows
                text, columns = batch.text.slice(start, step), batch.columns.slice(start, step)
                yield Slice(source.path, above + start, text, columns, files_done + share * done)
            above, before = above + rows, batch.progress
        files_done += share


def _map_in_order(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Generator[Result, None, None]:
    """Like Executor.map, which would read every item before it gave the first result."""
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # a slice of long spam can take a minute
