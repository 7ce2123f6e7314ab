import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics
from sklearn.datasets import make_moons

from effclust import EKMeans, FuzzyCMeans, KMeans, KMedoids, MiniBatchKMeans, select_k
from effclust._sweeps import Clusterings
from estimators import CLUSTERERS, EFFECTIVE, WITH_CENTERS
from recipes import FOUR, assert_groups, extra_memory, groups, rng, run_python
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
        (FOUR, {"ks": [9, 12]}, "n_clusters=9"),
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
    assert recorder.events[-1] == "teardown"


@pytest.mark.parametrize(
    "estimator", [KMeans, MiniBatchKMeans, FuzzyCMeans, partial(KMedoids, metric="sqeuclidean")]
)
def test_five_far_rows_among_many_are_a_cluster(estimator):
    X = np.vstack([rng().standard_normal((100_000, 2)), np.full((5, 2), 1000)])
    for seed in range(1, 3):
        result = select_k(X, range(2, 5), estimator=estimator(), random_state=seed)
        assert result.k == 2
        assert result.scores["score"][0] > 0.99


def test_a_sample_estimates_the_scores_of_all_rows():
    # The small clusters score high and the large ones low, so too much weight on either shows.
    small = groups(50 + 30 * np.indices((10, 10)).reshape(2, -1).T, 4, 0.1)
    X = np.vstack([rng().standard_normal((12_000, 2)), small])
    labels = np.r_[X[:12_000, 0] > 0, 2 + np.arange(400) % 100]
    # Under the name "l2", sums of squares too come from the pairs of a sample.
    found = Clusterings(X, "l2", [labels], rng(), None)
    assert_allclose(found.silhouettes(), metrics.silhouette_score(X, labels), atol=0.01)
    assert_allclose(found.variance_ratios(), metrics.calinski_harabasz_score(X, labels), rtol=0.05)


@pytest.mark.parametrize("ks", [range(2, 11), range(2, 2**31 - 1), range(10**30, 1, -1), [3, 50]])
@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_impossible_numbers_of_clusters_are_skipped(estimator, ks):
    result = select_k(groups(FOUR[:3], 3, 1.0), ks, estimator=estimator(), random_state=0)
    assert result.k == 3
    assert result.scores["k"].tolist() == [k for k in range(2, 9) if k in ks]


@pytest.mark.parametrize("estimator", WITH_CENTERS)
def test_more_clusters_than_distinct_rows_are_never_chosen(estimator):
    X = np.tile(FOUR[:3], (5, 1))
    assert select_k(X, estimator=estimator(), random_state=0).k == 3


def test_the_gap_answers_on_more_columns_than_it_finds_axes_for():
    noise = rng().standard_normal((300, 200))
    assert select_k(noise, range(2, 5), criterion="gap", random_state=0).k == 1
    X = groups(30 * np.eye(3, 200), 100, 1.0)
    assert select_k(X, range(2, 6), criterion="gap", random_state=0).k == 3


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_a_matrix_of_distances_is_scored_without_a_copy():
    X = rng().random((5500, 2))
    D, labels = cdist(X, X), (X[:, 0] > 0.5).astype(int)
    found = Clusterings(D, "precomputed", [labels], rng(), None)
    scores, extra = extra_memory(lambda: [*found.silhouettes(), *found.variance_ratios()])
    expected = metrics.silhouette_score(X, labels), metrics.calinski_harabasz_score(X, labels)
    assert_allclose(scores, expected)
    assert extra < D.nbytes / 4


@pytest.mark.skipif(sys.platform != "linux", reason="It sends a signal.")
def test_ctrl_c_stops_the_gap_on_wide_data_within_a_second():
    delays = run_python("""
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = rng().random((5000, 2000))
        for wait in (0.3, 1, 2):
            threading.Timer(wait, os.kill, (os.getpid(), signal.SIGINT)).start()
            began = time.perf_counter()
            try:
                select_k(X, criterion="gap")
            except KeyboardInterrupt:
                print(time.perf_counter() - began - wait)
    """).split()
    assert [float(delay) < 1 for delay in delays] == [True] * 3
