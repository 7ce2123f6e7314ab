"""Writes a pickle of each estimator, and the results that every later release must give with it.

Run it with the release whose format is to be kept, on the lowest versions of the dependencies:
NumPy and SciPy read their own older pickles, but not always newer ones.

    python make.py format-1
"""

import pickle
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import effclust
import effclust.dask

random = np.random.default_rng(0)
centers = np.array([[0, 0, 0], [40, 0, 10], [0, 50, 20]])
X, new = (np.tile(centers, (n, 1)) + random.standard_normal((3 * n, 3)) for n in (8, 2))
names = [f"row{i}" for i in range(len(X))]
flows, new_flows = np.exp(-cdist(X, X) / 5), np.exp(-cdist(new, X) / 5)


def seeded(estimator, **parameters):
    return estimator(3, random_state=0, **parameters)


# Each fitted estimator, and the rows that it is tried on.
cases = {
    "kmeans": (seeded(effclust.KMeans).fit(X), new),
    "kmeans-frame": (seeded(effclust.KMeans).fit(pd.DataFrame(X, columns=[*"abc"])), new),
    "minibatch": (seeded(effclust.MiniBatchKMeans).fit(X), new),
    "minibatch-stream": (
        seeded(effclust.MiniBatchKMeans).partial_fit(X[:12]).partial_fit(X[12:]),
        new,
    ),
    "kmedoids": (seeded(effclust.KMedoids).fit(X), new),
    "kmedoids-mahalanobis": (seeded(effclust.KMedoids, metric="mahalanobis").fit(X), new),
    "kmedoids-precomputed": (
        seeded(effclust.KMedoids, metric="precomputed").fit(
            pd.DataFrame(cdist(X, X), names, names)
        ),
        cdist(new, X),
    ),
    "fuzzy": (seeded(effclust.FuzzyCMeans).fit(X), new),
    "effective-distance": (effclust.EffectiveDistance().fit(X), new),
    "ekmeans": (seeded(effclust.EKMeans).fit(X), new),
    "ekmeans-flows": (seeded(effclust.EKMeans, graph="precomputed").fit(flows), new_flows),
    "ekmedoids": (seeded(effclust.EKMedoids).fit(X), new),
    "efcm": (seeded(effclust.EFCM).fit(X), new),
    "dask-kmeans": (seeded(effclust.dask.KMeans).fit(da.from_array(X, chunks=10)), new),
    "dask-fuzzy": (seeded(effclust.dask.FuzzyCMeans).fit(da.from_array(X, chunks=10)), new),
}

folder = Path(sys.argv[1])
folder.mkdir()
for name, (model, rows) in cases.items():
    columns = getattr(model, "feature_names_in_", None)
    given = rows if columns is None else pd.DataFrame(rows, columns=columns)
    results = {
        method: np.asarray(getattr(model, method)(given)).tolist()
        for method in ("predict", "predict_proba", "transform", "score")
        if hasattr(model, method)
    }
    (folder / f"{name}.pickle").write_bytes(pickle.dumps((model, rows, results), protocol=4))
