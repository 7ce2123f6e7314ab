"""Fitting one estimator with several numbers of clusters, and scoring them in its own distance."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from effclust import _core
from effclust._effective import EffectiveClusterer
from effclust._inputs import Data, Floats, Indices, Labels
from effclust._kmedoids import KMedoids
from effclust._metrics import distance_matrix
from effclust._scores import silhouette_score

_MOST_SCORED_ROWS = 5000
_MOST_MATRIX_ROWS = 10_000


def sample_rows(n: int, random: np.random.Generator) -> Indices:
    return np.sort(random.permutation(n)[:_MOST_SCORED_ROWS])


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
        data, metric, labellings = self._sample(as_matrix=sparse.issparse(self.data))
        score = partial(silhouette_score, data, metric=metric, n_threads=self.n_threads)
        return np.array(
            [score(y) if 1 < len(np.unique(y)) < len(y) else np.nan for y in labellings]
        )

    def variance_ratios(self) -> Floats:
        """Calinski and Harabasz's."""
        n, k, total, within = self._dispersions()
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where((k > 1) & (k < n), (total / within - 1) * (n - k) / (k - 1), np.nan)

    def log_dispersions(self) -> Floats:
        n, _, _, within = self._dispersions()
        logs: Floats = np.log(np.maximum(within / n, np.finfo(float).tiny))
        return logs

    def _sample(self, as_matrix: bool) -> tuple[Data, Any, list[Labels]]:
        rows = sample_rows(self.data.shape[0], self.random)
        labellings = [labels[rows] for labels in self.labellings]
        if self.metric == "precomputed":
            whole = len(rows) == len(self.data)
            return self.data if whole else self.data[np.ix_(rows, rows)], self.metric, labellings
        if as_matrix:
            matrix = distance_matrix(self.data[rows], self.metric, self.n_threads)
            return matrix, "precomputed", labellings
        return self.data[rows], self.metric, labellings

    def _dispersions(self) -> tuple[int, Indices, float, Floats]:
        """The rows, the clusters, and the sums of squares about the mean and within clusters."""
        if self.metric in ("euclidean", "cosine"):
            data = normalize(self.data) if self.metric == "cosine" else self.data
            within, labellings = partial(_within_by_means, data), self.labellings
        else:
            matrix, _, labellings = self._sample(as_matrix=True)
            within = partial(_within_by_pairs, np.square(matrix, dtype=np.float64))
        counts = np.array([len(np.unique(labels)) for labels in labellings])
        total = within(np.zeros_like(labellings[0]))
        return len(labellings[0]), counts, total, np.array([*map(within, labellings)])


def _averager(labels: Labels) -> Any:
    """The sparse matrix whose product with some rows gives each cluster's mean."""
    shares = 1 / np.bincount(labels)[labels]
    return sparse.csr_array((shares, (labels, np.arange(len(labels)))))


def _within_by_means(X: Data, labels: Labels) -> float:
    if not sparse.issparse(X):
        offsets = np.subtract(X, X[0], dtype=np.float64)
        offsets -= (_averager(labels) @ offsets)[labels]
        return float(np.vdot(offsets, offsets))
    mean_squares = (_averager(labels) @ X).power(2).sum(axis=1)
    return float(np.square(X.data, dtype=np.float64).sum() - np.bincount(labels) @ mean_squares)


def _within_by_pairs(squares: Floats, labels: Labels) -> float:
    return float((_averager(labels) @ squares)[labels, np.arange(len(labels))].sum() / 2)


Choose = Callable[[Clusterings], int]


def sweep(X: Data, model: Any, ks: list[int], choose: Choose, random: np.random.Generator) -> Any:
    """Gives a clone of `model`, fitted with the k at the place that `choose` gives."""
    model = clone(model).set_params(n_clusters=max(ks))
    samples = model._training_samples(X)

    def pick(data: Data, metric: Any, labellings: list[Labels]) -> int:
        return choose(Clusterings(data, metric, labellings, random, model.n_threads))

    if isinstance(model, EffectiveClusterer):
        return _sweep_graph(X, samples, model, ks, pick)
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
    fits, labellings = _fit_each(X if hasattr(X, "columns") else samples, model, ks)
    return fits[pick(samples, metric, labellings)]


def _fit_each(X: Data, model: Any, ks: list[int]) -> tuple[list[Any], list[Labels]]:
    fits = [clone(model).set_params(n_clusters=k) for k in ks]
    with warnings.catch_warnings():
        # A k beyond the distinct rows is for the scores to turn down.
        warnings.filterwarnings("ignore", "Number of distinct clusters", ConvergenceWarning)
        return fits, [np.asarray(fit.fit_predict(X)) for fit in fits]


def _sweep_graph(
    X: Data, samples: Data, model: Any, ks: list[int], pick: Callable[..., int]
) -> Any:
    def choose(distances: Floats, labellings: list[Labels]) -> int:
        place = pick(distances, "precomputed", labellings)
        model.n_clusters = ks[place]
        return place

    core = partial(_core.effective_sweep, ks=ks, choose=choose)
    return model._run(X, None, samples, core, **model._options(samples))
