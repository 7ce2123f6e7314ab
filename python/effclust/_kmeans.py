"""K-means: the estimator and its functions."""

from numbers import Integral
from typing import Any, ClassVar, Self

from sklearn.utils._param_validation import Interval, StrOptions

from effclust import _core
from effclust._base import CenterClusterer
from effclust._decorators import validate_params, with_callbacks
from effclust._inputs import (
    AUTO,
    COUNT,
    NON_NEGATIVE,
    RANDOM_STATE,
    THREADS,
    Data,
    Floats,
    Indices,
    RandomState,
    as_count,
    as_dense,
    as_samples,
    as_seed,
    as_threads,
    as_weights,
    call_core,
    result_dtype,
)


class BaseKMeans(CenterClusterer):
    """What K-means and its mini-batch form share."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **CenterClusterer._parameter_constraints,
        "init": [StrOptions({"k-means++", "random"}), callable, "array-like"],
        "n_init": [AUTO, COUNT],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [NON_NEGATIVE],
        "verbose": ["verbose"],
        "metric": [StrOptions({"euclidean", "cosine"})],
    }
    max_iter: int
    tol: float
    metric: str
    inertia_: float

    @property
    def _accepts_sparse(self) -> bool:
        return True

    @property
    def _metric(self) -> _core.Metric:
        metric: _core.Metric = getattr(_core.Metric, self.metric)
        return metric

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """Give minus the inertia of `X` under the fitted centres."""
        samples = self._new_samples(X)
        weights = as_weights(sample_weight, samples)
        threads = as_threads(self.n_threads)
        return -call_core(
            X, _core.inertia, samples, self._centers(X), weights, self._metric, threads
        )

    def _options(self, samples: Data, sample_weight: Data) -> dict[str, Any]:
        random = isinstance(self.init, str) and self.init == "random"
        return {
            **self._start_options(samples),
            "seeding": _core.Seeding.random if random else _core.Seeding.plusplus,
            "metric": self._metric,
            "sample_weight": as_weights(sample_weight, samples),
            "max_iter": min(self.max_iter, COUNT.right),
            "tol": self.tol,
        }

    def _attributes(self, samples: Data, fit: dict[str, Any]) -> dict[str, Any]:
        centers = fit["centers"].astype(result_dtype(samples), copy=False)
        return {"cluster_centers_": centers, "inertia_": fit["inertia"]}


class KMeans(BaseKMeans):
    """Exact K-means, a drop-in for ``sklearn.cluster.KMeans``.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means++", "random"}, array of shape (n_clusters, n_features) or callable
        Greedy k-means++ (the default), rows drawn by weight, given centres, or
        ``init(X, n_clusters, random_state)``.
    n_init : "auto" or int, default="auto"
        The number of starts, of which the best is kept. "auto" is 10 for "random" and a callable,
        and otherwise 1.
    max_iter : int, default=300
        The most iterations in one start.
    tol : float, default=1e-4
        A start ends when the centres' summed squared shift is at most `tol` times the mean of the
        columns' variances, and the next step would take at most ``10 * tol`` of the loss off.
        Once that has failed, it must be ``tol / 10``. With 0, a start ends when no label changes.
    verbose : int, default=0
        Whether to print each iteration.
    random_state : int, RandomState, Generator or None, default=None
    copy_x : bool, default=True
        Has no effect: `X` is never changed.
    algorithm : {"auto", "lloyd", "elkan"}, default="auto"
        How rows find their centre. All give the same bits, and "auto" is the fastest. "lloyd"
        keeps no bounds; "elkan" keeps one for each row and centre.
    metric : {"euclidean", "cosine"}, default="euclidean"
        "cosine" is spherical K-means: centres have length 1, and the loss is one minus the cosine.
        A row of zeros moves no centre, is at distance 1 from all, and gets label 0.
    refine : bool, default=False
        After convergence, add centres where the loss is largest and merge away the least useful,
        for as long as that helps. This usually beats ten starts, in less time.
    n_threads : int or None, default=None
        None or -1 takes the cores that the process may use. The result does not depend on it.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest centre. A tie goes to the lower one.
    inertia_ : float
        The weighted sum of squared distances to those centres.
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if `X` names its columns.

    Examples
    --------
    >>> from effclust import KMeans
    >>> model = KMeans(2, random_state=0).fit([[0], [1], [10], [11]])
    >>> sorted(model.cluster_centers_.ravel().tolist()), model.inertia_
    ([0.5, 10.5], 1.0)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseKMeans._parameter_constraints,
        "copy_x": ["boolean"],
        "refine": ["boolean"],
        "algorithm": [StrOptions({"auto", "lloyd", "elkan"})],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: RandomState = None,
        copy_x: bool = True,
        algorithm: str = "auto",
        metric: str = "euclidean",
        refine: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.refine = refine
        self.n_threads = n_threads

    @with_callbacks
    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Cluster the rows of `X`, dense or sparse, with an optional weight for each."""
        samples = self._training_samples(X)
        return self._run(X, y, samples, _core.kmeans, **self._options(samples, sample_weight))

    def _options(self, samples: Data, sample_weight: Data) -> dict[str, Any]:
        algorithm = getattr(_core.Algorithm, self.algorithm)
        return {
            **super()._options(samples, sample_weight),
            "algorithm": algorithm,
            "refine": self.refine,
        }


def k_means(
    X: Data,
    n_clusters: int,
    *,
    sample_weight: Data = None,
    init: Any = "k-means++",
    n_init: int | str = "auto",
    max_iter: int = 300,
    verbose: bool = False,
    tol: float = 1e-4,
    random_state: RandomState = None,
    copy_x: bool = True,
    algorithm: str = "auto",
    return_n_iter: bool = False,
    metric: str = "euclidean",
    refine: bool = False,
    n_threads: int | None = None,
) -> tuple[Any, ...]:
    """Fit `KMeans`, and give ``(centers, labels, inertia)``, then ``n_iter`` if asked.

    Examples
    --------
    >>> from effclust import k_means
    >>> centers, labels, inertia = k_means([[0], [1], [10], [11]], 2, random_state=0)
    >>> inertia
    1.0
    """
    model = KMeans(
        n_clusters,
        init=init,
        n_init=n_init,
        max_iter=max_iter,
        tol=tol,
        verbose=verbose,
        random_state=random_state,
        copy_x=copy_x,
        algorithm=algorithm,
        metric=metric,
        refine=refine,
        n_threads=n_threads,
    ).fit(X, sample_weight=sample_weight)
    result = (model.cluster_centers_, model.labels_, model.inertia_)
    return (*result, model.n_iter_) if return_n_iter else result


@validate_params(
    {
        "n_clusters": [COUNT],
        "random_state": RANDOM_STATE,
        "n_local_trials": [COUNT, None],
        "n_threads": THREADS,
    }
)
def kmeans_plusplus(
    X: Data,
    n_clusters: int,
    *,
    sample_weight: Data = None,
    x_squared_norms: Data = None,
    random_state: RandomState = None,
    n_local_trials: int | None = None,
    n_threads: int | None = None,
) -> tuple[Floats, Indices]:
    """Pick `n_clusters` distinct rows of `X` by greedy k-means++.

    Each round draws `n_local_trials` rows (by default 2 + ln k) by their weighted loss, and keeps
    the one that lowers the loss most. `x_squared_norms` is checked for its length and not used,
    because distances come from differences.

    Returns
    -------
    centers : ndarray of shape (n_clusters, n_features)
    indices : ndarray of shape (n_clusters,)

    Examples
    --------
    >>> from effclust import kmeans_plusplus
    >>> centers, indices = kmeans_plusplus([[0], [0], [9]], 2, random_state=0)
    >>> sorted(centers.ravel().tolist())
    [0.0, 9.0]
    """
    samples = as_samples(X, "kmeans_plusplus", accept_sparse=True)
    if x_squared_norms is not None and len(x_squared_norms) != samples.shape[0]:
        raise ValueError(
            f"The length of x_squared_norms {len(x_squared_norms)} should be equal to the length "
            f"of n_samples {samples.shape[0]}."
        )
    indices = call_core(
        X,
        _core.kmeans_plusplus,
        samples,
        n_clusters=n_clusters,
        sample_weight=as_weights(sample_weight, samples),
        seed=as_seed(random_state),
        n_local_trials=as_count(n_local_trials),
        n_threads=as_threads(n_threads),
    )
    centers = as_dense(samples[indices])
    return centers.astype(result_dtype(samples), copy=False), indices
