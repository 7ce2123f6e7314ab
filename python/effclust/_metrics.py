"""Metrics by name or function, in the forms that the core takes."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.utils import assert_all_finite

from effclust import _core
from effclust._inputs import Data, Floats, Indices, as_threads, empty_table, result_dtype

Metric: TypeAlias = str | Callable[..., float]

_BUILT_IN = {
    **_core.Metric.__members__,
    "l2": _core.Metric.euclidean,
    "l1": _core.Metric.manhattan,
    "cityblock": _core.Metric.manhattan,
}


def built_in(metric: Metric) -> _core.Metric | None:
    return _BUILT_IN.get(metric) if isinstance(metric, str) else None


def fitted_parameters(X: Data, metric: Metric) -> dict[str, Any]:
    """What SciPy would estimate afresh from each block of rows, estimated once from all."""
    if metric == "seuclidean":
        return {"V": np.var(X, axis=0, ddof=1, dtype=np.float64)}
    if metric == "mahalanobis":
        return {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T))).T}
    return {}


def measure(X: Data, Y: Data, metric: Metric, parameters: dict[str, Any]) -> Floats:
    distances: Floats = pairwise_distances(X, Y, metric=metric, **parameters)
    # Rounding can leave equal rows a hair's breadth apart, on either side of 0.
    distances[(distances < 0) & (distances > -1e-12)] = 0
    return distances


def as_source(X: Data, metric: Metric, parameters: dict[str, Any]) -> tuple[Data, Any]:
    """The core's two arguments: a matrix and None, or samples and a metric or function."""
    if metric == "precomputed":
        return X.astype(result_dtype(X), copy=False), None
    if not parameters and isinstance(X, np.ndarray) and (known := built_in(metric)) is not None:
        return X, known
    assert_all_finite(X, allow_nan=metric == "nan_euclidean", input_name="X")

    def between(rows: Indices, columns: Indices) -> Floats:
        return measure(X[rows], X[columns], metric, parameters)

    return X, between


def distance_matrix(X: Data, metric: Metric, n_threads: int | None) -> Floats:
    """The distances between all rows, with a diagonal of 0."""
    if isinstance(X, np.ndarray) and (known := built_in(metric)) is not None:
        matrix = empty_table(len(X), len(X), result_dtype(X))
        _core.distances(X, X, known, matrix, as_threads(n_threads))
    else:
        matrix = measure(X, X, metric, fitted_parameters(X, metric))
    np.fill_diagonal(matrix, 0)
    return matrix
