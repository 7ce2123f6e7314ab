"""K-medoids."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import StrOptions

from effclust import _core
from effclust._base import CenterClusterer
from effclust._decorators import with_callbacks
from effclust._inputs import (
    COUNT,
    COUNT_OR_ZERO,
    Data,
    Floats,
    Indices,
    Labels,
    RandomState,
    as_samples,
    as_threads,
    as_weights,
    locating_bad_values,
    result_dtype,
)
from effclust._metrics import (
    FITTED_METRICS,
    Metric,
    as_source,
    built_in,
    fitted_parameters,
    measure,
    require_measurable,
)

_SEEDINGS = {
    "auto": _core.MedoidSeeding.auto,
    "k-medoids++": _core.MedoidSeeding.plusplus,
    "random": _core.MedoidSeeding.random,
    "build": _core.MedoidSeeding.build,
}


def _fit_medoids(parameters: dict[str, Any], source: Data, **options: Any) -> dict[str, Any]:
    return {**_core.kmedoids(source, **options), "metric_parameters": parameters}


class KMedoids(CenterClusterer):
    """Clusters around rows of the data, under any distance.

    Parameters
    ----------
    n_clusters : int, default=8
    metric : str or callable, default="euclidean"
        "euclidean", "sqeuclidean", "manhattan", "chebyshev" and "cosine" run in the core. With
        "precomputed", ``X[i, j]`` is the cost of row i under medoid j, and need not be symmetric.
        Anything else goes to ``sklearn.metrics.pairwise_distances``. A function gets two rows, in
        the dtype of `X`.
    method : {"auto", "fasterpam", "pam", "alternate", "sampled"}, default="auto"
        "fasterpam" and "pam" end where no single swap lowers the loss, and need the n × n matrix.
        "alternate" and "sampled" take linear memory. "auto" is "fasterpam" if the matrix is given
        or takes under 850 MB, and otherwise "sampled".
    init : {"auto", "k-medoids++", "random", "build"} or n_clusters row numbers, default="auto"
        "auto" is "build" for "pam", and otherwise "k-medoids++".
    n_init : int, default=1
        The number of starts, of which the best is kept.
    max_iter : int, default=300
        The most passes over the candidates; for "pam", each makes one swap.
    random_state : int, RandomState, Generator or None, default=None
    n_threads : int or None, default=None

    Attributes
    ----------
    medoid_indices_ : ndarray of shape (n_clusters,)
    cluster_centers_ : ndarray of shape (n_clusters, n_features), or None if "precomputed"
        In the dtype of `X` if `metric` is a function.
    labels_ : ndarray of shape (n_samples,)
    inertia_ : float
        The weighted sum of all rows' distances to their medoids.
    n_iter_ : int

    Examples
    --------
    >>> from effclust import KMedoids
    >>> model = KMedoids(2, method="pam").fit([[0], [1], [5], [100], [102], [103]])
    >>> sorted(model.medoid_indices_.tolist()), model.inertia_
    ([1, 4], 8.0)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **CenterClusterer._parameter_constraints,
        "metric": [str, callable],
        "method": [StrOptions(set(_core.MedoidMethod.__members__))],
        "init": [StrOptions(set(_SEEDINGS)), "array-like"],
        "n_init": [COUNT],
        "max_iter": [COUNT_OR_ZERO],
    }
    medoid_indices_: Indices
    inertia_: float
    _metric_parameters: dict[str, Any]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Metric = "euclidean",
        method: str = "auto",
        init: Any = "auto",
        n_init: int = 1,
        max_iter: int = 300,
        random_state: RandomState = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.method = method
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_threads = n_threads

    @with_callbacks
    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Cluster the rows of `X`, with an optional weight for each."""
        samples = self._training_samples(X)
        with locating_bad_values(X):
            parameters = fitted_parameters(samples, self.metric)
            source, metric = as_source(samples, self.metric, parameters)
        named = isinstance(self.init, str)
        if not named and (np.ndim(self.init) != 1 or np.asarray(self.init).dtype.kind not in "iu"):
            raise ValueError("init must be a name, or a 1D array of row numbers.")
        return self._run(
            X,
            y,
            source,
            partial(_fit_medoids, parameters),
            metric=metric,
            method=getattr(_core.MedoidMethod, self.method),
            seeding=_SEEDINGS[self.init if named else "auto"],
            init=None if named else self.init,
            n_init=self.n_init,
            max_iter=self.max_iter,
            sample_weight=as_weights(sample_weight, samples),
        )

    def predict(self, X: Data) -> Labels:
        """Give each row its nearest medoid. If "precomputed", `X` has a column per fitted row."""
        return self._assign(X, None)[0]

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """Give minus the weighted sum of distances from the rows to their nearest medoids."""
        return -self._assign(X, sample_weight)[1]

    def transform(self, X: Data) -> Floats:
        """Give the distance from each row of `X` to each medoid, as an n × k array."""
        if built_in(self.metric) is not None:
            return self._distances(X)
        samples = self._new_samples(X)
        with locating_bad_values(X):
            costs = self._costs(X, samples)
            _core.cheapest_medoids(costs, None)  # Refuses bad values.
        return np.maximum(costs, 0, dtype=result_dtype(samples))

    def _assign(self, X: Data, sample_weight: Data) -> tuple[Labels, float]:
        samples = self._new_samples(X)
        weights = as_weights(sample_weight, samples)
        with locating_bad_values(X):
            if (metric := built_in(self.metric)) is None:
                return _core.cheapest_medoids(self._costs(X, samples), weights)
            threads = as_threads(self.n_threads)
            return _core.nearest_medoids(samples, self._centers(X), metric, weights, threads)

    def _costs(self, X: Data, samples: Data) -> Floats:
        if self._takes_pairs:
            return np.take(samples, self.medoid_indices_, axis=1)
        require_measurable(samples, self.metric)
        parameters = vars(self).get("_metric_parameters", {})
        if not parameters and self.metric in FITTED_METRICS:
            raise ValueError(
                f"metric={self.metric!r} depends on the training rows, so medoids are not enough. "
                "Fit before you set cluster_centers_."
            )
        return measure(samples, self._centers(X), self.metric, parameters)

    @property
    def _takes_pairs(self) -> bool:
        return self.metric == "precomputed"

    def _samples(self, X: Data) -> Data:
        return as_samples(X, self, keep_dtype=callable(self.metric))

    def _attributes(self, samples: Data, fit: dict[str, Any]) -> dict[str, Any]:
        centers = None
        if not self._takes_pairs:
            dtype = samples.dtype if callable(self.metric) else result_dtype(samples)
            centers = np.array(samples[fit["medoids"]], dtype)
        return {
            "medoid_indices_": fit["medoids"],
            "cluster_centers_": centers,
            "inertia_": fit["inertia"],
            "_metric_parameters": fit["metric_parameters"],
        }

    @property
    def _metric(self) -> _core.Metric:
        metric = built_in(self.metric)
        assert metric is not None
        return metric

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_) if self._takes_pairs else super()._n_features_out
