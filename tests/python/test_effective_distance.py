import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import effective_oracle as oracle
from effclust import EffectiveDistance, KMedoids, effective_distance
from recipes import FOUR, assert_groups, groups, rng

VARIANTS = ["walk", "path", "direct"]


def assert_matches(model, X, new, expected):
    assert_allclose(model.fit_transform(X), expected[0], atol=1e-6)
    assert_allclose(model.transform(new), expected[1], atol=1e-6)


@pytest.mark.parametrize(
    ("X", "n_neighbors"),
    [
        (rng().standard_normal((331, 7)), 30),
        (rng().random((200, 1)), 5),
        (groups(FOUR, 40, 0.1), 30),
        (groups(10 * rng(3).random((12, 4)), 6, 0.01), 3),
        (rng().random((5, 40)), 30),
        (np.array([[0.0, 1], [3, 2]]), 30),
    ],
)
def test_walk_distances_match_a_plain_version(X, n_neighbors):
    new = X[:20] + 0.01 * rng(2).standard_normal(X[:20].shape)
    expected = oracle.walk(X, new, n_neighbors)
    assert_matches(EffectiveDistance(n_neighbors=n_neighbors), X, new, expected)


@pytest.mark.parametrize("variant", ["path", "direct"])
def test_published_distances_match_a_plain_version(variant):
    X, new = np.split(rng().standard_normal((70, 12)), [60])
    assert_matches(EffectiveDistance(variant=variant), X, new, oracle.published(X, new, variant))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("variant", VARIANTS)
def test_flows_match_a_plain_version(variant, form):
    flows, new = np.split(rng().random((110, 100)) * (rng(2).random((110, 100)) < 0.012), [100])
    new[:, 0] += 1
    W = flows * (1 - np.eye(100))
    P = normalize(W, "l1")
    expected = (
        oracle.walk_distances(P + P.T, normalize(new, "l1"))
        if variant == "walk"
        else oracle.published_distances(W, new, variant)
    )
    model = EffectiveDistance(variant=variant, graph="precomputed")
    assert_matches(model, form(flows), form(new), expected)


def test_four_airports_by_hand():
    # A sends 3/4 of its passengers to B and 1/4 to C, B and C send all to A, and D has no flights.
    flows = [[9, 30, 10, 0], [5, 0, 0, 0], [2, 0, 0, 0], [0, 0, 0, 0]]
    direct, path, walk = (
        effective_distance(flows, graph="precomputed", variant=name)
        for name in ("direct", "path", "walk")
    )
    none = 1 + 52 * np.log(2)
    assert_allclose(direct[:2], [[0, 1 + np.log(4 / 3), 1 + np.log(4), none], [1, 0, none, none]])
    assert_allclose(path, [[0, 1, 1, 3], [1, 0, 2, 3], [1, 2, 0, 3], [3, 3, 3, 0]])
    # The edges weigh 7/4 and 5/4. Eliminating the leaves gives K_AA, K_AB = g K_AA, and
    # K_BB = 4/7 + g^2 K_AA. Every walk from B to C goes through A.
    g = np.exp(-0.3)
    hub = 1 / (3 * (1 - g**2))
    to_b, to_c = (np.log(1 + leaf / (g**2 * hub)) / 2 for leaf in (4 / 7, 4 / 5))
    far = to_b + to_c + 1
    assert_allclose(walk[:2], [[0, to_b, to_c, far], [to_b, 0, to_b + to_c, far]])


def test_the_walk_distance_is_a_metric():
    D = effective_distance(np.vstack([rng().standard_normal((110, 3)), 50 + rng().random((40, 3))]))
    assert_array_equal(D, D.T)
    assert_array_equal(D == 0, np.eye(150))
    assert (D[:, None] <= D[:, :, None] + D + 1e-9).all()


def test_duplicates_copy_their_twin():
    X, rows = rng().random((50, 3)), np.r_[0:50, 7, 7, 30]
    assert_array_equal(effective_distance(X[rows]), effective_distance(X)[np.ix_(rows, rows)])


def test_distances_serve_precomputed_estimators_in_a_pipeline():
    X = groups(FOUR, 60, 1.0)
    medoids = make_pipeline(EffectiveDistance(), KMedoids(4, metric="precomputed", random_state=0))
    assert_groups(medoids.fit(X).predict(X + 0.1), 4)
    classifier = make_pipeline(EffectiveDistance(), KNeighborsClassifier(metric="precomputed"))
    assert classifier.fit(X, np.arange(240) % 4).predict(FOUR).tolist() == [0, 1, 2, 3]
    D = effective_distance(X)
    assert_groups(DBSCAN(D.max() - 0.5, metric="precomputed").fit_predict(D), 4)
    tree = AgglomerativeClustering(4, metric="precomputed", linkage="average")
    assert_groups(tree.fit_predict(D), 4)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"graph": "precomputed"}, np.ones((2, 3)), "must be square"),
        ({"graph": "precomputed"}, -np.ones((2, 2)), "Negative"),
        ({"graph": "precomputed"}, np.full((2, 2), np.nan), "NaN"),
        ({"variant": "path", "alpha": 1}, np.eye(3), "alpha=1 must be below 1"),
        ({}, np.arange(1e6)[:, None], "8000.00 GB.*EKMeans"),
    ],
)
def test_refusals_name_their_cause(options, X, message):
    with pytest.raises(ValueError, match=message):
        effective_distance(X, **options)
