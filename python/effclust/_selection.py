"""Choosing the number of clusters."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils._param_validation import StrOptions

from effclust._base import Clusterer
from effclust._decorators import validate_params
from effclust._inputs import (
    RANDOM_STATE,
    Data,
    Floats,
    RandomState,
    as_seed,
    locating_bad_values,
    rechecked,
    require_finite,
)
from effclust._kmeans import KMeans
from effclust._metrics import built_in
from effclust._noise import noise_like, noise_rows
from effclust._sweeps import Clusterings, sweep

_REFERENCES = 10
# The fewest clusters whose gap is within this many standard errors of the largest are chosen.
_GAP_ERRORS = 3


@dataclass(frozen=True)
class Selection:
    """What `select_k` found.

    Attributes
    ----------
    k : int
    estimator : estimator
        Fitted with `k` clusters.
    scores : dict of arrays
        The columns "k" and "score", and for the gap its standard "error". Larger is better.
    criterion : str
    """

    k: int
    estimator: Any
    scores: dict[str, Any]
    criterion: str


@validate_params(
    {
        "criterion": [StrOptions({"silhouette", "calinski_harabasz", "gap"})],
        "random_state": RANDOM_STATE,
    }
)
def select_k(
    X: Data,
    ks: Iterable[int] = range(2, 11),
    *,
    estimator: Any = None,
    criterion: str = "silhouette",
    random_state: RandomState = None,
) -> Selection:
    """Fit `estimator` with each number of clusters in `ks`, and keep the best.

    Each estimator is scored in its own distance. A distance matrix or an effective-distance graph
    is built once. Other scores that need all pairs of rows are estimated from about 5,000, among
    which is every cluster, however small.

    Parameters
    ----------
    X : array, data frame or sparse matrix
    ks : iterable of int, default=range(2, 11)
        Those that leave no cluster with two rows are skipped.
    estimator : clusterer of this package, default=None
        It is cloned. None is ``KMeans(refine=True)``.
    criterion : {"silhouette", "calinski_harabasz", "gap"}, default="silhouette"
        "gap" also tries one cluster. It compares with ten sets of uniform noise in the data's
        principal box, and so takes eleven times as many fits.
    random_state : int, RandomState, Generator or None, default=None
        For the samples, and for an estimator whose own is None.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from effclust import select_k
    >>> X, _ = make_blobs(300, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    >>> select_k(X, random_state=0).k
    3
    """
    if not isinstance(estimator, Clusterer | None):
        raise TypeError(f"estimator must be one of effclust's clusterers, not {type(estimator)}.")
    seed = as_seed(random_state)
    random = np.random.default_rng(seed)
    model = KMeans(refine=True) if estimator is None else clone(estimator)
    if model.random_state is None:
        model.set_params(random_state=seed % 2**32)
    samples = rechecked(model._training_samples(X))
    counts = _possible_counts(ks, criterion, _rows_to_cluster(samples, model, criterion))
    scores: dict[str, Any] = {"k": np.array(counts)}
    if criterion == "gap":
        expected, scores["error"] = _log_dispersions_of_noise(X, samples, model, counts, random)

    def choose(found: Clusterings) -> int:
        if criterion == "silhouette":
            scores["score"] = found.silhouettes()
        elif criterion == "calinski_harabasz":
            scores["score"] = found.variance_ratios()
        else:
            scores["score"] = expected - found.log_dispersions()
        if np.isnan(scores["score"]).all():
            raise ValueError(f"No k gives clusters that the {criterion} criterion can score.")
        best = np.nanargmax(scores["score"])
        slack = _GAP_ERRORS * scores["error"][best] if criterion == "gap" else 0
        return int(np.argmax(scores["score"] >= scores["score"][best] - slack))

    with locating_bad_values(X):
        fitted = sweep(X, samples, model, counts, choose, random)
    return Selection(fitted.n_clusters, fitted, scores, criterion)


def _rows_to_cluster(samples: Data, model: Any, criterion: str) -> int:
    """The fewest rows that any one fit will have."""
    rows: int = samples.shape[0]
    if isinstance(most := getattr(model, "max_samples", None), Integral):
        rows = min(rows, int(most))
    return noise_rows(rows) if criterion == "gap" else rows


def _possible_counts(ks: Iterable[int], criterion: str, rows: int) -> list[int]:
    """Those of `ks` that are under `rows`, in order."""
    least = 1 if criterion == "gap" else 2
    if isinstance(ks, range):  # It may be too long to list, and its rest is impossible anyway.
        given = list((ks if ks.step > 0 else ks[::-1])[:rows])
    else:
        given = ks = list(ks)
    if not given or not all(isinstance(k, Integral | int) and k >= least for k in given):
        raise ValueError(f"ks={ks} must hold whole numbers from {least} for {criterion=}.")
    counts = {int(k) for k in given if k < rows}
    if not counts:
        raise ValueError(
            f"n_clusters={min(given)}, the least of ks, is too many to score on {rows} rows."
        )
    return sorted(counts | {1} if criterion == "gap" else counts)


def _log_dispersions_of_noise(
    X: Data, samples: Data, model: Any, counts: list[int], random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Their mean and its error (Tibshirani, Walther and Hastie, "the gap statistic")."""
    if sparse.issparse(samples) or model._takes_pairs:
        raise ValueError("The gap statistic draws noise like X, and so needs dense features.")
    metric = getattr(model, "metric", "euclidean")
    if built_in(metric) is None:
        raise ValueError(f"The gap statistic draws uniform noise, which does not suit {metric=}.")
    with locating_bad_values(X):
        require_finite(samples)
    draw = noise_like(samples, random)
    logs = []

    def note(found: Clusterings) -> int:
        logs.append(found.log_dispersions())
        return 0

    for _ in range(_REFERENCES):
        noise = draw()
        sweep(noise, noise, model, counts, note, random)
    return np.mean(logs, axis=0), np.std(logs, axis=0) * np.sqrt(1 + 1 / _REFERENCES)
