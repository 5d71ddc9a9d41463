"""Text with one message a line."""

import pyarrow as pa
import pyarrow.compute as pc

from junco.readers.options import ReadOptions
from junco.readers.source import Chunks, Source
from junco.readers.streams import TextFile

_SCHEMA = pa.schema([("text", pa.large_string())])


def open_lines(file: TextFile, options: ReadOptions) -> Source:
    file = file.without_sample()

    def read_chunks() -> Chunks:
        with file.open() as stream:
            if options.header:
                stream.line()
            for block in stream.blocks():
                # CRLF becomes an empty line, which is no message.
                whole = pa.array([block.replace(b"\r", b"\n").decode()], pa.large_string())
                texts = pc.utf8_trim_whitespace(pc.split_pattern(whole, "\n").flatten())
                yield pa.record_batch([texts], schema=_SCHEMA), stream.progress

    return Source(file.path, _SCHEMA, "text", read_chunks, has_header=False)
