"""One method on one split, as a job for the runner."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from junco.detector.model_file import BUNDLED
from junco.errors import JuncoError
from junco.lab.runner import Job
from junco.methods.base import Messages, Method, Texts
from junco.methods.catalogue import METHODS
from junco.methods.encoders import stamp
from junco.methods.saved import digest
from junco.methods.settings import MODELS, Settings
from junco.methods.sharing import clock
from junco.methods.tiers import Pretrained

_SMALL_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Outcome:
    scores: list[float]
    fit_seconds: float
    predict_seconds: float
    size: int
    details: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Split:
    title: str
    train: Messages
    test: Texts

    @cached_property
    def digest(self) -> str:
        groups = None if self.train.groups is None else self.train.groups.tolist()
        return digest(self.train.texts, self.train.spam.tobytes(), groups, self.test)

    @cached_property
    def characters(self) -> int:
        return sum(map(len, (*self.train.texts, *self.test)))


def describe(method: Method, ignoring: tuple[str, ...] = ()) -> str:
    parameters = method.get_params().items()
    return repr([each for each in parameters if not (isinstance(each[1], Method) or each[0].endswith(ignoring))])


def _fingerprint(method: Method, settings: Settings, ignoring: tuple[str, ...] = ()) -> str:
    """Changes with the method's parameters, and with any model on disk that they name."""
    described = describe(method, ignoring)
    paths = [Path(name) for name in (getattr(settings, each) for each in MODELS) if name and repr(name) in described]
    paths += [BUNDLED] * isinstance(method, Pretrained)
    return digest(described, [stamp(path) for path in paths if path.exists()])


@dataclass(frozen=True, kw_only=True)
class Fit(Job):
    method: Method
    split: Split
    journal: Path
    """Named without the budget, since a larger search starts with a smaller one's trials."""

    @classmethod
    def of(cls, name: str, method: Method, settings: Settings, split: Split, folder: Path) -> "Fit":
        whole, unbudgeted = _fingerprint(method, settings), _fingerprint(method, settings, ("budget", "trials"))
        entry = METHODS[name]
        return cls(
            name=name,
            path=folder / f"{name}.{digest(whole, split.digest)}.json",
            title=f"{name}, {split.title}",
            family=(entry.family or name, split),
            heavy=entry.heavy,
            small=split.characters < _SMALL_CHARACTERS and "torch" not in entry.needs,
            method=method,
            split=split,
            journal=folder / f"{name}.{digest(unbudgeted, split.digest)}.trials.json",
        )

    def warm_up(self) -> None:
        self.method.prepare()

    def compute(self) -> dict[str, Any]:
        method, train = clone(self.method), self.split.train
        method.set_params(**{name: self.journal for name in method.get_params() if name.endswith("journal")})
        started = clock()
        method.fit(train.texts, train.spam, train.groups)
        fitted = clock()
        scores = method.predict_proba(self.split.test)[:, 1]
        predicted = clock()
        if not np.isfinite(scores).all():
            raise JuncoError("its scores are not numbers; training diverged")
        return vars(Outcome(scores.tolist(), fitted - started, predicted - fitted, method.size(), method.details()))

    def outcome(self) -> Outcome | None:
        return Outcome(**result) if (result := self.result()) else None
