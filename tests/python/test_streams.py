"""`partial_fit`: the centres stand for all the rows seen, in whatever order they came."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs
from sklearn.preprocessing import normalize

from effclust import KMeans, MiniBatchKMeans, clustering_accuracy
from recipes import FOUR, assert_consistent, assert_groups, column, groups, rng

FIVE = np.array([[0, 0], [100, 0], [0, 100], [100, 100], [50, 200]])


def stream(model, X, size, weights=None):
    for first in range(0, X.shape[0], size):
        rows = slice(first, first + size)
        model.partial_fit(X[rows], sample_weight=None if weights is None else weights[rows])
    return model


def sorted_by(keys, X):
    return X[np.argsort(keys, kind="stable")]


def widened(X, columns):
    """As sparse rows, with the columns spread among many empty ones."""
    X = sparse.csr_array(X)
    spread = X.indices * (columns // X.shape[1])
    return sparse.csr_array((X.data, spread, X.indptr), shape=(X.shape[0], columns))


FORMS = {
    "dense": np.asarray,
    "float32": np.float32,
    "sparse": sparse.csr_array,
    "wide": lambda X: widened(X, 30_000),
    "wide float32": lambda X: widened(np.float32(X), 30_000),
}


@pytest.mark.parametrize("size", [7, 200, 3000])
@pytest.mark.parametrize("form", FORMS)
def test_groups_that_come_one_after_another_each_get_a_centre(form, size):
    rows = 2000 if size > 7 else 140
    truth = np.arange(5 * rows) // rows
    X = FORMS[form](sorted_by(np.arange(5 * rows) % 5, groups(FIVE, rows, 1)))
    for seed in range(3):
        model = stream(MiniBatchKMeans(5, random_state=seed), X, size)
        assert clustering_accuracy(truth, model.predict(X)) == 1
        assert -model.score(X) < 1.01 * KMeans(5, random_state=0).fit(X).inertia_


def sorted_uniform(columns):
    X = rng().random((20_000, columns))
    return sorted_by(X[:, 0], X)


def sorted_blobs():
    X, y = make_blobs(20_000, 8, centers=40, random_state=0)
    return sorted_by(y, X)


ORDERED = {
    "a line": (lambda: sorted_uniform(1), 10, 100),
    "a square": (lambda: sorted_uniform(2), 20, 200),
    "a cube": (lambda: sorted_uniform(3), 30, 500),
    "twenty columns": (lambda: sorted_uniform(20), 10, 200),
    "a plane in 100 columns": (lambda: sorted_uniform(2) @ rng().random((2, 100)), 20, 200),
    "more groups than centres": (sorted_blobs, 15, 100),
    "a drift": (lambda: rng().standard_normal((20_000, 4)) + np.c_[:30:20_000j], 10, 200),
    "a random walk": (lambda: rng().standard_normal((20_000, 3)).cumsum(axis=0), 25, 100),
    "digits": (lambda: sorted_by(load_digits().target, load_digits().data), 10, 50),
}


@pytest.mark.parametrize("name", ORDERED)
def test_an_ordered_stream_ends_within_a_twentieth_of_a_full_fit(name):
    make, k, size = ORDERED[name]
    X = make()
    full = np.mean([KMeans(k, random_state=seed).fit(X).inertia_ for seed in range(3)])
    for seed in range(3):
        assert -stream(MiniBatchKMeans(k, random_state=seed), X, size).score(X) < 1.05 * full


@pytest.mark.parametrize("size", [1, 500])
def test_a_small_group_that_comes_last_gets_a_centre(size):
    model = stream(MiniBatchKMeans(5, random_state=0), groups(FOUR, 5000, 1), 1000)
    stream(model, groups([[300, 300, 300]], 3, 1), size)
    assert model.transform([[300, 300, 300], *FOUR]).min(axis=1).max() < 3


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_topic_that_comes_late_gets_a_centre(metric):
    random, truth = rng(), np.arange(2400) // 400
    words = 2000 * truth[:, None] + np.sort(
        random.permuted(np.indices((2400, 200))[1], axis=1)[:, :30]
    )
    X = normalize(
        sparse.csr_array((np.ones(words.size), words.ravel(), 30 * np.arange(2401)), (2400, 2**16))
    )
    for seed in range(3):
        model = stream(MiniBatchKMeans(6, metric=metric, random_state=seed), X, 200)
        assert clustering_accuracy(truth, model.predict(X)) > 0.99


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_late_group_gets_a_centre_though_noise_hides_each_of_its_rows(metric):
    truth = np.arange(8000) // 1000
    X = 0.35 * rng(2).standard_normal((8, 400))[truth] + rng().standard_normal((8000, 400))
    for seed in range(3):
        model = stream(MiniBatchKMeans(8, metric=metric, random_state=seed), X, 250)
        assert clustering_accuracy(truth, model.predict(X)) > 0.99


@pytest.mark.parametrize("ratio", [0, 0.01])
@pytest.mark.parametrize("scale", [1e-310, 1, 1e300])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", ["dense", "sparse", "wide"])
def test_where_no_row_changes_cluster_a_centre_is_its_rows_weighted_mean(
    form, metric, scale, ratio
):
    centers = 50 * np.eye(4) + 3
    X, weights = groups(centers, 300, 1), rng().integers(0, 5, 1200) * np.repeat([1, 30, 2], 400)
    init = sparse.csr_array(FORMS[form](centers)).toarray()
    model = MiniBatchKMeans(4, init=init, metric=metric, reassignment_ratio=ratio)
    stream(model, FORMS[form](X), 130, scale * weights)
    rows = normalize(X) if metric == "cosine" else X
    means = np.array([np.average(rows[g::4], axis=0, weights=weights[g::4]) for g in range(4)])
    expected = FORMS[form](normalize(means) if metric == "cosine" else means)
    assert_allclose(model.cluster_centers_, sparse.csr_array(expected).toarray(), rtol=1e-11)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_stream_goes_on_from_a_fit(metric):
    X = groups(50 * np.eye(4), 300, 1)
    model = MiniBatchKMeans(4, metric=metric, random_state=0).fit(X[:1000]).partial_fit(X[1000:])
    whole = KMeans(4, metric=metric, init=model.cluster_centers_).fit(X)
    assert_allclose(model.cluster_centers_, whole.cluster_centers_, rtol=1e-10)


def test_float32_centres_keep_moving_far_from_the_origin():
    X = np.float32(1e4 + np.r_[np.zeros((2000, 1)), np.ones((2000, 1))])
    X[::2] += 500
    model = stream(MiniBatchKMeans(2, init=column(1e4, 10_500)), X, 2)
    assert_allclose(model.cluster_centers_, column(10_000.5, 10_500.5), atol=2e-3, rtol=0)


def test_given_centres_take_one_row_at_a_time_and_keep_their_order():
    X = groups(FOUR, 50, 1)
    model = stream(MiniBatchKMeans(4, init=FOUR + 5), X[[0, 4, 8, *range(1, 40, 2), 2]], 1)
    assert_array_equal(model.predict(FOUR), range(4))
    assert_allclose(model.cluster_centers_[0], X[[0, 4, 8]].mean(axis=0))


def test_centres_set_by_hand_are_where_a_stream_goes_on_from():
    model = MiniBatchKMeans(2)
    model.cluster_centers_ = [[0], [10]]
    assert model.partial_fit(column(1, 9, 11)).cluster_centers_.tolist() == [[1], [10]]
    assert model.n_features_in_ == 1

    model = stream(MiniBatchKMeans(4, init=FOUR), groups(FOUR, 100, 1), 100)
    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert_array_equal(model.partial_fit(FOUR).labels_, [3, 2, 1, 0])


def test_the_state_stays_bounded():
    X = rng().standard_normal((200_000, 3)).cumsum(axis=0)
    model = MiniBatchKMeans(10, random_state=0)
    sizes = [len(pickle.dumps(model.partial_fit(batch))) for batch in np.split(X, 400)]
    assert max(sizes) < 20_000


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_stream_can_be_pickled_and_resumed_on_any_threads(dtype):
    X = sorted_uniform(5).astype(dtype)
    whole, resumed = (MiniBatchKMeans(12, random_state=0, n_threads=n) for n in (1, 2))
    for batch in np.split(X, [100, 101, 103, 700, 1500, 9000]):
        assert_consistent(whole.partial_fit(batch), batch)
        resumed = pickle.loads(pickle.dumps(resumed.partial_fit(batch)))
    assert_array_equal(resumed.cluster_centers_, whole.cluster_centers_)
    assert whole.partial_fit(np.ones((1, 5), int)).cluster_centers_.dtype == dtype
    assert whole.n_steps_ == 8


def test_a_refused_batch_and_an_earlier_copy_are_left_as_they_were():
    model = MiniBatchKMeans(4, random_state=0).partial_fit(groups(FOUR, 50, 1))
    before, earlier = pickle.dumps(model), copy.copy(model)
    with pytest.raises(ValueError, match="NaN, first in row 1"):
        model.partial_fit([[0, 0, 0], [np.nan, 0, 0]])
    with pytest.raises(ValueError, match="total weight overflows"):
        model.partial_fit(FOUR, sample_weight=1e308)
    assert pickle.dumps(model) == before
    model.partial_fit(FOUR + 500)
    assert pickle.dumps(earlier) == before


def test_duplicate_centres_move_apart_unless_told_not_to():
    X, init = groups(FOUR, 5, 0.01), np.zeros((4, 3))
    assert_groups(MiniBatchKMeans(4, init=init).partial_fit(X).labels_, 4)
    still = MiniBatchKMeans(4, init=init, reassignment_ratio=0).partial_fit(X)
    assert not still.cluster_centers_[1:].any()


def test_a_group_that_is_no_longer_seen_keeps_its_centre():
    model = MiniBatchKMeans(5, random_state=0)
    model.partial_fit(np.vstack([groups(FOUR, 200, 0.01), groups([[1e4, 0, 0]], 5, 0.01)]))
    stream(model, groups(FOUR, 20_000, 0.01), 1000)
    assert model.transform([[1e4, 0, 0]]).min() < 0.1


@settings(max_examples=200)
@given(
    form=st.sampled_from([*FORMS]),
    metric=st.sampled_from(["euclidean", "cosine"]),
    k=st.integers(1, 9),
    columns=st.integers(1, 20),
    levels=st.sampled_from([1, 2, 100]),
    sizes=st.lists(st.sampled_from([1, 2, 9, 300]), max_size=6),
    seed=st.integers(0, 1000),
)
def test_any_small_stream_is_consistent(form, metric, k, columns, levels, sizes, seed):
    random, model = rng(seed), MiniBatchKMeans(k, metric=metric, random_state=seed)
    for size in [k, *sizes]:
        X = FORMS[form](1.0 * random.integers(-levels // 2, levels, (size, columns)))
        weights = np.r_[1, random.integers(3, size=size - 1)]
        model.partial_fit(X, sample_weight=weights)
        assert np.isfinite(model.cluster_centers_).all()
        assert_array_equal(model.labels_, model.predict(X))
        assert_allclose(model.inertia_, -model.score(X, sample_weight=weights), rtol=1e-7)


@pytest.mark.parametrize(("k", "ratio", "width"), [(2, 0, 1), (1, 0.01, 1), (2, 0.01, 5000)])
def test_float32_centres_take_in_steps_below_their_last_digit(k, ratio, width):
    start = np.float32(column(1000, 0)[:k] * np.ones(width))
    model = MiniBatchKMeans(k, init=start, reassignment_ratio=ratio)
    model.partial_fit(np.tile(start, (20, 1)), sample_weight=2500)
    stream(model, np.tile(start[0] + 1, (200, 1)), 1)
    assert_allclose(model.cluster_centers_[0], 1000 + 200 / 50_200, atol=1e-4, rtol=0)


def test_a_seed_without_weight_does_not_wait_for_rows():
    model = MiniBatchKMeans(3, random_state=0)
    model.partial_fit(column(0, 1000, 2000, 1), sample_weight=[1, 0, 0, 1])
    model.partial_fit(column(10, 11, 20, 21))
    assert_allclose(sorted(model.cluster_centers_.ravel()), [0.5, 10.5, 20.5])


def test_a_drifting_stream_of_wide_dense_rows_ends_near_a_full_fit():
    X = np.outer(np.linspace(0, 100, 1500), rng().random(5000))
    model = stream(MiniBatchKMeans(10, random_state=0), X, 50)
    assert -model.score(X) < 1.05 * KMeans(10, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("offset", [1.7e9, 1e40])
def test_a_float32_stream_widens_for_rows_that_float32_would_round(offset):
    model = MiniBatchKMeans(3, random_state=0).partial_fit(np.float32(column(0, 0.1, 0.2)))
    later = offset * column(1, 1 + 1e-8)
    model.partial_fit(np.tile(later, (50, 1)))
    assert_allclose(np.sort(model.cluster_centers_, axis=0)[1:], later, rtol=1e-12)
