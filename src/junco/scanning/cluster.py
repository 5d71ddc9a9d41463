"""The same scan on Ray Data. Needs the `ray` extra."""

import logging
import os
import pickle
import socket
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pyarrow.parquet as pq
import ray
from ray.data import ActorPoolStrategy

from junco.errors import JuncoError
from junco.output import whole_folder
from junco.readers import ReadOptions, Source, open_sources
from junco.readers.finding import Note, find_sources, note_lines
from junco.scanning.output_table import OutputTable
from junco.scanning.pipeline import Judge, slices
from junco.scanning.summary import Summary
from junco.scanning.writers import open_writer

_PARTS_A_CORE = 4  # so that cores end together, and a lost worker costs little
_LEAST_PART_BYTES = 16 << 10


class _Part(NamedTuple):
    """Every `step`th slice of some files, from the `first`. Made again, it replaces itself."""

    paths: list[Path]
    first: int
    step: int


class _Result(NamedTuple):
    summary: Summary
    rows_read: int
    notes: list[Note]


def scan_on_ray(
    paths: Sequence[Path], detector: Judge, output: Path, address: str, options: ReadOptions | None = None
) -> Summary:
    """Write a folder of Parquet parts. Every node must see the inputs and `output` at the same paths."""
    sources, notes = find_sources(paths, options)
    table = OutputTable([source.schema for source in sources], detector.judge([""]).schema, numbered=True)
    with whole_folder(output.absolute()) as scratch, _connected(address):
        cores = max(int(ray.cluster_resources().get("CPU", 0)), 1)
        parts = _parts(sources, 1 if detector.fast else cores * _PARTS_A_CORE)
        job = _Job(detector, table, options, parts, Path.cwd(), scratch)
        done = ray.data.from_items([*range(len(parts))], override_num_blocks=len(parts)).map(
            _Worker,
            fn_constructor_args=(job,),
            compute=ActorPoolStrategy(
                initial_size=min(cores, len(parts)), max_size=len(parts), max_tasks_in_flight_per_actor=1
            ),
            num_cpus=1,
        )
        summary, rows_read = Summary(), 0
        for number, result in sorted(map(_unpacked, done.iter_rows())):
            summary.merge(result.summary)
            if not parts[number].first:
                rows_read += result.rows_read
                notes += result.notes
        summary.notes = note_lines(notes)
        for unfinished in scratch.glob(".*"):  # of a lost worker
            unfinished.unlink()
        written = sum(pq.read_metadata(part).num_rows for part in scratch.iterdir())
        if not rows_read == written == summary.messages:
            raise JuncoError(f"read {rows_read:,} rows but found {written:,} written; do all nodes share the folder?")
        return summary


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


def _parts(sources: Sequence[Source], wanted: int) -> list[_Part]:
    """A part for each file, and more for large ones: reading a file again costs little beside the semantic tier."""
    # Exports stay together, as a message that is in several is read once.
    exports = [source for source in sources if source.export_files]
    groups = [[source] for source in sources if not source.export_files] + [exports] * bool(exports)
    sizes = [sum(source.size for source in group) for group in groups]
    part_bytes = max(sum(sizes) / wanted, _LEAST_PART_BYTES)
    steps = [ceil(size / part_bytes) for size in sizes]
    return [
        _Part([source.path for source in group], first, step)
        for group, step in zip(groups, steps, strict=True)
        for first in range(step)
    ]


class _Job(NamedTuple):
    detector: Judge
    table: OutputTable
    options: ReadOptions | None
    parts: list[_Part]
    start: Path
    folder: Path

    def write_part(self, number: int) -> _Result:
        part, summary, rows_read = self.parts[number], Summary(), 0
        given = {self.start / path: path for path in part.paths}
        sources = open_sources(given, self.options)
        with open_writer(self.folder / f"part-{number:05}.parquet", self.table.schema) as writer:
            for position, rows in enumerate(slices(sources, self.detector.fast)):
                rows_read += len(rows.text)
                if position % part.step == part.first:
                    path, verdicts = given[rows.path], self.detector.judge(rows.text)
                    writer.write(writer.encode(self.table.rows(path, rows.columns, verdicts, rows.above)))
                    summary.add(path, rows.text, verdicts, rows.above)
        return _Result(summary, rows_read, [(given[source.path], note) for source in sources for note in source.notes])


class _Worker:
    """Ray makes one for each core, so that the model is loaded once. It reads, judges and writes, so no row is sent."""

    def __init__(self, job: _Job) -> None:
        self._job = job

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        with ThreadPoolExecutor(1) as thread:  # on the main one, the semantic tier would take every core
            work = thread.submit(self._job.write_part, row["item"])
        return row | {"result": pickle.dumps(work.exception() or work.result())}  # Ray would hide what went wrong


def _unpacked(row: dict[str, Any]) -> tuple[int, _Result]:
    if isinstance(result := pickle.loads(row["result"]), BaseException):
        raise result
    return row["item"], result
