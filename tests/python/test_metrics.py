"""Metrics that the core does not compute itself."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.exceptions import DataConversionWarning

from effclust import KMedoids, select_k, silhouette_score
from recipes import FOUR, assert_groups, groups, rng

pytestmark = pytest.mark.filterwarnings("error")

AMERICA = groups([[40.7, -74.0], [34.1, -118.2]], 10, 0.1)
EQUATOR = groups([[1.3, 103.8], [-0.2, -78.5]], 10, 0.01)


@pytest.mark.parametrize("degrees", [AMERICA, EQUATOR])
def test_haversine_refuses_degrees(degrees):
    model = KMedoids(2, metric="haversine", random_state=0).fit(np.radians(degrees))
    assert_groups(model.labels_, 2)
    for call in (
        model.fit,
        model.predict,
        model.transform,
        lambda X: silhouette_score(X, model.labels_, metric="haversine"),
        lambda X: select_k(X, estimator=model),
    ):
        with pytest.raises(ValueError, match=r"past.*np\.radians"):
            call(degrees)


def test_haversine_takes_the_poles_in_float32():
    X = np.radians([[90, 0], [89, 360], [-90, 0], [-89, -180]]).astype("f4")
    labels = KMedoids(2, metric="haversine", random_state=0).fit_predict(X)
    assert labels[0] == labels[1] != labels[2] == labels[3]


NEEDLESS = {
    "sum": lambda X: X[:, 0] + X[:, 1],
    "copy": lambda X: X[:, 1],
    "constant": lambda X: np.full_like(X[:, 0], 0.1),
}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e3])
@pytest.mark.parametrize(
    ("metric", "extra"), [*(("mahalanobis", name) for name in NEEDLESS), ("seuclidean", "constant")]
)
def test_a_needless_column_changes_nothing(metric, extra, scale, dtype):
    X = ((groups(FOUR[:, :2], 30, 5.0) + 100) * [1, scale**0.25] * scale).astype(dtype)
    wide = np.column_stack([X, NEEDLESS[extra](X)])
    model = KMedoids(4, metric=metric, method="pam").fit(wide)
    D = cdist(X, X, metric) * np.sqrt((2 * len(X) - 2) / (2 * len(X) - 1))  # SciPy counts X twice.
    assert_allclose(model.transform(wide), D[:, model.medoid_indices_], rtol=1e-5)
    expected = metrics.silhouette_score(D, model.labels_, metric="precomputed")
    assert silhouette_score(wide, model.labels_, metric=metric) == pytest.approx(expected, 1e-5)


def test_mahalanobis_keeps_a_small_column_and_a_nearly_needless_one():
    X = rng().standard_normal((200, 3))
    mixed = X @ [[1, 0, 1], [0, 1e-12, 0], [0, 0, 1e-4]]
    model = KMedoids(3, metric="mahalanobis").fit(mixed)
    expected = cdist(X, X[model.medoid_indices_], "mahalanobis", VI=np.linalg.inv(np.cov(X.T)))
    assert_allclose(model.transform(mixed), expected, rtol=1e-5)


def test_mahalanobis_needs_a_fit_beside_medoids_set_by_hand():
    X, model = groups(FOUR, 9, 0.1), KMedoids(2, metric="mahalanobis")
    model.cluster_centers_ = FOUR
    with pytest.raises(ValueError, match="Fit before"):
        model.predict(X)
    model.fit(X).cluster_centers_ = FOUR
    assert_array_equal(model.predict(X), np.arange(36) % 4)


def test_mahalanobis_refuses_fewer_rows_than_columns():
    with pytest.raises(ValueError, match="more rows than columns"):
        KMedoids(2, metric="mahalanobis").fit(rng().random((6, 10)))


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i8", "u8"])
def test_a_function_gets_the_users_dtype(dtype, form):
    bits = 1 if dtype == "?" else 8 * np.dtype(dtype).itemsize - 1
    X = np.tile(rng().integers(2**bits, size=(3, 16), dtype="u8"), (8, 1))
    X = form((X ^ (rng(2).random(X.shape) < 0.03)).astype(dtype))

    def differing_bits(a, b):
        assert a.dtype == b.dtype == dtype
        return np.unpackbits((a ^ b).view("u1")).sum()

    model = KMedoids(3, metric=differing_bits, random_state=0).fit(X)
    assert_groups(model.labels_, 3)
    assert_array_equal(model.cluster_centers_, np.asarray(X)[model.medoid_indices_], strict=True)
    assert_array_equal(model.predict(X), model.labels_)
    assert model.transform(X).min(axis=1).sum() == model.inertia_
    assert silhouette_score(X, model.labels_, metric=differing_bits, sample_size=20) > 0.5
    assert select_k(X, range(2, 5), estimator=model).k == 3


@pytest.mark.parametrize("dtype", ["?", "i8"])
@pytest.mark.parametrize("metric", ["jaccard", "dice", "rogerstanimoto", "yule"])
def test_booleans_are_measured_without_a_warning(metric, dtype):
    booleans = rng().random((60, 30)) < 0.5
    X, D = booleans.astype(dtype), cdist(booleans, booleans, metric)
    model = KMedoids(3, metric=metric, random_state=0).fit(X)
    assert_allclose(model.transform(X), D[:, model.medoid_indices_], rtol=1e-6)
    expected = metrics.silhouette_score(D, model.labels_, metric="precomputed")
    assert silhouette_score(X, model.labels_, metric=metric) == pytest.approx(expected)
    select_k(X, [2, 3], estimator=model)


def test_counts_that_become_booleans_still_warn():
    with pytest.warns(DataConversionWarning):
        KMedoids(2, metric="jaccard").fit(FOUR)
