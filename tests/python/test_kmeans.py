import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning

import oracles
from effclust import KMeans, k_means, kmeans_plusplus
from recipes import (
    FOUR,
    assert_consistent,
    assert_exact_groups,
    column,
    groups,
    rng,
)

ALGORITHMS = ["auto", "lloyd", "elkan"]
SHAPES = [
    (1, 1, 1),
    (500, 1, 7),
    (300, 5, 1),
    (40, 3, 40),
    (3000, 2, 300),
    (900, 9, 17),
    (5000, 17, 33),
    (2500, 37, 150),
    (700, 131, 65),
]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("n", "d", "k"), SHAPES)
def test_every_algorithm_and_thread_count_follows_a_plain_lloyd(n, d, k, dtype):
    X = (rng().standard_normal((n, d)) + 2 * rng(2).integers(0, 3, (n, 1))).astype(dtype)
    centers, labels, n_iter = oracles.lloyd(X, X[:k], max_iter=12)
    fits = [
        KMeans(k, init=X[:k], max_iter=12, tol=0, algorithm=algorithm, n_threads=threads).fit(X)
        for algorithm in ALGORITHMS
        for threads in (1, 3)
    ]
    assert_array_equal(fits[0].labels_, labels)
    assert_allclose(fits[0].cluster_centers_, centers, atol=20 * np.finfo(dtype).eps)
    for fit in fits:
        assert (fit.n_iter_, fit.inertia_) == (n_iter, fits[0].inertia_)
        assert_array_equal(fit.labels_, labels)
        assert_array_equal(fit.cluster_centers_, fits[0].cluster_centers_, strict=True)


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2, 1])
@pytest.mark.parametrize("max_iter", [1, 300])
@pytest.mark.parametrize("weighted", [False, True])
def test_stops_where_scikit_learn_does(tol, max_iter, weighted):
    X = rng().standard_normal((1500, 6)) * np.arange(1, 7)
    weights = rng().exponential(size=len(X)) if weighted else None
    options = {"init": X[:9], "n_init": 1, "tol": tol, "max_iter": max_iter}
    ours = KMeans(9, **options).fit(X, sample_weight=weights)
    theirs = cluster.KMeans(9, **options).fit(X, sample_weight=weights)
    assert ours.n_iter_ == theirs.n_iter_
    assert_array_equal(ours.labels_, theirs.labels_, strict=True)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)
    assert_allclose(ours.inertia_, theirs.inertia_)
    assert_allclose(ours.score(X, sample_weight=weights), theirs.score(X, sample_weight=weights))


def test_takes_scikit_learns_parameters_and_defaults():
    theirs = cluster.KMeans().get_params() | {"algorithm": "auto"}
    assert theirs.items() <= KMeans().get_params().items()


@pytest.mark.parametrize(
    ("X", "k"),
    [
        (
            groups(
                np.add([-33.87, 151.21], 0.01 * np.array([[0, 0], [1, 0], [0, 1], [1, 1], [2, 2]])),
                200,
                2e-5,
                "f4",
            ),
            5,
        ),
        (groups(1.7e9 + column(0, 5, 10, 15), 200, 0.005), 4),
        (groups(column(-10001, -9999, 9999, 10001), 200, 0.002, "f4"), 4),
        (groups(FOUR * 1e30, 50, 1e28, "f4"), 4),
        (groups(FOUR * 1e-30, 50, 1e-32, "f4"), 4),
        (groups(FOUR * 1e148, 50, 1e146), 4),
        (groups(FOUR * 1e-140, 50, 1e-142), 4),
    ],
)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_groups_are_exact_at_any_offset_and_scale(X, k, algorithm):
    for seed in range(5):
        model = KMeans(k, algorithm=algorithm, random_state=seed).fit(X)
        assert_exact_groups(model, X)
        assert_allclose(model.transform(X), cdist(X, model.cluster_centers_), rtol=1e-6)


def test_long_float32_sums_keep_their_digits():
    X = np.tile(column(-0.3, 0.3, 99.7, 100.3).astype("f4"), (1_000_000, 1))
    model = KMeans(2, init=column(1, 90)).fit(X)
    assert_allclose(model.cluster_centers_, column(0, 100), atol=1e-4)
    assert_allclose(model.inertia_, 1e6 * np.square(X[:4] - column(0, 0, 100, 100)).sum(), 1e-6)


@pytest.mark.parametrize("place", [0, -1])
def test_an_outlier_that_passes_through_a_cluster_leaves_no_trace(place):
    X = groups(column(0, 10), 50, 0.1)
    X[place] = 1e17
    init = column(0, 10, -1e18)
    model = KMeans(3, init=init, max_iter=1).fit(X)
    assert_allclose(model.cluster_centers_, oracles.lloyd(X, init, max_iter=1)[0], rtol=1e-12)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_thread_count_changes_no_bit(dtype):
    X = rng().standard_normal((20_000, 10)).astype(dtype)
    first, *others = (KMeans(12, max_iter=20, random_state=0, n_threads=n) for n in (1, 2, 3, 8))
    assert_consistent(first.fit(X), X)
    for other in others:
        assert other.fit(X).inertia_ == first.inertia_
        assert_array_equal(other.labels_, first.labels_)
        assert_array_equal(other.cluster_centers_, first.cluster_centers_)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
class TestEmptyClusters:
    def test_take_distinct_rows(self, algorithm):
        X = column(3, 0, 4, 3, 0, 3)
        model = KMeans(3, init=column(3, -3, 8), algorithm=algorithm).fit(X)
        assert_array_equal(model.cluster_centers_[model.labels_], X)
        assert model.inertia_ == 0

    def test_take_no_row_of_weight_zero(self, algorithm):
        model = KMeans(2, init=column(5, -99), algorithm=algorithm)
        model.fit(column(0, 1, 10, 11, 500), sample_weight=[1, 1, 1, 1, 0])
        assert sorted(model.cluster_centers_.ravel()) == [0.5, 10.5]
        assert model.inertia_ == 1

    @pytest.mark.parametrize("init", ["k-means++", "random"])
    def test_stay_with_a_warning_if_rows_run_out(self, algorithm, init):
        X = np.tile([[0.1, 0.7], [5.3, 0.2], [0.9, 9.1]], (40, 1))
        with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
            model = KMeans(5, init=init, tol=0, algorithm=algorithm, random_state=0).fit(X)
        assert np.isfinite(model.cluster_centers_).all()
        assert_array_equal(model.cluster_centers_[model.labels_], X)
        assert model.n_iter_ <= 10

    def test_are_all_filled_among_heavy_tails(self, algorithm):
        X = rng().standard_normal((800, 2)) ** 5
        init = np.vstack([X[:25], 1e4 + X[:5]])
        model = KMeans(30, init=init, tol=0, max_iter=1000, algorithm=algorithm).fit(X)
        assert_array_equal(model.labels_, oracles.lloyd(X, init, max_iter=1000)[1])
        means = [X[model.labels_ == c].mean(axis=0) for c in range(30)]
        assert_allclose(model.cluster_centers_, means, atol=1e-12)
        assert_consistent(model, X)


def test_an_unfinished_fit_is_consistent():
    X = rng().random((2000, 4))
    options = {"n_init": 5, "max_iter": 2, "random_state": 0}
    model = KMeans(15, **options).fit(X)
    assert_consistent(model, X)
    assert model.score(X) == -model.inertia_
    centers, labels, inertia, n_iter = k_means(X, 15, return_n_iter=True, **options)
    assert_array_equal(centers, model.cluster_centers_)
    assert_array_equal(labels, model.labels_)
    assert (inertia, n_iter) == (model.inertia_, 2)


def test_more_starts_never_do_worse():
    X = rng().random((500, 2))
    losses = [KMeans(20, n_init=n, random_state=0).fit(X).inertia_ for n in (1, 4, 30)]
    assert losses[0] >= losses[1] >= losses[2] < losses[0]


def test_tiny_weights_draw_no_centre():
    X = column(2, 3, 20, 21, 900, 901)
    for seed in range(20):
        model = KMeans(2, random_state=seed).fit(X, sample_weight=[1, 1, 1, 1, 1e-12, 1e-12])
        assert_allclose(sorted(model.cluster_centers_.ravel()), [2.5, 20.5], rtol=1e-9)
        _, rows = kmeans_plusplus(X, 4, sample_weight=[1, 1, 1, 1, 0, 0], random_state=seed)
        assert sorted(rows) == [0, 1, 2, 3]


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_draws_depend_on_neither_dtype_nor_the_weights_scale(init):
    X = groups(rng().uniform(-50, 50, (9, 30)), 40, 0.1, "f4")

    def labels(X, weights=None):
        return KMeans(9, init=init, random_state=3).fit_predict(X, sample_weight=weights)

    for other in (labels(X.astype("f8")), *(labels(X, w) for w in (1, 0.3, 1e300, 1e-300))):
        assert_array_equal(other, labels(X))


def test_seeding_draws_by_weighted_squared_distance():
    X, weights = column(0, 1, 3), np.array([1e9, 2, 1])
    options = {"sample_weight": weights, "n_local_trials": 1}
    seconds = [kmeans_plusplus(X, 2, random_state=s, **options)[1][1] for s in range(2000)]
    assert np.mean(np.equal(seconds, 2)) == pytest.approx(9 / 11, abs=0.03)


@pytest.mark.parametrize("d", [2, 40])
def test_with_enough_trials_each_seed_is_the_best_possible(d):
    X = groups(rng().standard_normal((6, d)), 10, 0.4)
    squares = cdist(X, X, "sqeuclidean")
    centers, rows = kmeans_plusplus(X, 5, n_local_trials=3000, random_state=0)
    assert_array_equal(centers, X[rows])
    for i in range(1, 5):
        losses = np.minimum(squares, squares[rows[:i]].min(axis=0)).sum(axis=1)
        assert losses[rows[i]] == pytest.approx(losses.min())


def test_seeding_is_as_good_as_scikit_learns():
    X = load_digits().data

    def loss(function):
        starts = (function(X, 30, random_state=seed)[0] for seed in range(20))
        return np.mean([cdist(X, start, "sqeuclidean").min(axis=1).sum() for start in starts])

    assert loss(kmeans_plusplus) == pytest.approx(loss(cluster.kmeans_plusplus), rel=0.02)


def test_init_may_be_a_list_a_numpy_string_or_a_callable():
    X, calls = groups(FOUR, 20, 0.01), []

    def first_rows(X, n_clusters, random_state):
        calls.append(random_state.randint(10**9))
        return X[:n_clusters]

    for init in (FOUR.tolist(), np.str_("k-means++"), first_rows):
        assert_exact_groups(KMeans(4, init=init, random_state=0).fit(X), X)
    assert len(set(calls)) == 10


def test_given_centres_run_once_and_stay_the_callers():
    init = FOUR.astype("f8")
    with pytest.warns(RuntimeWarning, match="only one init"):
        model = KMeans(4, init=init, n_init=3).fit(FOUR)
    assert not np.shares_memory(model.cluster_centers_, init)


def test_predict_and_transform_use_the_centres_as_they_are_now():
    model = KMeans(2, random_state=0).fit(column(0, 1, 10, 11))
    model.cluster_centers_ = column(4, 2)
    model.cluster_centers_.flags.writeable = False
    assert model.predict(column(0, 3, 9)).tolist() == [1, 0, 0]
    assert model.transform(column(2, 9)).tolist() == [[2, 0], [5, 7]]
    assert model.get_feature_names_out().tolist() == ["kmeans0", "kmeans1"]


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"n_clusters": 12}, np.eye(9), "n_samples=9 should be >= n_clusters=12"),
        ({"init": np.eye(3)}, np.eye(3), "does not match the number of clusters 2"),
        ({"init": np.eye(2)}, np.eye(3), "does not match the number of features"),
        ({"init": column(0, np.nan)}, column(1, 2), "init contains NaN"),
        ({"init": column(0, 1e100)}, column(1, 2).astype("f4"), "precision of X"),
        ({"tol": -1}, np.eye(3), "'tol' parameter"),
        ({"n_threads": 0}, np.eye(3), "'n_threads' parameter"),
        ({"algorithm": "elkan", "n_clusters": 10**6}, np.zeros((10**6, 1)), 'algorithm="auto"'),
    ],
)
def test_refusals_name_their_cause(options, X, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**{"n_clusters": 2, "init": "random", **options}).fit(X)
