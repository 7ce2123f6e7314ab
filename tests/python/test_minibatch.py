import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster
from sklearn.datasets import load_digits

from effclust import KMeans, MiniBatchKMeans
from recipes import FOUR, assert_consistent, assert_groups, column, groups, rng

RARE = np.vstack(
    [groups([[0, 0], [100, 0], [0, 100]], 30_000, 0.01), groups([[1e4, 0], [0, 1e4]], 5, 0.01)]
)


def test_takes_scikit_learns_parameters_and_defaults():
    assert cluster.MiniBatchKMeans().get_params().items() <= MiniBatchKMeans().get_params().items()


@pytest.mark.parametrize("k", range(6, 19))
def test_every_cluster_is_used(k):
    X = rng().standard_normal((18, 3))
    for seed in range(5):
        model = MiniBatchKMeans(k, batch_size=4 + 1020 * (seed % 2), random_state=seed).fit(X)
        assert len(set(model.labels_)) == k
        assert_consistent(model, X)


@pytest.mark.parametrize("seed", range(10))
def test_rare_distant_groups_are_found(seed):
    model = MiniBatchKMeans(5, random_state=seed).fit(RARE)
    expected = [[0, 0], [100, 0], [0, 100], [1e4, 0], [0, 1e4]]
    assert_allclose(model.cluster_centers_[model.labels_[[0, 1, 2, -2, -1]]], expected, atol=0.05)


def test_a_given_centre_on_a_rare_group_stays():
    init = RARE[[0, 1, 2, -2, -1]]
    model = MiniBatchKMeans(5, init=init, max_no_improvement=None, max_iter=3).fit(RARE)
    assert_allclose(model.cluster_centers_, init, atol=0.05)


@pytest.mark.parametrize(
    ("X", "k"),
    [
        (load_digits().data, 10),
        (rng().random((40_000, 5)), 40),
        (rng().random((9000, 2)), 3),
        (rng().standard_t(2, (60_000, 20)), 60),
    ],
)
def test_the_default_fit_is_within_a_hundredth_of_full_kmeans(X, k):
    def mean_inertia(estimator):
        return np.mean([estimator(k, random_state=seed).fit(X).inertia_ for seed in range(10)])

    assert mean_inertia(MiniBatchKMeans) < 1.01 * mean_inertia(KMeans)


@pytest.mark.parametrize("batch_size", [1, 30, 100, 5000])
@pytest.mark.parametrize("width", [3, 9000])
def test_steps_and_epochs_are_counted_as_scikit_learn_does(batch_size, width):
    X = rng().random((100, width))
    model = MiniBatchKMeans(3, batch_size=batch_size, max_iter=7, max_no_improvement=None).fit(X)
    batch_size = min(batch_size, 100)
    assert (model.n_steps_, model.n_iter_) == (700 // batch_size, 7)
    assert type(model.n_steps_) is type(model.n_iter_) is int
    early = model.set_params(tol=1e9).fit(X)
    assert early.n_iter_ == math.ceil(early.n_steps_ * batch_size / 100) == 1


def test_draws_depend_on_neither_threads_nor_dtype_nor_the_weights_scale():
    X = groups(rng().uniform(-50, 50, (9, 30)), 2000, 0.1, "f4")
    first = MiniBatchKMeans(9, random_state=3, n_threads=1).fit(X)
    model = MiniBatchKMeans(9, random_state=3, n_threads=3)
    assert_array_equal(model.fit(X, sample_weight=1).cluster_centers_, first.cluster_centers_)
    assert_array_equal(model.fit_predict(X, sample_weight=0.3), first.labels_)
    assert_array_equal(model.fit_predict(X.astype("f8")), first.labels_)


def test_rows_of_weight_zero_move_nothing():
    model = MiniBatchKMeans(2, random_state=0).fit(column(0, 10, 999), sample_weight=[1, 2, 0])
    assert (sorted(model.cluster_centers_.ravel()), model.inertia_) == ([0, 10], 0)


def test_labels_are_left_out_on_request():
    model = MiniBatchKMeans(4, compute_labels=False, random_state=0)
    assert_groups(model.fit_predict(groups(FOUR, 50, 0.01)), 4)
    assert not hasattr(model, "labels_")


def test_kept_codes_of_wide_rows_change_no_result():
    # As bytes, the rows leave no room to keep codes.
    X = (20 * rng().standard_normal((4000, 3)) @ rng(1).random((3, 300)) + 128).clip(0, 255)
    afresh, kept = (
        MiniBatchKMeans(60, max_iter=5, random_state=0).fit(X.astype("u1").astype(dtype))
        for dtype in ("u1", "f4")
    )
    assert_array_equal(kept.cluster_centers_, afresh.cluster_centers_)
    assert_array_equal(kept.labels_, afresh.labels_)
