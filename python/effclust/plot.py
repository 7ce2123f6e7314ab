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
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _num_samples, check_is_fitted

from effclust._effective_distance import EffectiveDistance
from effclust._frames import as_frame, column_names, computed
from effclust._inputs import Data, Floats, Indices, as_centers, as_dense, as_samples
from effclust._labels import read_labels, sample_every_cluster
from effclust._metrics import samples_to_measure
from effclust._scores import silhouette_samples
from effclust._selection import Selection

__all__ = ["clusters", "graph", "selection", "silhouette"]

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ too.
_COLORS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#666666"]
_MARKERS = "os^Dv"
_MOST_POINTS = 20_000
_MOST_BARS = 5000
_MOST_NODES = 2000
_MOST_EDGES = 30_000
_MOST_LEGEND_ENTRIES = 12
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def clusters(X: Data, clustering: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the rows of `X` by cluster, on their first two principal axes if they have more.

    `clustering` is a label for each row, or any fitted model or pipeline that can label `X`. Rows
    with no label are left out. An estimator's centres or medoids are marked, and rows of weaker
    membership are paler. If only a pipeline makes numbers of `X`, those numbers are drawn.
    """
    X = computed(X)
    try:
        table = _table(X, _metric_of(clustering))
    except ValueError:
        if not isinstance(clustering, Pipeline):
            raise
        return clusters(*_last_step(X, clustering), ax=ax)
    names, labels, own_rows = _labels(X, clustering)
    rows, _ = _sample(labels, _MOST_POINTS)
    ax = ax or plt.subplots(layout="constrained")[1]
    plane = _Plane(table, rows, ax, column_names(X))
    strengths = np.ones(len(rows))
    if hasattr(clustering, "predict_proba") and len(names) > 1:
        memberships = np.asarray(clustering.predict_proba(_rows_of(X, rows)))
        evenly = 1 / memberships.shape[1]
        strengths = np.clip(0.1 + 0.9 * (memberships.max(axis=1) - evenly) / (1 - evenly), 0, 1)
    _scatter(ax, plane.points, labels[rows], names, strengths)

    centers = getattr(clustering, "cluster_centers_", None)
    if centers is not None:
        centers = as_centers(centers, X, "cluster_centers_")
        if _metric_of(clustering) == "cosine" and not hasattr(clustering, "medoid_indices_"):
            centers = centers * plane.typical_length
    elif own_rows and hasattr(clustering, "medoid_indices_"):
        centers = _take(table, clustering.medoid_indices_)
    if centers is not None:
        _dots(ax, plane.project(centers), s=110, marker="X", c="black", ec="white", zorder=3)
    return ax


def silhouette(X: Data, clustering: Any, *, metric: Any = None, ax: Axes | None = None) -> Axes:
    """Draw each row's silhouette, by cluster, with a line at the mean.

    `clustering` is as for `clusters`. `metric` defaults to an estimator's own distance, which for
    a pipeline is measured on what its last step sees.
    """
    if metric is None and isinstance(clustering, Pipeline):
        return silhouette(*_last_step(X, clustering), ax=ax)
    X = computed(X)
    on_graph = metric is None and hasattr(clustering, "graph_")
    metric = metric or _metric_of(clustering)
    table = _table(X, metric)
    names, labels, own_rows = _labels(X, clustering)
    if on_graph and own_rows:
        rows, weights = clustering.sample_indices_, None
    else:
        rows, weights = _sample(labels, _MOST_NODES if on_graph else _MOST_BARS)
    if on_graph:
        data = _distances_of(clustering, table, rows).transform(_take(table, rows))
    elif metric == "precomputed":
        data = _take(table, rows)[:, rows]
    else:
        data = _rows_of(table, rows)
    values = silhouette_samples(data, labels[rows], metric="precomputed" if on_graph else metric)
    mean = float(np.average(values, weights=weights))

    ax = ax or plt.subplots(layout="constrained")[1]
    top, middles = 0.0, []
    for cluster in range(len(names)):
        own = np.sort(values[labels[rows] == cluster])[::-1]
        edges = top + np.arange(len(own) + 1)
        ax.stairs(own, edges, orientation="horizontal", fill=True, color=_color(cluster))
        middles.append(edges.mean())
        top = edges[-1] + len(rows) / (10 * len(names))
    ax.axvline(mean, color="black", linestyle="--", linewidth=1)
    step = -(-len(names) // (2 * _MOST_LEGEND_ENTRIES))
    ax.set_yticks(middles[::step], names[::step], **_PLAIN)
    sampled = f" of {len(rows):,} sampled rows" if len(rows) < (labels >= 0).sum() else ""
    ax.set(xlabel=f"silhouette{sampled} (mean {mean:.2f})", ylabel="cluster")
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
    X = computed(X)
    table, nodes = _table(X, _metric_of(estimator)), estimator.sample_indices_
    ax = ax or plt.subplots(layout="constrained")[1]
    if estimator.graph == "precomputed":
        places = _distances_of(estimator, table, nodes).transform(_take(table, nodes))
        plane = _Plane(places, nodes, ax, None)
    else:
        plane = _Plane(table, nodes, ax, column_names(X))
    edges = estimator.graph_.tocoo()
    heaviest = np.argsort(-edges.data, kind="stable")[:_MOST_EDGES]
    lines = plane.points[np.column_stack([edges.row, edges.col])[heaviest]]
    opacity = min(0.6, 0.1 + 300 / max(1, len(lines)))
    ax.add_collection(LineCollection(lines, colors="0.4", linewidths=0.4, alpha=opacity, zorder=0))

    if source is not None:
        distances = _distances_of(estimator, table, nodes).transform(
            _take(table, np.array([source]))
        )[0]
        dots = _dots(ax, plane.points, c=distances, s=_area(len(nodes)), cmap="viridis_r")
        ax.figure.colorbar(dots, ax=ax, label=f"effective distance from row {source}")
        _dots(ax, plane.points[[distances.argmin()]], s=200, marker="*", c=_COLORS[5], ec="black")
    else:
        names, labels, _ = _labels(X, getattr(estimator, "labels_", np.zeros(_num_samples(X), int)))
        _scatter(ax, plane.points, labels[nodes], names, np.ones(len(nodes)))
    return ax


class _Plane:
    """Two coordinates for some rows, with the axes named to match."""

    def __init__(self, X: Data, rows: Indices, ax: Axes, columns: list[str] | None) -> None:
        shown = _take(X, rows)
        width = shown.shape[1]
        self._pca = None
        if width > 2 and len(rows) > 2:
            self._pca = PCA(2, random_state=0).set_output(transform="default")
            with np.errstate(invalid="ignore"):  # Equal rows have no variance to share out.
                shares = np.nan_to_num(self._pca.fit(shown).explained_variance_ratio_)
            names = [f"principal axis {i + 1} ({s:.0%} of variance)" for i, s in enumerate(shares)]
        else:
            names = [*(columns or (f"x{j}" for j in range(width))), ""]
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
        dense = as_dense(rows)
        return np.column_stack([dense, np.zeros(len(dense))])[:, :2]


def _table(X: Data, metric: Any) -> Data:
    """All of `X` is read and checked, so that no refusal depends on which rows are drawn."""
    if hasattr(X, "__dask_graph__"):  # Only the rows that are drawn need fit in memory.
        return X
    return samples_to_measure(X, None if sparse.issparse(X) else metric, "effclust.plot")


def _rows_of(X: Data, rows: Indices) -> Data:
    """Those rows, in the form that `X` has."""
    if (frame := as_frame(X)) is not None:
        return frame[rows].to_native()
    return X.tocsr()[rows] if sparse.issparse(X) else _safe_indexing(X, rows)


def _take(X: Data, rows: Indices) -> Data:
    samples = as_samples(_rows_of(X, rows), "effclust.plot", accept_sparse=True).astype(np.float64)
    return sparse.csr_array(samples) if sparse.issparse(samples) else samples


def _metric_of(clustering: Any) -> Any:
    if not hasattr(clustering, "fit"):
        return "euclidean"
    flows = getattr(clustering, "graph", None) == "precomputed"
    return "precomputed" if flows else getattr(clustering, "metric", "euclidean")


def _last_step(X: Data, pipeline: Any) -> tuple[Data, Any]:
    """What the last step sees, and that step."""
    return pipeline[:-1].transform(X) if len(pipeline) > 1 else X, pipeline[-1]


def _labels(X: Data, clustering: Any) -> tuple[list[str], Indices, bool]:
    """As `read_labels`, and whether they are a model's ``labels_``, as on its training rows."""
    labels, own_rows = clustering, False
    if hasattr(clustering, "predict"):
        labels = np.asarray(clustering.predict(X))
        own_rows = np.array_equal(labels, np.asarray(getattr(clustering, "labels_", ())))
    elif hasattr(clustering, "fit"):
        model = clustering[-1] if isinstance(clustering, Pipeline) else clustering
        check_is_fitted(
            model, "labels_", msg="This %(name)s has no labels_. Fit it, or pass labels."
        )
        labels, own_rows = model.labels_, True
    names, places = read_labels(labels)
    if len(places) != _num_samples(X):
        raise ValueError(f"X has {_num_samples(X)} rows, but there are {len(places)} labels.")
    if not names:
        raise ValueError("Every label is missing.")
    return names, places, own_rows


def _sample(labels: Indices, size: int) -> tuple[Indices, Floats]:
    labelled = np.flatnonzero(labels >= 0)
    return sample_every_cluster(labels, np.random.default_rng(0).permutation(labelled), size)


def _distances_of(estimator: Any, X: Data, nodes: Indices) -> Any:
    """An `EffectiveDistance` like that of `estimator`, with a column for each of the `nodes`."""
    shared = {name: getattr(estimator, name) for name in EffectiveDistance().get_params()}
    model = EffectiveDistance(**shared).set_output(transform="default")
    return model.fit(_take(X, nodes))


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
        # The names are set afterwards, since Matplotlib may drop one that starts with "_".
        blanks = [" "] * len(keys)
        legend = ax.legend(keys, blanks, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **_PLAIN)
