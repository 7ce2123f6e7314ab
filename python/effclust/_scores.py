"""How good a clustering is."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import check_consistent_length, column_or_1d

from effclust import _core
from effclust._decorators import validate_params
from effclust._inputs import (
    COUNT,
    RANDOM_STATE,
    THREADS,
    Data,
    Floats,
    RandomState,
    as_random_state,
    as_samples,
    as_threads,
    result_dtype,
)
from effclust._metrics import Metric, as_source, fitted_parameters

_SHARED = {"metric": [str, callable], "n_threads": THREADS}


@validate_params(_SHARED)
def silhouette_samples(
    X: Data,
    labels: Data,
    *,
    metric: Metric = "euclidean",
    n_threads: int | None = None,
    **kwds: Any,
) -> Floats:
    """Give each row's silhouette, as ``sklearn.metrics.silhouette_samples`` does.

    It is ``(b - a) / max(a, b)``, where a is the row's mean distance to the rest of its cluster and
    b the least mean distance to another cluster. A row alone in its cluster gets 0. `metric` is as
    for `KMedoids`, and `kwds` go to it. Memory is linear in the rows.
    """
    samples, labels = _checked(X, labels, metric)
    kwds.pop("n_jobs", None)
    source, measure = as_source(samples, metric, kwds or fitted_parameters(samples, metric))
    places = np.unique(labels, return_inverse=True)[1]
    return _core.silhouette_samples(source, measure, places, as_threads(n_threads))


@validate_params({**_SHARED, "sample_size": [COUNT, None], "random_state": RANDOM_STATE})
def silhouette_score(
    X: Data,
    labels: Data,
    *,
    metric: Metric = "euclidean",
    sample_size: int | None = None,
    random_state: RandomState = None,
    n_threads: int | None = None,
    **kwds: Any,
) -> float:
    """Give the mean of `silhouette_samples`, among `sample_size` random rows if that is given.

    Examples
    --------
    >>> from effclust import silhouette_score
    >>> round(silhouette_score([[0], [2], [10], [30]], [7, 7, 3, 12]), 4)
    0.3875
    """
    if sample_size is not None:
        X, labels = _checked(X, labels, metric)
        rows = as_random_state(random_state).permutation(len(labels))[:sample_size]
        X, labels = X[np.ix_(rows, rows)] if metric == "precomputed" else X[rows], labels[rows]
    return float(silhouette_samples(X, labels, metric=metric, n_threads=n_threads, **kwds).mean())


def _checked(X: Data, labels: Data, metric: Metric) -> tuple[Data, Any]:
    samples = as_samples(X, "silhouette", accept_sparse=metric != "precomputed")
    labels = column_or_1d(labels)
    check_consistent_length(samples, labels)
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("The labels contain NaN or infinity.")
    if metric == "precomputed":
        rounding = 100 * np.finfo(result_dtype(samples)).eps
        if (samples.diagonal() > rounding).any():
            raise ValueError(
                "The precomputed distance matrix contains non-zero elements on the diagonal."
            )
    return samples, labels


def clustering_accuracy(labels_true: Data, labels_pred: Data) -> float:
    """Give the share of rows that are right under the best one-to-one matching of the labels.

    Examples
    --------
    >>> from effclust import clustering_accuracy
    >>> clustering_accuracy(["a", "a", "b", "b"], [1, 1, 0, 1])
    0.75
    """
    labels_true, labels_pred = column_or_1d(labels_true), column_or_1d(labels_pred)
    check_consistent_length(labels_true, labels_pred)
    if labels_true.size == 0:
        raise ValueError("There are no labels to compare.")
    counts = contingency_matrix(labels_true, labels_pred)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / np.sum(counts))
