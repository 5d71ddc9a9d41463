"""Two of scikit-learn's classifiers, computed faster for sparse rows and two classes."""

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot
from sklearn.utils.sparsefuncs import mean_variance_axis

from junco.detector.lexical import Floats
from junco.methods.base import Labels
from junco.methods.sharing import shared

GRAM_ROWS = 8000  # two matrices of this size take 1 GB
_BATCH = 2048
_DISTANCES_MB = 32  # that nearest neighbours work out at a time; scikit-learn's 1,024 takes over 2 GB in all


class SparseGaussianNB(BaseEstimator):  # type: ignore[misc]
    """`GaussianNB` without making the rows dense."""

    def fit(self, rows: Any, spam: Labels) -> Self:
        smoothing = 1e-9 * (mean_variance_axis(rows, 0)[1].max() or 1)
        means, variances = np.stack([mean_variance_axis(rows[part], 0) for part in (~spam, spam)], axis=1)
        variances = variances + smoothing
        at_zero = np.log(np.bincount(spam)) - (np.log(variances) + means**2 / variances).sum(1) / 2
        terms = (at_zero, means / variances, -0.5 / variances)
        self.constant_, self.linear_, self.square_ = (of_spam - of_ham for of_ham, of_spam in terms)
        return self

    def decision_function(self, rows: Any) -> Floats:
        return self.constant_ + rows @ self.linear_ + rows.power(2) @ self.square_


@shared
def _gram(rows: Any) -> Floats:
    return safe_sparse_dot(rows, rows.T.tocsr(), dense_output=True)


def _gaussian(products: Floats, rows: Any, others: Any) -> Floats:
    """The RBF kernel from dot products, with the width of `gamma="auto"`."""
    gamma, kernel = 1 / rows.shape[1], np.empty_like(products)
    left, right = row_norms(rows, squared=True)[:, None], row_norms(others, squared=True)
    for part in gen_batches(len(kernel), 16):  # a few rows at a time stay in the processor's cache
        np.exp(-gamma * (left[part] + right - 2 * products[part]), out=kernel[part])
    return kernel


class GramSVM(BaseEstimator):  # type: ignore[misc]
    """`SVC` with a linear or an RBF kernel, from one matrix of dot products that the two share."""

    support_: Any

    def __init__(self, kernel: str, C: float) -> None:
        self.kernel = kernel
        self.C = C

    def fit(self, rows: Any, spam: Labels) -> Self:
        if rows.shape[0] > GRAM_ROWS:
            machine = SVC(kernel=self.kernel, C=self.C, gamma="auto").fit(rows, spam)
            weights = machine.dual_coef_.toarray()[0]
        else:
            kernel = _gram(rows) if self.kernel == "linear" else _gaussian(_gram(rows), rows, rows)
            machine = SVC(kernel="precomputed", C=self.C, gamma="auto").fit(kernel, spam)
            weights = machine.dual_coef_[0]
        support, self.bias_ = rows[machine.support_], machine.intercept_[0]
        self.support_, self.weights_ = (None, weights @ support) if self.kernel == "linear" else (support, weights)
        return self

    def decision_function(self, rows: Any) -> Floats:
        if self.support_ is None:
            return rows @ self.weights_ + self.bias_
        parts = (rows[part] for part in gen_batches(rows.shape[0], _BATCH))
        kernels = (
            _gaussian(safe_sparse_dot(part, self.support_.T, dense_output=True), part, self.support_) for part in parts
        )
        return np.concatenate([kernel @ self.weights_ for kernel in kernels]) + self.bias_


def spam_scores(classifier: Any, rows: Any) -> Floats:
    """A classifier's probability of spam. One that has none gives its margin's sigmoid, which is not calibrated."""
    if hasattr(classifier, "predict_proba"):
        with config_context(working_memory=_DISTANCES_MB):
            return classifier.predict_proba(rows)[:, 1]
    return expit(classifier.decision_function(rows))
