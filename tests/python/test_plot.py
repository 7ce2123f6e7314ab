import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import DBSCAN
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import effclust
from effclust import plot
from estimators import CLUSTERERS
from recipes import FOUR, groups, rng

X = groups(FOUR, 40, 4.0)


@pytest.fixture
def ax():
    plt.switch_backend("agg")
    figure, ax = plt.subplots()
    yield ax
    figure.canvas.draw()
    plt.close("all")


def points(ax):
    return np.vstack([dots.get_offsets() for dots in ax.collections])


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_every_row_and_centre_is_drawn(ax, estimator, width):
    model = estimator(3, random_state=0).fit(X[:, :width])
    assert plot.clusters(X[:, :width], model, ax=ax) is ax
    marks = 3 * (hasattr(model, "cluster_centers_") or hasattr(model, "medoid_indices_"))
    assert len(points(ax)) == len(X) + marks
    assert ("principal" in ax.get_xlabel()) == (width > 2)
    assert len(plot.silhouette(X[:, :width], model).patches) == 3


def test_weak_memberships_are_pale(ax):
    rows = np.array([[0, 0], [0, 0], [4.9, 0], [10, 0], [10, 0]])
    plot.clusters(rows, effclust.FuzzyCMeans(2, init=rows[[0, -1]]).fit(rows), ax=ax)
    assert_array_equal(ax.collections[0].get_facecolors()[:, 3] > 0.5, [True, True, False])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_names_stay_text(ax, frame):
    names = [r"cost $\nonsense$", "_from $1 to $2"]
    data, labels = frame(dict(zip(names, X.T, strict=False))), np.resize(names, len(X))
    plot.clusters(data, labels, ax=ax)
    assert [ax.get_xlabel(), ax.get_ylabel()] == names
    assert [text.get_text() for text in ax.get_legend().get_texts()] == sorted(names)
    plot.silhouette(data, labels).figure.canvas.draw()


def test_a_million_rows_are_sampled_without_losing_a_small_cluster(ax):
    rows, labels = rng().random((10**6, 2)), np.arange(10**6) < 3
    plot.clusters(rows, labels, ax=ax)
    assert len(points(ax)) < 21_000
    assert_array_equal(ax.collections[1].get_offsets(), rows[:3])


def test_sparse_rows_and_a_precomputed_matrix_are_drawn(ax):
    rows = sparse.csr_array(X)
    plot.clusters(rows, effclust.KMeans(4, metric="cosine").fit(rows), ax=ax)
    assert len(points(ax)) == len(X) + 4
    D = effclust.effective_distance(X)
    model = effclust.KMedoids(4, metric="precomputed").fit(D)
    mean = plot.silhouette(D, model).lines[0].get_xdata()[0]
    assert mean == pytest.approx(effclust.silhouette_score(D, model.labels_, metric="precomputed"))


@pytest.mark.parametrize("criterion", ["silhouette", "gap"])
def test_the_selection_shows_the_scores_and_the_choice(ax, criterion):
    result = effclust.select_k(X, range(2, 6), criterion=criterion, random_state=0)
    assert plot.selection(result, ax=ax) is ax
    assert_allclose(ax.lines[0].get_ydata().astype(float), result.scores["score"])
    assert ax.lines[-1].get_xdata() == result.k


@pytest.mark.parametrize("model", [effclust.EKMeans(4), effclust.EffectiveDistance()])
def test_the_graph_shows_every_edge_and_the_distance_from_a_row(ax, model):
    assert plot.graph(X, model.fit(X), source=5, ax=ax) is ax
    assert len(ax.collections[0].get_segments()) == model.graph_.nnz
    assert_allclose(ax.collections[1].get_array(), effclust.effective_distance(X)[5])
    flows = model.graph_
    drawn = plot.graph(flows, model.set_params(graph="precomputed").fit(flows))
    assert len(drawn.collections[0].get_segments()) == flows.nnz


def test_labels_of_other_rows_are_refused(ax):
    with pytest.raises(ValueError, match="160 rows"):
        plot.clusters(X, [0, 1], ax=ax)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), effclust.KMeans(3, random_state=0)),
        make_pipeline(StandardScaler(), effclust.FuzzyCMeans(3, random_state=0)),
        GaussianMixture(3, random_state=0),
        effclust.MiniBatchKMeans(3, compute_labels=False, random_state=0),
        *(estimator(3, random_state=0) for estimator in CLUSTERERS),
    ],
)
def test_any_model_labels_the_rows_that_are_drawn(ax, model):
    model.fit(X[:, :2])
    for rows in (X[::-1, :2], X[:50, :2]):
        ax.clear()
        plot.clusters(rows, model, ax=ax)
        for cluster in range(3):
            own = rows[model.predict(rows) == cluster]
            assert_array_equal(ax.collections[cluster].get_offsets(), own)
        assert len(plot.silhouette(rows, model).patches) == 3


@pytest.mark.parametrize("last", [effclust.KMeans(4, random_state=0), DBSCAN(0.5)])
def test_a_pipeline_is_judged_on_what_its_last_step_sees(ax, last):
    frame = pd.DataFrame(X, columns=[*"abc"]).assign(name="text")
    model = make_pipeline(make_column_transformer((StandardScaler(), [*"abc"])), last).fit(frame)
    assert len(points(plot.clusters(frame, model, ax=ax))) >= len(X)
    expected = effclust.silhouette_score((X - X.mean(axis=0)) / X.std(axis=0), last.labels_)
    assert plot.silhouette(frame, model).lines[0].get_xdata()[0] == pytest.approx(expected)


def test_a_model_that_is_not_fitted_is_refused(ax):
    for model in (effclust.KMeans(), DBSCAN()):
        with pytest.raises(NotFittedError):
            plot.clusters(X, model, ax=ax)


@pytest.mark.parametrize("form", [list, pd.array, pd.Series, pd.Categorical, pl.Series])
@pytest.mark.parametrize("names", [[1, 2], ["a", "b"]])
def test_rows_with_no_label_are_left_out(ax, names, form):
    labels, known = form([*names, None, None] * 40), np.arange(160) % 4 < 2
    plot.clusters(X[:, :2], labels, ax=ax)
    assert_array_equal(points(ax), np.vstack([X[::4, :2], X[1::4, :2]]))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [*map(str, names)]
    expected = effclust.silhouette_score(X[known], names * 40)
    assert plot.silhouette(X, labels).lines[0].get_xdata()[0] == pytest.approx(expected)
