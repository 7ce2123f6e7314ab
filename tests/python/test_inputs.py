"""Data as users hold it."""

import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from effclust import FuzzyCMeans, KMeans, MiniBatchKMeans, kmeans_plusplus
from estimators import CLUSTERERS, WITH_CENTERS
from recipes import FOUR, assert_groups, groups, rng

NAMES = ["a", "b", "c"]


def strided(X):
    wide = np.zeros((2 * len(X), 3 * X.shape[1]))
    wide[::2, ::3] = X
    return wide[::2, ::3]


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "Fortran": np.asfortranarray,
    "strided": strided,
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "big-endian": lambda X: X.astype(">f8"),
    "object": lambda X: X.astype(object),
    "long double": lambda X: X.astype(np.longdouble),
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES),
    "nullable": lambda X: pd.DataFrame(X, columns=NAMES).astype("Float64"),
    "polars": lambda X: pl.DataFrame(X, schema=NAMES),
}


def contents(attribute):
    dense = attribute.toarray() if sparse.issparse(attribute) else attribute
    return dense, getattr(dense, "dtype", None)


def assert_same_fit(a, b):
    for name in vars(b).keys() - b.get_params().keys():
        assert_equal(contents(getattr(a, name)), contents(getattr(b, name)), name)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_any_form_gives_the_result_of_a_clean_array(estimator, form):
    X = groups(FOUR, 100, 0.01)
    model = estimator(4, random_state=0).fit(FORMS[form](X))
    assert_same_fit(model, estimator(4, random_state=0).fit(X))
    assert_groups(model.predict(FORMS[form](X)), 4)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "f2", ">f4", "i4", "u4", "i8"])
@pytest.mark.parametrize("estimator", WITH_CENTERS)
def test_narrow_dtypes_give_float32_and_wide_ones_float64(estimator, dtype):
    X = (rng().integers(0, 100, (300, 30)) * (rng(2).random((300, 30)) < 0.6)).astype(dtype)
    wide = X.astype("f8" if dtype in ("i4", "u4", "i8") else "f4")
    model = estimator(4, random_state=0).fit(X)
    assert model.cluster_centers_.dtype == model.transform(X).dtype == wide.dtype
    assert_same_fit(model, estimator(4, random_state=0).fit(wide))


def test_every_float16_is_widened_exactly():
    values = np.arange(2**16, dtype="u2").view("f2")
    X = values[np.isfinite(values)][None]
    assert_array_equal(KMeans(1).fit(X).cluster_centers_, X.astype("f4"))


@pytest.mark.parametrize("fitted", ["f4", "f8"])
@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_predict_takes_any_dtype(estimator, fitted):
    model = estimator(4, random_state=0).fit(groups(FOUR, 50, 0.01, fitted))
    for dtype in ("f2", "f4", "f8", "i8", "u1"):
        assert_array_equal(model.predict(FOUR.astype(dtype)), model.labels_[:4])


@pytest.mark.parametrize("estimator", WITH_CENTERS)
def test_a_read_only_file_is_fitted(estimator, tmp_path):
    np.save(tmp_path / "X.npy", groups(FOUR, 100, 0.01, "f4"))
    model = estimator(4, random_state=0).fit(np.load(tmp_path / "X.npy", mmap_mode="r"))
    assert_groups(model.labels_, 4)
    assert_allclose(model.cluster_centers_[model.labels_[:4]], FOUR, atol=0.05)


@pytest.mark.parametrize(
    ("value", "cause"), [(np.nan, "NaN"), (-np.inf, "infinity"), (1e200, "too large")]
)
@pytest.mark.parametrize(("k", "columns"), [(4, 1), (1, 1), (4, 10)])
@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_a_bad_value_is_named_and_harms_nothing(estimator, k, columns, value, cause):
    clean = groups(np.tile(FOUR, columns), 300, 0.01)
    bad = clean.copy()
    bad[-1, -1] = value
    model = estimator(k, random_state=0)
    with pytest.raises(ValueError, match=cause):
        model.fit(bad)
    with pytest.raises(NotFittedError):
        model.predict(clean)
    assert_groups(model.fit(clean).labels_, k)
    for method in ("predict", "predict_proba", "transform", "score"):
        if hasattr(model, method):
            with pytest.raises(ValueError, match=cause):
                getattr(model, method)(bad)


@pytest.mark.parametrize("estimator", WITH_CENTERS)
def test_a_bad_value_is_found_in_a_row_of_weight_zero(estimator):
    X = groups(FOUR, 3000, 0.01)
    X[-2, 1] = np.nan
    with pytest.raises(ValueError, match="NaN, first in row 11998"):
        estimator(4, init="random").fit(X, sample_weight=np.isfinite(X[:, 1]))


@pytest.mark.parametrize(
    "X",
    [
        np.ma.masked_greater(FOUR, 50),
        FOUR.astype("M8[s]"),
        FOUR.astype(str),
        FOUR * 1j,
        pd.DataFrame({"a": [1, pd.NA, 3]}, dtype="Int64"),
        pl.DataFrame({"a": [1, None, 3]}),
        pd.DataFrame({"a": [1, 2, 3], "b": ["x", "y", "z"]}),
    ],
)
def test_what_is_not_a_table_of_numbers_is_refused(X):
    with pytest.raises((TypeError, ValueError), match=r"masked|dtype|Complex|NaN|string|text"):
        KMeans(2).fit(X)


@pytest.mark.parametrize("weights", [[1, 1, -1, 1], [1, np.nan, 1, 1], [0] * 4, [1] * 3, []])
def test_bad_weights_are_refused(weights):
    for estimator in WITH_CENTERS:
        with pytest.raises(ValueError, match="weight"):
            estimator(2).fit(FOUR, sample_weight=weights)
    with pytest.raises(ValueError, match="weight"):
        kmeans_plusplus(FOUR, 2, sample_weight=weights)


@pytest.mark.parametrize("generator", [int, np.random.default_rng, np.random.RandomState])
@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_a_seed_gives_the_groups_and_the_same_bits(estimator, generator):
    X = groups(FOUR, 50, 0.01)
    for seed in range(5):
        first, second = (estimator(4, random_state=generator(seed)).fit(X) for _ in range(2))
        assert_groups(first.labels_, 4)
        assert_same_fit(first, second)


@pytest.mark.parametrize("estimator", CLUSTERERS)
def test_a_pickle_is_whole_and_holds_nothing_of_the_core(estimator):
    model = estimator(4, random_state=0).fit(groups(FOUR, 50, 0.01))
    stored = pickle.dumps(model)
    assert b"effclust._core" not in stored
    assert_same_fit(pickle.loads(stored), model)
    assert_array_equal(pickle.loads(stored).predict(FOUR + 1.0), model.labels_[:4])


@pytest.mark.parametrize("estimator", WITH_CENTERS)
def test_column_names_are_kept_checked_and_given(estimator):
    frame = pd.DataFrame(groups(FOUR, 10, 0.01), columns=NAMES)
    model = clone(estimator(2, random_state=0)).set_output(transform="pandas")
    prefix = estimator.__name__.lower()
    assert list(model.fit_transform(frame)) == [f"{prefix}0", f"{prefix}1"]
    assert model.feature_names_in_.tolist() == NAMES
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[NAMES[::-1]])
    with pytest.warns(UserWarning, match="valid feature names"):
        model.predict(FOUR)


@pytest.mark.parametrize("dtype", ["f8", "i8"])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize("estimator", [KMeans, MiniBatchKMeans])
def test_sparse_indices_may_change_after_scipy_has_found_them_in_order(estimator, form, dtype):
    X = form((groups(FOUR, 30, 0.1) + 9).astype(dtype))
    assert X.has_canonical_format  # SciPy remembers this.
    X.indices[:] = X.indices[::-1].copy()
    X.indices[1] = X.indices[0]
    indices, dense = X.indices.copy(), X.toarray()
    model, expected = (estimator(4, random_state=rng()).fit(data) for data in (X, dense))
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.transform(X), expected.transform(dense), atol=1e-5)
    assert_array_equal(model.predict(X), expected.labels_)
    assert model.score(X) == pytest.approx(expected.score(dense))
    assert_array_equal(*(kmeans_plusplus(data, 4, random_state=0)[0] for data in (X, dense)))
    assert_array_equal(X.indices, indices)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [list, np.array, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("earlier", [None, [[1], [2], [9]], FOUR], ids=["new", "fitted", "wider"])
@pytest.mark.parametrize("estimator", WITH_CENTERS)
def test_centres_set_by_hand_serve_every_call(estimator, earlier, form):
    model, X = estimator(3, **({"m": 2} if estimator is FuzzyCMeans else {})), [[1], [4]]
    if earlier is not None:
        model.fit(earlier)
    model.cluster_centers_ = form([[0], [4]])
    assert model.predict(X).tolist() == [0, 1]
    assert model.transform(X).tolist() == [[1, 3], [4, 0]]
    assert model.score(X) == pytest.approx(-0.9 if estimator is FuzzyCMeans else -1)
    assert len(model.get_feature_names_out()) == 2
    if estimator is FuzzyCMeans:
        assert_allclose(model.predict_proba(X), [[0.9, 0.1], [0, 1]], atol=1e-12)
    with pytest.raises(ValueError, match=r"features|columns"):
        model.predict([[1, 2]])


def test_centres_set_by_hand_take_the_fuzzifier_that_a_fit_begins_with():
    model = FuzzyCMeans(2)
    model.cluster_centers_ = [[0], [4]]
    assert_allclose(model.predict_proba([[1]]), [[0.9, 0.1]])
    assert_allclose(model.set_params(m=3).predict_proba([[1]]), [[0.75, 0.25]])


@pytest.mark.skipif(sys.platform != "linux", reason="Memory is checked on Linux only.")
def test_memberships_that_cannot_fit_in_memory_are_refused_before_the_fit():
    def start(X, n_clusters, random_state):
        pytest.fail("The fit has begun.")

    with pytest.raises(ValueError, match="membership_"):
        FuzzyCMeans(10**6, init=start).fit(np.zeros((10**6, 1)))
