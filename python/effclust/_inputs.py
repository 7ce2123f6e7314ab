"""Users' data and parameters in the forms that the core reads. The core checks the values."""

import copy
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array, check_random_state
from sklearn.utils._param_validation import Interval, Options, StrOptions

from effclust import _core

Data: TypeAlias = Any  # An array, a list, a data frame or a SciPy sparse matrix.
Floats: TypeAlias = NDArray[np.floating[Any]]
Labels: TypeAlias = NDArray[np.int32]
Indices: TypeAlias = NDArray[np.intp]
RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None

COUNT = Interval(Integral, 1, 2**31 - 1, closed="both")
COUNT_OR_ZERO = Interval(Integral, 0, 2**31 - 1, closed="both")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
AUTO = StrOptions({"auto"})
RANDOM_STATE = ["random_state", np.random.Generator]
THREADS = [COUNT, Options(Integral, {-1}), None]

_READ_IN_PLACE = frozenset(map(np.dtype, ["f2", "f4", "f8", "u1"]))


def result_dtype(X: Data) -> type[np.floating[Any]]:
    """float32 for every dtype whose values it holds exactly, and float64 for the others."""
    return np.float32 if np.can_cast(X.dtype, np.float32) else np.float64


def as_samples(X: Data, caller: Any, *, accept_sparse: bool = False) -> Data:
    """An array in C order or a canonical CSR matrix, copied only if it is neither."""
    if type(X) is not np.ndarray or X.ndim != 2 or X.size == 0 or X.dtype.kind not in "biuf":
        if np.ma.isMaskedArray(X) and np.ma.is_masked(X):
            raise ValueError("Input X has masked values. Fill them or drop their rows.")
        if sparse.issparse(X) and X.format in ("csr", "csc"):
            X = _well_formed(X)
            ready = X.format == "csr" and X.ndim == 2 and min(X.shape) > 0 and X.dtype.kind == "f"
            if accept_sparse and ready:
                return _as_canonical(X)
        X = check_array(
            X,
            accept_sparse="csr" if accept_sparse else False,
            ensure_all_finite=False,
            estimator=caller,
            input_name="X",
        )
        if X.dtype.kind not in "biufO":
            raise TypeError(f"Input X has dtype {X.dtype}, which is not a number.")
        if sparse.issparse(X):
            return _as_canonical(X)
    if X.dtype in _READ_IN_PLACE and X.flags.c_contiguous and X.flags.aligned:
        return X
    return X.astype(X.dtype if X.dtype in _READ_IN_PLACE else result_dtype(X), order="C")


def _well_formed(X: Data) -> Data:
    """SciPy's own routines trust the structure. The core checks a CSR matrix's columns itself."""
    X = copy.copy(X)  # SciPy's check tidies what it checks.
    X.check_format(full_check=X.format != "csr")
    if (X.indptr[1:] < X.indptr[:-1]).any():
        raise ValueError("Malformed sparse matrix: indptr must not decrease.")
    return X


def _as_canonical(X: Data) -> Data:
    X = X.astype(result_dtype(X), copy=False)
    contiguous = all(part.flags.c_contiguous for part in (X.data, X.indices, X.indptr))
    if not (contiguous and X.has_canonical_format):
        X = X.copy()
        X.sum_duplicates()
    return X


def as_weights(sample_weight: Data, X: Data) -> Floats | None:
    if sample_weight is None:
        return None
    if np.iscomplexobj(np.asarray(sample_weight)):
        raise ValueError("Complex data not supported in sample_weight.")
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        return np.full(X.shape[0], weights)
    if weights.shape != (X.shape[0],):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(X.shape[0],)}.")
    return weights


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


def empty_table(rows: int, columns: int, dtype: Any) -> Floats:
    """An array for the core to fill, refused at once if it cannot fit in memory."""
    _core.require_memory(
        float(rows) * columns * np.dtype(dtype).itemsize,
        f"A {rows} x {columns} result",
        "Pass fewer rows at a time.",
    )
    return np.empty((rows, columns), dtype)
