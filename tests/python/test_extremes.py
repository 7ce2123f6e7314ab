"""Outliers, dominant columns, and values near the ends of their type's range."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import cluster

import effclust.dask
import oracles
from effclust import (
    FuzzyCMeans,
    KMeans,
    KMedoids,
    MiniBatchKMeans,
    kmeans_plusplus,
    silhouette_score,
    sparse_reconstruction,
)
from estimators import WITH_CENTERS
from recipes import FOUR, assert_consistent, assert_groups, column, groups, rng

ON_DASK = [effclust.dask.KMeans, effclust.dask.FuzzyCMeans]


def with_an_outlier():
    X = rng().random((20_000, 5))
    X[7] = 99_999
    return X


def with_a_dominant_column():
    X = rng().random((20_000, 5))
    X[::2, 0] += 1e6
    return X


@pytest.mark.parametrize("make", [with_an_outlier, with_a_dominant_column])
class TestInflatedVariance:
    @pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
    def test_kmeans_goes_on(self, make, form):
        X = form(make())
        usual, full = (KMeans(20, tol=tol, random_state=0).fit(X) for tol in (1e-4, 0))
        assert usual.inertia_ < 1.02 * full.inertia_

    def test_kmeans_over_chunks_goes_on(self, make):
        X = make()
        init = kmeans_plusplus(X, 20, random_state=0)[0]
        lazy = effclust.dask.KMeans(20, init=init).fit(da.from_array(X, chunks=(7000, 5)))
        assert lazy.n_iter_ == KMeans(20, init=init).fit(X).n_iter_ > 5

    def test_a_minibatch_fit_with_a_tolerance_goes_on(self, make):
        assert MiniBatchKMeans(20, tol=1e-4, random_state=0).fit(make()).n_steps_ > 5

    def test_fuzzy_cmeans_goes_on_and_chooses_the_same_m(self, make):
        X = make()[:6000]
        usual, full = (FuzzyCMeans(20, tol=tol, random_state=0).fit(X) for tol in (1e-6, 0))
        assert usual.m_ == full.m_
        assert usual.objective_ < 1.02 * full.objective_


def test_tight_groups_stop_after_one_step_as_in_scikit_learn():
    X = groups(FOUR, 100, 0.01)
    ours, theirs = (model(4, init=X[:4], n_init=1).fit(X) for model in (KMeans, cluster.KMeans))
    assert ours.n_iter_ == theirs.n_iter_ == 1


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("fault", ["two-valued column", "huge first row"])
def test_screens_that_step_down_stay_exact(fault, dtype):
    X = rng().standard_normal((20_000, 32))
    if fault == "huge first row":
        X[0] = 1e30
    else:
        X[::2, 3] += 1e7
    X = X.astype(dtype)
    model = KMeans(40, init=X[:40], max_iter=5, tol=0).fit(X)
    assert_consistent(model, X)
    assert_array_equal(model.labels_, oracles.lloyd(X, X[:40], max_iter=5)[1])


@pytest.mark.parametrize(
    ("centers", "row"),
    [([0, 3e19], 1e19), ([0, 3e-25, 1], 1e-25), ([-1e19, 2e19], 0), ([1e-30, 4e-30, 7], 2e-30)],
)
def test_float32_memberships_are_those_of_float64(centers, row):
    model = FuzzyCMeans(len(centers), m=2)
    model.cluster_centers_ = np.float32(column(*centers))
    assert_allclose(model.predict_proba(np.float32([[row]]))[0, :2], [0.8, 0.2], rtol=1e-6)


def test_float32_centres_with_a_tiny_gap_stay_apart():
    X = np.float32(column(0, 0, 3e-25, 3e-25, 1, 1))
    assert_array_equal(FuzzyCMeans(3, m=2, init=X[::2]).fit(X).cluster_centers_, X[::2])


def test_a_float64_membership_that_would_overflow_is_refused():
    model = FuzzyCMeans(2, m=2)
    model.cluster_centers_ = column(-1e154, 1.2e154)
    with pytest.raises(ValueError, match="too large"):
        model.predict_proba([[-3e153]])


def test_neighbours_of_very_wide_rows_overflow_no_integer():
    X = np.ones((3, 2_000_000))
    X[1, 0] = -1
    X[2, ::3] = -1
    assert sparse_reconstruction(X, n_neighbors=1)[[0]].indices.tolist() == [1]


@pytest.mark.parametrize("estimator", [*WITH_CENTERS, *ON_DASK])
class TestUnderflow:
    def test_tiny_values_are_named(self, estimator):
        with pytest.raises(ValueError, match="values too small"):
            estimator(4).fit(1e-170 * groups(FOUR, 20, 1))

    def test_tiny_differences_are_named_and_not_taken_for_duplicates(self, estimator):
        with pytest.raises(ValueError, match="values too small"):
            estimator(3, random_state=0).fit(column(0, 0, 1e-170, 1e-170, 1, 1))

    def test_weights_that_vanish_are_named_if_a_cluster_needs_them(self, estimator):
        X, weights = column(0, 0, 5, 5, 9, 9), np.repeat([1e300, 1e-300, 1e-300], 2)
        with pytest.raises(ValueError, match=r"too wide a range.*first in row 2"):
            estimator(3, random_state=0).fit(X, sample_weight=weights)
        weights[2:4] = 1e299
        centers = estimator(2, random_state=0).fit(X, sample_weight=weights).cluster_centers_
        assert_allclose(sorted(centers.ravel()), [0, 5], atol=1e-9)


def test_tiny_given_centres_are_named():
    X = column(0, 1e-170, 9e-170, 1e-169)
    model = KMeans(2)
    model.cluster_centers_ = X[::3]
    for call in (model.predict, MiniBatchKMeans(2, init=X[::3]).partial_fit):
        with pytest.raises(ValueError, match="values too small"):
            call(X)


@pytest.mark.parametrize("shape", [(20_000, 5), (10_000, 2)])
def test_an_outlier_ends_no_seed_early(shape):
    X = rng().random(shape)
    X[7] = 99_999
    for seed in range(20):
        default, patient = (KMeans(20, tol=t, random_state=seed).fit(X) for t in (1e-4, 0))
        assert default.inertia_ < 1.02 * patient.inertia_


def test_tiny_distances_keep_their_digits_where_no_square_is_the_result():
    X, labels = groups(FOUR, 20, 1), np.arange(80) % 4
    assert_allclose(silhouette_score(1e-200 * X, labels), silhouette_score(X, labels))
    assert_groups(KMedoids(4, metric="manhattan", random_state=0).fit_predict(1e-200 * X), 4)


@pytest.mark.parametrize("weight", [1e305, 1e-320])
@pytest.mark.parametrize("estimator", ON_DASK)
def test_chunks_take_weights_of_any_scale(estimator, weight):
    X = da.from_array(groups(FOUR, 2500, 0.01), chunks=(3000, 3))
    plain, weighted = (estimator(4, random_state=0).fit(X, sample_weight=w) for w in (None, weight))
    assert_groups(weighted.labels_.compute(), 4)
    assert_allclose(weighted.cluster_centers_, plain.cluster_centers_, atol=1e-9)
