"""The model file: safetensors, with the settings as JSON in its metadata. It holds plain data and no code."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from junco.detector.cascade import Band, Blend
from junco.detector.lexical import LexicalTier
from junco.detector.model import Escalation, Model
from junco.detector.policy import Policy
from junco.detector.semantic import Encoder, SemanticTier
from junco.errors import JuncoError
from junco.output import whole_file
from junco.text.features import BUCKETS

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("bundled.junco")


def save_model(model: Model, path: Path) -> None:
    arrays: dict[str, NDArray[Any]] = {
        "weights": model.lexical.weights,
        "scam_weights": model.lexical.scam_weights,
        "seen": model.seen,
    }
    settings: dict[str, Any] = {
        "bias": model.lexical.bias,
        "scam_bias": model.lexical.scam_bias,
        "blend": asdict(model.blend),
        "policy": asdict(model.policy),
        "has_kinds": model.has_kinds,
        "scripts": model.scripts,
        "card": model.card,
        "escalation": None,
    }
    if escalation := model.escalation:
        arrays["head"] = np.ascontiguousarray(escalation.tier.head)
        arrays["passage_weights"] = escalation.passage_weights
        encoder = escalation.tier.encoder
        contents = {"lower": encoder.lower, "upper": encoder.upper, "vocabulary": zlib.compress(encoder.vocabulary)}
        arrays |= {name: np.frombuffer(content, np.uint8) for name, content in contents.items()}
        parts = ("band", "blend", "scam_blend", "policy")
        settings["escalation"] = {part: asdict(getattr(escalation, part)) for part in parts}
        settings["escalation"]["unsure"] = escalation.tier.unsure
    text = json.dumps(settings)
    checksums = {name: zlib.crc32(array.data) for name, array in arrays.items()}
    checksums["settings"] = zlib.crc32(text.encode())
    metadata = {"junco_format": str(FORMAT_VERSION), "settings": text, "checksums": json.dumps(checksums)}
    with whole_file(path) as scratch:
        scratch.write_bytes(save(arrays, metadata))


def load_model(path: Path | None = None, *, fast: bool = False) -> Model:
    """Read a model, the bundled one by default. With `fast`, its semantic tier is left on disk."""
    path = path or BUNDLED
    if not path.is_file():
        raise JuncoError(f"there is no model file {path}")
    try:
        with safe_open(path, "numpy") as file:
            version = (file.metadata() or {})["junco_format"]
            if version == str(FORMAT_VERSION):
                return _read(file, fast)
    except (SafetensorError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise JuncoError(f"{path} is not a junco model from `junco train`, or is damaged") from error
    raise JuncoError(f"{path} has format {version}, and this junco reads format {FORMAT_VERSION}: upgrade junco")


def _read(file: Any, fast: bool) -> Model:
    metadata = file.metadata()
    checksums = json.loads(metadata["checksums"])

    def checked(name: str, content: Any) -> Any:
        if zlib.crc32(content) != checksums[name]:
            raise ValueError(f"wrong checksum for {name}")
        return content

    def array(name: str) -> Any:
        return checked(name, file.get_tensor(name))

    def weights(name: str) -> Any:
        table = array(name)
        if table.shape != (BUCKETS,) or table.dtype != np.int16:  # the Numba routines do not check bounds
            raise ValueError(f"wrong shape for {name}")
        return table

    settings = json.loads(checked("settings", metadata["settings"].encode()))
    lexical = LexicalTier(weights("weights"), settings["bias"], weights("scam_weights"), settings["scam_bias"])
    escalation = None
    if (parts := settings["escalation"]) and not fast:
        encoder = Encoder(array("lower").tobytes(), array("upper").tobytes(), zlib.decompress(array("vocabulary")))
        escalation = Escalation(
            SemanticTier(encoder, array("head"), parts["unsure"]),
            Band(**parts["band"]),
            Blend(**parts["blend"]),
            Blend(**parts["scam_blend"]),
            weights("passage_weights"),
            Policy(**parts["policy"]),
        )
    return Model(
        lexical,
        Blend(**settings["blend"]),
        Policy(**settings["policy"]),
        escalation,
        settings["has_kinds"],
        settings["scripts"],
        array("seen"),
        settings["card"],
    )
