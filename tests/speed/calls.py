"""Time the calls that the races leave out, small and large, beside scikit-learn's."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import cluster, metrics

import effclust
import workloads
from race import best_time


def calls(library, scores, X, k):
    fixed = {"init": X[:k], "n_init": 1, "max_iter": 10, "tol": 0}
    model = library.KMeans(k, **fixed).fit(X)
    stream = library.MiniBatchKMeans(k, init=X[:k], n_init=1).partial_fit(X[:1024])
    weights = np.random.default_rng(0).random(len(X))
    frame, fortran, packed = pd.DataFrame(X), np.asfortranarray(X), sparse.csr_array(X * (X > 2))
    on_packed = library.KMeans(k, **fixed).fit(packed)
    few, labels = X[:4000], np.arange(len(X))[:4000] % k
    return {
        "transform": lambda: model.transform(X),
        "score": lambda: model.score(X),
        "predict, one row": lambda: model.predict(X[:1]),
        "partial_fit, 1,024 rows": lambda: stream.partial_fit(X[:1024]),
        "fit, weights": lambda: library.KMeans(k, **fixed).fit(X, sample_weight=weights),
        "fit, Elkan": lambda: library.KMeans(k, algorithm="elkan", **fixed).fit(X),
        "fit, ten starts, 200 rows": lambda: library.KMeans(5, n_init=10, random_state=0).fit(
            X[:200]
        ),
        "fit, DataFrame": lambda: library.KMeans(k, **fixed).fit(frame),
        "fit, Fortran order": lambda: library.KMeans(k, **fixed).fit(fortran),
        "fit, sparse": lambda: library.KMeans(k, **fixed).fit(packed),
        "predict, sparse": lambda: on_packed.predict(packed),
        "transform, sparse": lambda: on_packed.transform(packed),
        "k_means": lambda: library.k_means(X, k, **fixed),
        **{
            f"silhouette, {metric}": lambda metric=metric: scores.silhouette_score(
                few, labels, metric=metric
            )
            for metric in ("manhattan", "chebyshev", "cosine")
        },
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    shapes = [(500, 5, 4, "f8"), (200_000, 20, 30, "f8"), (30_000, 300, 100, "f4")]
    table = {}
    for n, d, k, dtype in shapes:
        X = workloads.gaussians(n, d, 2 * k, dtype)
        ours, theirs = (
            {name: best_time(call, 0.1)[0] for name, call in calls(*modules, X, k).items()}
            for modules in ((effclust, effclust), (cluster, metrics))
        )
        for name, seconds in ours.items():
            table.setdefault(name, []).append(
                f"{1e3 * seconds:.3g} ms, {theirs[name] / seconds:.1f}×"
            )
    print("| Call |", " | ".join(f"{n:,} × {d}, k = {k}" for n, d, k, _ in shapes), "|")
    print("|---|" + "--:|" * len(shapes))
    for name, cells in table.items():
        print(f"| {name} |", " | ".join(cells), "|")
