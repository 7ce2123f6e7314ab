"""Uniform noise in the box that the data fills, for the gap statistic."""

from collections.abc import Callable

import numpy as np

from effclust._inputs import Data, Floats, row_blocks

_MOST_ROWS = 5000
# The rows farthest from the mean join those drawn at random, so that the box holds rare groups.
_FAR_ROWS = 100
# Finding every principal axis of wide data takes one call that is too long to interrupt. The
# leading axes decide how noise clusters, and the rest only add to every dispersion alike.
_MOST_AXES = 128
_POWER_STEPS = 4


def noise_rows(n: int) -> int:
    """How many rows of noise stand for `n` rows of data."""
    return min(n, _MOST_ROWS)


def noise_like(X: Data, random: np.random.Generator) -> Callable[[], Floats]:
    """Draws from the box around `X` that is aligned with its leading principal axes.

    What those leave over has a box of its own, aligned with the columns.
    """
    mean = sum(X[block].sum(axis=0, dtype=np.float64) for block in row_blocks(X)) / len(X)
    lengths = np.concatenate([np.linalg.norm(X[block] - mean, axis=1) for block in row_blocks(X)])
    far = np.argpartition(-lengths, min(_FAR_ROWS, len(X) - 1))[:_FAR_ROWS]
    rest = X[np.union1d(random.permutation(len(X))[:_MOST_ROWS], far)] - mean
    axes = _principal_axes(rest, random)
    along = np.empty((len(rest), len(axes)))
    for block in row_blocks(rest):
        along[block] = rest[block] @ axes.T
        rest[block] -= along[block] @ axes
    box, rest_box = ((part.min(axis=0), part.max(axis=0)) for part in (along, rest))

    def draw() -> Floats:
        noise = np.empty((noise_rows(len(X)), X.shape[1]))
        for block in row_blocks(noise):
            rows, columns = noise[block].shape
            noise[block] = mean + random.uniform(*box, (rows, len(axes))) @ axes
            noise[block] += random.uniform(*rest_box, (rows, columns))
        return noise

    return draw


def _principal_axes(X: Floats, random: np.random.Generator) -> Floats:
    """The leading ones of centred rows, by subspace iteration. It is exact if it finds them all."""

    def combine(shares: Floats) -> Floats:
        return np.asarray(sum(shares[block].T @ X[block] for block in row_blocks(X)))

    directions = combine(random.standard_normal((len(X), min(*X.shape, _MOST_AXES))))
    for _ in range(_POWER_STEPS):
        images = np.concatenate([X[block] @ directions.T for block in row_blocks(X)])
        directions = combine(np.linalg.qr(images)[0])
    squares, turns = np.linalg.eigh(directions @ directions.T)
    clear = squares > 1e-12 * squares[-1]  # The others are lost in the rounding of the largest.
    axes: Floats = turns[:, clear].T @ directions / np.sqrt(squares[clear, None])
    return axes
