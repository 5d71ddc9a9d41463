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
from junco.text.folding import folded_cells, folded_texts, text_of
from junco.text.packing import Packed

Embedding: TypeAlias = NDArray[np.float32]
Result = TypeVar("Result")

WINDOW = 126  # tokens; a longer message is read in overlapping windows and judged by its worst one
_STRIDE = 96
_AT_ONCE = 512  # bounds the embeddings in memory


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
        early, states = lower.run(["early", "states"], inputs)
        return (early, True) if suffices(early) else (upper.run(None, inputs | {"states": states})[0], False)

    def embed_tokens(self, ids: Sequence[int]) -> Embedding:
        """A row for each token, the opening and closing ones too. Their mean is the early embedding."""
        return self._loaded[0].run(["by_token"], {"ids": np.array(ids, np.int64)})[0]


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

    def _worst_window(self, text: str) -> Embedding:
        ids = self.encoder.tokenizer.encode(text, add_special_tokens=False).ids
        embedded = [self.encoder.embed(ids[window], self._is_sure)[0] for window in windows(len(ids))]
        return max(embedded, key=lambda each: self._logits(each)[0]) if len(embedded) > 1 else embedded[0]

    def _for_each(self, work: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        # A caller with threads of its own is already using the cores.
        if len(items) < 4 or threading.current_thread() is not threading.main_thread():
            return [work(item) for item in items]
        first = work(items[0])  # loads the encoder before the threads start
        with ThreadPoolExecutor(numba.config.NUMBA_DEFAULT_NUM_THREADS) as pool:
            return [first, *pool.map(work, items[1:])]

    def embeddings(self, packed: Packed) -> list[Embedding]:
        """The embedding that decides each message."""
        return self._for_each(self._worst_window, folded_texts(packed))

    def read(self, packed: Packed) -> SemanticReading:
        logits = np.empty((2, len(packed.starts)))
        for start in range(0, len(packed.starts), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            logits[:, part] = np.transpose([self._logits(each) for each in self.embeddings(packed.take(part))])
        return SemanticReading(*logits)

    def credit(self, packed: Packed) -> Floats:
        """What each folded cell adds to the early logit of its message's worst window, message after message."""

        def of_row(row: int) -> Floats:
            return np.pad(self._credit(text_of(folded_cells(packed, row)[1:-1])), 1)

        return np.concatenate([np.zeros(0), *self._for_each(of_row, range(len(packed.starts)))])

    def _credit(self, text: str) -> Floats:
        """The head is linear and the embedding is a mean over tokens, so each token has a share of the logit."""
        encoding = self.encoder.tokenizer.encode(text, add_special_tokens=False)
        ids, weights, bias = encoding.ids, self.head[0, :-1], self.head[0, -1]
        each_window = ((self.encoder.embed_tokens(ids[each]) @ weights + bias, each) for each in windows(len(ids)))
        logits, window = max(each_window, key=lambda each: each[0].mean())
        credit = np.zeros(len(text))
        for (start, end), share in zip(encoding.offsets[window], (logits[1:-1] / len(logits)).tolist(), strict=True):
            start += text[start : start + 1] == " "  # a token takes in the space before its word
            credit[start:end] += share / max(end - start, 1)
        return credit
