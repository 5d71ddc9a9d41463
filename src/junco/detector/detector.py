"""The detector: messages in, verdicts out, with no side effects."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from junco.detector.judgement import Judgement, to_arrow, to_verdicts
from junco.detector.lexical import Floats
from junco.detector.model import Model
from junco.detector.model_file import load_model, save_model
from junco.detector.policy import LOWEST_PROMOTION_BLOCK, actions_for
from junco.detector.reading import Reading, explain, read
from junco.detector.spans import Spans, make_spans
from junco.detector.verdict import ALLOW, PROMO, REVIEW, SCAM, Verdict
from junco.errors import JuncoError
from junco.text.packing import Packed, Texts, pack, pack_marking_refused
from junco.text.scripts import script_mask, scripts_used

if TYPE_CHECKING:
    import pyarrow as pa


class Detector:
    """Judges messages. One detector may be shared between threads.

    >>> detector = Detector.load()
    >>> detector.check("Running ten minutes late, order for me?").action
    'allow'
    >>> verdict = detector.check("Your parcel is on hold. Pay the $1.99 fee today: https://post-redelivery.example/pay")
    >>> verdict.flagged, verdict.kind
    (True, 'scam')
    """

    def __init__(self, model: Model, *, allow_promotions: bool = False) -> None:
        if allow_promotions and not model.has_kinds:
            raise JuncoError("this model cannot allow promotions: its training data did not tell them from scams")
        self.model = model
        self.allow_promotions = allow_promotions
        self._thresholds = np.array((model.escalation or model).policy.thresholds)
        self._lowest_promotion_block = LOWEST_PROMOTION_BLOCK
        self._unlearnt_scripts = ~script_mask(model.learnt_scripts)

    def __repr__(self) -> str:
        return f"<Detector fast={self.fast} allow_promotions={self.allow_promotions}>"

    @classmethod
    def load(
        cls, path: str | PathLike[str] | None = None, *, fast: bool = False, allow_promotions: bool = False
    ) -> "Detector":
        """Load a model file, or the bundled model. With `fast`, only the lexical tier is used."""
        return cls(load_model(None if path is None else Path(path), fast=fast), allow_promotions=allow_promotions)

    def save(self, path: str | PathLike[str]) -> None:
        save_model(self.model, Path(path))

    @property
    def fast(self) -> bool:
        return self.model.escalation is None

    @property
    def thresholds(self) -> dict[str, float]:
        """The scores above which a message is reviewed, and blocked."""
        return dict(zip(("review", "block"), self._thresholds.tolist(), strict=True))

    def check(self, text: str) -> Verdict:
        return self.check_many([text])[0]

    def check_many(self, texts: Iterable[str]) -> list[Verdict]:
        packed = pack(texts)
        return to_verdicts(*self.explained(packed), packed)

    def score(self, texts: Texts) -> Floats:
        """The probability of spam for each message of a list or an Arrow, Polars or pandas column."""
        return read(self.model, pack(texts)).scores

    def judge(self, texts: Texts, *, reasons: bool = True) -> "pa.RecordBatch":
        """Verdicts as Arrow columns. A missing or overlong message does not raise here, but gets an `error`."""
        packed = pack_marking_refused(texts)
        if reasons:
            return to_arrow(*self.explained(packed), packed)
        judgement = self.decide(packed)
        return to_arrow(judgement, make_spans(int(np.count_nonzero(judgement.actions))), packed)

    def decide(self, packed: Packed) -> Judgement:
        """All of the verdicts but their reasons."""
        return self._apply_policy(packed, read(self.model, packed))

    def explained(self, packed: Packed, *, defer: bool = False) -> tuple[Judgement, Spans]:
        """With `defer`, a message that needs the semantic tier is not judged: it is allowed, and marked `escalated`."""
        reading = read(self.model, packed, defer=defer)
        judgement = self._apply_policy(packed, reading)
        return judgement, explain(self.model, packed, reading, judgement.actions.nonzero()[0])

    def _apply_policy(self, packed: Packed, reading: Reading) -> Judgement:
        actions = actions_for(reading.scores, self._thresholds)
        kinds = np.zeros(len(actions), np.int8)
        flagged = actions.nonzero()[0]
        if len(flagged):
            suspects = packed.take(flagged)
            scam = self.model.lexical.read(suspects).scam if reading.scam is None else reading.scam[flagged]
            kinds[flagged] = np.where(scam < 0, PROMO, SCAM) if self.model.has_kinds else SCAM
            cannot_block = scripts_used(suspects) @ self._unlearnt_scripts
            cannot_block |= (kinds[flagged] == PROMO) & (reading.scores[flagged] <= self._lowest_promotion_block)
            actions[flagged[cannot_block]] = REVIEW
            if self.allow_promotions:
                actions[kinds == PROMO] = ALLOW
        return Judgement(reading.scores, actions, kinds, reading.escalated)
