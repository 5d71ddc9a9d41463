"""Parquet, a few thousand rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow.parquet as pq

from junco.readers.columns import SAMPLE_ROWS
from junco.readers.options import ReadOptions
from junco.readers.records import open_records
from junco.readers.source import Chunks, NoMessages, Source
from junco.readers.streams import BLOCK_BYTES, open_stream

_MOST_BATCH_ROWS = 16_384
_BATCH_BYTES = 8 << 20


def open_parquet(path: Path, options: ReadOptions) -> Source:
    with _open(path) as file:
        head = next(file.iter_batches(SAMPLE_ROWS, use_threads=False), None)
    if head is None:
        raise NoMessages
    # The file's own sizes say little, since it stores a repeated text once.
    batch_rows = min(_BATCH_BYTES * head.num_rows // (head.nbytes + 1) + 1, _MOST_BATCH_ROWS)

    def read_chunks() -> Chunks:
        with _open(path) as file:
            rows_read = 0
            for rows in file.iter_batches(batch_rows, use_threads=False):
                rows_read += rows.num_rows
                yield rows, rows_read / file.metadata.num_rows

    return open_records(path, head, read_chunks, options)


@contextmanager
def _open(path: Path) -> Iterator[pq.ParquetFile]:
    with open_stream(path) as stream:
        # Without a buffer size, or with pre-buffering, Arrow loads whole row groups, however large.
        yield pq.ParquetFile(stream.content, buffer_size=BLOCK_BYTES, pre_buffer=False)
