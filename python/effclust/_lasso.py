"""Each sample as a sparse sum of the others."""

import warnings
from typing import Any

from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import StrOptions

from effclust import _core
from effclust._decorators import validate_params
from effclust._inputs import (
    COUNT,
    NON_NEGATIVE,
    POSITIVE,
    THREADS,
    Data,
    as_count,
    as_threads,
    finite_samples,
)


@validate_params(
    {
        "alpha": [POSITIVE],
        "ridge": [NON_NEGATIVE],
        "relative": ["boolean"],
        "positive": ["boolean"],
        "n_neighbors": [COUNT, None],
        "solver": [StrOptions({"cd", "ista"})],
        "tol": [NON_NEGATIVE],
        "max_iter": [COUNT],
        "n_threads": THREADS,
    }
)
def sparse_reconstruction(
    X: Data,
    *,
    alpha: float = 0.1,
    ridge: float = 0.0,
    relative: bool = False,
    positive: bool = True,
    n_neighbors: int | None = None,
    solver: str = "cd",
    tol: float = 1e-10,
    max_iter: int = 10_000,
    n_threads: int | None = None,
) -> Any:
    """Write each row x as a sparse sum of the other rows, B.

    The weights w minimise ``|x - Bw|² / 2 + alpha |w|₁ + ridge |w|² / 2``. Rows are used as given.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
    alpha : float, default=0.1
    ridge : float, default=0.0
    relative : bool, default=False
        Multiply `alpha`, for each row, by its largest inner product with another. If that is not
        positive, the row's code is empty.
    positive : bool, default=True
        Keep the weights from being negative.
    n_neighbors : int or None, default=None
        Use only this many other rows, those of largest inner product. Ties go to the lower row.
    solver : {"cd", "ista"}, default="cd"
        Coordinate descent, or ISTA with FISTA's momentum. Either runs on a working set of rows,
        and an exact active-set method finishes.
    tol : float, default=1e-10
        A row is solved when its duality gap is at most ``tol * |x|²``.
    max_iter : int, default=10000
        The most steps for one row. Rows that need more raise a ``ConvergenceWarning``.
    n_threads : int or None, default=None

    Returns
    -------
    scipy.sparse.csr_array of shape (n_samples, n_samples)
        Row i codes sample i, in float64.

    Examples
    --------
    >>> from effclust import sparse_reconstruction
    >>> sparse_reconstruction([[1, 0], [0, 1], [1, 1]]).toarray()[2].round(6).tolist()
    [0.9, 0.9, 0.0]
    """
    samples = finite_samples(X, "sparse_reconstruction")
    arrays, unconverged = _core.sparse_reconstruction(
        samples,
        alpha=alpha,
        ridge=ridge,
        relative=relative,
        positive=positive,
        n_neighbors=as_count(n_neighbors),
        solver=getattr(_core.LassoSolver, solver),
        tol=tol,
        max_iter=max_iter,
        n_threads=as_threads(n_threads),
    )
    if unconverged:
        warnings.warn(
            f"{unconverged} of {len(samples)} rows did not converge in max_iter={max_iter} steps. "
            "Raise max_iter, tol or alpha.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return as_square_csr(arrays)


def as_square_csr(arrays: tuple[Any, Any, Any]) -> Any:
    """With 32-bit indices where they fit, which is all that many of SciPy's routines take."""
    values, columns, offsets = arrays
    n = len(offsets) - 1
    index = "i4" if max(n, len(values)) < 2**31 else "i8"
    return sparse.csr_array((values, columns.astype(index), offsets.astype(index)), shape=(n, n))
