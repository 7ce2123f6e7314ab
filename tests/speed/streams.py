"""The loss of one pass of `partial_fit` over ordered rows, above that of a full K-means fit."""

import numpy as np
from sklearn import cluster, datasets

import effclust
import workloads

ROWS = 20_000
SEEDS = range(3)


def by(key, X):
    return X[np.argsort(key, kind="stable")]


def cases():
    """A name, the rows in their order, k, and the rows in a batch."""
    random = workloads.rng()
    X, y = datasets.make_blobs(ROWS, 8, centers=40, random_state=0)
    yield "40 groups, one after another", by(y, X), 40, 100
    trend = np.linspace(0, 30, ROWS)[:, None]
    yield "A drifting group", random.standard_normal((ROWS, 4)) + trend, 10, 200
    yield "A random walk in 64 features", random.standard_normal((ROWS, 64)).cumsum(axis=0), 12, 100
    X = random.standard_t(2, (ROWS, 6))
    yield "Heavy tails, sorted by a column", by(X[:, 0], X), 30, 500
    yield "pixels, from top to bottom", workloads.load("pixels"), 64, 1024
    X = workloads.load(f"fashion:{ROWS}")
    yield "fashion, class by class", by(workloads.fashion_labels()[:ROWS], X), 30, 500
    for features, k in [(2, 20), (5, 20), (6, 30), (9, 256), (20, 10)]:
        X = random.random((ROWS, features))
        yield f"Uniform in {features} features, sorted by one", by(X[:, 0], X), k, 500


def stream_loss(library, X, k, batch, seed):
    model = library.MiniBatchKMeans(k, random_state=seed)
    for first in range(0, len(X), batch):
        model.partial_fit(X[first : first + batch])
    return -model.score(X)


if __name__ == "__main__":
    print("| Rows and their order | k | effclust | scikit-learn |\n|---|--:|--:|--:|")
    for name, X, k, batch in cases():
        full = np.mean([effclust.KMeans(k, random_state=seed).fit(X).inertia_ for seed in SEEDS])
        ours, theirs = (
            np.mean([stream_loss(library, X, k, batch, seed) for seed in SEEDS]) / full - 1
            for library in (effclust, cluster)
        )
        print(f"| {name} | {k} | {ours:+.1%} | {theirs:+,.0%} |", flush=True)
