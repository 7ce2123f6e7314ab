import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances

import oracles
from effclust import KMedoids, silhouette_score
from recipes import FOUR, assert_groups, column, groups, rng

METHODS = ["fasterpam", "pam", "alternate", "sampled"]
METRICS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine"]
LINE = column(0, 1, 5, 100, 102, 103)


def asymmetric(n, seed):
    return rng(seed).random((n, n)) * (1 - np.eye(n))


@pytest.mark.parametrize("k", [1, 2, 6])
@pytest.mark.parametrize("seed", range(3))
def test_pam_matches_brute_force(k, seed):
    D, weights = asymmetric(53, seed), rng(seed).exponential(size=53)
    model = KMedoids(k, method="pam", metric="precomputed").fit(D, sample_weight=weights)
    assert model.medoid_indices_.tolist() == oracles.pam(D, k, weights)


@pytest.mark.parametrize("k", [1, 2, 9])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_no_swap_improves_fasterpam(k, dtype):
    D, weights = asymmetric(301, k).astype(dtype), rng().exponential(size=301)
    model = KMedoids(k, metric="precomputed", random_state=0).fit(D, sample_weight=weights)
    assert oracles.best_swap(D, list(model.medoid_indices_), weights)[0] >= model.inertia_ - 1e-9
    assert_array_equal(model.predict(D), model.labels_)
    assert_array_equal(model.transform(D[:5]), D[:5, model.medoid_indices_], strict=True)


def test_the_alternating_method_ends_on_each_clusters_most_central_row():
    X = rng().random((400, 3))
    model = KMedoids(7, method="alternate", random_state=0).fit(X)
    for cluster, medoid in enumerate(model.medoid_indices_):
        rows = np.flatnonzero(model.labels_ == cluster)
        assert rows[cdist(X[rows], X[rows]).sum(axis=0).argmin()] == medoid


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("metric", [*METRICS, "canberra", "mahalanobis", "correlation"])
@pytest.mark.parametrize("method", METHODS)
def test_labels_and_loss_are_true_in_every_metric(method, metric, dtype):
    X = rng().standard_normal((3000 if method == "sampled" else 600, 11)).astype(dtype)
    model = KMedoids(5, method=method, metric=metric, random_state=0).fit(X)
    extra = {"VI": np.linalg.inv(np.cov(X.T))} if metric == "mahalanobis" else {}
    D = cdist(X, X[model.medoid_indices_], metric.replace("manhattan", "cityblock"), **extra)
    assert_array_equal(model.labels_, D.argmin(axis=1))
    assert_array_equal(model.predict(X[:9]), model.labels_[:9])
    assert_allclose(model.transform(X), D, rtol=1e-5, atol=1e-6)
    assert_allclose([model.inertia_, -model.score(X)], D.min(axis=1).sum())


def test_a_function_is_a_metric():
    model = KMedoids(2, metric=lambda a, b: abs(a - b).sum(), random_state=0).fit(LINE)
    assert (sorted(model.medoid_indices_), model.inertia_) == ([1, 4], 8)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(5))
def test_rows_on_a_line(method, seed):
    model = KMedoids(2, method=method, random_state=seed).fit(LINE)
    order = np.argsort(model.medoid_indices_)
    assert (model.medoid_indices_[order].tolist(), model.inertia_) == ([1, 4], 8)
    assert_array_equal(model.predict(column(90, -4)), order[::-1])
    assert model.transform(column(90, -4))[:, order].tolist() == [[89, 12], [5, 106]]
    model.fit(LINE, sample_weight=[1, 1, 9, 7, 1, 1])
    assert (sorted(model.medoid_indices_), model.inertia_) == ([2, 3], 14)


@pytest.mark.parametrize("init", ["auto", "random", "build", [0, 1, 2, 3, 4]])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("method", METHODS)
def test_duplicates_do_not_share_medoids(method, metric, init):
    X = np.repeat(np.eye(5), [200, 50, 3, 1, 1], 0)
    model = KMedoids(5, method=method, metric=metric, init=init, random_state=0).fit(X)
    assert_array_equal(model.labels_[model.medoid_indices_], range(5))
    assert model.inertia_ == 0


@pytest.mark.parametrize("method", METHODS)
def test_too_few_distinct_rows_warn(method):
    with pytest.warns(ConvergenceWarning, match=r"\(2\)"):
        model = KMedoids(4, method=method, random_state=0).fit(column(1, 1, 1, 5, 5))
    assert (len(set(model.medoid_indices_)), model.inertia_) == (4, 0)


@pytest.mark.parametrize("method", ["fasterpam", "pam", "alternate"])
def test_integer_weights_equal_repeated_rows(method):
    X, weights = rng().random((700, 4)), rng().integers(0, 4, 700)
    weights[:6] = 1
    options = {"method": method, "init": range(6)}
    weighted = KMedoids(6, **options).fit(X, sample_weight=weights)
    repeated = KMedoids(6, **options).fit(np.repeat(X, weights, axis=0))
    assert_array_equal(weighted.cluster_centers_, repeated.cluster_centers_)
    assert_allclose(weighted.inertia_, repeated.inertia_)


def test_sampling_finds_rare_groups_and_nearly_the_best_loss():
    X = np.vstack([groups(FOUR, 8000, 1.0), groups([[1e4, 0, 0], [0, 1e4, 0]], 3, 1.0)])
    for seed in range(3):
        assert_groups(KMedoids(6, random_state=seed).fit(X).labels_[:-6], 4)
    X = rng().random((6000, 5))
    sampled, full = (KMedoids(10, method=m, random_state=0).fit(X) for m in ("sampled", "auto"))
    assert sampled.inertia_ < 1.01 * full.inertia_


def test_under_the_cosine_rows_of_zeros_are_at_distance_one():
    X = np.array([[0, 0], [0, 0], [1, 0], [2, 0], [0, 3.0]])
    model = KMedoids(2, metric="cosine", init=[2, 4], max_iter=0).fit(X)
    assert_array_equal(model.transform(X), pairwise_distances(X, X[[2, 4]], metric="cosine"))
    assert (model.labels_.tolist(), model.inertia_) == ([0, 0, 0, 0, 1], 2)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"metric": "precomputed"}, np.ones((3, 4)), "must be square"),
        ({"metric": "precomputed"}, -np.eye(3), "Negative values"),
        ({"metric": "precomputed"}, np.full((3, 3), np.inf), "infinity"),
        ({"metric": "nonsense"}, np.eye(3), "nonsense"),
        ({"init": [0, 0]}, np.eye(3), "more than once"),
        ({"init": [0, 3]}, np.eye(3), "row 3"),
        ({"init": np.eye(2, 3)}, np.eye(3), "row numbers"),
        ({"method": "fasterpam"}, np.zeros((10**6, 1)), r'8000.00 GB.*method="sampled"'),
    ],
)
def test_refusals_name_their_cause(options, X, message):
    with pytest.raises(ValueError, match=message):
        KMedoids(2, **options).fit(X)


ROWS = groups(FOUR, 20, 1)
DISTANCES = cdist(ROWS, ROWS)


@pytest.mark.parametrize("matrix", [np.exp(-DISTANCES / 10), 1 / (1 + DISTANCES), 200 - DISTANCES])
def test_similarities_are_refused(matrix):
    with pytest.raises(ValueError, match="similarities, not distances"):
        KMedoids(4, metric="precomputed").fit(matrix)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (DISTANCES[:, rng().permutation(80)], "another order"),
        (rng().random((80, 80)), "features"),
        (np.exp(-DISTANCES / 10) - np.eye(80), "may hold similarities"),
        (np.triu(DISTANCES), "one triangle"),
        (np.tril(DISTANCES), "one triangle"),
        (DISTANCES * (DISTANCES < 3), "graph of neighbours"),
    ],
)
@pytest.mark.filterwarnings("ignore:Number of distinct")
def test_other_matrices_that_are_not_distances_are_told(matrix, cause):
    with pytest.warns(UserWarning, match=cause):
        KMedoids(2, metric="precomputed", random_state=0).fit(matrix)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "matrix",
    [
        asymmetric(80, 0),
        DISTANCES + 1,
        abs(column(*[0] * 75, 1, 2, 3) - column(*[0] * 75, 1, 2, 3).T),
    ],
    ids=["asymmetric", "a fixed cost", "mostly duplicates"],
)
def test_unusual_costs_are_taken_as_they_are(matrix):
    model = KMedoids(2, metric="precomputed", method="pam").fit(matrix)
    assert model.medoid_indices_.tolist() == oracles.pam(matrix, 2, np.ones(len(matrix)))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("method", METHODS)
def test_rounding_below_zero_counts_as_zero(method, dtype):
    X = np.tile(rng(4).standard_normal((6, 50)), (5, 1)).astype(dtype)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    D = 1 - X @ X.T
    assert D.min() < 0
    model, clean = (
        KMedoids(6, metric="precomputed", method=method, random_state=0).fit(matrix)
        for matrix in (D, np.maximum(D, 0))
    )
    assert_groups(model.predict(D), 6)
    assert model.inertia_ == -model.score(D) == clean.inertia_
    assert model.transform(D).min() == 0
    assert silhouette_score(D, model.labels_, metric="precomputed") == pytest.approx(1, abs=1e-5)
