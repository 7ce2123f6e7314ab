import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics
from sklearn.datasets import make_moons

from effclust import EKMeans, KMeans, KMedoids, select_k
from estimators import CLUSTERERS, EFFECTIVE
from recipes import FOUR, assert_groups, groups, rng
from test_scikit_learn import Recorder

CRITERIA = ["silhouette", "calinski_harabasz", "gap"]


def mixture(seed):
    """Unit Gaussians whose centres are at least 15 apart."""
    random = rng(seed)
    k, d = random.integers(2, 16), random.integers(2, 51)
    centers = random.standard_normal((k, d))
    centers *= 15 / pdist(centers).min()
    sizes = (20 * 10 ** random.random(k)).astype(int)
    return np.repeat(centers, sizes, axis=0) + random.standard_normal((sizes.sum(), d)), k


def test_the_default_finds_the_true_k():
    found = [select_k(X, range(2, 19), random_state=0).k == k for X, k in map(mixture, range(100))]
    assert sum(found) >= 95


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_every_estimator_and_criterion_finds_four_groups(estimator, criterion):
    X = pd.DataFrame(groups(50 * np.eye(4), 40, 1.0), columns=[*"abcd"])
    given = estimator()
    result = select_k(X, range(2, 7), estimator=given, criterion=criterion, random_state=0)
    assert result.k == 4
    assert result.estimator.get_params() == given.get_params() | {
        "n_clusters": 4,
        "random_state": 0,
    }
    assert not hasattr(given, "labels_")
    assert_groups(result.estimator.labels_, 4)
    assert_array_equal(result.estimator.predict(X), result.estimator.labels_)
    assert pd.DataFrame(result.scores)["k"].tolist()[-5:] == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("criterion", CRITERIA[:2])
def test_scores_are_scikit_learns(criterion, form):
    X, model = groups(FOUR, 50, 9.0), KMeans(random_state=1)
    scores = select_k(form(X), [5, 2, 3], estimator=model, criterion=criterion).scores
    score = getattr(metrics, f"{criterion}_score")
    expected = [score(X, model.set_params(n_clusters=k).fit_predict(X)) for k in (2, 3, 5)]
    assert_allclose(scores["score"], expected)


def test_a_matrix_of_euclidean_distances_scores_as_the_rows_do():
    X = groups(FOUR, 50, 3.0)
    model = KMedoids(metric="precomputed")
    result = select_k(cdist(X, X), [4], estimator=model, criterion="calinski_harabasz")
    expected = metrics.calinski_harabasz_score(X, result.estimator.labels_)
    assert_allclose(result.scores["score"], expected)


def test_a_metric_is_called_for_one_matrix():
    calls = []

    def metric(a, b):
        calls.append(1)
        return abs(a - b).sum()

    assert select_k(groups(FOUR, 15, 1.0), estimator=KMedoids(metric=metric)).k == 4
    assert len(calls) < 60 * 60 + 60 * 4 + 1


@pytest.mark.parametrize("noise", [0.05, 0.1])
@pytest.mark.parametrize("estimator", EFFECTIVE)
def test_two_moons_give_two(estimator, noise):
    for seed in range(2):
        X, _ = make_moons(800, noise=noise, random_state=seed)
        assert select_k(X, estimator=estimator(), random_state=0).k == 2


@pytest.mark.parametrize("draw", ["random", "standard_normal"])
def test_the_gap_can_answer_one_cluster(draw):
    for seed in range(5):
        X = getattr(rng(seed), draw)((300, 2 + seed))
        assert select_k(X, range(2, 7), criterion="gap", random_state=0).k == 1


def test_many_rows_are_scored_on_a_seeded_sample():
    X = groups(FOUR, 3000, 2.0)
    first, second = (select_k(X, [3, 4, 5], random_state=0) for _ in range(2))
    assert (first.k, len(first.estimator.labels_)) == (4, len(X))
    assert_array_equal(first.scores["score"], second.scores["score"])


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (FOUR, {"ks": [1, 2]}, "from 2"),
        (FOUR, {"ks": []}, "whole numbers"),
        (FOUR, {"ks": [2, 9]}, "n_clusters=9"),
        (np.ones((20, 2)), {}, "No k"),
        (sparse.eye_array(20), {"criterion": "gap"}, "dense features"),
        (np.eye(20), {"criterion": "gap", "estimator": KMedoids(metric="jaccard")}, "jaccard"),
    ],
)
def test_refusals_name_their_cause(X, options, message):
    with pytest.raises(ValueError, match=message):
        select_k(X, **options)


def test_a_sweep_of_one_graph_reports_every_start():
    recorder = Recorder()
    select_k(groups(FOUR, 20, 1.0), [2, 3], estimator=EKMeans(n_init=3).set_callbacks(recorder))
    assert recorder.events.count("<start") == 6
