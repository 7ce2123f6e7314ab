"""Users' data and parameters in the forms that the core reads. The core checks the values."""

import copy
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array, check_random_state
from sklearn.utils._param_validation import Interval, Options, StrOptions

from effclust import _core
from effclust._frames import (
    ROW,
    RowName,
    as_column,
    as_frame,
    column_names,
    computed,
    read_column,
    read_frame,
    row_names,
    with_columns_in_order,
)

Data: TypeAlias = Any  # An array, a list, a data frame or a SciPy sparse matrix.
Floats: TypeAlias = NDArray[np.floating[Any]]
Labels: TypeAlias = NDArray[np.int32]
Indices: TypeAlias = NDArray[np.intp]
RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None
Result = TypeVar("Result")

COUNT = Interval(Integral, 1, 2**31 - 1, closed="both")
COUNT_OR_ZERO = Interval(Integral, 0, 2**31 - 1, closed="both")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
AUTO = StrOptions({"auto"})
RANDOM_STATE = ["random_state", np.random.Generator]
THREADS = [COUNT, Options(Integral, {-1}), None]

_READ_IN_PLACE = frozenset(map(np.dtype, ["f2", "f4", "f8", "u1"]))
_VALUES_IN_A_BLOCK = 2**20


def result_dtype(X: Data) -> type[np.floating[Any]]:
    """float32 for every dtype whose values it holds exactly, and float64 for the others."""
    return np.float32 if np.can_cast(X.dtype, np.float32) else np.float64


def as_samples(
    X: Data,
    caller: Any,
    *,
    accept_sparse: bool = False,
    keep_dtype: bool = False,
    row_name: RowName = ROW,
) -> Data:
    """An array in C order or a canonical CSR matrix, copied only if it is neither.

    Its dtype is one that the core reads, unless `keep_dtype` says that the core will not see it.
    """
    if type(X) is not np.ndarray and (frame := as_frame(computed(X))) is not None:
        X = read_frame(frame, "X", row_name)
        if not accept_sparse:
            X = as_dense(X)
    if not _is_ready(X, accept_sparse):
        X = _as_numbers(X, caller, accept_sparse)
    if not isinstance(X, np.ndarray):
        X = _well_formed(X)
        X = X if keep_dtype else X.astype(result_dtype(X), copy=False)
        contiguous = all(part.flags.c_contiguous for part in (X.data, X.indices, X.indptr))
        return X if contiguous and X.has_canonical_format else _canonical_copy(X)
    dtype = X.dtype if keep_dtype or X.dtype in _READ_IN_PLACE else result_dtype(X)
    if X.dtype == dtype and X.flags.c_contiguous and X.flags.aligned:
        return X
    return X.astype(dtype, order="C")


def _is_ready(X: Data, accept_sparse: bool) -> bool:
    """Whether `X` can do without scikit-learn's check, which takes as long as a small fit."""
    known = type(X) is np.ndarray or (accept_sparse and sparse.issparse(X) and X.format == "csr")
    return known and X.ndim == 2 and min(X.shape) > 0 and X.dtype.kind in "biuf"


def _as_numbers(X: Data, caller: Any, accept_sparse: bool) -> Data:
    if np.ma.isMaskedArray(X) and np.ma.is_masked(X):
        raise ValueError("Input X has masked values. Fill them or drop their rows.")
    X = check_array(
        _well_formed(X) if sparse.issparse(X) and X.format == "csc" else X,
        accept_sparse="csr" if accept_sparse else False,
        ensure_all_finite=False,
        estimator=caller,
        input_name="X",
    )
    if X.dtype.kind not in "biufO":
        raise TypeError(f"Input X has dtype {X.dtype}, which is not a number.")
    return X.astype(np.float64) if X.dtype.kind == "O" else X


def _well_formed(X: Data) -> Data:
    """SciPy's own routines trust the structure. The core checks a CSR matrix's columns itself."""
    X = copy.copy(X)  # SciPy's check tidies what it checks.
    X.check_format(full_check=X.format != "csr")
    if (X.indptr[1:] < X.indptr[:-1]).any():
        raise ValueError("Malformed sparse matrix: indptr must not decrease.")
    return X


def _canonical_copy(X: Data) -> Data:
    X = X.copy()
    X.has_sorted_indices = X.has_canonical_format = False
    X.sum_duplicates()
    return X


def rechecked(samples: Data) -> Data:
    """`samples`, or a canonical copy if they are a CSR matrix that only claims to be canonical.

    SciPy remembers its answer even if the indices then change, so a new matrix is asked.
    """
    if not sparse.issparse(samples):
        return samples
    fresh = sparse.csr_array((samples.data, samples.indices, samples.indptr), shape=samples.shape)
    return samples if fresh.has_canonical_format else _canonical_copy(samples)


def as_dense(X: Data) -> Data:
    if not sparse.issparse(X):
        return X
    rows, columns = X.shape
    return X.toarray(out=empty_table(rows, columns, X.dtype))


def as_square(X: Data) -> Data:
    """A table of pairs, such as distances or flows, with its columns in the order of its rows."""
    return with_columns_in_order(X, row_names(X), "X", "its rows")


def as_centers(centers: Data, X: Data, argument: str) -> Data:
    """A dense array of points like the rows of `X`. Two frames' columns are matched by name."""
    if type(centers) is np.ndarray and _is_ready(centers, accept_sparse=False):
        return centers
    frame = as_frame(with_columns_in_order(centers, column_names(X), argument, "those of X"))
    if frame is not None:
        centers = as_dense(read_frame(frame, argument))
        require_finite(centers, frame.columns, argument)
    return check_array(as_dense(centers), input_name=argument)


def as_weights(sample_weight: Data, X: Data, row_name: RowName = ROW) -> Floats | None:
    if sample_weight is None:
        return None
    if (column := as_column(sample_weight)) is not None:
        sample_weight = read_column(column, "sample_weight", row_name)
        require_finite(sample_weight[:, None], [column.name], "sample_weight", row_name)
    given = np.asarray(sample_weight)
    if given.dtype.kind not in "biufO":
        raise ValueError(f"sample_weight has dtype {given.dtype}, which is not a real number.")
    weights = given.astype(np.float64, copy=False)
    if weights.ndim == 0:
        return np.full(X.shape[0], weights)
    if weights.shape != (X.shape[0],):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(X.shape[0],)}.")
    return weights


def require_finite(
    values: Data,
    columns: list[Any] | None = None,
    argument: str = "X",
    row_name: RowName = ROW,
    *,
    allow_nan: bool = False,
) -> None:
    """Refuses the first NaN or infinity, and names its column if there are `columns`."""
    entries = values.data if sparse.issparse(values) else values
    # The extremes show any such value, and finding them takes no memory.
    if np.isfinite([entries.min(initial=0), entries.max(initial=0)]).all():
        return
    bad = np.isinf(entries) if allow_nan else ~np.isfinite(entries)
    if not bad.any():
        return
    first = int(bad.argmax())
    if sparse.issparse(values):
        row, place = int(values.indptr.searchsorted(first, "right")) - 1, values.indices[first]
    else:
        row, place = divmod(first, values.shape[1])
    missing = np.isnan(entries.flat[first])
    fault = (
        f"Input {argument} contains {'NaN' if missing else 'infinity'}, first in {row_name(row)}"
    )
    if columns is None:
        raise ValueError(f"{fault}.") from None
    way_out = "Fill in the missing values" if missing else "Replace the infinite values"
    raise ValueError(
        f"{fault}, in column {columns[place]!r}. {way_out}, or drop their rows."
    ) from None


def finite_samples(X: Data, caller: Any, *, allow_nan: bool = False, **reading: Any) -> Data:
    """`as_samples`, for a caller that will not hand every value to the core."""
    samples = rechecked(as_samples(X, caller, **reading))
    frame = as_frame(X)
    columns = None if frame is None else frame.columns
    require_finite(samples, columns, row_name=reading.get("row_name", ROW), allow_nan=allow_nan)
    return samples


@contextmanager
def locating_bad_values(X: Data, row_name: RowName = ROW) -> Iterator[None]:
    """Rewords a refusal of NaN or infinity in `X`, to give its column and the user's row.

    The core finds such values at no cost, so `X` is searched only once it has found one.
    """
    try:
        yield
    except ValueError as error:
        _reword(error, X, row_name)
        raise


def _reword(error: ValueError, X: Data, row_name: RowName) -> None:
    fault = re.match(r"(Input X|The matrix[\w ]*) contains (NaN|infinity)", str(error))
    # A lazy X is never computed whole: its chunks word their own refusals.
    if fault and not hasattr(X, "__dask_graph__"):
        allow_nan = fault[2] != "NaN"  # Some metrics take it.
        finite_samples(X, None, accept_sparse=True, row_name=row_name, allow_nan=allow_nan)


def call_core(
    X: Data, function: Callable[..., Result], samples: Data, /, *arguments: Any, **options: Any
) -> Result:
    """Calls `function` on the `samples` of `X`, and leaves it to check their values and order.

    Only after a refusal is a bad value located, or are a CSR matrix's columns put in order.
    """
    try:
        return function(samples, *arguments, **options)
    except ValueError as error:
        _reword(error, X, ROW)
        if not str(error).startswith("Malformed CSR") or (tidy := rechecked(samples)) is samples:
            raise
    return call_core(X, function, tidy, *arguments, **options)


def as_seed(random_state: RandomState) -> int:
    """An integer is the seed itself. A generator gives one, and so moves on."""
    if isinstance(random_state, Integral | int):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    return int(check_random_state(random_state).randint(2**63, dtype=np.int64))


def as_random_state(random_state: RandomState) -> np.random.RandomState:
    if isinstance(random_state, np.random.Generator):
        return np.random.RandomState(random_state.bit_generator)
    generator: np.random.RandomState = check_random_state(random_state)
    return generator


def as_threads(n_threads: int | None) -> int:
    """The core's spelling, in which 0 is the default."""
    return 0 if n_threads is None or n_threads == -1 else n_threads


def as_count(value: int | str | None) -> int:
    """The core's spelling, in which 0 stands for "auto" and None."""
    return 0 if value is None or isinstance(value, str) else value


def row_blocks(X: Data) -> list[slice]:
    """Runs of rows so short that NumPy's work on one takes little memory, and lets Ctrl-C in."""
    step = max(1, _VALUES_IN_A_BLOCK // X.shape[1])
    return [slice(first, first + step) for first in range(0, X.shape[0], step)]


def require_table(rows: int, columns: int, dtype: Any, way_out: str) -> None:
    """Refuses a result that cannot fit in memory."""
    size = float(rows) * columns * np.dtype(dtype).itemsize
    _core.require_memory(size, f"A {rows} x {columns} result", way_out)


def empty_table(rows: int, columns: int, dtype: Any) -> Floats:
    """An array for the core to fill, refused at once if it cannot fit in memory."""
    require_table(rows, columns, dtype, "Pass fewer rows at a time.")
    return np.empty((rows, columns), dtype)
