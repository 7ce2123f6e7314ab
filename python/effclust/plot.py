"""Pictures of clusters, on Matplotlib. Needs the ``plot`` extra.

Each function draws on `ax`, or on a new figure, and returns the axes. Large data is sampled.
"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _num_samples, check_is_fitted

from effclust._effective_distance import EffectiveDistance
from effclust._inputs import Data, Floats, Indices, as_samples
from effclust._scores import silhouette_samples
from effclust._selection import Selection

__all__ = ["clusters", "graph", "selection", "silhouette"]

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ too.
_COLORS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#666666"]
_MARKERS = "os^Dv"
_MOST_POINTS = 20_000
_MOST_BARS = 5000
_MOST_EDGES = 30_000
_MOST_LEGEND_ENTRIES = 12
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def clusters(X: Data, clustering: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the rows of `X` by cluster, on their first two principal axes if they have more.

    `clustering` is a label for each row, or an estimator fitted to `X`. An estimator's centres or
    medoids are marked, and rows of weaker membership are paler.
    """
    ax = ax or plt.subplots(layout="constrained")[1]
    names, labels = _labels(X, clustering)
    rows = _rows_of_every_cluster(labels, _MOST_POINTS)
    plane = _Plane(X, rows, ax)
    strengths = np.ones(len(rows))
    if hasattr(clustering, "membership_") and len(names) > 1:
        memberships = np.asarray(clustering.membership_[rows])
        evenly = 1 / memberships.shape[1]
        strengths = np.clip(0.1 + 0.9 * (memberships.max(axis=1) - evenly) / (1 - evenly), 0, 1)
    _scatter(ax, plane.points, labels[rows], names, strengths)

    centers = getattr(clustering, "cluster_centers_", None)
    if hasattr(clustering, "medoid_indices_"):
        centers = _take(X, clustering.medoid_indices_)
    elif centers is not None and getattr(clustering, "metric", None) == "cosine":
        centers = centers * plane.typical_length
    if centers is not None:
        _dots(ax, plane.project(centers), s=110, marker="X", c="black", ec="white", zorder=3)
    return ax


def silhouette(X: Data, clustering: Any, *, metric: Any = None, ax: Axes | None = None) -> Axes:
    """Draw each row's silhouette, by cluster, with a line at the mean.

    `clustering` is as for `clusters`. `metric` defaults to an estimator's own distance.
    """
    ax = ax or plt.subplots(layout="constrained")[1]
    names, labels = _labels(X, clustering)
    if metric is None and hasattr(clustering, "graph_"):
        rows, metric = clustering.sample_indices_, "precomputed"
        data = _distances_of(clustering, X).transform(_take(X, rows))
    else:
        metric = metric or getattr(clustering, "metric", "euclidean")
        rows = _rows_of_every_cluster(labels, _MOST_BARS)
        data = _take(X, rows)[:, rows] if metric == "precomputed" else _take(X, rows)
    values = silhouette_samples(data, labels[rows], metric=metric)

    top, middles = 0.0, []
    for cluster in range(len(names)):
        own = np.sort(values[labels[rows] == cluster])[::-1]
        edges = top + np.arange(len(own) + 1)
        ax.stairs(own, edges, orientation="horizontal", fill=True, color=_color(cluster))
        middles.append(edges.mean())
        top = edges[-1] + len(rows) / (10 * len(names))
    ax.axvline(values.mean(), color="black", linestyle="--", linewidth=1)
    step = -(-len(names) // (2 * _MOST_LEGEND_ENTRIES))
    ax.set_yticks(middles[::step], names[::step], **_PLAIN)
    sampled = f" of {len(rows):,} sampled rows" if len(rows) < len(labels) else ""
    ax.set(xlabel=f"silhouette{sampled} (mean {values.mean():.2f})", ylabel="cluster")
    ax.set_xlim(min(0, values.min()) - 0.05, 1)
    ax.set_ylim(top, -len(rows) / 50)
    return ax


def selection(result: Selection, *, ax: Axes | None = None) -> Axes:
    """Draw the scores of `select_k` against k, with the chosen k ringed."""
    ax = ax or plt.subplots(layout="constrained")[1]
    ks, scores = result.scores["k"], result.scores["score"]
    ax.errorbar(ks, scores, result.scores.get("error"), color=_COLORS[0], marker="o")
    chosen = scores[ks == result.k]
    ax.plot(
        result.k, chosen, "o", ms=15, mfc="none", mec=_COLORS[5], mew=2, label=f"k = {result.k}"
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    name = "Calinski-Harabasz" if result.criterion == "calinski_harabasz" else result.criterion
    ax.set(xlabel="number of clusters", ylabel=name)
    ax.legend(frameon=False)
    return ax


def graph(X: Data, estimator: Any, *, source: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the graph of an effective-distance estimator that was fitted to `X`.

    Nodes are coloured by cluster, or by their effective distance from row `source` of `X`.
    """
    check_is_fitted(estimator, "graph_")
    ax = ax or plt.subplots(layout="constrained")[1]
    nodes = estimator.sample_indices_
    if estimator.graph == "precomputed":
        plane = _Plane(_distances_of(estimator, X).transform(_take(X, nodes)), nodes, ax)
    else:
        plane = _Plane(X, nodes, ax)
    edges = estimator.graph_.tocoo()
    heaviest = np.argsort(-edges.data, kind="stable")[:_MOST_EDGES]
    lines = plane.points[np.column_stack([edges.row, edges.col])[heaviest]]
    opacity = min(0.6, 0.1 + 300 / max(1, len(lines)))
    ax.add_collection(LineCollection(lines, colors="0.4", linewidths=0.4, alpha=opacity, zorder=0))

    if source is not None:
        distances = _distances_of(estimator, X).transform(_take(X, np.array([source])))[0]
        dots = _dots(ax, plane.points, c=distances, s=_area(len(nodes)), cmap="viridis_r")
        ax.figure.colorbar(dots, ax=ax, label=f"effective distance from row {source}")
        _dots(ax, plane.points[[distances.argmin()]], s=200, marker="*", c=_COLORS[5], ec="black")
    else:
        names, labels = _labels(X, getattr(estimator, "labels_", np.zeros(_num_samples(X), int)))
        _scatter(ax, plane.points, labels[nodes], names, np.ones(len(nodes)))
    return ax


class _Plane:
    """Two coordinates for some rows, with the axes named to match."""

    def __init__(self, X: Data, rows: Indices, ax: Axes) -> None:
        shown = _take(X, rows)
        width = shown.shape[1]
        self._pca = None
        if width > 2 and len(rows) > 2:
            self._pca = PCA(2, random_state=0).set_output(transform="default")
            with np.errstate(invalid="ignore"):  # Equal rows have no variance to share out.
                shares = np.nan_to_num(self._pca.fit(shown).explained_variance_ratio_)
            names = [f"principal axis {i + 1} ({s:.0%} of variance)" for i, s in enumerate(shares)]
        else:
            names = [*map(str, getattr(X, "columns", (f"x{j}" for j in range(width)))), ""]
        ax.set_xlabel(names[0], **_PLAIN)
        ax.set_ylabel(names[1], **_PLAIN)
        self.points = self.project(shown)
        if width == 1:
            ax.set_yticks([])
            self.points[:, 1] = np.random.default_rng(0).uniform(-1, 1, len(rows))
        self.typical_length = np.median(np.sqrt((shown * shown).sum(axis=1)))

    def project(self, rows: Data) -> Floats:
        if self._pca is not None:
            return np.asarray(self._pca.transform(rows))
        dense = rows.toarray() if sparse.issparse(rows) else rows
        return np.column_stack([dense, np.zeros(len(dense))])[:, :2]


def _take(X: Data, rows: Indices) -> Data:
    taken = X.tocsr()[rows] if sparse.issparse(X) else _safe_indexing(X, rows)
    samples = as_samples(taken, "effclust.plot", accept_sparse=True).astype(np.float64)
    return sparse.csr_array(samples) if sparse.issparse(samples) else samples


def _labels(X: Data, clustering: Any) -> tuple[list[str], Indices]:
    """The clusters' names, and each row's place among them."""
    if hasattr(clustering, "fit"):
        check_is_fitted(
            clustering, "labels_", msg="This %(name)s has no labels_. Fit it, or pass labels."
        )
    labels = np.asarray(getattr(clustering, "labels_", clustering))
    if labels.shape != (_num_samples(X),):
        raise ValueError(f"X has {_num_samples(X)} rows, but the labels have shape {labels.shape}.")
    names, places = np.unique(labels, return_inverse=True)
    return [*map(str, names)], places


def _rows_of_every_cluster(labels: Indices, most: int) -> Indices:
    """About `most` rows at random, and a few of each cluster however small."""
    sizes = np.bincount(labels)
    chances = np.maximum(most / len(labels), min(20, most / len(sizes)) / sizes)
    return np.flatnonzero(np.random.default_rng(0).random(len(labels)) < chances[labels])


def _distances_of(estimator: Any, X: Data) -> Any:
    """An `EffectiveDistance` on the same nodes as `estimator`, with a column for each."""
    shared = {name: getattr(estimator, name) for name in EffectiveDistance().get_params()}
    model = EffectiveDistance(**shared).set_output(transform="default")
    return model.fit(_take(X, estimator.sample_indices_))


def _dots(ax: Axes, points: Floats, **style: Any) -> PathCollection:
    return ax.scatter(points[:, 0], points[:, 1], **style)


def _color(cluster: int) -> str:
    return _COLORS[cluster % len(_COLORS)]


def _area(count: int) -> float:
    return float(np.clip(600 / np.sqrt(count), 3, 30))


def _scatter(
    ax: Axes, points: Floats, labels: Indices, names: list[str], strengths: Floats
) -> None:
    colors = to_rgba_array(_COLORS)[labels % len(_COLORS)]
    colors[:, 3] = strengths
    for place, marker in enumerate(_MARKERS[: len(names)]):
        own = labels % len(_MARKERS) == place
        _dots(ax, points[own], s=_area(len(points)), c=colors[own], marker=marker, linewidths=0)
    if 1 < len(names) <= _MOST_LEGEND_ENTRIES:
        keys = [
            Line2D([], [], color=_color(c), marker=_MARKERS[c % len(_MARKERS)], linestyle="")
            for c in range(len(names))
        ]
        legend = ax.legend(keys, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for text in legend.get_texts():
            text.set(**_PLAIN)
