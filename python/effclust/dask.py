"""K-means and fuzzy c-means on Dask arrays and data frames. Needs the ``dask`` extra.

The core runs its usual loop on the client, and Dask carries each pass to the chunks. Every pass
computes `X`, so persist it first if it fits in the cluster's memory. Results with a row for each
sample are lazy: an array gives arrays, and a frame gives a series or a frame with its index.
"""

from collections.abc import Callable
from typing import Any, Self

import dask
import numpy as np
from sklearn.utils.validation import check_is_fitted

import effclust
from effclust import _core
from effclust._base import CenterClusterer, table_for
from effclust._chunks import Chunks, is_frame, map_blocks, map_partitions, no_rows
from effclust._decorators import with_callbacks
from effclust._inputs import Data, Floats

__all__ = ["FuzzyCMeans", "KMeans"]


def _score(samples: Data, first_row: int, weights: Data, model: Any) -> float:
    weighs = weights is None or np.any(weights)
    return float(model.score(samples, sample_weight=weights)) if weighs else 0.0


class _LazyFrames:
    """Comes before scikit-learn's ``set_output``, which cannot wrap a Dask frame."""

    _map: Callable[[str, Data], Any]
    fit: Callable[..., Any]

    def transform(self, X: Data) -> Any:
        """Give each row's distance to each centre, lazily if `X` is lazy."""
        eager: Any = super()
        return self._map("transform", X) if is_frame(X) else eager.transform(X)

    def fit_transform(self, X: Data, y: Data = None, sample_weight: Data = None) -> Any:
        """Fit, and give each row's distance to each centre, lazily if `X` is lazy."""
        return self.fit(X, y, sample_weight=sample_weight).transform(X)


class _OverChunks(CenterClusterer):
    """Fits through `_over_chunks`, and maps the methods of `_in_memory` over the chunks."""

    _in_memory: Any
    _over_chunks: Any
    _options: Any

    @with_callbacks
    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Cluster the rows of `X`. ``labels_`` is lazy, and is left out of a pickle."""
        self._validate_params()
        chunks = Chunks(X, sample_weight)

        def ask(request: Floats) -> Any:
            return chunks.compute(_core.answer, request, self._chunk_threads)

        def core(samples: Data, **options: Any) -> Any:
            return self._over_chunks(ask, **options | {"sample_weight": None})

        # The chunks hold the weights for the core. These are for the callbacks.
        options = self._options(chunks.rows, None) | {"sample_weight": sample_weight}
        self._run(X, y, chunks.rows, core, **options)
        self._add_lazy_attributes(X if is_frame(X) else chunks.rows)
        return self

    def predict(self, X: Data) -> Any:
        """Give each row its nearest centre, lazily if `X` is lazy."""
        return self._map("predict", X)

    def transform(self, X: Data) -> Any:
        return self._map("transform", X)

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """Give minus the loss of `X` under the fitted centres."""
        model = self._local_model(X)
        return float(sum(Chunks(X, sample_weight).compute(_score, model)))

    def __getstate__(self) -> dict[str, Any]:
        """Without the lazy attributes, whose task graphs hold all of the training data."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if not dask.is_dask_collection(value)}

    @property
    def _chunk_threads(self) -> int:
        """Dask runs a chunk on each of its own threads."""
        return 1 if self.n_threads is None else max(self.n_threads, 0)

    def _add_lazy_attributes(self, X: Data) -> None:
        self.labels_ = self._map_chunks("predict", self._with_centers_for(X), X)

    def _local_model(self, X: Data) -> Any:
        """The in-memory estimator with this one's centres, once `X` is known to suit them."""
        check_is_fitted(self)
        self._check_features(X, self._features(X)["n_features_in_"])
        return self._with_centers_for(X)

    def _with_centers_for(self, X: Data) -> Any:
        model = self._in_memory(n_threads=self._chunk_threads or None)
        kept = vars(self).keys() & {"m", "m_", "metric"}
        vars(model).update({name: getattr(self, name) for name in kept})
        model.cluster_centers_ = self._centers(X)
        return model.set_output(transform="default")

    def _map(self, method: str, X: Data) -> Any:
        model = self._local_model(X)
        if dask.is_dask_collection(X):
            return self._map_chunks(method, model, X)
        return getattr(model, method)(X)

    def _map_chunks(self, method: str, model: Any, X: Data) -> Any:
        if method == "predict":
            empty: Any = np.empty(0, np.int32)
        else:
            empty = table_for(no_rows(X), model.cluster_centers_)
        if not is_frame(X):
            return map_blocks(getattr(model, method), X, empty)
        return map_partitions(getattr(model, method), X, empty, self.get_feature_names_out())


class KMeans(_LazyFrames, _OverChunks, effclust.KMeans):
    """`effclust.KMeans` on a Dask array or data frame.

    A start that is not given is a refined K-means fit to a weighted sample, whatever `refine` says.
    `n_threads` is for each chunk, and defaults to 1. `algorithm` has no effect, because chunks keep
    nothing between passes.
    """

    _in_memory = effclust.KMeans
    _over_chunks = staticmethod(_core.kmeans_over_chunks)


class FuzzyCMeans(_LazyFrames, _OverChunks, effclust.FuzzyCMeans):
    """`effclust.FuzzyCMeans` on a Dask array or data frame. ``membership_`` is lazy."""

    _in_memory = effclust.FuzzyCMeans
    _over_chunks = staticmethod(_core.fuzzy_cmeans_over_chunks)

    def predict_proba(self, X: Data) -> Any:
        """Give each row's membership of each cluster, lazily if `X` is lazy."""
        return self._map("predict_proba", X)

    def _memberships(self, samples: Data, centers: Floats, m: float) -> Any:
        return None

    def _add_lazy_attributes(self, X: Data) -> None:
        super()._add_lazy_attributes(X)
        self.membership_ = self._map_chunks("predict_proba", self._with_centers_for(X), X)
