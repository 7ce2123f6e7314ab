import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning

from effclust import KMeans
from recipes import assert_consistent, assert_groups, column, groups, rng

GRID = groups(10 * np.indices((10, 10)).reshape(2, -1).T, 50, 1.0)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_every_gaussian_on_a_grid_is_found(init):
    for seed in range(20):
        model = KMeans(100, init=init, n_init=1, refine=True, random_state=seed)
        assert_groups(model.fit_predict(GRID), 100)


def test_refining_beats_ten_of_scikit_learns_starts():
    X = load_digits().data
    ours, theirs = (
        np.mean([make(seed).fit(X).inertia_ for seed in range(4)])
        for make in (
            lambda seed: KMeans(50, refine=True, random_state=seed),
            lambda seed: cluster.KMeans(50, n_init=10, random_state=seed),
        )
    )
    assert ours < theirs


@pytest.mark.parametrize(("n", "k"), [(2000, 30), (2000, 2), (2000, 1), (12, 11), (12, 12)])
def test_the_result_is_a_fixed_point_and_never_worse(n, k):
    X, weights = rng().standard_t(3, (n, 26)), rng().exponential(size=n)
    plain, refined, *others = (
        KMeans(k, tol=0, random_state=0, **options).fit(X, sample_weight=weights)
        for options in (
            {},
            {"refine": True},
            {"refine": True, "algorithm": "elkan", "n_threads": 1},
            {"refine": True, "algorithm": "lloyd", "n_threads": 3},
        )
    )
    assert refined.inertia_ <= plain.inertia_ * (1 + 1e-12)
    assert_consistent(refined, X, weights)
    means = [np.average(X, 0, weights * (refined.labels_ == c)) for c in range(k)]
    assert_allclose(refined.cluster_centers_, means, atol=1e-12)
    for other in others:
        assert_array_equal(other.cluster_centers_, refined.cluster_centers_)


def test_duplicates_end_the_refinement():
    X = np.tile(column(0.1, 0.7, 5, 9), (30, 1))
    assert KMeans(3, refine=True, random_state=0).fit(X).inertia_ == pytest.approx(60 * 0.09)
    with pytest.warns(ConvergenceWarning):
        assert KMeans(6, refine=True, random_state=0).fit(X).inertia_ == 0
