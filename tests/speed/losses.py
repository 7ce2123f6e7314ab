"""Losses recomputed in float64 from what a runner returns."""

import numpy as np
from scipy import sparse
from sklearn.metrics import euclidean_distances


def squared_distances(X, centers):
    """Yields them for a block of rows at a time."""
    centers = np.asarray(centers, "f8")
    middle = 0 if sparse.issparse(X) else centers.mean(axis=0)
    for first in range(0, X.shape[0], 8192):
        block = X[first : first + 8192].astype("f8") - middle
        yield euclidean_distances(block, centers - middle, squared=True)


def inertia(X, centers):
    return sum(block.min(axis=1).sum() for block in squared_distances(X, centers))


def labelled_inertia(X, result):
    centers, labels = result
    return sum(
        np.square(X[i : i + 8192] - centers[labels[i : i + 8192]].astype("f8")).sum()
        for i in range(0, len(X), 8192)
    )


def medoid_loss(X, medoids):
    return sum(np.sqrt(block.min(axis=1)).sum() for block in squared_distances(X, X[medoids]))


def fuzzy_objective(X, centers):
    """For m = 2, with the best memberships for these centres."""
    return sum(
        (1 / (1 / np.maximum(block, 1e-300)).sum(axis=1)).sum()
        for block in squared_distances(X, centers)
    )


def lasso_objective(X, codes, alpha=0.1):
    unit = np.asarray(X, "f8")
    return 0.5 * np.square(unit - codes @ unit).sum() + alpha * np.abs(codes).sum()
