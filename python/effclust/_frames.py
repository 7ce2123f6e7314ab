"""What the columns of a data frame mean, for every library that narwhals reads.

Numbers and booleans are read, and a missing value becomes NaN. Every other type is refused: a date
or a category's code has a number behind it, but distances between those numbers mean nothing.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn, TypeAlias

import narwhals.stable.v1 as nw
import numpy as np
from narwhals.dependencies import is_dask_dataframe, is_into_dataframe, is_into_series
from numpy.typing import NDArray
from scipy import sparse

Frame: TypeAlias = nw.DataFrame[Any]
Column: TypeAlias = nw.Series[Any]
# Words a row's place for the user, who may know it by its place in something larger.
RowName: TypeAlias = Callable[[int], str]

ROW: RowName = "row {}".format


def as_frame(X: Any) -> Frame | None:
    """None if `X` is not a data frame. A Dask frame gives its columns, with no rows."""
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return None
    if isinstance(X, nw.DataFrame):
        return X
    if is_into_dataframe(X):
        frame: Frame = nw.from_native(X, eager_only=True)
        return frame
    if is_dask_dataframe(X):
        return as_frame(X._meta)
    if hasattr(X, "__arrow_c_stream__") and hasattr(X, "column_names"):  # A batch of records.
        return nw.from_arrow(X, backend="pyarrow")
    return None


def computed(X: Any) -> Any:
    """`X`, in memory if it is a Dask frame."""
    known = isinstance(X, (np.ndarray, nw.DataFrame))
    return X.compute() if not known and is_dask_dataframe(X) else X


def as_column(values: Any) -> Column | None:
    """None if `values` is not a series."""
    return nw.from_native(values, series_only=True) if is_into_series(values) else None


def read_frame(frame: Frame, argument: str, row_name: RowName = ROW) -> Any:
    """The values, in the narrowest dtype that holds those of every column.

    They are a SciPy matrix if every column is sparse, and otherwise an array.
    """
    native, names = frame.to_native(), frame.columns
    # Asking for a column's type is slow, so one column answers for all of the same native type.
    examples = dict(zip(getattr(native, "dtypes", names), names, strict=True))
    if examples and all(isinstance(t, np.dtype) and t.kind in "biuf" for t in examples):
        return native.to_numpy(np.result_type(*examples))  # Unasked, booleans would be objects.
    if {getattr(native_type, "fill_value", None) for native_type in examples} == {0}:
        return native.sparse.to_coo()
    if examples and all(_is_plain(frame.get_column(name).dtype) for name in examples.values()):
        values = frame.to_numpy()
        if values.dtype.kind in "biuf":
            return values
    columns = [read_column(frame.get_column(name), argument, row_name) for name in names]
    return np.stack(columns).T if columns else np.empty(frame.shape)


def _is_plain(dtype: Any) -> bool:
    """Whether NumPy has this type of number."""
    wide = dtype in (nw.Decimal, nw.Int128, nw.UInt128)
    return bool(dtype == nw.Boolean or (dtype.is_numeric() and not wide))


def read_column(column: Column, argument: str, row_name: RowName = ROW) -> NDArray[Any]:
    """The values, in their own dtype if NumPy has it, and otherwise in float64."""

    def refuse(content: str, way_out: str) -> NoReturn:
        raise ValueError(f"Column {column.name!r} of {argument} holds {content}. {way_out}")

    dtype = column.dtype
    if dtype.is_temporal():
        refuse(
            f"dates, times or durations ({dtype.__class__.__name__}), which are not numbers",
            "Convert it to a number of days or seconds, or drop it.",
        )
    if dtype in (nw.Categorical, nw.Enum):
        refuse(
            "categories, which are not numbers",
            "Encode it, as with OneHotEncoder, cast it if its values are amounts, or drop it.",
        )
    if dtype.is_nested():
        refuse("nested values", "Give each number a column of its own, or drop it.")
    values = (column.cast(nw.Float64) if dtype in (nw.Int128, nw.UInt128) else column).to_numpy()
    if values.dtype.kind in "biuf" and dtype != nw.String:
        return values

    present = np.flatnonzero(~column.is_null().to_numpy()).tolist()
    strays = [row for row in present if not isinstance(values[row], Real | Decimal | np.bool_)]
    way_out = "Convert it to numbers, encode it, as with OneHotEncoder, or drop it."
    if strays:
        # One stray word makes a file's whole column text, and is the value to show.
        row = next((row for row in strays if not _spells_a_number(values[row])), strays[0])
        kind = "text" if isinstance(values[row], str) else "values that are not real numbers"
        refuse(f"{kind}, such as {values.item(row)!r} in {row_name(row)}", way_out)
    if dtype == nw.String and len(values) == 0:
        refuse("text", way_out)
    numbers = np.full(len(values), np.nan)
    numbers[present] = values[present].astype(object)
    return numbers


def _spells_a_number(value: Any) -> bool:
    try:
        float(str(value))
    except ValueError:
        return False
    return isinstance(value, str)


def feature_names(frame: Frame | None) -> list[str] | None:
    """The columns' names, if they are text. scikit-learn keeps and checks no others."""
    names = [] if frame is None else frame.columns
    are_text = {isinstance(name, str) for name in names}
    if len(are_text) > 1:
        odd = next(name for name in names if not isinstance(name, str))
        raise TypeError(
            f"Some columns of X have strings for names, but {odd!r} is not one. Make them all "
            "strings, as with X.rename(columns=str)."
        )
    return names if True in are_text else None


def column_names(X: Any) -> list[str] | None:
    """As text, since a CSV file gives back the index 7 and the column "7" for the same name."""
    frame = as_frame(X)
    return None if frame is None else [*map(str, frame.columns)]


def row_names(X: Any) -> list[str] | None:
    frame = as_frame(X)
    index = None if frame is None else nw.maybe_get_index(frame)
    return None if index is None else [*map(str, index)]


def with_columns_in_order(X: Any, wanted: Sequence[str] | None, argument: str, of: str) -> Any:
    """`X`, reordered if it is a frame whose columns are the `wanted` names in another order.

    Columns with other names altogether, or with mere numbers, are left to be read by position.
    """
    frame = as_frame(X)
    if frame is None or wanted is None or frame.shape[1] != len(wanted):
        return X
    places = {str(name): place for place, name in enumerate(frame.columns)}
    if all(places.get(name, place) == place for place, name in enumerate(wanted)):
        return X
    if places.keys() == set(wanted):
        return frame[:, [places[name] for name in wanted]].to_native()
    if [*map(str, range(len(wanted)))] in (list(places), list(wanted)):
        return X
    odd = min(places.keys() ^ set(wanted))
    raise ValueError(
        f"The columns of {argument} do not match {of}: only one of them has {odd!r}. "
        "Give both the same names, or pass an array to go by position."
    )
