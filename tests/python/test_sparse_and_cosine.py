import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from effclust import (
    EKMeans,
    FuzzyCMeans,
    KMeans,
    KMedoids,
    MiniBatchKMeans,
    kmeans_plusplus,
    sparse_reconstruction,
)
from recipes import assert_exact_groups, assert_groups, groups, rng

BOTH = [KMeans, MiniBatchKMeans]
FORMS = [np.asarray, sparse.csr_array]


def with_indices(X, dtype):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(dtype), X.indptr.astype(dtype)
    return X


@pytest.mark.parametrize("index", ["i4", "i8"])
def test_sparse_groups_are_exact(index):
    X = groups(50 * np.eye(4, 30), 100, 0.01)
    X[X < 0.01] = 0
    model = KMeans(4, random_state=0).fit(with_indices(X, index))
    assert_exact_groups(model, X)
    assert_array_equal(model.predict(with_indices(X, index)), model.labels_)


@pytest.mark.filterwarnings("ignore:Number of distinct")
@settings(max_examples=150)
@given(
    estimator=st.sampled_from(BOTH),
    metric=st.sampled_from(["euclidean", "cosine"]),
    shape=st.tuples(st.integers(1, 300), st.integers(1, 200)),
    k=st.integers(1, 70),
    density=st.sampled_from([0, 0.01, 0.1, 1]),
    offset=st.sampled_from([0, 0, 1e6]),
    dtype=st.sampled_from(["f4", "f8"]),
    seed=st.integers(0, 1000),
)
def test_sparse_rows_give_what_dense_ones_do(
    estimator, metric, shape, k, density, offset, dtype, seed
):
    X = normalize(rng(seed).random(shape) * (rng(seed + 1).random(shape) < density))
    X[:, 0] += offset
    X, k = X.astype(dtype), min(k, len(X))
    options = {"metric": metric, "random_state": seed, "max_iter": 5}
    if estimator is KMeans:
        options |= {"init": X[:k], "algorithm": ["auto", "lloyd", "elkan"][seed % 3]}
    dense, packed = (estimator(k, **options).fit(form(X)) for form in FORMS)
    assert_array_equal(packed.labels_, packed.predict(X))
    assert_allclose(packed.transform(sparse.csr_array(X)), packed.transform(X), 1e-5, 1e-7)
    assert_allclose(packed.inertia_, -packed.score(X), rtol=1e-7, atol=1e-20)
    if estimator is KMeans:
        assert_array_equal(packed.labels_, dense.labels_)
        assert_array_equal(packed.cluster_centers_, dense.cluster_centers_, strict=True)


@pytest.mark.parametrize("seed", range(5))
def test_one_seed_draws_the_same_from_dense_and_sparse_rows(seed):
    X = sparse.random_array((4000, 60), density=0.1, random_state=rng(), format="csr")
    for a, b in zip(
        *(kmeans_plusplus(x, 20, random_state=seed) for x in (X, X.toarray())), strict=True
    ):
        assert_array_equal(a, b)
    for estimator in BOTH:
        model = estimator(12, random_state=seed)
        assert_array_equal(model.fit_predict(X), model.fit_predict(X.toarray()))


def test_any_sparse_form_is_read_and_left_as_it_is():
    messy = sparse.csr_array(([1, 2, 3, 9, 9], [2, 0, 2, 1, 1], [0, 3, 3, 5]), shape=(3, 3))
    expected = KMeans(2, random_state=0).fit([[2, 0, 4], [0, 0, 0], [0, 18, 0]]).cluster_centers_
    for X in (messy, sparse.csr_matrix(messy), messy.tocoo(), messy.tocsc(), messy.copy().tolil()):
        assert_array_equal(KMeans(2, random_state=0).fit(X).cluster_centers_, expected)
    assert messy.indices.tolist() == [2, 0, 2, 1, 1]


@settings(max_examples=100)
@given(
    part=st.sampled_from(["indices", "indptr"]), place=st.integers(0, 9), value=st.integers(-3, 60)
)
def test_malformed_rows_are_refused_or_are_some_other_matrix(part, place, value):
    X = sparse.random_array((9, 7), density=0.6, random_state=rng(), format="csr")
    assert X.has_canonical_format  # SciPy remembers this.
    getattr(X, part)[place] = value
    try:
        labels = KMeans(2, random_state=0).fit_predict(X)
    except ValueError:
        return
    assert_array_equal(labels, KMeans(2, random_state=0).fit_predict(X.toarray()))


def test_a_bad_sparse_value_is_named():
    with pytest.raises(ValueError, match="NaN, first in row 1"):
        KMeans(1).fit(sparse.csr_array([[1, 0], [0, np.nan]]))


def test_the_others_say_that_they_take_no_sparse_rows():
    for call in (KMedoids(1).fit, FuzzyCMeans(1).fit, EKMeans(1).fit, sparse_reconstruction):
        with pytest.raises(TypeError, match="dense data is required"):
            call(sparse.eye_array(3))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("estimator", BOTH)
class TestCosine:
    def test_groups_by_direction(self, estimator, form):
        X = groups(np.eye(3), 100, 0.001) * np.geomspace(1e-3, 1e3, 300)[:, None]
        model = estimator(3, metric="cosine", random_state=0).fit(form(X))
        assert_groups(model.labels_, 3)
        assert_allclose(model.cluster_centers_[model.labels_[:3]], np.eye(3), atol=1e-3)
        assert_array_equal(model.predict(form(1e-200 * X)), model.labels_)
        D = cdist(X, model.cluster_centers_, "cosine")
        assert_allclose(model.transform(form(X)), D, atol=1e-14)
        assert_allclose(model.inertia_, D.min(axis=1).sum())

    def test_a_row_of_zeros_moves_no_centre(self, estimator, form):
        X = np.array([[0, 0], [3, 0], [0, 0], [0, 2.0]])
        model = estimator(2, metric="cosine", random_state=0).fit(form(X))
        assert sorted(model.cluster_centers_.tolist()) == [[0, 1], [1, 0]]
        assert model.labels_[0] == model.predict(form(X))[2] == 0
        assert model.transform(form(X))[0].tolist() == [1, 1]
        assert model.inertia_ == -model.score(form(X)) == 2

    @pytest.mark.filterwarnings("ignore:Number of distinct")
    @pytest.mark.parametrize("init", ["k-means++", [[0, 0], [1, 0]]])
    def test_a_fit_leaves_no_centre_without_a_direction(self, estimator, form, init):
        model = estimator(2, metric="cosine", init=init, random_state=0)
        assert model.fit(form([[1.0, 0], [0, 0]])).cluster_centers_.tolist() == [[1, 0], [1, 0]]

    @pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2], [2, 1, 0]])
    def test_a_centre_of_zeros_is_at_distance_one_in_every_call(self, estimator, form, order):
        X = np.pad([[0.3, 1], [-1, 0.1], [0, -1], [0, 0], [1, 0]], [(0, 0), (0, 30)])
        model = estimator(3, metric="cosine")
        model.cluster_centers_ = np.pad([[0.0, 0], [1, 0], [2, -1]], [(0, 0), (0, 30)])[order]
        distances = model.transform(form(X))
        assert_array_equal(model.predict(form(X)), distances.argmin(axis=1))
        assert_allclose(-model.score(form(X)), distances.min(axis=1).sum())


def hashed_rows(rows, columns, entries, dtype="f8"):
    """Words of one small vocabulary, scattered over many columns."""
    random = rng()
    vocabulary = random.choice(columns, 12 * entries, replace=False)
    X = np.zeros((rows, columns), dtype)
    np.put_along_axis(X, random.choice(vocabulary, (rows, entries)), 1, axis=1)
    return X


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("init", ["k-means++", "random", "elsewhere"])
@pytest.mark.parametrize("estimator", BOTH)
def test_dropping_empty_columns_changes_no_bit(estimator, init, metric, dtype):
    X = hashed_rows(150, 5003, 4, dtype)
    if init == "elsewhere":
        init = X[:12] + np.roll(X[12:24], 5, axis=1) / 3
    dense, packed = (
        estimator(12, init=init, metric=metric, random_state=0).fit(form(X)) for form in FORMS
    )
    assert_array_equal(packed.cluster_centers_, dense.cluster_centers_, strict=True)
    assert_array_equal(packed.labels_, dense.labels_)
    assert packed.n_iter_ == dense.n_iter_

    # Rows that share no word with any centre are settled by rounding alone.
    new = np.vstack([X[:20], np.roll(X[:20], 1, axis=1)])
    assert_array_equal(packed.predict(sparse.csr_array(new)), dense.predict(new))
    assert_allclose(packed.transform(sparse.csr_array(new)), dense.transform(new), atol=1e-6)
    assert_allclose(packed.score(sparse.csr_array(new)), dense.score(new), rtol=1e-7)


DOMINANT = {
    "years": lambda random: random.integers(1990, 2021, (900, 1)),
    "years and postcodes": lambda random: random.integers([1990, 94_100], [2021, 94_110], (900, 2)),
    "two values": lambda random: 1e7 * random.integers(2, size=(900, 1)),
    "many offsets": lambda random: 1e6 + random.random((900, 40)),
    "one huge value": lambda random: 1e30 * (np.arange(900) == 3)[:, None],
}


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", DOMINANT)
def test_dominant_columns_give_what_dense_rows_do(kind, metric):
    words = rng().random((900, 300)) * (rng(2).random((900, 300)) < 0.05)
    X = np.hstack([words[:, :100], DOMINANT[kind](rng(3)), words[:, 100:]])
    dense, packed = (KMeans(20, metric=metric, init=X[:20], max_iter=8).fit(f(X)) for f in FORMS)
    assert_array_equal(packed.cluster_centers_, dense.cluster_centers_)
    assert_array_equal(packed.labels_, dense.labels_)
    assert_allclose(packed.inertia_, dense.inertia_, rtol=1e-7)
    for rows in (X, X[:1]):
        assert_allclose(packed.transform(sparse.csr_array(rows)), dense.transform(rows), rtol=1e-7)
        assert_array_equal(packed.predict(sparse.csr_array(rows)), dense.predict(rows))
