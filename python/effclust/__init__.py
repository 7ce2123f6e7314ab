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
from effclust._scores import clustering_accuracy, silhouette_samples, silhouette_score
from effclust._selection import Selection, select_k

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
    "Selection",
    "build_info",
    "clustering_accuracy",
    "effective_distance",
    "k_means",
    "kmeans_plusplus",
    "select_k",
    "silhouette_samples",
    "silhouette_score",
    "sparse_reconstruction",
]
