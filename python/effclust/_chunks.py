"""Dask arrays and frames as chunks of whole rows, each with its weights."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

import dask
import dask.array as da
import numpy as np

from effclust._frames import RowName, as_frame, read_frame
from effclust._inputs import Data, as_samples, as_weights, locating_bad_values, rechecked

_CALLER = "effclust.dask"


def is_frame(X: Data) -> bool:
    """Whether `X` is a Dask frame or series."""
    return bool(dask.is_dask_collection(X)) and hasattr(X, "map_partitions")


def no_rows(X: Data) -> Data:
    """An empty array with the dtype that the chunks of `X` are read in."""
    frame = as_frame(X)
    return np.empty((0, X.shape[1]), X.dtype) if frame is None else read_frame(frame, "X")


class Chunks:
    """The chunks of `X` that are not empty. Finding their sizes may take one pass.

    Attributes
    ----------
    rows : Dask array
        All of `X`, with known sizes.
    """

    def __init__(self, X: Data, sample_weight: Data) -> None:
        weights = None
        if is_frame(X):
            _require_2d(X)
            blocks, sizes, weights = _partitions(X, sample_weight)
            self.rows = _stack(X, blocks, sizes)
        else:
            self.rows = _with_known_sizes(_as_rows(X))
            blocks, sizes = self.rows.to_delayed().ravel(), self.rows.chunks[0]
        if weights is None:
            weights = _weights_by_position(sample_weight, self.rows, tuple(sizes))
        first_rows = accumulate(sizes, initial=0)
        chunks = zip(blocks, first_rows, weights, strict=False)
        self._chunks = [chunk for chunk, size in zip(chunks, sizes, strict=True) if size]

    def compute(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Each chunk's ``function(samples, first_row, weights, *arguments)``, in order."""
        task = dask.delayed(_attempt, pure=False)
        results = dask.compute(*(task(function, *chunk, *arguments) for chunk in self._chunks))
        for result in results:
            if isinstance(result, ValueError):
                raise result
        return results


def _attempt(
    function: Callable[..., Any], block: Data, first_row: int, weights: Data, *arguments: Any
) -> Any:
    """A refusal is returned, so that the one raised is the first by row and not by time."""
    row_name = _counted_from(first_row)
    try:
        samples = as_samples(block, _CALLER, accept_sparse=True, row_name=row_name)
        weights = as_weights(weights, samples, row_name)
        with locating_bad_values(block, row_name):
            return function(rechecked(samples), first_row, weights, *arguments)
    except ValueError as refusal:
        return refusal


def _counted_from(first_row: int) -> RowName:
    return lambda row: f"row {first_row + row}"


def _require_2d(X: Data) -> None:
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D array, got a {X.ndim}D array instead.")


def _as_rows(X: Data) -> Data:
    """A Dask array whose chunks hold whole rows."""
    rows = X if dask.is_dask_collection(X) else da.asarray(as_samples(X, _CALLER))
    _require_2d(rows)
    return rows.rechunk({1: -1})


def _with_known_sizes(X: Data) -> Data:
    return X.copy().compute_chunk_sizes() if np.isnan(X.shape[0]) else X


def _partitions(X: Data, sample_weight: Data) -> tuple[list[Any], list[int], list[Any] | None]:
    """The partitions and their sizes, and their weights if those are partitioned in the same way.

    After a shuffle, each computation of a frame may give a partition's rows in another order. So
    rows and weights are taken from one expression, which Dask computes once for both.
    """
    if is_frame(sample_weight) and sample_weight.divisions == X.divisions:
        options = {"meta": X._meta, "enforce_metadata": False, "align_dataframes": False}
        pairs = X.map_partitions(_pair, sample_weight, **options).to_delayed()
        blocks, weights = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        sizes, weight_sizes = dask.compute(_sizes(blocks), _sizes(weights))
        return blocks, sizes, weights if sizes == weight_sizes else None
    blocks = X.to_delayed()
    return blocks, dask.compute(_sizes(blocks))[0], None


def _pair(rows: Data, weights: Data) -> tuple[Data, Data]:
    return rows, weights


def _sizes(blocks: list[Any]) -> list[Any]:
    return [*map(dask.delayed(len), blocks)]


def _stack(X: Data, blocks: list[Any], sizes: list[int]) -> Data:
    """The partitions of a frame as one Dask array."""
    try:
        dtype = no_rows(X).dtype
    except ValueError:
        dtype = np.dtype(float)  # The first pass refuses the column too, and can name a row.
    read = dask.delayed(lambda block: as_samples(block, _CALLER).astype(dtype, copy=False))
    parts = [
        da.from_delayed(read(block), (size, len(X.columns)), dtype)
        for block, size in zip(blocks, sizes, strict=True)
        if size
    ]
    if not parts:
        raise ValueError("X has no rows.")
    return da.concatenate(parts)


def _weights_by_position(sample_weight: Data, rows: Data, sizes: tuple[int, ...]) -> Any:
    if sample_weight is None:
        return [None] * len(sizes)
    if not dask.is_dask_collection(sample_weight):
        sample_weight = as_weights(sample_weight, rows)
    lazy = _with_known_sizes(da.asarray(sample_weight))
    if lazy.shape != rows.shape[:1]:
        raise ValueError(f"sample_weight.shape == {lazy.shape}, expected {rows.shape[:1]}.")
    return lazy.rechunk((sizes,)).to_delayed()


def map_blocks(method: Callable[[Data], Any], X: Data, empty: Data) -> Data:
    """`method` on each chunk of an array, lazily. `empty` is its result for no rows."""
    rows = _as_rows(X)
    layout = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (rows.chunks[0], empty.shape[1])}
    first_rows = np.cumsum([0, *rows.chunks[0]])

    def apply(block: Data, block_id: tuple[int, ...]) -> Any:
        first_row = first_rows[block_id[0]]
        row_name = (
            _within("chunk", block_id[0]) if np.isnan(first_row) else _counted_from(int(first_row))
        )
        return _apply(method, block, empty, row_name)

    return rows.map_blocks(apply, meta=empty, dtype=empty.dtype, **layout)


def map_partitions(method: Callable[[Data], Any], X: Data, empty: Data, columns: Any) -> Data:
    """`method` on each partition of a frame, lazily, as a series or a frame with the same index."""
    import pandas as pd

    _require_2d(X)
    no_rows(X)  # Refuses at once what the columns' types show.
    wrap = pd.Series if empty.ndim == 1 else partial(pd.DataFrame, columns=columns)

    def apply(block: Data, partition_info: Any = None) -> Any:
        row_name = _within("partition", partition_info["number"])
        return wrap(_apply(method, block, empty, row_name), index=block.index)

    return X.map_partitions(apply, meta=wrap(empty, index=X._meta.index), enforce_metadata=False)


def _within(part: str, number: int) -> RowName:
    """For when the sizes of the earlier parts are not known."""
    return lambda row: f"row {row} of {part} {number}"


def _apply(method: Callable[[Data], Any], block: Data, empty: Data, row_name: RowName) -> Any:
    if block.shape[0] == 0:
        return empty
    samples = as_samples(block, _CALLER, accept_sparse=True, row_name=row_name)
    with locating_bad_values(block, row_name):
        return method(samples).astype(empty.dtype, copy=False)
