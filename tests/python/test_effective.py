import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale

import oracles
from effclust import EFCM, EKMeans, EKMedoids, clustering_accuracy, effective_distance
from estimators import EFFECTIVE
from recipes import FOUR, assert_groups, groups, rng

VARIANTS = ["walk", "path", "direct"]


def mean_accuracy(estimator, make, seeds=3):
    def accuracy(seed):
        X, y = make(random_state=seed)
        return clustering_accuracy(y, estimator(len(set(y)), random_state=seed).fit_predict(X))

    return np.mean([accuracy(seed) for seed in range(seeds)])


SHAPES = {
    "moons": (lambda **seed: make_moons(1000, noise=0.12, **seed), 0.99),
    "circles": (lambda **seed: make_circles(1000, noise=0.07, factor=0.5, **seed), 0.99),
    "unequal": (
        lambda **seed: make_blobs([500, 100, 30], centers=5 * np.eye(3, 2, -1), **seed),
        0.97,
    ),
    "thin circles": (lambda **seed: make_circles(300, noise=0.05, factor=0.5, **seed), 0.99),
    "rare": (
        lambda **seed: make_blobs([18_000, 1900, 100], centers=8 * np.eye(3, 2, -1), **seed),
        0.99,
    ),
    "many moons": (lambda **seed: make_moons(20_000, noise=0.1, **seed), 0.99),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("estimator", EFFECTIVE)
def test_shapes_are_found(estimator, shape):
    make, least = SHAPES[shape]
    assert mean_accuracy(estimator, make) >= least


def test_the_digits_are_found():
    X, y = load_digits(return_X_y=True)
    assert mean_accuracy(EKMeans, lambda random_state: (scale(X), y)) >= 0.83


@pytest.mark.parametrize("variant", ["walk", "path"])
def test_means_end_with_each_row_in_the_cluster_of_least_mean_distance(variant):
    X = groups(3 * rng(5).standard_normal((3, 12)), 50, 1.5)
    labels = EKMeans(3, variant=variant, merge=False, random_state=0).fit_predict(X)
    D = effective_distance(X, variant=variant)
    assert_array_equal(np.argmin([D[:, labels == c].mean(axis=1) for c in range(3)], 0), labels)


def test_no_swap_improves_the_walk_medoids():
    X = rng().random((120, 4))
    medoids = list(EKMedoids(4, merge=False, random_state=0).fit(X).medoid_indices_)
    D = effective_distance(X)
    assert oracles.best_swap(D, medoids, np.ones(120))[0] > D[:, medoids].min(axis=1).sum() - 1e-9


@pytest.mark.parametrize("variant", ["path", "direct"])
def test_published_medoids_have_the_largest_affinity(variant):
    X = rng().standard_normal((80, 9))
    model = EKMedoids(3, variant=variant, random_state=0).fit(X)
    D = effective_distance(X, variant=variant)
    assert_array_equal(model.labels_, D[:, model.medoid_indices_].argmin(axis=1))
    sums = (np.exp(-D * D.T) - np.eye(80)) @ np.eye(3)[model.labels_]
    for cluster, medoid in enumerate(model.medoid_indices_):
        assert_allclose(sums[medoid, cluster], sums[model.labels_ == cluster, cluster].max())


@pytest.mark.parametrize("variant", VARIANTS)
def test_memberships_are_a_fixed_point_of_the_published_rule(variant):
    X = groups(3 * rng(5).standard_normal((3, 12)), 50, 1.5)
    model = EFCM(3, m=1.05, variant=variant, merge=False, max_iter=2000, random_state=0).fit(X)
    pulls = model.membership_**1.05
    means = effective_distance(X, variant=variant) @ pulls / pulls.sum(axis=0)
    assert_allclose(model.membership_, oracles.memberships(means**2, 1.05), atol=1e-5)
    assert_allclose(model.predict_proba(X + 0.01).sum(axis=1), 1)


def test_a_given_m_that_flattens_the_memberships_warns():
    with pytest.warns(ConvergenceWarning, match="m=4 is too large"):
        EFCM(5, m=4, merge=False, random_state=0).fit(rng().random((200, 20)))


@pytest.mark.filterwarnings("ignore:The clusters have collapsed")
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("estimator", EFFECTIVE)
def test_a_sampled_fit_is_its_own_prediction_on_any_number_of_threads(estimator, variant):
    X = groups(rng(4).standard_normal((5, 10)), 200, 0.5, "f4")
    one, three = (
        estimator(5, variant=variant, max_samples=300, n_init=2, random_state=0, n_threads=n).fit(X)
        for n in (1, 3)
    )
    assert len(one.sample_indices_) == 300
    assert_array_equal(one.labels_, three.labels_)
    assert_array_equal(getattr(one, "membership_", 0), getattr(three, "membership_", 0))
    assert_array_equal(one.predict(X), one.labels_)
    assert_array_equal(one.predict(X[::-97]), one.labels_[::-97])


@pytest.mark.parametrize("estimator", EFFECTIVE)
def test_communities_in_a_graph_of_flows(estimator):
    same = np.equal.outer(np.arange(90) % 3, np.arange(90) % 3)
    flows, new = rng().poisson(np.where(same, 0.6, 0.01), (2, 90, 90))
    model = estimator(3, graph="precomputed", random_state=0).fit(flows)
    assert_groups(model.labels_, 3)
    assert_array_equal(model.predict(new), model.labels_)


AWKWARD = {
    "two rows": (np.array([[0.0, 1], [3, 2]]), 2, 2),
    "all equal": (np.ones((40, 3)), 3, 1),
    "rows of zeros": (np.vstack([np.zeros((9, 4)), rng().random((60, 4))]), 3, 3),
    "one feature": (rng().random((90, 1)), 3, 3),
    "constant columns": (np.hstack([np.ones((90, 5)), rng().random((90, 2))]), 3, 3),
    "many clusters": (rng().random((700, 5)), 200, 200),
    "more components than clusters": (groups(100 * np.eye(6), 40, 0.1), 2, 2),
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("estimator", EFFECTIVE)
def test_awkward_data_gives_clusters_and_no_nan(estimator, variant, case):
    X, k, found = AWKWARD[case]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = estimator(k, variant=variant, n_init=1, random_state=0).fit(X)
    assert bool(caught) == (len(set(model.labels_)) < k)
    assert variant != "walk" or len(set(model.labels_)) == found
    assert set(model.predict(X + 0.1)) <= set(range(k))
    assert_allclose(getattr(model, "membership_", np.ones((1, 1))).sum(axis=1), 1)
    assert len(set(getattr(model, "medoid_indices_", range(k)))) == k
    assert np.isfinite(effective_distance(X, variant=variant)).all()


@pytest.mark.parametrize(("offset", "factor"), [(1e9, 1), (0, 1e140), (0, 1e-200)])
@pytest.mark.parametrize("estimator", EFFECTIVE)
def test_offset_and_scale_do_not_matter(estimator, offset, factor):
    assert_groups(
        estimator(4, random_state=0).fit_predict(groups(FOUR, 50, 1) * factor + offset), 4
    )


def test_accuracy_takes_the_best_one_to_one_matching():
    assert clustering_accuracy(list("aaabbc"), [5, 5, 1, 5, 5, 1]) == pytest.approx(3 / 6)
    assert clustering_accuracy([0, 0, 1, 1], [0, 1, 2, 3]) == 0.5
