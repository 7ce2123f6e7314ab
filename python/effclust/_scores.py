"""How good a clustering is."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import check_consistent_length

from effclust import _core
from effclust._decorators import validate_params
from effclust._inputs import (
    COUNT,
    RANDOM_STATE,
    THREADS,
    Data,
    Floats,
    Indices,
    RandomState,
    as_random_state,
    as_threads,
    result_dtype,
)
from effclust._labels import read_labels
from effclust._metrics import Metric, as_source, fitted_parameters, samples_to_measure

_SHARED = {"metric": [str, callable], "n_threads": THREADS}
# scikit-learn takes these among a metric's parameters, but they only say how it does the work.
_NOT_FOR_THE_METRIC = frozenset({"n_jobs", "working_memory", "ensure_all_finite"})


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
    samples, places = _checked(X, labels, metric)
    return silhouettes(samples, places, metric, n_threads, kwds)


def silhouettes(
    samples: Data, places: Data, metric: Metric, n_threads: int | None, kwds: dict[str, Any]
) -> Floats:
    """`silhouette_samples`, of samples that have been read and labels that are numbers from 0."""
    given = {name: value for name, value in kwds.items() if name not in _NOT_FOR_THE_METRIC}
    source, measure = as_source(samples, metric, given or fitted_parameters(samples, metric))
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
    samples, places = _checked(X, labels, metric)
    if sample_size is not None:
        rows = as_random_state(random_state).permutation(len(places))[:sample_size]
        samples = samples[np.ix_(rows, rows)] if metric == "precomputed" else samples[rows]
        places = places[rows]
    return float(silhouettes(samples, places, metric, n_threads, kwds).mean())


def _checked(X: Data, labels: Data, metric: Metric) -> tuple[Data, Indices]:
    samples = samples_to_measure(X, metric, "silhouette")
    places = _complete(labels, "labels")
    check_consistent_length(samples, places)
    if metric == "precomputed":
        rounding = 100 * np.finfo(result_dtype(samples)).eps
        if (samples.diagonal() > rounding).any():
            raise ValueError(
                "The precomputed distance matrix contains non-zero elements on the diagonal."
            )
    return samples, places


def _complete(labels: Data, argument: str) -> Indices:
    """Each row's place among the labels, of which none may be missing."""
    places = read_labels(labels)[1]
    if (places < 0).any():
        raise ValueError(
            f"Some {argument} are missing (NaN, None or null), first in row {places.argmin()}. "
            "Drop the rows that have no label, or give them one."
        )
    return places


def clustering_accuracy(labels_true: Data, labels_pred: Data) -> float:
    """Give the share of rows that are right under the best one-to-one matching of the labels.

    Examples
    --------
    >>> from effclust import clustering_accuracy
    >>> clustering_accuracy(["a", "a", "b", "b"], [1, 1, 0, 1])
    0.75
    """
    labels_true, labels_pred = (
        _complete(labels_true, "labels_true"),
        _complete(labels_pred, "labels_pred"),
    )
    check_consistent_length(labels_true, labels_pred)
    if labels_true.size == 0:
        raise ValueError("There are no labels to compare.")
    counts = contingency_matrix(labels_true, labels_pred)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / np.sum(counts))
