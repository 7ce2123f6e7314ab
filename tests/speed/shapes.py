"""Accuracy on shapes and images: EK-means beside K-means and spectral clustering."""

import warnings
from functools import partial

import numpy as np
from sklearn.cluster import SpectralClustering
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons
from sklearn.preprocessing import scale

from effclust import EKMeans, KMeans, clustering_accuracy

SEEDS = 3
MOST_SPECTRAL_ROWS = 2000


def spirals(random_state):
    random, arms = np.random.default_rng(random_state), np.arange(450) % 3
    radius = np.sqrt(random.uniform(0.04, 1, 450))
    points = radius * np.exp(1j * np.pi * (2.5 * radius + 2 / 3 * arms))
    return np.c_[points.real, points.imag] + 0.01 * random.standard_normal((450, 2)), arms


def digits(random_state):
    X, y = load_digits(return_X_y=True)
    return scale(X), y


DATA = {
    "1,000 moons, noise 0.12": partial(make_moons, 1000, noise=0.12),
    "100,000 moons, noise 0.1": partial(make_moons, 100_000, noise=0.1),
    "1,000 circles, noise 0.07": partial(make_circles, 1000, noise=0.07, factor=0.5),
    "100,000 circles, noise 0.07": partial(make_circles, 100_000, noise=0.07, factor=0.5),
    "300 circles, noise 0.05": partial(make_circles, 300, noise=0.05, factor=0.5),
    "Blobs of 500, 100 and 30": partial(make_blobs, [500, 100, 30], centers=5 * np.eye(3, 2, -1)),
    "Blobs of 90,000, 9,500 and 500": partial(
        make_blobs, [90_000, 9500, 500], centers=8 * np.eye(3, 2, -1)
    ),
    "Three spirals, 450 rows": spirals,
    "Standardised digits": digits,
}
METHODS = {
    "K-means": partial(KMeans, n_init=10),
    "Spectral": partial(SpectralClustering, affinity="nearest_neighbors"),
    "EK-means": EKMeans,
}


def accuracy(method, make):
    scores = []
    for seed in range(SEEDS):
        X, y = make(random_state=seed)
        if method == "Spectral" and len(X) > MOST_SPECTRAL_ROWS:
            return "not run"
        labels = METHODS[method](len(set(y)), random_state=seed).fit_predict(X)
        scores.append(100 * clustering_accuracy(y, labels))
    return f"{np.mean(scores):.1f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| |", " | ".join(METHODS), "|\n|---|" + "--:|" * len(METHODS))
    for name, make in DATA.items():
        print(f"| {name} |", " | ".join(accuracy(method, make) for method in METHODS), "|")
