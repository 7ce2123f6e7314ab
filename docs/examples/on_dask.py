"""Cluster a Dask array on worker processes."""

import dask.array as da
from distributed import Client

from effclust.dask import KMeans

if __name__ == "__main__":
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        noise = da.random.default_rng(0).standard_normal((400_000, 8), chunks=(50_000, 8))
        X = (noise + 10 * (da.arange(400_000, chunks=50_000) % 5)[:, None]).persist()
        model = KMeans(5, random_state=0).fit(X)
        print("Rows in each cluster:", da.bincount(model.labels_, minlength=5).compute())
