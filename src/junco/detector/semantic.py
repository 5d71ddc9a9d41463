"""The semantic tier: a small transformer on ONNX Runtime, with a linear head in NumPy."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from junco.detector.cascade import SURE_OF_KIND
from junco.detector.lexical import Floats
from junco.detector.spans import Spans, make_spans, pick_spans
from junco.text.folding import folded_cells, folded_texts, text_of
from junco.text.packing import Packed

Embedding: TypeAlias = NDArray[np.float32]
Result = TypeVar("Result")

WINDOW = 126  # tokens; a longer message is read in overlapping windows and judged by its worst one
_STRIDE = 96
_EXPLAIN_TOKENS = 320  # tokens that explaining one message may run through every layer
_AT_ONCE = 512  # bounds the embeddings in memory
_FEWEST_PARTS, _MOST_PARTS = 3, 10


class SemanticReading(NamedTuple):
    logit: Floats
    scam: Floats  # the logit of scam against promotion


def windows(tokens: int) -> list[slice]:
    starts = [*range(0, tokens - WINDOW, _STRIDE), max(tokens - WINDOW, 0)]
    return [slice(start, start + WINDOW) for start in starts]


@dataclass(frozen=True)
class Encoder:
    """Token ids to a pooled embedding: an early one from the lower layers, and a better one from the rest.

    It takes one message a run: int8 activations share a scale, so in a batch neighbours would move a score.
    """

    lower: bytes  # an ONNX graph; it adds the opening and closing tokens itself
    upper: bytes
    vocabulary: bytes  # a `tokenizers` JSON file

    def __getstate__(self) -> dict[str, bytes]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @cached_property
    def _loaded(self) -> list[Any]:
        from onnxruntime import InferenceSession, SessionOptions
        from tokenizers import Tokenizer

        options = SessionOptions()
        options.intra_op_num_threads = 1  # messages are spread over the cores instead
        slower_fused = ["SkipLayerNormFusion"]
        sessions = [
            InferenceSession(graph, options, ["CPUExecutionProvider"], disabled_optimizers=slower_fused)
            for graph in (self.lower, self.upper)
        ]
        return [*sessions, Tokenizer.from_buffer(self.vocabulary)]  # last, it fills the memory that loading them freed

    @property
    def tokenizer(self) -> Any:
        return self._loaded[-1]

    def embed(self, ids: Sequence[int], suffices: Callable[[Embedding], bool]) -> tuple[Embedding, bool]:
        """The early embedding if it `suffices` and else the final one, and whether it is the early one."""
        lower, upper, _ = self._loaded
        inputs = {"ids": np.array(ids, np.int64)}
        early, states = lower.run(None, inputs)
        return (early, True) if suffices(early) else (upper.run(None, inputs | {"states": states})[0], False)


@dataclass(frozen=True)
class SemanticTier:
    encoder: Encoder
    head: NDArray[np.float32]  # a row for spam and a row for scam; the last column is the bias
    unsure: Sequence[float] = (-3.0, 5.0)  # the early logits between which the upper layers run

    def _logits(self, embedding: Embedding) -> NDArray[np.float32]:
        return (self.head[:, :-1] * embedding).sum(axis=1) + self.head[:, -1]

    def _is_sure(self, early: Embedding) -> bool:
        spam, scam = self._logits(early).tolist()
        return bool(spam < self.unsure[0] or (spam > self.unsure[1] and abs(scam) > SURE_OF_KIND))

    def _worst_window(self, ids: list[int]) -> tuple[Embedding, bool, slice]:
        embedded = [(*self.encoder.embed(ids[window], self._is_sure), window) for window in windows(len(ids))]
        return max(embedded, key=lambda each: self._logits(each[0])[0]) if len(embedded) > 1 else embedded[0]

    def _for_each(self, work: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        # A caller with threads of its own is already using the cores.
        if len(items) < 4 or threading.current_thread() is not threading.main_thread():
            return [work(item) for item in items]
        first = work(items[0])  # loads the encoder before the threads start
        with ThreadPoolExecutor(numba.config.NUMBA_DEFAULT_NUM_THREADS) as pool:
            return [first, *pool.map(work, items[1:])]

    def embeddings(self, packed: Packed) -> list[Embedding]:
        """The embedding that decides each message."""

        def embed(text: str) -> Embedding:
            return self._worst_window(self.encoder.tokenizer.encode(text, add_special_tokens=False).ids)[0]

        return self._for_each(embed, folded_texts(packed))

    def read(self, packed: Packed) -> SemanticReading:
        logits = np.empty((2, len(packed.starts)))
        for start in range(0, len(packed.starts), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            logits[:, part] = np.transpose([self._logits(each) for each in self.embeddings(packed.take(part))])
        return SemanticReading(*logits)

    def explain(self, packed: Packed, slope: float) -> Spans:
        """The spans whose removal lowers each logit most, weighed by that drop times `slope`."""
        spans = make_spans(len(packed.starts))

        def explain_row(row: int) -> None:
            cells = folded_cells(packed, row)
            credit = np.zeros(len(cells))
            credit[1:-1] = slope * self._credit(text_of(cells[1:-1]))
            pick_spans(packed.data[packed.starts[row] : packed.ends[row]], cells, credit, spans[row])

        self._for_each(explain_row, range(len(spans)))
        return spans

    def _credit(self, text: str) -> Floats:
        """Cut the deciding window into parts, remove each in turn, and spread the drop over its characters."""
        encoding = self.encoder.tokenizer.encode(text, add_special_tokens=False)
        embedding, early, window = self._worst_window(encoding.ids)
        ids, offsets, whole = encoding.ids[window], encoding.offsets[window], self._logits(embedding)[0]
        parts = min(max(_EXPLAIN_TOKENS * (2 if early else 1) // (len(ids) + 8), _FEWEST_PARTS), _MOST_PARTS)
        cuts = [index for index, (start, _) in enumerate(offsets) if not index or " " in text[start - 1 : start + 1]]
        if len(cuts) < len(ids) / 8:  # a script without spaces
            cuts = list(range(len(ids)))
        cuts = sorted({cuts[len(cuts) * part // parts] for part in range(parts if cuts else 0)})
        credit = np.zeros(len(text))
        for first, end in zip(cuts, [*cuts[1:], len(ids)], strict=False):
            drop = whole - self._logits(self.encoder.embed(ids[:first] + ids[end:], lambda _: early)[0])[0]
            letters = [index for index in range(offsets[first][0], offsets[end - 1][1]) if text[index] != " "]
            credit[letters] += drop / max(len(letters), 1)
        return credit
