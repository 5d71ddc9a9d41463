"""What a model records of its training messages. None of it is their text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from junco.text.folding import fingerprints
from junco.text.packing import Texts, pack
from junco.text.scripts import scripts_used
from junco.text.tables import SCRIPT_NAMES
from junco.training.examples import Examples


def seen_hashes(texts: Texts) -> NDArray[np.int64]:
    return np.unique(fingerprints(pack(texts)))


def script_counts(examples: Examples, earlier: dict[str, list[int]] | None = None) -> dict[str, list[int]]:
    """Distinct messages by script, ham then spam, added to the `earlier` counts."""
    packed = pack(examples.texts)
    distinct = np.unique(fingerprints(packed), return_index=True)[1]
    used, spam = scripts_used(packed.take(distinct)), examples.labels[distinct]
    counts = np.column_stack([used[~spam].sum(0), used[spam].sum(0)])
    counts += [(earlier or {}).get(name, [0, 0]) for name in SCRIPT_NAMES]
    return {name: pair for name, pair in zip(SCRIPT_NAMES, counts.tolist(), strict=True) if any(pair)}


def class_counts(examples: Examples) -> dict[str, Any]:
    return {"spam": int(examples.labels.sum()), "ham": int((~examples.labels).sum())}
