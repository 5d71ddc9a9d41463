"""What every method has in common."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from junco.detector.lexical import Floats
from junco.evaluation.splits import Rows, stratified_folds
from junco.training.estimator_input import text_column, two_classes

Texts: TypeAlias = tuple[str, ...]
Labels: TypeAlias = NDArray[np.bool_]

VALIDATION_FOLDS = 4  # one is held out, which turns an 80/20 split into 60/20/20


@dataclass(frozen=True)
class Messages:
    texts: Texts
    spam: Labels
    groups: NDArray[Any] | None = None
    """Messages that share a group stay on one side of any split."""

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: Rows) -> "Messages":
        groups = None if self.groups is None else self.groups[rows]
        return Messages(tuple(self.texts[row] for row in rows), self.spam[rows], groups)

    @property
    def fewest(self) -> int:
        """The size of the smaller class, counting each group once."""
        labels = self.spam if self.groups is None else self.spam[np.unique(self.groups, return_index=True)[1]]
        return int(np.bincount(labels, minlength=2).min())

    def validation_split(self, seed: int) -> tuple[Rows, Rows]:
        return stratified_folds(self.spam, max(min(VALIDATION_FOLDS, self.fewest), 2), seed, self.groups)[0]


class Method(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of raw text into two classes, of which the one that sorts last counts as spam."""

    def _fit(self, messages: Messages) -> None:
        raise NotImplementedError

    def _scores(self, texts: Texts) -> Floats:
        raise NotImplementedError

    def prepare(self, texts: Sequence[str] = ()) -> None:
        """Load what the method needs, and cache for `texts` whatever needs no labels. `fit` works without it."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        texts = tuple(text_column(X))
        labels, classes = two_classes(texts, y, groups)
        self._fit(Messages(texts, labels == classes[1], None if groups is None else np.asarray(groups)))
        self.classes_ = classes
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "classes_")
        texts = tuple(text_column(X))
        spam = np.asarray(self._scores(texts) if texts else [], float)
        return np.column_stack([1 - spam, spam])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        is_spam = self.predict_proba(X)[:, 1] >= 0.5
        return self.classes_[is_spam.astype(int)]

    def details(self) -> dict[str, Any]:
        """What fitting chose and found, as plain data."""
        return {}

    def size(self) -> int:
        """The bytes that the fitted method needs to score a message."""
        return len(pickle.dumps(self))  # only measured, never stored

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.classifier_tags.multi_class = True, False, False
        return tags
