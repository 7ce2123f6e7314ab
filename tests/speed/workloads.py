"""The data that the races run on, named ``workload`` or ``workload:rows``."""

import gzip
import os
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn import datasets
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.preprocessing import normalize

FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))


def rng():
    return np.random.default_rng(0)


def photo():
    return datasets.load_sample_image("china.jpg").astype("f4") / 255


def fashion_file(name, header):
    return np.frombuffer(gzip.decompress((FASHION / f"train-{name}-ubyte.gz").read_bytes()), "u1")[
        header:
    ]


def fashion_labels():
    return fashion_file("labels-idx1", 8)


def tokens():
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    with safe_open(hf_hub_download(model, "model.safetensors"), "np") as weights:
        return weights.get_slice("embeddings.word_embeddings.weight")[:100_000].astype("f4")


def gaussians(rows, cols, groups, dtype):
    random = rng()
    centers = 2 * random.standard_normal((groups, cols))
    noise = random.standard_normal((rows, cols))
    return (centers[random.integers(groups, size=rows)] + noise).astype(dtype)


def text(rows=100_000, words=50_000, entries=100, topics=50):
    """TF-IDF-like: each row draws half its words by Zipf's law, and half by its topic's own."""
    random = rng()
    ranks = (words ** random.random((rows, 3 * entries))).astype(int) - 1
    shifts = random.integers(words, size=topics)[random.integers(topics, size=(rows, 1))]
    drawn = (ranks + shifts * (np.arange(3 * entries) % 2)) % words
    columns = np.concatenate([list(dict.fromkeys(row))[:entries] for row in drawn.tolist()])
    rarity = 1 + np.log(rows / (1 + np.bincount(columns, minlength=words)))
    values = rarity[columns] * random.geometric(0.7, columns.size)
    offsets = np.arange(0, columns.size + 1, entries)
    X = sparse.csr_array((values, columns.astype("i4"), offsets.astype("i4")), (rows, words))
    return normalize(X).sorted_indices()


MAKERS = {
    "iris": lambda: datasets.load_iris().data,
    "digits": lambda: datasets.load_digits().data,
    "pixels": lambda: photo().reshape(-1, 3),
    "table": lambda: gaussians(500_000, 16, 12, "f8"),
    "patches": lambda: extract_patches_2d(
        photo(), (4, 4), max_patches=200_000, random_state=0
    ).reshape(-1, 48),
    "fashion": lambda: fashion_file("images-idx3", 16).reshape(-1, 784).astype("f4") / 255,
    "tokens": tokens,
    "text": text,
    "mixture": lambda: gaussians(20_000, 20, 6, "f8"),
    # No constant was tuned on these, though some were on other heavy tails.
    "tails": lambda: rng().standard_t(2, (150_000, 37)).astype("f4"),
    "offset": lambda: 1e6 + gaussians(300_000, 7, 40, "f8"),
    "wide": lambda: gaussians(40_000, 301, 200, "f8") * np.geomspace(0.1, 10, 301),
}


def load(name):
    workload, _, rows = name.partition(":")
    X = MAKERS[workload]()
    X = X[: int(rows)] if rows else X
    return X if sparse.issparse(X) else np.ascontiguousarray(X)
