"""junco's own tiers as methods: trained from scratch, or as a model that is already trained."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from junco.detector.detector import Detector
from junco.detector.lexical import Floats
from junco.detector.model_file import BUNDLED
from junco.methods.base import Labels, Messages, Method, Texts
from junco.methods.encoders import load_encoder, stamp
from junco.methods.progress import advance
from junco.text.packing import pack
from junco.training.examples import Examples
from junco.training.scratch import train_from_scratch
from junco.training.tuning import Tuning


class _Junco(Method):
    detector_: Detector

    def _scores(self, texts: Texts) -> Floats:
        return self.detector_.score(list(texts))

    def size(self) -> int:
        with TemporaryDirectory() as folder:
            self.detector_.save(path := Path(folder) / "model.junco")
            return path.stat().st_size


class FromScratch(_Junco):
    """Both tiers with a `tuning`, and without one the lexical tier alone. Nothing comes from the bundled model."""

    def __init__(self, tuning: Tuning | None = None, random_state: int = 0) -> None:
        self.tuning = tuning
        self.random_state = random_state

    def prepare(self, texts: Sequence[str] = ()) -> None:
        # Loads the compiled routines and Arrow, which the first fold would otherwise be charged for.
        Detector(train_from_scratch(Examples.of(["a", "b", "c", "d"], [0, 0, 1, 1]))).score(["a"])
        if self.tuning:
            load_encoder(self.tuning.encoder)

    def _fit(self, messages: Messages) -> None:
        examples = Examples.of(messages.texts, messages.spam)
        self.detector_ = Detector(train_from_scratch(examples, self.tuning, None, self.random_state, advance))


@lru_cache(2)
def _started(path: Path, fast: bool, revision: str) -> Detector:
    """Loaded once for all folds. Its encoder starts on first use, which is not part of its speed."""
    detector = Detector.load(path, fast=fast)
    detector.score(["a"])
    if detector.model.escalation:
        detector.model.escalation.tier.read(pack(["a"]))
    return detector


class Pretrained(_Junco):
    """A model file, the bundled one by default. `fit` only loads it."""

    def __init__(self, path: Path | None = None, fast: bool = False) -> None:
        self.path = path
        self.fast = fast

    def _fit(self, messages: Messages) -> None:
        path = Path(self.path or BUNDLED)
        self.detector_ = _started(path, self.fast, stamp(path) if path.exists() else "")

    def size(self) -> int:
        return super().size() if self.fast else Path(self.path or BUNDLED).stat().st_size

    def has_seen(self, texts: Texts) -> Labels:
        return Detector.load(self.path, fast=True).model.has_seen(pack(list(texts)))
