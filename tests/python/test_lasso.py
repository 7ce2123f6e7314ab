import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet
from sklearn.preprocessing import normalize

from effclust import sparse_reconstruction
from recipes import rng

SOLVERS = ["cd", "ista"]
DATA = {
    "wide": rng().standard_normal((60, 90)) / 9,
    "digits": normalize(load_digits().data[:300]),
    "narrow": normalize(1 + rng().random((200, 3))),
    "one feature": rng().standard_normal((50, 1)),
    "duplicates and zeros": np.repeat(rng().integers(0, 2, (30, 4)), 3, axis=0).astype("f8"),
    "long rows": 30 * rng().random((80, 20)),
}


def assert_optimal(X, W, alpha=0.1, ridge=0.0, positive=True, allowed=True):
    pulls = (X - W @ X) @ X.T - ridge * W
    pulls[~(allowed & ~np.eye(len(X), dtype=bool))] = 0
    assert not W.diagonal().any()
    assert (W >= 0).all() or not positive
    assert_allclose(pulls[W != 0], (alpha * np.sign(W))[W != 0], rtol=1e-5)
    assert ((pulls if positive else abs(pulls)) <= alpha * (1 + 1e-5)).all()


@pytest.mark.parametrize("positive", [True, False])
@pytest.mark.parametrize("ridge", [0.0, 0.3])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", DATA)
def test_codes_meet_the_optimality_conditions(name, solver, ridge, positive):
    options = {"ridge": ridge, "positive": positive}
    W = sparse_reconstruction(DATA[name], solver=solver, tol=1e-13, **options)
    assert W.has_canonical_format
    assert_optimal(DATA[name], W.toarray(), **options)


@pytest.mark.parametrize("positive", [True, False])
@pytest.mark.parametrize("ridge", [0.0, 0.3])
@pytest.mark.parametrize("solver", SOLVERS)
def test_codes_match_scikit_learn(solver, ridge, positive):
    X = DATA["wide"]
    W = sparse_reconstruction(X, alpha=0.05, ridge=ridge, positive=positive, solver=solver)
    total = 0.05 + ridge
    peer = ElasticNet(total / 90, l1_ratio=0.05 / total, fit_intercept=False, positive=positive)
    for i, code in enumerate(W.toarray()):
        peer.set_params(tol=1e-12).fit(np.delete(X, i, 0).T, X[i])
        assert_allclose(np.delete(code, i), peer.coef_, atol=1e-6)


@pytest.mark.parametrize("n_neighbors", [1, 7, 150, 1000, None])
def test_neighbours_and_a_relative_alpha_follow_the_largest_products(n_neighbors):
    X = rng().integers(1, 9, (400, 5)).astype("f8")
    products = X @ X.T - np.diag(np.full(400, np.inf))
    ranks = np.argsort(np.argsort(-products, axis=1, kind="stable"), axis=1)
    allowed = ranks < (n_neighbors or 400)
    W = sparse_reconstruction(X, relative=True, ridge=2, n_neighbors=n_neighbors, tol=0).toarray()
    assert not W[~allowed].any()
    assert_optimal(X, W, 0.1 * products.max(axis=1, keepdims=True), 2, allowed=allowed)


def test_codes_are_optimal_among_too_many_rows_to_keep_their_products():
    X = normalize(rng().random((4200, 6)))
    assert_optimal(X, sparse_reconstruction(X, tol=1e-13).toarray())


def test_thread_count_and_dtype_change_no_bit():
    X = DATA["digits"].astype("f4")
    one, three = (
        sparse_reconstruction(X, n_threads=1),
        sparse_reconstruction(X.astype("f8"), n_threads=3),
    )
    assert_array_equal(one.toarray(), three.toarray())


@pytest.mark.parametrize("solver", SOLVERS)
def test_too_few_steps_warn(solver):
    with pytest.warns(ConvergenceWarning, match="did not converge in max_iter=2"):
        sparse_reconstruction(DATA["digits"], solver=solver, max_iter=2)


def test_one_row_has_an_empty_code_and_nan_is_refused():
    for n_neighbors in (None, 3):
        assert sparse_reconstruction([[1.0]], n_neighbors=n_neighbors).nnz == 0
    with pytest.raises(ValueError, match="NaN"):
        sparse_reconstruction([[1], [np.nan]])
