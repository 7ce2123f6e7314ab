"""Fuzzy c-means."""

from numbers import Real
from typing import Any, ClassVar, Self

from sklearn.utils._param_validation import Interval, StrOptions

from effclust import _core
from effclust._base import CenterClusterer, table_for
from effclust._decorators import with_callbacks
from effclust._inputs import (
    AUTO,
    COUNT,
    NON_NEGATIVE,
    Data,
    Floats,
    RandomState,
    as_threads,
    as_weights,
    call_core,
    require_table,
    result_dtype,
)

FUZZIFIER = [AUTO, Interval(Real, 1, None, closed="neither")]

_SEEDINGS = {
    "k-means": _core.FuzzySeeding.kmeans,
    "k-means++": _core.FuzzySeeding.plusplus,
    "random": _core.FuzzySeeding.random,
}


class FuzzyCMeans(CenterClusterer):
    """Clusters to which each row belongs by degree.

    Parameters
    ----------
    n_clusters : int, default=8
    m : "auto" or float above 1, default="auto"
        The fuzzifier. Near 1, memberships are hard. If m is too large for the data, as 2 often is
        with many features, the centres slide together. "auto" takes 2, and halves m − 1 until they
        stay apart. A given m is obeyed, with a ``ConvergenceWarning`` if they do not.
    init : {"k-means", "k-means++", "random"}, array or callable, default="k-means"
        The centres of a K-means fit, or a start as for `KMeans`.
    n_init : int, default=1
        The number of starts, of which the one with the least objective is kept.
    max_iter : int, default=300
    tol : float, default=1e-6
        A start ends when the centres' summed squared shift is at most `tol` times the mean of the
        columns' variances, and the step has taken at most `tol` of the objective off.
    random_state : int, RandomState, Generator or None, default=None
    n_threads : int or None, default=None

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    membership_ : ndarray of shape (n_samples, n_clusters)
        Each row sums to 1.
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest centre, which has its largest membership.
    m_ : float
    objective_ : float
        The weighted sum of membership to the power m, times squared distance.
    partition_coefficient_ : float
        The weighted mean of the rows' sums of squared memberships: 1 if hard, 1 / k if all equal.
    n_iter_ : int

    Examples
    --------
    >>> from effclust import FuzzyCMeans
    >>> model = FuzzyCMeans(2, m=2, init=[[0], [4]]).fit([[0], [0], [4], [4]])
    >>> model.predict_proba([[1], [2]]).round(6).tolist()
    [[0.9, 0.1], [0.5, 0.5]]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **CenterClusterer._parameter_constraints,
        "m": FUZZIFIER,
        "init": [StrOptions(set(_SEEDINGS)), callable, "array-like"],
        "n_init": [COUNT],
        "max_iter": [COUNT],
        "tol": [NON_NEGATIVE],
    }
    membership_: Floats
    m_: float
    objective_: float
    partition_coefficient_: float

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | str = "auto",
        init: Any = "k-means",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: RandomState = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads

    @with_callbacks
    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Cluster the rows of `X`, with an optional weight for each."""
        samples = self._training_samples(X)
        require_table(
            len(samples),
            min(self.n_clusters, len(samples)),  # More are refused for their own reason.
            result_dtype(samples),
            "That is membership_. Use fewer clusters, or fit on a sample of the rows.",
        )
        return self._run(X, y, samples, _core.fuzzy_cmeans, **self._options(samples, sample_weight))

    def predict_proba(self, X: Data) -> Floats:
        """Give each row's membership of each cluster."""
        samples = self._new_samples(X)
        return call_core(X, self._memberships, samples, self._centers(X), self._fuzzifier)

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """Give minus the objective of `X` under the fitted centres."""
        samples = self._new_samples(X)
        weights = as_weights(sample_weight, samples)
        threads = as_threads(self.n_threads)
        centers = self._centers(X)
        return -call_core(
            X, _core.fuzzy_objective, samples, centers, self._fuzzifier, weights, threads
        )

    @property
    def _fuzzifier(self) -> float:
        """``m_``, or if the centres were only set by hand, the m that a fit would begin with."""
        return float(vars(self).get("m_", 2 if self.m == "auto" else self.m))

    def _options(self, samples: Data, sample_weight: Data) -> dict[str, Any]:
        return {
            **self._start_options(samples),
            "seeding": _SEEDINGS[self.init if isinstance(self.init, str) else "k-means"],
            "m": 0 if self.m == "auto" else self.m,
            "max_iter": self.max_iter,
            "tol": self.tol,
            "sample_weight": as_weights(sample_weight, samples),
        }

    def _memberships(self, samples: Data, centers: Floats, m: float) -> Floats:
        out = table_for(samples, centers)
        _core.fuzzy_memberships(samples, centers, m, out, as_threads(self.n_threads))
        return out

    def _unfinished_attributes(
        self, samples: Data, features: dict[str, Any], centers: Floats
    ) -> dict[str, Any] | None:
        if self.m == "auto":  # An m that is being chosen is not known.
            return None
        return super()._unfinished_attributes(samples, features | {"m_": self.m}, centers)

    def _attributes(self, samples: Data, fit: dict[str, Any]) -> dict[str, Any]:
        centers = fit["centers"].astype(result_dtype(samples), copy=False)
        return {
            "cluster_centers_": centers,
            "membership_": self._memberships(samples, centers, fit["m"]),
            "m_": fit["m"],
            "objective_": fit["objective"],
            "partition_coefficient_": fit["partition_coefficient"],
        }
