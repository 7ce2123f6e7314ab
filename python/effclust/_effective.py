"""K-means, K-medoids and fuzzy c-means in effective distance."""

from typing import Any, ClassVar, Self

from effclust import _core
from effclust._base import Clusterer
from effclust._decorators import with_callbacks
from effclust._effective_distance import GraphEstimator, graph_attributes
from effclust._fuzzy import FUZZIFIER
from effclust._inputs import (
    AUTO,
    COUNT,
    Data,
    Floats,
    Indices,
    Labels,
    RandomState,
    as_count,
    as_threads,
    locating_bad_values,
)


class EffectiveClusterer(Clusterer, GraphEstimator):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Clusterer._parameter_constraints,
        **GraphEstimator._parameter_constraints,
        "max_samples": [AUTO, COUNT, None],
        "n_init": [COUNT],
        "max_iter": [COUNT],
        "merge": ["boolean"],
        "m": FUZZIFIER,
    }
    _method: ClassVar[_core.EffectiveMethod]
    _clusters: dict[str, Any]

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        variant: str = "walk",
        graph: str = "reconstruction",
        alpha: float = 0.1,
        n_neighbors: int | str | None = "auto",
        max_samples: int | str | None = "auto",
        n_init: int = 10,
        max_iter: int = 100,
        merge: bool = True,
        random_state: RandomState = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.variant = variant
        self.graph = graph
        self.alpha = alpha
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples
        self.n_init = n_init
        self.max_iter = max_iter
        self.merge = merge
        self.random_state = random_state
        self.n_threads = n_threads

    @with_callbacks
    def fit(self, X: Data, y: Data = None) -> Self:
        """Cluster the rows of `X`."""
        samples = self._training_samples(X)
        return self._run(X, y, samples, _core.effective_clustering, **self._options(samples))

    def predict(self, X: Data) -> Labels:
        """Label each row of `X` by the nodes that it is built from."""
        return self._assign(X)[0]

    def _assign(self, X: Data) -> tuple[Labels, Floats]:
        samples = self._new_samples(X)
        with locating_bad_values(X):
            return _core.effective_predict(self._clusters, samples, as_threads(self.n_threads))

    def _options(self, samples: Data) -> dict[str, Any]:
        return {
            **self._graph_options(),
            "method": self._method,
            "max_samples": len(samples) if self.max_samples is None else as_count(self.max_samples),
            "n_init": self.n_init,
            "max_iter": self.max_iter,
            "merge": self.merge,
            "m": 0,
        }

    def _attributes(self, samples: Data, fit: dict[str, Any]) -> dict[str, Any]:
        return {"_clusters": fit["clusters"], **graph_attributes(fit["clusters"]["graph"])}


class EKMeans(EffectiveClusterer):
    """K-means in effective distance, which finds curved, long and unequal clusters.

    A row's distance to a cluster is its mean effective distance to the members.

    Parameters
    ----------
    n_clusters : int, default=8
    variant, graph, alpha, n_neighbors
        As for `EffectiveDistance`. "direct" and "path" run the published algorithm.
    max_samples : "auto", int or None, default="auto"
        The most rows that become nodes of the graph; the others are labelled as by `predict`. Time
        grows with its cube. None is all. "auto" is 20 k, from 2,000 to 8,000, for "walk", and all
        for the published variants.
    n_init : int, default=10
        The number of starts, of which the best is kept.
    max_iter : int, default=100
    merge : bool, default=True
        For "walk", also try many small clusters merged into k, and keep them if they cut the graph
        clearly less.
    random_state : int, RandomState, Generator or None, default=None
    n_threads : int or None, default=None

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    graph_, sample_indices_
        As for `EffectiveDistance`.
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from effclust import EKMeans, clustering_accuracy
    >>> X, y = make_moons(500, noise=0.05, random_state=0)
    >>> clustering_accuracy(y, EKMeans(2, random_state=0).fit_predict(X))
    1.0
    """

    _method = _core.EffectiveMethod.means


class EKMedoids(EffectiveClusterer):
    """K-medoids in effective distance. It takes the parameters of `EKMeans`.

    Attributes
    ----------
    medoid_indices_ : ndarray of shape (n_clusters,)
        Each cluster's most central row.
    labels_, graph_, sample_indices_, n_iter_
        As for `EKMeans`.
    """

    _method = _core.EffectiveMethod.medoids
    medoid_indices_: Indices

    def _attributes(self, samples: Data, fit: dict[str, Any]) -> dict[str, Any]:
        return {**super()._attributes(samples, fit), "medoid_indices_": fit["medoids"]}


class EFCM(EffectiveClusterer):
    """Fuzzy c-means in effective distance. It takes the parameters of `EKMeans`, and one more.

    Parameters
    ----------
    m : "auto" or float above 1, default="auto"
        The fuzzifier. For "walk", "auto" takes 1.2, and halves m − 1 while the memberships come
        out all but equal. For the published variants it is 2.

    Attributes
    ----------
    membership_ : ndarray of shape (n_samples, n_clusters)
    m_ : float
    labels_, graph_, sample_indices_, n_iter_
        As for `EKMeans`.
    """

    _method = _core.EffectiveMethod.fuzzy
    membership_: Floats
    m_: float

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | str = "auto",
        variant: str = "walk",
        graph: str = "reconstruction",
        alpha: float = 0.1,
        n_neighbors: int | str | None = "auto",
        max_samples: int | str | None = "auto",
        n_init: int = 10,
        max_iter: int = 100,
        merge: bool = True,
        random_state: RandomState = None,
        n_threads: int | None = None,
    ) -> None:
        super().__init__(
            n_clusters,
            variant=variant,
            graph=graph,
            alpha=alpha,
            n_neighbors=n_neighbors,
            max_samples=max_samples,
            n_init=n_init,
            max_iter=max_iter,
            merge=merge,
            random_state=random_state,
            n_threads=n_threads,
        )
        self.m = m

    def predict_proba(self, X: Data) -> Floats:
        """Give each row's membership of each cluster."""
        return self._assign(X)[1]

    def _options(self, samples: Data) -> dict[str, Any]:
        return {**super()._options(samples), "m": 0 if self.m == "auto" else self.m}

    def _attributes(self, samples: Data, fit: dict[str, Any]) -> dict[str, Any]:
        return {
            **super()._attributes(samples, fit),
            "membership_": fit["memberships"],
            "m_": fit["m"],
        }
