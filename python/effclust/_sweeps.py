"""Fitting one estimator with several numbers of clusters, and scoring them in its own distance."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from effclust import _core
from effclust._decorators import with_callbacks
from effclust._effective import EffectiveClusterer
from effclust._frames import as_frame
from effclust._inputs import Data, Floats, Labels, row_blocks
from effclust._kmedoids import KMedoids
from effclust._labels import sample_every_cluster
from effclust._metrics import distance_matrix
from effclust._scores import silhouettes

_MOST_SCORED_ROWS = 5000
_MOST_MATRIX_ROWS = 10_000


@dataclass
class Clusterings:
    """Several labellings of the same rows, with those rows or the distances between them."""

    data: Data
    metric: Any
    labellings: list[Labels]
    random: np.random.Generator
    n_threads: int | None

    def silhouettes(self) -> Floats:
        """NaN where there is one cluster, or one for each row."""
        scores: list[Any] = []
        for data, metric, labels, weights in self._samples(as_matrix=sparse.issparse(self.data)):
            if 1 < _count(labels) < len(labels):
                values = silhouettes(data, labels, metric, self.n_threads, {})
                scores.append(np.average(values, weights=weights))
            else:
                scores.append(np.nan)
        return np.array(scores)

    def variance_ratios(self) -> Floats:
        """Calinski and Harabasz's."""
        n, k = self.data.shape[0], np.array([*map(_count, self.labellings)])
        total, within = self._dispersions()
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where((k > 1) & (k < n), (total / within - 1) * (n - k) / (k - 1), np.nan)

    def log_dispersions(self) -> Floats:
        mean_squares = self._dispersions()[1] / self.data.shape[0]
        logs: Floats = np.log(np.maximum(mean_squares, np.finfo(float).tiny))
        return logs

    def _samples(self, as_matrix: bool) -> Iterator[tuple[Data, Any, Labels, Floats]]:
        """For each labelling: the rows to score, their metric, their labels and their weights.

        A matrix that is already there is scored whole, which needs no copy of it.
        """
        if self.metric == "precomputed":
            for labels in self.labellings:
                yield self.data, self.metric, labels, np.ones(len(labels))
            return
        shuffled = self.random.permutation(self.data.shape[0])
        last_rows = shuffled[:0]
        for labels in self.labellings:
            rows, weights = sample_every_cluster(labels, shuffled, _MOST_SCORED_ROWS)
            if not np.array_equal(rows, last_rows):
                last_rows, data = rows, self.data[rows]
                if as_matrix:
                    data = distance_matrix(data, self.metric, self.n_threads)
            yield data, "precomputed" if as_matrix else self.metric, labels[rows], weights

    def _dispersions(self) -> tuple[Floats, Floats]:
        """For each labelling, the sums of squares about the mean and within the clusters."""
        if self.metric in ("euclidean", "cosine"):
            data = normalize(self.data) if self.metric == "cosine" else self.data
            total = _within_by_means(data, np.zeros_like(self.labellings[0]))
            sums = [(total, _within_by_means(data, labels)) for labels in self.labellings]
        else:
            samples = self._samples(as_matrix=True)
            sums = [_sums_by_pairs(data, labels, weights) for data, _, labels, weights in samples]
        totals, withins = np.transpose(sums)
        return totals, withins


def _count(labels: Labels) -> int:
    return int(np.count_nonzero(np.bincount(labels)))


def _within_by_means(X: Data, labels: Labels) -> float:
    sizes = np.bincount(labels)
    # Its product with the rows is each cluster's mean.
    averager = sparse.csc_array((1 / sizes[labels], labels, np.arange(len(labels) + 1)))
    if sparse.issparse(X):
        mean_squares = (averager.tocsr() @ X).power(2).sum(axis=1)
        return float(np.square(X.data, dtype=np.float64).sum() - sizes @ mean_squares)
    origin, blocks = X[0].astype(np.float64), row_blocks(X)
    means = np.asarray(sum(averager[:, block] @ (X[block] - origin) for block in blocks))
    return float(sum(np.square(X[block] - origin - means[labels[block]]).sum() for block in blocks))


def _sums_by_pairs(distances: Floats, labels: Labels, weights: Floats) -> tuple[float, float]:
    """The sums of squares about the mean and within the clusters, of all the rows sampled from.

    A set's sum of squares is that of the distances of its ordered pairs, over twice its size.
    """
    own, others = np.empty(len(labels)), np.empty(len(labels))
    for block in row_blocks(distances):
        squares = np.square(distances[block], dtype=np.float64)
        together = labels[block, None] == labels
        own[block] = squares.sum(axis=1, where=together)
        squares[together] = 0
        others[block] = squares @ weights
    sampled = np.bincount(labels)[labels]
    sizes = weights * sampled
    own *= (sizes - 1) / np.maximum(sampled - 1, 1)
    return float(weights @ (own + others) / weights.sum()) / 2, float(weights @ (own / sizes)) / 2


Choose = Callable[[Clusterings], int]


def sweep(
    X: Data, samples: Data, model: Any, ks: list[int], choose: Choose, random: np.random.Generator
) -> Any:
    """Gives a clone of `model`, fitted with the k at the place that `choose` gives."""
    model = clone(model).set_params(n_clusters=max(ks))

    def pick(data: Data, metric: Any, labellings: list[Labels]) -> int:
        return choose(Clusterings(data, metric, labellings, random, model.n_threads))

    if isinstance(model, EffectiveClusterer):
        return _sweep_graph(model, X, samples, ks, pick)
    metric = getattr(model, "metric", "euclidean")
    on_matrix = isinstance(model, KMedoids) and model.method in ("auto", "fasterpam", "pam")
    if on_matrix and metric != "precomputed" and len(samples) <= _MOST_MATRIX_ROWS:
        matrix = distance_matrix(samples, metric, model.n_threads)
        fits, labellings = _fit_each(matrix, clone(model).set_params(metric="precomputed"), ks)
        best = fits[pick(matrix, "precomputed", labellings)]
        # No step of the alternating method: that only labels the rows, and needs no matrix.
        parameters = model.get_params() | {"n_clusters": best.n_clusters}
        given = {"init": best.medoid_indices_, "method": "alternate", "max_iter": 0}
        model.set_params(**parameters | given).fit(X).set_params(**parameters)
        model.n_iter_ = best.n_iter_
        return model
    fits, labellings = _fit_each(samples if as_frame(X) is None else X, model, ks)
    return fits[pick(samples, metric, labellings)]


def _fit_each(X: Data, model: Any, ks: list[int]) -> tuple[list[Any], list[Labels]]:
    fits = [clone(model).set_params(n_clusters=k) for k in ks]
    with warnings.catch_warnings():
        # A k beyond the distinct rows is for the scores to turn down.
        warnings.filterwarnings("ignore", "Number of distinct clusters", ConvergenceWarning)
        return fits, [np.asarray(fit.fit_predict(X)) for fit in fits]


@with_callbacks
def _sweep_graph(
    model: Any, X: Data, samples: Data, ks: list[int], pick: Callable[..., int]
) -> Any:
    def choose(distances: Floats, labellings: list[Labels]) -> int:
        place = pick(distances, "precomputed", labellings)
        model.n_clusters = ks[place]
        return place

    core = partial(_core.effective_sweep, ks=ks, choose=choose)
    return model._run(X, None, samples, core, **model._options(samples))
