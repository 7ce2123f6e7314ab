"""Cluster a file of float16 rows where it lies, without loading or widening it."""

import tempfile
from pathlib import Path

import numpy as np

from effclust import KMeans

random = np.random.default_rng(0)
centers = 5 * random.standard_normal((10, 128))

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "embeddings.npy")
    file = np.lib.format.open_memmap(path, "w+", np.float16, (200_000, 128))
    for block in np.split(file, 20):
        block[:] = centers[random.integers(10, size=len(block))] + random.standard_normal(
            block.shape
        )
    del file, block

    model = KMeans(10, random_state=0).fit(np.load(path, mmap_mode="r"))
    print("Rows in each cluster:", np.bincount(model.labels_))
