"""Slow, plain float64 versions of the algorithms."""

import numpy as np


def squared_distances(X, centers):
    """Feature j goes to partial sum j mod 8, and the partial sums are added in order."""
    X, centers = np.asarray(X, "f8"), np.asarray(centers, "f8")
    total = np.zeros((len(X), len(centers)))
    for first in range(8):
        partial = np.zeros_like(total)
        for j in range(first, X.shape[1], 8):
            partial += np.square(X[:, j, None] - centers[:, j])
        total += partial
    return total


def founders(X, weights, labels, squares, k):
    """Yields an empty cluster and the row that it takes."""
    counts = np.bincount(labels[weights > 0], minlength=k)
    empty, seen = list(np.flatnonzero(counts == 0)), set()
    for row in np.argsort(-squares, kind="stable"):
        if not empty or squares[row] == 0:
            return
        if weights[row] == 0 or tuple(X[row]) in seen:
            continue
        seen.add(tuple(X[row]))
        if counts[labels[row]] > 1:
            counts[labels[row]] -= 1
            yield empty.pop(0), row


def mean(rows, weights):
    if (rows == rows[0]).all():
        return rows[0]
    wide = weights.astype(np.longdouble)
    return (wide @ rows).astype("f8") / float(wide.sum())


def lloyd(X, init, weights=None, max_iter=300, tol=0):
    """Gives the centres, labels and number of iterations."""
    centers = np.array(init, X.dtype)
    X = X.astype("f8")
    weights = np.ones(len(X)) if weights is None else weights

    def assign():
        squares = squared_distances(X, centers)
        labels = squares.argmin(axis=1)
        return labels, list(founders(X, weights, labels, squares.min(axis=1), len(centers)))

    iterations = 0
    while iterations < max_iter:
        iterations += 1
        labels, repairs = assign()
        for cluster, row in repairs:
            labels[row] = cluster
        before = centers.astype("f8")
        for cluster in np.unique(labels[weights > 0]):
            members = (labels == cluster) & (weights > 0)
            centers[cluster] = mean(X[members], weights[members])
        if np.square(centers - before).sum() <= (tol and tol * X.var(axis=0).mean()):
            break
    while True:
        labels, repairs = assign()
        if not repairs:
            return centers, labels, iterations
        for cluster, row in repairs:
            centers[cluster] = X[row]


def best_swap(D, medoids, weights):
    """The least loss that one swap can reach, and the medoids that reach it."""
    trials = [
        [row if place == slot else medoid for place, medoid in enumerate(medoids)]
        for row in range(len(D))
        if row not in medoids
        for slot in range(len(medoids))
    ]
    losses = [weights @ D[:, trial].min(axis=1) for trial in trials]
    return min(losses), trials[np.argmin(losses)]


def pam(D, k, weights):
    """BUILD and SWAP, recomputing the loss of every choice."""
    medoids = []
    for _ in range(k):
        medoids.append(
            np.argmin([weights @ D[:, [*medoids, j]].min(axis=1) for j in range(len(D))])
        )
    while True:
        loss, swapped = best_swap(D, medoids, weights)
        if loss >= (1 - 1e-12) * (weights @ D[:, medoids].min(axis=1)):
            return medoids
        medoids = swapped


def memberships(squares, m):
    with np.errstate(over="ignore"):
        return 1 / ((squares[:, :, None] / squares[:, None, :]) ** (1 / (m - 1))).sum(axis=2)


def fuzzy_steps(X, centers, m, steps):
    for _ in range(steps):
        pulls = memberships(squared_distances(X, centers), m) ** m
        centers = pulls.T @ X / pulls.sum(axis=0)[:, None]
    return centers
