"""Mini-batch K-means."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from effclust import _core
from effclust._decorators import with_callbacks
from effclust._inputs import (
    COUNT,
    COUNT_OR_ZERO,
    NON_NEGATIVE,
    Data,
    RandomState,
    as_count,
    as_seed,
    as_threads,
    call_core,
    result_dtype,
)
from effclust._kmeans import BaseKMeans


def _stream_dtype(centers: Data, batch: Data) -> Any:
    """That of the centres, unless it would round the batch's values."""
    dtype = result_dtype(centers)
    if np.can_cast(batch.dtype, dtype):
        return dtype
    values = batch.data if sparse.issparse(batch) else batch
    with np.errstate(over="ignore"):
        return dtype if (values.astype(dtype) == values).all() else np.float64


class MiniBatchKMeans(BaseKMeans):
    """K-means from small batches of rows, a drop-in for ``sklearn.cluster.MiniBatchKMeans``.

    Parameters
    ----------
    n_clusters, init, verbose, random_state, metric, n_threads
        As for `KMeans`.
    max_iter : int, default=100
        The most epochs.
    batch_size : int, default=1024
        Rows drawn for each step. Draws favour small and loose clusters, with weights that undo
        that, and one step on all rows ends the fit.
    compute_labels : bool, default=True
        Whether to keep ``labels_``.
    tol : float, default=0.0
        Stop once a step's summed squared shift is at most `tol` times the mean of the columns'
        variances, and it takes little off its batch's loss. 0 turns this off.
    max_no_improvement : int or None, default=10
        Stop after this many steps in a row that each take under 1% off their batch's loss. None
        turns this off.
    init_size : int or None, default=None
        Rows to seed on; None is 40 k, and at least 3,072. One pass over all rows then lets the
        farthest ones compete for centres, so rare, distant groups are found.
    n_init : "auto" or int, default="auto"
        The number of fits, of which the best is kept. "auto" is 3 for "random" and a callable,
        and otherwise 1.
    reassignment_ratio : float, default=0.01
        A centre with less than this share of the heaviest one's weight moves elsewhere, if that
        lowers the estimated loss. 0 turns this off. In `partial_fit` any centre may move, and
        with 0 each row stays for good with the centre that it first joined.

    Attributes
    ----------
    cluster_centers_, labels_, inertia_
        As for `KMeans`, and as exact. After `partial_fit`, the last two are its batch's.
    n_steps_ : int
    n_iter_ : int
        The epochs begun.

    Examples
    --------
    >>> from effclust import MiniBatchKMeans
    >>> model = MiniBatchKMeans(2, init=[[0], [10]]).partial_fit([[1], [9]])
    >>> model.partial_fit([[8]]).labels_.tolist(), model.n_steps_
    ([1], 2)
    """

    _random_starts = 3
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseKMeans._parameter_constraints,
        "batch_size": [COUNT],
        "compute_labels": ["boolean"],
        "max_no_improvement": [COUNT_OR_ZERO, None],
        "init_size": [COUNT, None],
        "reassignment_ratio": [NON_NEGATIVE],
    }
    n_steps_: int
    _stream: dict[str, Any]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: RandomState = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        metric: str = "euclidean",
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.metric = metric
        self.n_threads = n_threads

    @with_callbacks
    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Cluster the rows of `X`, dense or sparse, with an optional weight for each."""
        samples = self._training_samples(X)
        self._run(X, y, samples, _core.minibatch_kmeans, **self._options(samples, sample_weight))
        return self._without_unwanted_labels()

    def fit_predict(self, X: Data, y: Data = None, sample_weight: Data = None) -> Any:
        """Fit, and give each row's label."""
        self.fit(X, y, sample_weight=sample_weight)
        return self.labels_ if self.compute_labels else self.predict(X)

    def partial_fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Add the rows of `X` to a stream.

        The centres stand for all the rows seen, each at its weight, in whatever order they came.
        The first call seeds on its rows, and needs `n_clusters` of them unless the start is given.
        """
        fresh = "cluster_centers_" not in vars(self)
        samples = self._training_samples(X) if fresh else self._new_samples(X)
        options = {
            "n_clusters": self.n_clusters,
            "seed": as_seed(self.random_state) if fresh else 0,
            "n_threads": as_threads(self.n_threads),
            "report": None,
            **self._options(samples, sample_weight),
        }
        if fresh:
            fit = self._call_core(X, _core.begin_stream, samples, **options)
            attributes = self._attributes(samples, fit)
        else:
            centers = self._centers(X)
            moved = np.empty(centers.shape, _stream_dtype(centers, samples))
            # Centres that were set by hand may have no stream behind them.
            past = vars(self).get("_stream", {}), vars(self).get("n_steps_", 0)
            fit = call_core(X, _core.advance_stream, samples, centers, moved, *past, **options)
            attributes = self._attributes(moved, fit | {"centers": moved})
        attributes["labels_"] = fit["labels"]
        if fresh or "n_features_in_" not in vars(self):
            self._store(X, **attributes)
        else:
            self.__dict__.update(attributes)
        return self._without_unwanted_labels()

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2 and "_weights" in vars(self):
            self._stream = {"weights": self.__dict__.pop("_weights")}

    def _without_unwanted_labels(self) -> Self:
        if not self.compute_labels:
            del self.labels_
        return self

    def _options(self, samples: Data, sample_weight: Data) -> dict[str, Any]:
        patience = self.max_no_improvement
        return {
            **super()._options(samples, sample_weight),
            "batch_size": self.batch_size,
            "max_no_improvement": -1 if patience is None else patience,
            "init_size": as_count(self.init_size),
            "reassignment_ratio": self.reassignment_ratio,
        }

    def _attributes(self, samples: Data, fit: dict[str, Any]) -> dict[str, Any]:
        return {
            **super()._attributes(samples, fit),
            "n_steps_": fit["steps"],
            "_stream": fit["stream"],
        }
