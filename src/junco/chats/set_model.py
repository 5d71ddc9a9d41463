"""A classifier of two named sets, and its file: JSON, which holds no code."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from junco.errors import JuncoError
from junco.methods.divergence import Floats, weighted
from junco.output import whole_file
from junco.text.words import Tokenizer

FORMAT_VERSION = 1
_FORMAT_KEY = "junco_chats_format"
_LARGEST_FILE_MB = 100
_LARGEST_NUMBER = 1e6  # a fitted one is far smaller, and no sum of these overflows


@dataclass(frozen=True)
class SetModel:
    names: tuple[str, str]
    tokenizer: Tokenizer
    blocks: bool
    """Whether it learnt from blocks, rather than single messages."""
    terms: list[str]
    idf: Floats | None
    weights: Floats
    bias: float
    card: dict[str, Any]

    def score(self, texts: Iterable[str]) -> tuple[Floats, NDArray[np.int64]]:
        """For each text, the probability of the first set, and how many of the model's terms it has."""
        counts = self.tokenizer.count(texts, self.terms).matrix
        return expit(weighted(counts, self.idf) @ self.weights + self.bias), counts.getnnz(axis=1)

    def save(self, path: Path) -> None:
        content = json.dumps({_FORMAT_KEY: FORMAT_VERSION} | asdict(self), default=np.ndarray.tolist)
        if len(content) > _LARGEST_FILE_MB * 10**6:
            raise JuncoError(f"the model would take over {_LARGEST_FILE_MB} MB: use a lower --percentile or --phrases")
        with whole_file(path) as scratch:
            scratch.write_text(content, encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "SetModel":
        if not path.is_file():
            raise JuncoError(f"there is no model file {path}")
        try:
            if path.stat().st_size > _LARGEST_FILE_MB * 10**6:
                raise ValueError("a file of messages, named by mistake")
            content = json.loads(path.read_bytes())
            version = _typed(content[_FORMAT_KEY], int)
            if version <= FORMAT_VERSION:
                return _checked(content)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise JuncoError(f"{path} is not a model from `junco chats train`, or is damaged") from error
        raise JuncoError(f"{path} has a later format than {FORMAT_VERSION}, which this junco reads: upgrade junco")


def _typed(value: Any, *types: type) -> Any:
    if type(value) not in types:
        raise TypeError(value)
    return value


def _distinct_texts(values: Any) -> list[str]:
    # Encoding refuses half of a surrogate pair, which JSON can hold.
    if not all(_typed(each, str).encode() for each in _typed(values, list)) or not 0 < len(set(values)) == len(values):
        raise ValueError(values)
    return values


def _numbers(values: Any, count: int, least: float = -_LARGEST_NUMBER) -> Floats:
    if len(values) != count or not all(least <= _typed(each, int, float) <= _LARGEST_NUMBER for each in values):
        raise ValueError(values)
    return np.array(values, float)


def _checked(content: dict[str, Any]) -> SetModel:
    (first, second), terms = _distinct_texts(content["names"]), _distinct_texts(content["terms"])
    options = {name: _typed(content["tokenizer"][name], type(usual)) for name, usual in asdict(Tokenizer()).items()}
    return SetModel(
        names=(first, second),
        tokenizer=Tokenizer(**options),
        blocks=_typed(content["blocks"], bool),
        terms=terms,
        idf=None if content["idf"] is None else _numbers(content["idf"], len(terms), least=1),
        weights=_numbers(content["weights"], len(terms)),
        bias=_numbers([content["bias"]], 1).item(),
        card=content["card"],
    )
