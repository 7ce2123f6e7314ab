"""Users' labels as numbers, and samples of rows that leave no cluster out."""

from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from effclust._inputs import Data, Floats, Indices

# A sample gives a small cluster this many rows, unless those would make up over half of it.
_ROWS_OF_A_SMALL_CLUSTER = 20


def read_labels(labels: Data) -> tuple[list[str], Indices]:
    """The labels' names in order, and each row's place among them, or -1 if it has no label."""
    values = np.asarray(labels)
    if values.dtype.kind == "U" and isinstance(labels, list | tuple):
        missing = _are_missing(np.asarray(labels, dtype=object))  # In `values`, NaN is text.
    elif values.dtype.kind == "O":
        missing = _are_missing(values)
    else:
        missing = values != values
    if np.ma.isMaskedArray(labels):
        missing |= np.ma.getmaskarray(labels)
    present = ~column_or_1d(missing)
    names, known = np.unique(values.ravel()[present], return_inverse=True)
    if names.dtype.kind == "f":
        if np.isinf(names).any():
            raise ValueError("The labels contain infinity.")
        # A missing value turns a column of integers into floats.
        names = np.array([np.format_float_positional(name, trim="-") for name in names])
    places = np.full(len(present), -1, np.intp)
    places[present] = known
    return [*map(str, names)], places


def _is_missing(label: Any) -> bool:
    # NaN differs from itself, and pandas's NA will not say.
    same = label == label
    return label is None or not (isinstance(same, bool | np.bool_) and same)


def _are_missing(labels: Data) -> Data:
    return np.array([*map(_is_missing, labels.flat)], bool).reshape(labels.shape)


def sample_every_cluster(labels: Data, shuffled: Indices, size: int) -> tuple[Indices, Floats]:
    """About `size` rows, and how many rows of its cluster each stands for.

    They are the first of the `shuffled` rows, and the next few of any cluster that has too few
    among those. So each cluster's share is a uniform sample of it.
    """
    in_order = labels[shuffled]
    sizes = np.bincount(in_order)
    few = np.clip(size // (2 * len(sizes)), 2, _ROWS_OF_A_SMALL_CLUSTER)
    drawn, wanted = np.bincount(in_order[:size], minlength=len(sizes)), np.minimum(few, sizes)
    short = np.flatnonzero((drawn < wanted)[in_order[size:]]) + size
    short = short[np.argsort(in_order[short], kind="stable")]
    clusters = in_order[short]
    ranks = drawn[clusters] + np.arange(len(short)) - clusters.searchsorted(clusters)
    rows = np.sort(np.r_[shuffled[:size], shuffled[short[ranks < wanted[clusters]]]])
    return rows, sizes[labels[rows]] / np.maximum(drawn, wanted)[labels[rows]]
