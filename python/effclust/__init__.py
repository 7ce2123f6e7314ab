"""Exact, fast clustering with scikit-learn's interface."""

from effclust import _core
from effclust._kmeans import KMeans, k_means, kmeans_plusplus
from effclust._runtime import build_info

__version__: str = _core.version

__all__ = [
    "KMeans",
    "build_info",
    "k_means",
    "kmeans_plusplus",
]
