"""Near-duplicates: messages that share most of their 5-grams once folded, found by MinHash."""

import numpy as np
from numpy.typing import NDArray

from junco.text.compiling import compiled
from junco.text.features import GRAMS, extract, make_buffers
from junco.text.hashing import mix
from junco.text.packing import Bytes, Offsets, Packed

SIMILARITY = 0.6  # the estimated share of 5-grams in common
_BANDS, _BAND_SIZE = 16, 4
_SEEDS = np.random.RandomState(0).randint(1 << 32, size=_BANDS * _BAND_SIZE, dtype=np.uint32) | np.uint32(1)


@compiled
def _signatures(data: Bytes, starts: Offsets, ends: Offsets) -> NDArray[np.uint32]:
    buffers = make_buffers(starts, ends)
    signatures = np.full((len(starts), len(_SEEDS)), 0xFFFFFFFF, np.uint32)
    for row in range(len(starts)):
        count, _ = extract(data, starts[row], ends[row], buffers)
        for index in range(1, count):
            gram = np.uint32(mix(1, buffers.features[(GRAMS - 1) * count + index]) >> 32)
            for slot in range(len(_SEEDS)):
                signatures[row, slot] = min(signatures[row, slot], np.uint32(gram * _SEEDS[slot]))
    return signatures


def short_signatures(packed: Packed) -> NDArray[np.uint8]:
    """64 bytes a message. Near-duplicates agree in at least a `SIMILARITY` share of them."""
    return (_signatures(packed.data, packed.starts, packed.ends) >> 8).astype(np.uint8)


def near_duplicate_groups(packed: Packed) -> NDArray[np.int32]:
    """A group number for each message; near-duplicates share one.

    >>> from junco.text.packing import pack
    >>> near_duplicate_groups(pack(["Claim prize 123 today", "See you at five", "claim PRIZE 987 today!"])).tolist()
    [0, 1, 0]
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    signatures = _signatures(packed.data, packed.starts, packed.ends)
    rows, partners = [], []
    for band in np.split(signatures, _BANDS, axis=1):
        keys = np.ascontiguousarray(band).view(f"V{band.itemsize * _BAND_SIZE}").ravel()
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        partner = first[inverse]
        later = np.flatnonzero(partner != np.arange(len(keys)))
        alike = later[(signatures[later] == signatures[partner[later]]).mean(axis=1) >= SIMILARITY]
        rows.append(alike)
        partners.append(partner[alike])
    edges = np.concatenate(rows), np.concatenate(partners)
    graph = coo_array((np.ones(len(edges[0])), edges), shape=(len(signatures),) * 2)
    groups: NDArray[np.int32] = connected_components(graph, directed=False)[1]
    return groups
