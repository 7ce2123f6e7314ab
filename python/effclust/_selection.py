"""Choosing the number of clusters."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import assert_all_finite
from sklearn.utils._param_validation import StrOptions

from effclust._base import Clusterer
from effclust._decorators import validate_params
from effclust._inputs import RANDOM_STATE, Data, Floats, RandomState, as_seed
from effclust._kmeans import KMeans
from effclust._metrics import built_in
from effclust._sweeps import Clusterings, sample_rows, sweep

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
    is built once. Scores that need all pairs of rows use a sample of 5,000 if there are more.

    Parameters
    ----------
    X : array, data frame or sparse matrix
    ks : iterable of int, default=range(2, 11)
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
    counts = _checked_counts(ks, criterion)
    scores: dict[str, Any] = {"k": np.array(counts)}
    if criterion == "gap":
        expected, scores["error"] = _log_dispersions_of_noise(X, model, counts, random)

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

    fitted = sweep(X, model, counts, choose, random)
    return Selection(fitted.n_clusters, fitted, scores, criterion)


def _checked_counts(ks: Iterable[int], criterion: str) -> list[int]:
    counts = list(ks)
    least = 1 if criterion == "gap" else 2
    if not counts or not all(isinstance(k, Integral | int) and k >= least for k in counts):
        raise ValueError(f"ks={counts} must hold whole numbers from {least} for {criterion=}.")
    return sorted({*map(int, counts), *([1] if criterion == "gap" else [])})


def _log_dispersions_of_noise(
    X: Data, model: Any, counts: list[int], random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Their mean and its error (Tibshirani, Walther and Hastie, "the gap statistic")."""
    samples = model._samples(X)
    if sparse.issparse(samples) or model.__sklearn_tags__().input_tags.pairwise:
        raise ValueError("The gap statistic draws noise like X, and so needs dense features.")
    metric = getattr(model, "metric", "euclidean")
    if built_in(metric) is None:
        raise ValueError(f"The gap statistic draws uniform noise, which does not suit {metric=}.")
    draw = _noise_like(samples[sample_rows(len(samples), random)], random)
    logs = []

    def note(found: Clusterings) -> int:
        logs.append(found.log_dispersions())
        return 0

    for _ in range(_REFERENCES):
        sweep(draw(), model, counts, note, random)
    return np.mean(logs, axis=0), np.std(logs, axis=0) * np.sqrt(1 + 1 / _REFERENCES)


def _noise_like(X: Data, random: np.random.Generator) -> Callable[[], Floats]:
    """Draws uniformly from the box around `X` that is aligned with its principal axes."""
    assert_all_finite(X, input_name="X")
    mean = X.mean(axis=0, dtype=np.float64)
    _, _, axes = np.linalg.svd(X - mean, full_matrices=False)
    along = (X - mean) @ axes.T
    low, high = along.min(axis=0), along.max(axis=0)
    return lambda: random.uniform(low, high, along.shape) @ axes + mean
