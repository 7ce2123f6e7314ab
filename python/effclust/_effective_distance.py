"""Effective distance as a transformer, and what it shares with the clusterers."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils._param_validation import StrOptions

from effclust import _core
from effclust._base import Estimator
from effclust._inputs import (
    AUTO,
    COUNT,
    POSITIVE,
    THREADS,
    Data,
    Floats,
    as_count,
    as_dense,
    as_threads,
    empty_table,
    locating_bad_values,
)
from effclust._lasso import as_square_csr


class GraphEstimator(Estimator):
    """An estimator on the graph of reconstructions, or on a graph of flows."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "variant": [StrOptions({"walk", "path", "direct"})],
        "graph": [StrOptions({"reconstruction", "precomputed"})],
        "alpha": [POSITIVE],
        "n_neighbors": [AUTO, COUNT, None],
        "n_threads": THREADS,
    }
    variant: str
    graph: str
    alpha: float
    n_neighbors: int | str | None

    @property
    def _accepts_sparse(self) -> bool:
        return self.graph == "precomputed"

    @property
    def _takes_pairs(self) -> bool:
        return self.graph == "precomputed"

    def _samples(self, X: Data) -> Data:
        return as_dense(super()._samples(X))  # The distances take as much room as this.

    def _graph_options(self) -> dict[str, Any]:
        every_row = self.n_neighbors is None and self.variant == "walk"
        return {
            "variant": self.variant,
            "flows": self.graph == "precomputed",
            "alpha": self.alpha,
            "n_neighbors": 2**31 - 1 if every_row else as_count(self.n_neighbors),
        }


def graph_attributes(graph: dict[str, Any]) -> dict[str, Any]:
    return {"graph_": as_square_csr(graph["weights"]), "sample_indices_": graph["nodes"]}


class EffectiveDistance(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GraphEstimator):  # type: ignore[misc]
    """Distances that follow the data's shape, for any estimator with ``metric="precomputed"``.

    Each sample is rebuilt as a sparse sum of the others. The weights form a graph, and two samples
    are close when a walker easily gets from one to the other.

    Parameters
    ----------
    variant : {"walk", "path", "direct"}, default="walk"
        "walk" sums over all walks, and is a metric. The others are as published: "direct" is
        ``1 - ln P`` for a step of chance P, and "path" adds that up along the shortest path.
    graph : {"reconstruction", "precomputed"}, default="reconstruction"
        With "precomputed", ``X[i, j]`` is a flow from node i to node j, dense or sparse, and the
        diagonal is ignored. `transform` then takes flows to the training nodes.
    alpha : float, default=0.1
        The L1 weight of the reconstructions; for "walk", a share of the largest inner product.
    n_neighbors : "auto", int or None, default="auto"
        How many rows a row may be built from. None is all. "auto" is all for the published
        variants, and at most 30 for "walk".
    n_threads : int or None, default=None

    Attributes
    ----------
    graph_ : scipy.sparse.csr_array
        Each node's weights in the reconstruction of each other, or the flows.
    sample_indices_ : ndarray
        The training row that each node is. For "walk", equal rows share a node.

    Examples
    --------
    >>> from effclust import EffectiveDistance
    >>> flows = [[0, 3, 1], [1, 0, 0], [1, 0, 0]]
    >>> model = EffectiveDistance(variant="direct", graph="precomputed")
    >>> model.fit_transform(flows)[0].round(3).tolist()
    [0.0, 1.288, 2.386]
    """

    _graph: dict[str, Any]
    _node_of: Any
    _kernel: Floats

    def __init__(
        self,
        *,
        variant: str = "walk",
        graph: str = "reconstruction",
        alpha: float = 0.1,
        n_neighbors: int | str | None = "auto",
        n_threads: int | None = None,
    ) -> None:
        self.variant = variant
        self.graph = graph
        self.alpha = alpha
        self.n_neighbors = n_neighbors
        self.n_threads = n_threads

    def fit(self, X: Data, y: Data = None) -> Self:
        """Build the graph of the rows of `X`."""
        samples, options = self._training_samples(X), self._graph_options()
        with locating_bad_values(X):
            graph, node_of, kernel = _core.fit_effective_distance(
                samples, n_threads=as_threads(self.n_threads), **options
            )
        self._store(X, _graph=graph, _node_of=node_of, _kernel=kernel, **graph_attributes(graph))
        return self

    def transform(self, X: Data) -> Floats:
        """Give the distance from each row of `X` to each training row, in float64.

        A row equal to a training row is that node. Any other, however close, is a new node one step
        away from its neighbours, so pass training rows in the dtype that they were fitted in.
        """
        samples = self._new_samples(X)
        out = empty_table(len(samples), len(self._node_of), np.float64)
        with locating_bad_values(X):
            _core.effective_distances(
                self._graph, self._node_of, self._kernel, samples, out, as_threads(self.n_threads)
            )
        return out

    @property
    def _n_features_out(self) -> int:
        return len(self._node_of)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


def effective_distance(
    X: Data,
    *,
    variant: str = "walk",
    graph: str = "reconstruction",
    alpha: float = 0.1,
    n_neighbors: int | str | None = "auto",
    n_threads: int | None = None,
) -> Floats:
    """Give the n × n effective distances between the rows of `X`. See `EffectiveDistance`."""
    model = EffectiveDistance(
        variant=variant, graph=graph, alpha=alpha, n_neighbors=n_neighbors, n_threads=n_threads
    )
    distances: Floats = model.set_output(transform="default").fit_transform(X)
    return distances
