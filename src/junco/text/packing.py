"""Messages as one UTF-8 buffer with offsets, which is how Arrow stores them and how the Numba routines read them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from junco.errors import JuncoError

Texts: TypeAlias = Iterable[str]
Bytes: TypeAlias = NDArray[np.uint8]
Offsets: TypeAlias = NDArray[np.int64]

MAX_CHARACTERS = 65_536


class Packed(NamedTuple):
    """Message `i` is `data[starts[i]:ends[i]]`. Refused messages are empty here, with the cause in `refused`."""

    data: Bytes
    starts: Offsets
    ends: Offsets
    refused: dict[int, str]

    def take(self, rows: NDArray[Any] | slice) -> "Packed":
        return Packed(self.data, self.starts[rows], self.ends[rows], {})

    def text(self, row: int) -> str:
        return self.data[self.starts[row] : self.ends[row]].tobytes().decode("utf-8", "surrogatepass")


def pack(texts: Texts) -> Packed:
    """Pack a list or an Arrow, Polars or pandas column, and raise if any message is missing or too long."""
    packed = pack_marking_refused(texts)
    for row, cause in packed.refused.items():
        raise JuncoError(f"message {row + 1}: {cause}" if len(packed.starts) > 1 else cause)
    return packed


def pack_marking_refused(texts: Texts) -> Packed:
    if isinstance(texts, str | bytes):
        raise JuncoError("expected a list of messages but got one: put it in a list")
    is_column = hasattr(texts, "__arrow_c_stream__") or hasattr(texts, "__arrow_c_array__")
    packed = _from_column(texts) if is_column else _from_strings(list(texts))
    for row in (packed.ends - packed.starts > MAX_CHARACTERS).nonzero()[0].tolist():
        characters = np.count_nonzero(packed.data[packed.starts[row] : packed.ends[row]] & 0xC0 != 0x80)
        if characters > MAX_CHARACTERS:
            packed.refused[row] = f"too long: over the limit of {MAX_CHARACTERS:,} characters"
            packed.ends[row] = packed.starts[row]
    return packed


def _from_strings(texts: Sequence[Any]) -> Packed:
    refused = {}
    try:
        encoded = list(map(str.encode, texts))
    except (TypeError, UnicodeEncodeError):  # something that is not text, or a lone surrogate
        encoded = [text.encode("utf-8", "surrogatepass") if isinstance(text, str) else b"" for text in texts]
        refused = {
            row: "no text" if text is None else f"expected text but got {type(text).__name__}"
            for row, text in enumerate(texts)
            if not isinstance(text, str)
        }
    sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
    ends = np.add.accumulate(sizes)
    return Packed(np.frombuffer(b"".join(encoded), np.uint8), ends - sizes, ends, refused)


def _from_column(texts: Any) -> Packed:
    import pyarrow as pa

    try:
        column = texts if isinstance(texts, pa.Array) else pa.chunked_array(texts).combine_chunks()
    except (UnicodeEncodeError, pa.ArrowTypeError, pa.ArrowInvalid):  # lone surrogates, or values of mixed types
        return _from_strings(list(texts))
    values = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_struct(values):
        raise JuncoError("expected one column of text but got a table: pick its column of messages")
    if values not in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        raise JuncoError(f"expected one column of text but got {column.type}")
    if values != column.type:
        column = column.dictionary.cast(pa.large_string()).take(column.indices)
    column = column.cast(pa.large_string())
    missing = column.is_null().to_numpy(zero_copy_only=False).nonzero()[0].tolist() if column.null_count else []
    _, offset_buffer, data = column.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[column.offset : column.offset + len(column) + 1]
    view = np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8)
    return Packed(view, offsets[:-1].copy(), offsets[1:].copy(), dict.fromkeys(missing, "no text"))
