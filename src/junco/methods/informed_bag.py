"""The informed bag of words of Shah et al., "Illicit Activity Detection in Large-Scale Dark and Opaque Web Social
Networks": count only the words that two sets of messages both use, and use most differently.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from junco.errors import JuncoError
from junco.methods.divergence import divergences, in_tails, inverse_frequencies, weighted
from junco.text.words import Tokenizer
from junco.training.estimator_input import text_column


class InformedBagOfWords(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns texts into sparse counts of the terms in both tails of the divergence between two classes.

    `percentile` is the share of the shared terms to keep at each end. `english_only` is the paper's cleaning, which
    keeps only the letters a to z. `phrases` adds runs of up to that many words, `emoji` adds emoji, and `idf` gives
    TF-IDF weights in place of counts.

    >>> texts = ["card card card for you", "help with my card", "help help help for you", "card help"]
    >>> bag = InformedBagOfWords(percentile=10).fit(texts, ["shop", "shop", "forum", "forum"])
    >>> bag.get_feature_names_out().tolist(), bag.transform(["Help, my card! HELP"]).toarray().tolist()
    (['card', 'help'], [[1.0, 2.0]])

    After fitting, `scores_` has each term's divergence, which is positive where `classes_[1]` uses the term more.
    """

    def __init__(
        self,
        percentile: float = 10,
        *,
        english_only: bool = False,
        phrases: int = 1,
        emoji: bool = False,
        idf: bool = False,
    ) -> None:
        self.percentile = percentile
        self.english_only = english_only
        self.phrases = phrases
        self.emoji = emoji
        self.idf = idf

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike) -> Any:
        terms, counts = self.tokenizer.count(text_column(X))
        labels = column_or_1d(y)
        check_consistent_length(counts, labels)
        classes = np.unique(labels)
        if len(classes) != 2:
            raise JuncoError(f"the informed bag of words tells two classes apart, but got {len(classes)}")
        shared, scores = divergences(counts.T @ (labels == classes[1]), counts.T @ (labels == classes[0]))
        kept = in_tails(scores, self.percentile)
        if not kept.any():
            raise JuncoError("the two sets share no words, and the informed bag of words uses only shared ones")
        counts = counts[:, shared[kept]]
        self.classes_ = classes
        self.terms_ = [terms[column] for column in shared[kept]]
        self.scores_ = scores[kept]
        self.idf_ = inverse_frequencies(counts) if self.idf else None
        return weighted(counts, self.idf_)

    def transform(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        return weighted(self.tokenizer.count(text_column(X), self.terms_).matrix, self.idf_)

    def get_feature_names_out(self, input_features: None = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self.terms_, object)

    @property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.english_only, self.phrases, self.emoji)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.target_tags.required = True, False, True
        return tags
