"""Race effclust.dask.KMeans against dask-ml's, each on a fresh cluster of the same size.

dask-ml may need older packages: give the Python of an environment that has it.
"""

import argparse
import importlib
import subprocess
import sys
import time

import dask.array as da
import numpy as np
from distributed import Client

ROWS, FEATURES, CLUSTERS, CHUNKS, SEEDS = 5_000_000, 32, 50, 20, 1


def chunk(block_id):
    centers = 2 * np.random.default_rng(0).standard_normal((CLUSTERS, FEATURES))
    random, rows = np.random.default_rng([1, *block_id]), ROWS // CHUNKS
    return centers[random.integers(CLUSTERS, size=rows)] + random.standard_normal((rows, FEATURES))


def loss(block, centers):
    squares = np.square(centers).sum(axis=1) - 2 * block @ centers.T
    return np.square(block).sum(axis=1) + squares.min(axis=1)


def run(module):
    estimator = importlib.import_module(module).KMeans
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        X = da.map_blocks(
            chunk, chunks=((ROWS // CHUNKS,) * CHUNKS, FEATURES), dtype="f8"
        ).persist()
        estimator(2, max_iter=1).fit(X[::1000])
        times, losses = [], []
        for seed in range(SEEDS):
            began = time.perf_counter()
            model = estimator(CLUSTERS, random_state=seed).fit(X)
            np.asarray(model.labels_)
            times.append(time.perf_counter() - began)
            losses.append(X.map_blocks(loss, model.cluster_centers_, drop_axis=1).sum().compute())
    print(f"{module}: {np.mean(times):.3g} s, loss {np.mean(losses):.6g}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", nargs="?", default=sys.executable)
    parser.add_argument("--module", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.module:
        run(arguments.module)
    else:
        pairs = [(sys.executable, "effclust.dask"), (arguments.peer_python, "dask_ml.cluster")]
        for python, module in pairs:
            subprocess.run([python, __file__, "--module", module], check=True)
