"""Effective distance in plain NumPy and SciPy."""

import numpy as np
from scipy.optimize import nnls
from scipy.sparse.csgraph import connected_components, shortest_path
from sklearn.linear_model import Lasso
from sklearn.preprocessing import normalize

DECAY = np.exp(-0.3)


def walk_code(z, Z, skip, n_neighbors):
    products = Z @ z
    products[skip] = -np.inf
    near = np.argsort(-products, kind="stable")[: min(n_neighbors, len(Z) - len(skip))]
    code = np.zeros(len(Z))
    if products[near[0]] <= 1e-12:
        code[near[0]] = 1
        return code
    factor = np.linalg.cholesky(Z[near] @ Z[near].T + 0.3 * np.eye(len(near)))
    target = np.linalg.solve(factor, products[near] - 0.1 * products[near[0]])
    code[near] = nnls(factor.T, target)[0]
    return code / code.sum()


def link_small_components(A, Z):
    while True:
        count, owner = connected_components(A)
        sizes = np.bincount(owner)
        if count == 1 or sizes.min() > 30:
            return A
        inside = owner == sizes.argmin()
        products = np.where(inside[:, None] & ~inside, Z @ Z.T, -np.inf)
        i, j = np.unravel_index(products.argmax(), products.shape)
        A[i, j] = A[j, i] = 1


def walk_distances(A, new_codes):
    """Between the nodes, and from new rows to them."""
    K = np.linalg.inv(np.diag(np.where(A.any(axis=1), A.sum(axis=1), 1)) - DECAY * A)
    returns = 1 + DECAY**2 * np.einsum("ij,jk,ik->i", new_codes, K, new_codes)
    with np.errstate(divide="ignore"):
        D = -np.log(K / np.sqrt(np.outer(K.diagonal(), K.diagonal())))
        new = -np.log(DECAY * new_codes @ K / np.sqrt(np.outer(returns, K.diagonal())))
    cap = D[np.isfinite(D)].max() + 1
    return np.nan_to_num(D, posinf=cap), np.nan_to_num(new, posinf=cap)


def walk(X, new, n_neighbors):
    def lift(rows):
        radius = np.full((len(rows), 1), np.sqrt(X.var(axis=0).sum()))
        return normalize(np.hstack([rows - X.mean(axis=0), radius]))

    Z = lift(X)
    P = np.array([walk_code(z, Z, [i], n_neighbors) for i, z in enumerate(Z)])
    codes = np.array([walk_code(z, Z, [], n_neighbors) for z in lift(new)])
    return walk_distances(link_small_components(P + P.T, Z), codes)


def lasso_code(x, B, alpha):
    model = Lasso(alpha / len(x), fit_intercept=False, positive=True, tol=1e-14, max_iter=10**6)
    return model.fit(B.T, x).coef_


def published_distances(W, new_codes, variant):
    with np.errstate(divide="ignore"):
        D, new = (1 - np.log(normalize(codes, "l1")) for codes in (W, new_codes))
    cap = 1 - np.log(np.finfo(float).eps)
    np.fill_diagonal(D, 0)
    if variant == "path":
        D = shortest_path(np.minimum(D, D.T))
        new = (new[:, :, None] + D).min(axis=1)
        cap = D[np.isfinite(D)].max() + 1
    return np.nan_to_num(D, posinf=cap), np.nan_to_num(new, posinf=cap)


def published(X, new, variant):
    Z = normalize(X)
    W = np.array([np.insert(lasso_code(z, np.delete(Z, i, 0), 0.1), i, 0) for i, z in enumerate(Z)])
    return published_distances(W, [lasso_code(z, Z, 0.1) for z in normalize(new)], variant)
