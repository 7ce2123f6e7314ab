"""How good a clustering is."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import check_consistent_length, column_or_1d

from effclust._inputs import Data


def clustering_accuracy(labels_true: Data, labels_pred: Data) -> float:
    """Give the share of rows that are right under the best one-to-one matching of the labels.

    Examples
    --------
    >>> from effclust import clustering_accuracy
    >>> clustering_accuracy(["a", "a", "b", "b"], [1, 1, 0, 1])
    0.75
    """
    labels_true, labels_pred = column_or_1d(labels_true), column_or_1d(labels_pred)
    check_consistent_length(labels_true, labels_pred)
    if labels_true.size == 0:
        raise ValueError("There are no labels to compare.")
    counts = contingency_matrix(labels_true, labels_pred)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / np.sum(counts))
