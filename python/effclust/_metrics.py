"""Metrics by name or function, in the forms that the core takes."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS

from effclust import _core
from effclust._inputs import (
    Data,
    Floats,
    Indices,
    as_square,
    as_threads,
    empty_table,
    finite_samples,
    require_finite,
    result_dtype,
)

Metric: TypeAlias = str | Callable[..., float]

_BUILT_IN = {
    **_core.Metric.__members__,
    "l2": _core.Metric.euclidean,
    "l1": _core.Metric.manhattan,
    "cityblock": _core.Metric.manhattan,
}


FITTED_METRICS = ("seuclidean", "mahalanobis")
# The rounding of a correlation in float64, with room for long sums.
_CORRELATION_ROUNDING = 1e-13
_VALUES_IN_ONE_CALL = 2**26


def built_in(metric: Metric) -> _core.Metric | None:
    return _BUILT_IN.get(metric) if isinstance(metric, str) else None


def samples_to_measure(X: Data, metric: Metric | None, caller: str) -> Data:
    """`X` in the form that `metric` takes, with all of its values checked."""
    pairs = metric == "precomputed"
    return finite_samples(
        as_square(X) if pairs else X,
        caller,
        accept_sparse=not pairs,
        keep_dtype=callable(metric),
        allow_nan=metric == "nan_euclidean",
    )


def require_measurable(X: Data, metric: Metric) -> None:
    """The check of the values that the core makes for its own metrics."""
    require_finite(X, allow_nan=metric == "nan_euclidean")
    if metric != "haversine" or not isinstance(X, np.ndarray) or X.shape[1] != 2:
        return
    beyond = np.abs(X) > np.array([np.pi / 2, 2 * np.pi], np.float32)  # Both round upwards.
    if beyond.any():
        row, column = np.argwhere(beyond)[0]
        angle, limit = [("latitude", "π/2"), ("longitude", "2π")][column]
        raise ValueError(
            f'metric="haversine" takes latitude and then longitude, in radians, but the {angle} '
            f"{X[row, column]:g} in row {row} is past {limit}. Convert degrees with np.radians."
        )


def fitted_parameters(X: Data, metric: Metric) -> dict[str, Any]:
    """What SciPy would estimate afresh from each block of rows, estimated once from all.

    A column that adds nothing but rounding gets no weight, where SciPy would divide by zero.
    """
    if metric not in FITTED_METRICS or not isinstance(X, np.ndarray):
        return {}
    require_finite(X)
    offsets = np.subtract(X, X[0], dtype=np.float64)
    offsets -= offsets.mean(axis=0)
    freedom = max(1, len(X) - 1)
    variances = np.einsum("ij,ij->j", offsets, offsets) / freedom
    precision = np.finfo(X.dtype).eps if X.dtype.kind == "f" else 0
    roundings = precision * np.abs(X).max(axis=0).astype(np.float64)
    variances[variances <= roundings**2] = np.inf
    if metric == "seuclidean":
        return {"V": variances}
    scales = np.sqrt(variances)
    offsets /= scales
    whitening = _whitening(offsets.T @ offsets / freedom, roundings / scales) / scales
    if len(X) <= X.shape[1] and len(whitening) >= freedom:
        raise ValueError(
            f'metric="mahalanobis" needs more rows than columns, but X has shape {X.shape}, so all '
            'rows would be equally far apart. Use fewer columns, or metric="seuclidean".'
        )
    return {"VI": whitening.T @ whitening}


def _whitening(correlations: Floats, roundings: Floats) -> Floats:
    """Uncorrelated sums of the columns, of variance 1, by Gram and Schmidt's method.

    There is one for each column that the earlier ones do not explain to within rounding.
    """
    sums = np.zeros_like(correlations)
    for column in range(len(sums)):
        rest = -(sums @ correlations[column]) @ sums
        rest[column] = 1
        variance = rest @ correlations @ rest
        if variance > rest**2 @ (roundings**2 + _CORRELATION_ROUNDING):
            sums[column] = rest / np.sqrt(variance)
    kept: Floats = sums[sums.any(axis=1)]
    return kept


def measure(X: Data, Y: Data, metric: Metric, parameters: dict[str, Any]) -> Floats:
    dense = isinstance(X, np.ndarray)
    if metric in PAIRWISE_BOOLEAN_FUNCTIONS:
        X, Y = _as_booleans(X), _as_booleans(Y)
    distances = empty_table(X.shape[0], Y.shape[0], np.float64)
    # SciPy's loop cannot be interrupted, so it gets few enough rows at a time to let Ctrl-C in.
    step = max(1, _VALUES_IN_ONE_CALL // (Y.shape[0] * X.shape[1])) if dense else X.shape[0]
    for first in range(0, X.shape[0], step):
        rows = slice(first, first + step)
        distances[rows] = pairwise_distances(X[rows], Y, metric=metric, **parameters)
    # Rounding can leave equal rows a hair's breadth apart, on either side of 0.
    distances[(distances < 0) & (distances > -1e-12)] = 0
    return distances


def _as_booleans(X: Data) -> Data:
    """Only if nothing is lost. scikit-learn converts other values itself, and warns."""
    if not isinstance(X, np.ndarray):
        return X
    booleans = X.astype(bool)
    return booleans if (booleans == X).all() else X


def as_source(X: Data, metric: Metric, parameters: dict[str, Any]) -> tuple[Data, Any]:
    """The core's two arguments: a matrix and None, or samples and a metric or function."""
    if metric == "precomputed":
        return X.astype(result_dtype(X), copy=False), None
    if not parameters and isinstance(X, np.ndarray) and (known := built_in(metric)) is not None:
        return X, known
    require_measurable(X, metric)

    def between(rows: Indices, columns: Indices) -> Floats:
        return measure(X[rows], X[columns], metric, parameters)

    return X, between


def distance_matrix(X: Data, metric: Metric, n_threads: int | None) -> Floats:
    """The distances between all rows, with a diagonal of 0."""
    if isinstance(X, np.ndarray) and (known := built_in(metric)) is not None:
        matrix = empty_table(len(X), len(X), result_dtype(X))
        _core.distances(X, X, known, matrix, as_threads(n_threads))
    else:
        require_measurable(X, metric)
        matrix = measure(X, X, metric, fitted_parameters(X, metric))
    np.fill_diagonal(matrix, 0)
    return matrix
