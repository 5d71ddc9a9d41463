"""The same scan on Ray Data. Needs the `ray` extra."""

import json
import logging
import os
import socket
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import polars as pl
import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, DataContext, Datasource, ReadTask
from ray.data.block import BlockMetadata

from junco.errors import JuncoError
from junco.output import whole_folder
from junco.readers import ReadOptions, Source, open_sources
from junco.readers.finding import find_sources
from junco.scanning.output_table import FILE, ROW, OutputTable
from junco.scanning.pipeline import LEXICAL_SLICE_ROWS, Judge
from junco.scanning.summary import Example, Summary

# Either is some seconds' work, which is all that a lost worker costs.
_LEXICAL_BLOCK_BYTES, _SEMANTIC_BLOCK_BYTES = 32 << 20, 1 << 20
_PART_BYTES = 64 << 20  # a writer gathers a whole part in Ray's memory
_JUDGING_CORES, _OTHER_CORES = 0.8, 0.1  # so that a reader and a writer fit beside a judge on every core
_TEXT = "score"  # carries the text to the judges; an input's own column of this name is renamed


def scan_on_ray(
    paths: Sequence[Path], detector: Judge, output: Path, address: str, options: ReadOptions | None = None
) -> Summary:
    """Write a folder of Parquet parts. Every node must see the inputs and `output` at the same paths."""
    sources, _ = find_sources(paths, options)
    table = OutputTable([source.schema for source in sources], detector.judge([""]).schema, numbered=True)
    with whole_folder(output.absolute()) as scratch, _connected(address):
        block_bytes = _LEXICAL_BLOCK_BYTES if detector.fast else _SEMANTIC_BLOCK_BYTES
        DataContext.get_current().target_max_block_size = block_bytes
        receipts = {scratch / f"_{number}.json": group for number, group in enumerate(_read_together(sources))}
        readers = [partial(_read, group, Path.cwd(), options, table, receipt) for receipt, group in receipts.items()]
        rows = ray.data.read_datasource(_Readers(readers), override_num_blocks=len(readers), num_cpus=_OTHER_CORES)
        judged = rows.map_batches(
            _Worker,
            fn_constructor_args=(detector, table.schema),
            batch_format="pyarrow",
            batch_size=None,
            compute=ActorPoolStrategy(),
            num_cpus=_JUDGING_CORES,
        )
        judged.write_parquet(str(scratch), min_bytes_per_file=_PART_BYTES, ray_remote_args={"num_cpus": _OTHER_CORES})
        return _summary(scratch, [*receipts], sources[0].path)


@contextmanager
def _connected(address: str) -> Iterator[None]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        if (place := urlsplit(address if "//" in address else f"//{address}")).port:  # Ray would try for many minutes
            socket.create_connection((place.hostname, place.port), timeout=10).close()
        connection = ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError) as error:
        raise JuncoError(f"cannot reach Ray at {address}: {error}") from error
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    try:
        with connection:
            yield
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        raise JuncoError(f"the scan on Ray stopped: {str(cause).strip().splitlines()[-1]}") from error


def _read_together(sources: Sequence[Source]) -> list[list[Path]]:
    """One file a reader, but all chat exports together, as a message that is in several is read once."""
    exports = [source.path for source in sources if source.export_files]
    return [[source.path] for source in sources if not source.export_files] + [exports] * bool(exports)


def _read(
    paths: list[Path], start: Path, options: ReadOptions | None, table: OutputTable, receipt: Path
) -> Iterator[pa.Table]:
    """Runs on a worker, with junco's own readers, and leaves a receipt of what it read."""
    counts: Counter[str] = Counter()
    notes = []
    for path, source in zip(paths, open_sources([start / path for path in paths], options), strict=True):
        for batch in source.batches():
            inputs = table.inputs(path, batch.columns, counts[str(path)])
            yield pa.table(inputs.append_column(_TEXT, batch.text))
            counts[str(path)] += len(batch.text)
        notes += [f"{path}: {note}" for note in source.notes]
    receipt.write_text(json.dumps({"counts": counts, "notes": notes}))


class _Readers(Datasource):
    def __init__(self, readers: Sequence[Callable[[], Iterator[pa.Table]]]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._readers = readers

    def estimate_inmemory_data_size(self) -> None:
        """Unknown, as compressed files do not say."""

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
        return [ReadTask(reader, unknown) for reader in self._readers]


class _Worker:
    """Ray makes one for each process, so that the model is loaded once."""

    def __init__(self, detector: Judge, schema: pa.Schema) -> None:
        self._detector, self._schema = detector, schema

    def __call__(self, block: pa.Table) -> pa.Table:
        judged = [
            pa.record_batch([*rows.columns[:-1], *self._detector.judge(rows[_TEXT]).columns], schema=self._schema)
            for rows in block.to_batches(LEXICAL_SLICE_ROWS)
        ]
        return pa.Table.from_batches(judged, self._schema)


def _summary(folder: Path, receipts: list[Path], first: Path) -> Summary:
    summary = Summary()
    for receipt in receipts:
        read = json.loads(receipt.read_text())
        summary.messages_by_file.update({Path(path): count for path, count in read["counts"].items()})
        summary.notes += read["notes"]
        receipt.unlink()
    if not (parts := [*folder.glob("*.parquet")]):
        counts = pl.DataFrame()
    else:
        written = pl.scan_parquet(parts, glob=False, hive_partitioning=False)
        counts = written.group_by("action", "kind").len().collect(engine="streaming")
    for action, kind, count in counts.rows():
        summary.actions.update({action: count} if action else {})
        summary.kinds.update({kind: count} if kind else {})
        summary.refused += 0 if action else count
    if (total := summary.actions.total() + summary.refused) != summary.messages:
        raise JuncoError(f"read {summary.messages:,} rows but found {total:,} written; do all nodes share the folder?")
    if summary.refused:
        refused = written.filter(pl.col("action").is_null()).select(f"^({FILE}|{ROW}|error)$")
        row = refused.bottom_k(1, by=ROW).collect(engine="streaming").row(0, named=True)
        summary.first_refused = Example(Path(row.get(FILE, first)), row[ROW], None, None, None, None, row["error"])
    return summary
