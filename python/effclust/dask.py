"""K-means and fuzzy c-means on Dask arrays and data frames. Needs the ``dask`` extra.

The core runs its usual loop on the client, and Dask carries each pass to the chunks. Every pass
computes `X`, so persist it first if it fits in the cluster's memory.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import dask
import dask.array as da
import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

import effclust
from effclust import _core
from effclust._base import CenterClusterer
from effclust._decorators import with_callbacks
from effclust._inputs import Data, Floats, as_samples, as_weights, result_dtype

__all__ = ["FuzzyCMeans", "KMeans"]


def _as_rows(X: Data) -> Data:
    """A Dask array whose chunks hold whole rows."""
    if not dask.is_dask_collection(X):
        return da.asarray(as_samples(X, "effclust.dask")).rechunk({1: -1})
    rows = X.to_dask_array() if hasattr(X, "to_dask_array") else X
    if rows.ndim != 2:
        raise ValueError(f"Expected a 2D array, got a {rows.ndim}D array instead.")
    return rows.rechunk({1: -1})


def _header(X: Data) -> Data:
    """Something in memory with the columns of `X`."""
    if not dask.is_dask_collection(X):
        return X
    return X._meta if hasattr(X, "columns") else np.empty((0, _as_rows(X).shape[1]))


def _with_known_sizes(X: Data) -> Data:
    return X.copy().compute_chunk_sizes() if np.isnan(X.shape[0]) else X


def _chunks(rows: Data, sample_weight: Data) -> list[tuple[Any, int, Any]]:
    """Each chunk that is not empty: its rows, the number of its first, and its weights."""
    sizes = rows.chunks[0]
    weights: Any = [None] * len(sizes)
    if sample_weight is not None:
        if not dask.is_dask_collection(sample_weight):
            sample_weight = as_weights(sample_weight, rows)
        lazy = _with_known_sizes(da.asarray(sample_weight))
        if lazy.shape != rows.shape[:1]:
            raise ValueError(f"sample_weight.shape == {lazy.shape}, expected {rows.shape[:1]}.")
        weights = lazy.rechunk((sizes,)).to_delayed()
    chunks = zip(rows.to_delayed().ravel(), np.cumsum([0, *sizes]).tolist(), weights, strict=False)
    return [chunk for chunk, size in zip(chunks, sizes, strict=True) if size]


def _answer(block: Data, first_row: int, weights: Data, request: Floats, n_threads: int) -> Floats:
    samples = as_samples(block, "effclust.dask", accept_sparse=True)
    return _core.answer(samples, first_row, as_weights(weights, samples), request, n_threads)


def _apply(block: Data, method: Callable[[Data], Any], empty: Any) -> Any:
    return method(block) if block.shape[0] else empty


class _OverChunks(CenterClusterer):
    """Fits through `_over_chunks`, and maps the methods of `_in_memory` over the chunks."""

    _in_memory: Any
    _over_chunks: Any
    _options: Any

    @with_callbacks
    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Cluster the rows of `X`. ``labels_`` is lazy, and is left out of a pickle."""
        self._validate_params()
        rows = _with_known_sizes(_as_rows(X))
        chunks = _chunks(rows, sample_weight)

        def ask(request: Floats) -> Any:
            task = dask.delayed(_answer, pure=False)
            return dask.compute(*(task(*chunk, request, self._chunk_threads) for chunk in chunks))

        def core(samples: Data, **options: Any) -> Any:
            return self._over_chunks(ask, **options)

        self._run(_header(X), None, rows, core, **self._options(rows, None))
        self._add_lazy_attributes(rows)
        return self

    def predict(self, X: Data) -> Any:
        """Give each row its nearest centre, lazily if `X` is lazy."""
        return self._map("predict", X)

    def transform(self, X: Data) -> Any:
        """Give each row's distance to each centre, lazily if `X` is lazy."""
        return self._map("transform", X)

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """Give minus the loss of `X` under the fitted centres."""
        model = self._local_model(X)

        def score(block: Data, weights: Data) -> float:
            weighs = weights is None or np.any(weights)
            return float(model.score(block, sample_weight=weights)) if weighs else 0.0

        chunks = _chunks(_with_known_sizes(_as_rows(X)), sample_weight)
        return float(sum(dask.compute(*(dask.delayed(score)(x, w) for x, _, w in chunks))))

    def __getstate__(self) -> dict[str, Any]:
        """Without the lazy attributes, whose task graphs hold all of the training data."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if not dask.is_dask_collection(value)}

    @property
    def _chunk_threads(self) -> int:
        """Dask runs a chunk on each of its own threads."""
        return 1 if self.n_threads is None else max(self.n_threads, 0)

    def _add_lazy_attributes(self, rows: Data) -> None:
        self.labels_ = self._map_rows("predict", self._local_model(None), rows)

    def _local_model(self, X: Data) -> Any:
        """The in-memory estimator with this one's centres, once `X` is known to suit them."""
        check_is_fitted(self)
        if X is not None:
            validate_data(self, _header(X), reset=False, skip_check_array=True)
        model = self._in_memory(self.n_clusters, n_threads=self._chunk_threads or None)
        kept = vars(self).keys() & {"cluster_centers_", "n_features_in_", "m_", "metric"}
        vars(model).update({name: getattr(self, name) for name in kept})
        return model.set_output(transform="default")

    def _map(self, method: str, X: Data) -> Any:
        model = self._local_model(X)
        if dask.is_dask_collection(X):
            return self._map_rows(method, model, _as_rows(X))
        return getattr(model, method)(self._samples(X))

    def _map_rows(self, method: str, model: Any, rows: Data) -> Any:
        k = len(model.cluster_centers_)
        layout: dict[str, Any]
        if method == "predict":
            empty, layout = np.empty(0, np.int32), {"drop_axis": 1}
        else:
            dtype = np.promote_types(result_dtype(rows), model.cluster_centers_.dtype)
            empty, layout = np.empty((0, k), dtype), {"chunks": (rows.chunks[0], k)}
        function = partial(_apply, method=getattr(model, method), empty=empty)
        return rows.map_blocks(function, meta=empty, dtype=empty.dtype, **layout)


class KMeans(_OverChunks, effclust.KMeans):
    """`effclust.KMeans` on a Dask array or data frame.

    A start that is not given is a refined K-means fit to a weighted sample, whatever `refine` says.
    `n_threads` is for each chunk, and defaults to 1. `algorithm` has no effect, because chunks keep
    nothing between passes.
    """

    _in_memory = effclust.KMeans
    _over_chunks = staticmethod(_core.kmeans_over_chunks)


class FuzzyCMeans(_OverChunks, effclust.FuzzyCMeans):
    """`effclust.FuzzyCMeans` on a Dask array or data frame. ``membership_`` is lazy."""

    _in_memory = effclust.FuzzyCMeans
    _over_chunks = staticmethod(_core.fuzzy_cmeans_over_chunks)

    def predict_proba(self, X: Data) -> Any:
        """Give each row's membership of each cluster, lazily if `X` is lazy."""
        return self._map("predict_proba", X)

    def _training_memberships(self, samples: Data, centers: Floats, m: float) -> Any:
        return None

    def _add_lazy_attributes(self, rows: Data) -> None:
        super()._add_lazy_attributes(rows)
        self.membership_ = self._map_rows("predict_proba", self._local_model(None), rows)
