"""The checks that every scikit-learn estimator of raw text makes of its input."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_consistent_length, column_or_1d

from junco.errors import JuncoError


def text_column(messages: ArrayLike) -> list[str]:
    if isinstance(messages, str):
        raise JuncoError("expected a list of messages but got one: put it in a list")
    texts = column_or_1d(
        np.asarray(list(messages) if isinstance(messages, Iterator) else messages, object), dtype=object
    ).tolist()
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise JuncoError(f"message {row + 1}: expected text but got {type(text).__name__}")
    return texts


def two_classes(texts: Any, y: ArrayLike, beside: ArrayLike | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The labels and their two classes, sorted. `beside` is any further column, such as weights or groups."""
    labels = column_or_1d(y)
    check_consistent_length(texts, labels, beside)
    classes = np.unique(labels)
    if len(classes) != 2:
        raise JuncoError(f"expected two classes, spam and ham, but got {classes.tolist()}")
    return labels, classes
