import numpy as np
import pytest
import skfuzzy
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning

import oracles
from effclust import FuzzyCMeans, KMeans, clustering_accuracy
from recipes import FOUR, assert_groups, column, groups, rng


@pytest.mark.filterwarnings("ignore:The clusters have collapsed")
@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 2e-4), ("f8", 1e-10)])
@pytest.mark.parametrize("m", [1.3, 2, 3.5])
@pytest.mark.parametrize(
    ("d", "k"), [(1, 2), (3, 7), (5, 1), (7, 3), (21, 13), (70, 9), (37, 2), (90, 14)]
)
def test_steps_match_scikit_fuzzy(d, k, m, dtype, tolerance):
    X = groups(3 * rng().standard_normal((k, d)), 1001 // k, 1.0, dtype)
    init = X[:k] + np.array(0.5, dtype)
    start = oracles.memberships(oracles.squared_distances(X, init), m)
    centers, u, *_ = skfuzzy.cmeans(X.T.astype("f8"), k, m, error=0, maxiter=5, init=start.T)
    model = FuzzyCMeans(k, m=m, init=init, max_iter=5, tol=0).fit(X)
    assert_allclose(model.cluster_centers_, centers, atol=tolerance)
    assert_allclose(model.membership_, u.T, atol=tolerance)
    objective = (u.T**m * oracles.squared_distances(X, centers)).sum()
    assert_allclose([model.objective_, -model.score(X)], objective, rtol=tolerance)
    assert_allclose(model.partition_coefficient_, np.square(u).sum() / len(X), rtol=tolerance)
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize(
    ("X", "k", "m", "tolerance"),
    [
        (groups(rng(2).uniform(-100, 100, (25, 8)), 60, 0.02), 25, 2, 0.002),
        (groups(rng(2).standard_normal((12, 500)), 20, 0.001), 12, 2, 1e-4),
        (groups(FOUR / 1000, 50, 1e-5), 4, 1.001, 1e-6),
        (groups(FOUR / 1000, 50, 1e-5, "f4"), 4, 1.001, 1e-6),
        (groups(FOUR * 1e30, 50, 1e28, "f4"), 4, 2, 1e26),
        (groups(FOUR * 1e-30, 50, 1e-32, "f4"), 4, 2, 1e-34),
        (groups(column(-10001, -9999, 9999, 10001), 200, 0.02, "f4"), 4, 2, 0.002),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_separate_groups_reach_their_fixed_point(X, k, m, tolerance, seed):
    model = FuzzyCMeans(k, m=m, random_state=seed).fit(X)
    assert_groups(model.labels_, k)
    means = np.array([X[group::k].mean(axis=0, dtype="f8") for group in range(k)])
    fixed_point = oracles.fuzzy_steps(X, means, m, 5)
    assert_allclose(model.cluster_centers_[model.labels_[:k]], fixed_point, rtol=0, atol=tolerance)
    squares = oracles.squared_distances(X, model.cluster_centers_) + 1e-200
    assert_allclose(model.predict_proba(X), oracles.memberships(squares, m), atol=1e-5)
    assert model.membership_.max(axis=1).min() > 0.99


@pytest.mark.parametrize("order", [1, -1])
def test_a_tight_cluster_keeps_its_digits_beside_a_wide_and_distant_one(order):
    X = rng().standard_normal((2000, 2, 16)) * [[5e4], [1e-3]] + [[1e6], [0]]
    init = X[:50].mean(axis=0)[::order].astype("f4")
    X = X.reshape(-1, 16).astype("f4")
    model = FuzzyCMeans(2, m=1.2, init=init, max_iter=4, tol=0).fit(X)
    assert_allclose(model.cluster_centers_, oracles.fuzzy_steps(X, init, 1.2, 4), 1e-6, 1e-8)


@pytest.mark.parametrize(
    ("dtype", "scale"), [("f4", 1e-5), ("f4", 1), ("f4", 1e12), ("f8", 1e-100), ("f8", 1e100)]
)
@pytest.mark.parametrize("d", [2, 9, 40])
def test_steps_from_rows_are_the_same_at_any_scale(d, dtype, scale):
    X = groups(3 * rng().standard_normal((5, d)), 300, 1.0)
    scaled = (X * scale).astype(dtype)
    model = FuzzyCMeans(5, m=2, init=scaled[:5], max_iter=3, tol=0).fit(scaled)
    expected = oracles.fuzzy_steps(X, X[:5] + 1e-9, 2, 3)
    assert_allclose(model.cluster_centers_ / scale, expected, atol=1e-5)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-5), ("f8", 1e-12)])
def test_a_small_coordinate_keeps_its_digits_beside_a_large_one(order, dtype, tolerance):
    X = rng().standard_normal((2000, 2, 40))
    X[:, :, 0] = (1 + rng().random((2000, 2))) * [50, 1e-6]
    init = X.mean(axis=0)[::order].astype(dtype)
    X = X.reshape(-1, 40).astype(dtype)
    model = FuzzyCMeans(2, m=1.2, init=init, max_iter=4, tol=0).fit(X)
    expected = oracles.fuzzy_steps(X, init, 1.2, 4)
    assert_allclose(model.cluster_centers_[:, 0], expected[:, 0], rtol=tolerance)


def test_a_constant_column_stays_exact():
    X = np.insert(groups(3 * rng().standard_normal((4, 40)), 500, 1.0), 7, 1.7e18 + 256, axis=1)
    model = FuzzyCMeans(4, m=2, random_state=0).fit(X)
    assert_array_equal(model.cluster_centers_[:, 7], X[0, 7])


def test_rows_on_a_centre_belong_to_it():
    model = FuzzyCMeans(2, m=2, random_state=0).fit(column(0, 0, 0, 4, 4, 4))
    assert_allclose(model.predict_proba(column(0, 1, 2, 4))[:, model.labels_[0]], [1, 0.9, 0.5, 0])


def test_a_large_m_neither_overflows_nor_underflows():
    X = groups(FOUR, 50, 1.0, "f4")
    model = FuzzyCMeans(4, m=80, init=FOUR, max_iter=1).fit(X)
    assert_allclose(model.cluster_centers_, oracles.fuzzy_steps(X, FOUR, 80, 1), atol=1e-4)


def test_integer_weights_equal_repeated_rows():
    X, weights = groups(FOUR, 100, 9.0), rng().integers(0, 4, 400)
    options = {"init": FOUR, "tol": 0, "max_iter": 10}
    weighted = FuzzyCMeans(4, **options).fit(X, sample_weight=weights)
    repeated = FuzzyCMeans(4, **options).fit(np.repeat(X, weights, axis=0))
    for name in ("cluster_centers_", "objective_", "partition_coefficient_"):
        assert_allclose(getattr(weighted, name), getattr(repeated, name))


def test_the_default_m_is_two_where_that_works():
    assert FuzzyCMeans(3, random_state=0).fit(load_iris().data).m_ == 2


def test_the_default_m_keeps_the_digits_apart():
    X, y = load_digits(return_X_y=True)
    gaps = []
    for seed in range(8):
        fuzzy, hard = (method(10, random_state=seed).fit(X) for method in (FuzzyCMeans, KMeans))
        assert 1 < fuzzy.m_ < 2
        assert pdist(fuzzy.cluster_centers_).min() > 0.3 * pdist(hard.cluster_centers_).min()
        gaps.append(clustering_accuracy(y, hard.labels_) - clustering_accuracy(y, fuzzy.labels_))
    assert np.mean(gaps) < 0.03


def test_a_given_m_is_obeyed_with_a_warning():
    with pytest.warns(ConvergenceWarning, match="collapsed.*m=2 is too large"):
        assert FuzzyCMeans(10, m=2, random_state=0).fit(load_digits().data).m_ == 2


@pytest.mark.parametrize("init", ["k-means", "k-means++", "random"])
def test_duplicates_fill_as_many_clusters_as_they_can(init):
    X = column(*[1] * 50, 5, 9)
    assert len(set(FuzzyCMeans(3, init=init, random_state=0).fit_predict(X))) == 3
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
        model = FuzzyCMeans(4, init=init, random_state=0).fit(X)
    assert_allclose(model.membership_.sum(axis=1), 1)
