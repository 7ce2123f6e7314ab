"""Exact, fast clustering with scikit-learn's interface."""

from effclust import _core
from effclust._effective import EFCM, EKMeans, EKMedoids
from effclust._effective_distance import EffectiveDistance, effective_distance
from effclust._fuzzy import FuzzyCMeans
from effclust._kmeans import KMeans, k_means, kmeans_plusplus
from effclust._kmedoids import KMedoids
from effclust._lasso import sparse_reconstruction
from effclust._minibatch import MiniBatchKMeans
from effclust._runtime import build_info
from effclust._scores import clustering_accuracy

__version__: str = _core.version

__all__ = [
    "EFCM",
    "EKMeans",
    "EKMedoids",
    "EffectiveDistance",
    "FuzzyCMeans",
    "KMeans",
    "KMedoids",
    "MiniBatchKMeans",
    "build_info",
    "clustering_accuracy",
    "effective_distance",
    "k_means",
    "kmeans_plusplus",
    "sparse_reconstruction",
]
