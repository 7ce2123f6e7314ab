import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import metrics

from effclust import clustering_accuracy, silhouette_samples, silhouette_score
from recipes import column, rng


@settings(max_examples=120)
@given(
    n=st.integers(3, 700),
    d=st.integers(2, 20),
    k=st.sampled_from([2, 3, 10, 300]),
    metric=st.sampled_from(
        ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "canberra"]
    ),
    dtype=st.sampled_from(["f4", "f8"]),
    seed=st.integers(0, 1000),
)
def test_values_match_scikit_learn_on_float64_distances(n, d, k, metric, dtype, seed):
    labels = rng(seed).integers(min(k, n - 1), size=n) ** 2
    labels[:3] = 0, 1, 1
    X = (rng(seed).standard_normal((n, d)) + labels[:, None] % 3).astype(dtype)
    D = cdist(X, X, metric) * (1 - np.eye(n))
    expected = metrics.silhouette_samples(D, labels, metric="precomputed")
    values = silhouette_samples(X, labels, metric=metric)
    assert_allclose(
        values, expected, atol=1e-10 if dtype == "f8" else 2e-4 if metric == "cosine" else 1e-5
    )
    assert (silhouette_samples(X, labels, metric=metric, n_threads=3) == values).all()
    assert_allclose(
        silhouette_samples(D.astype(dtype), labels, metric="precomputed"), expected, atol=1e-6
    )


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_row_alone_counts_zero(offset):
    assert silhouette_score(column(0, 2, 10, 30) + offset, [7, 7, 3, 12]) == pytest.approx(0.3875)


@pytest.mark.parametrize(
    "options",
    [
        {"sample_size": 60, "random_state": 3},
        {"metric": "minkowski", "p": 3},
        {"metric": "seuclidean"},
        {"metric": "cosine"},
        {"metric": "l1", "n_jobs": 1},
        {"working_memory": 16},
        {"metric": "seuclidean", "working_memory": 1, "ensure_all_finite": True},
    ],
)
def test_parameters_mean_what_they_do_in_scikit_learn(options):
    X, labels = (
        rng().random((200, 4)) * (rng(2).random((200, 4)) < 0.5),
        rng().choice([*"abc"], 200),
    )
    expected = metrics.silhouette_score(X, labels, **options)
    assert silhouette_score(X, labels, **options) == pytest.approx(expected)
    if options.get("metric") not in ("minkowski", "seuclidean"):
        assert silhouette_score(sparse.csr_array(X), labels, **options) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("X", "labels", "metric", "message"),
    [
        (np.eye(3), [0, 0, 0], "euclidean", "Number of labels is 1"),
        (np.eye(3), [0, 1, 2], "euclidean", "Number of labels is 3"),
        (np.eye(3), [0, 1], "euclidean", "inconsistent numbers"),
        (np.eye(3), [0, 1, 1], "precomputed", "diagonal"),
        (column(0, np.nan, 1), [1, 0, 1], "chebyshev", "NaN, first in row 1"),
        (column(0, np.inf, 1), [1, 0, 1], "euclidean", "infinity, first in row 1"),
    ],
)
def test_refusals_name_their_cause(X, labels, metric, message):
    with pytest.raises(ValueError, match=message):
        silhouette_score(X, labels, metric=metric)


@pytest.mark.parametrize(
    "labels",
    [
        [0, 0, None, 1],
        [0, 0, np.nan, 1],
        ["a", "a", np.nan, "b"],
        np.ma.masked_equal([0, 0, 9, 1], 9),
        pd.Series([0, 0, None, 1], dtype="Int64"),
        pd.Series(["a", "a", pd.NA, "b"], dtype="string"),
        pd.Categorical(["a", "a", None, "b"]),
        pl.Series([0, 0, None, 1]),
        pl.Series(["a", "a", None, "b"]),
    ],
)
def test_scores_name_the_first_missing_label(labels):
    with pytest.raises(ValueError, match=r"missing.*row 2"):
        silhouette_score(np.eye(4), labels)
    with pytest.raises(ValueError, match=r"labels_true are missing.*row 2"):
        clustering_accuracy(labels, [0, 0, 1, 1])
