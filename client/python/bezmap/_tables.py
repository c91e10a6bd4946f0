"""Arrays, and frames of pandas or polars, as the columns that bezmap reads."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bezmap._channel import InvalidArgument

Array = NDArray[np.float64]

# The most that a session takes.
_MAX_FEATURES = 200_000


class Column(NamedTuple):
    """Numbers or, with texts, positions among those. NaN is a missing cell."""

    name: str
    values: Array
    texts: list[str]
    is_category: bool = False


def is_frame(table: object) -> bool:
    return hasattr(table, "columns")


def is_sparse(table: object) -> bool:
    return hasattr(table, "tocsc")


def names_of(table: Any, count: int) -> list[str]:
    """A frame's names for its columns. Others are numbered from 1, as in files."""
    return [
        str(name)
        for name in (table.columns if is_frame(table) else range(1, count + 1))
    ]


def frame_like(table: Any, columns: dict[str, Any]) -> Any:
    """A frame of the same library, and with the same index. Else it is pandas'."""
    if is_frame(table) and not hasattr(table, "index"):
        return type(table)(columns)
    import pandas

    return pandas.DataFrame(columns, index=table.index if is_frame(table) else None)


def as_rows(table: Any, names: list[str], prefixes: tuple[str, ...]) -> Array:
    """A row for each item. A frame that has any of the names must have them all."""
    if is_frame(table):
        own = {str(name): name for name in table.columns}
        found = [
            next((own[p + n] for p in prefixes if p + n in own), None) for n in names
        ]
        # Numbered columns are positions, wherever the numbers start.
        if any(isinstance(name, str) for name in found):
            if None in found:
                raise ValueError(f"there is no column '{names[found.index(None)]}'")
            table = table[found]
    rows = np.asarray(table, dtype="<f8")
    rows = (
        rows.reshape(-1, 1)
        if len(names) == 1 and rows.ndim < 2
        else np.atleast_2d(rows)
    )
    if rows.ndim != 2 or rows.shape[1] != len(names):
        raise ValueError(
            f"expected rows of {len(names)} values, not the shape {rows.shape}"
        )
    return rows


def _code_texts(cells: Any) -> tuple[Array, list[str]]:
    if hasattr(cells, "factorize"):
        codes, distinct = cells.factorize()
        return np.where(codes < 0, np.nan, codes), [str(cell) for cell in distinct]
    positions: dict[str, int] = {}
    listed = cells.to_list() if hasattr(cells, "to_list") else cells
    codes = [
        np.nan
        if cell is None or cell != cell
        else positions.setdefault(str(cell), len(positions))
        for cell in listed
    ]
    return np.array(codes, float), list(positions)


def _kind_of(cells: Any) -> str:
    """NumPy's letter for the type of an array, or of a series of either library."""
    if hasattr(cells.dtype, "kind"):
        return str(cells.dtype.kind)
    if cells.dtype.is_numeric():
        return "i" if cells.dtype.is_integer() else "f"
    return "b" if str(cells.dtype) == "Boolean" else "O"


def column_of(name: str, cells: Any, as_labels: str = "") -> Column:
    """`as_labels` has the kinds of numbers that are to be read as text."""
    if not hasattr(cells, "dtype") or np.ndim(cells) != 1:
        cells = np.asarray(cells)
    if np.ndim(cells) != 1:
        raise ValueError(f"{name} needs one value for each row, not {np.shape(cells)}")
    kind = _kind_of(cells)
    if kind not in "biuf" or kind in as_labels:
        category = str(cells.dtype).lower().startswith(("categor", "enum"))
        return Column(name, *_code_texts(cells), category)
    if hasattr(cells, "isna"):
        cells = cells.to_numpy(float, na_value=np.nan)
    values = np.ascontiguousarray(cells, "<f8")
    return Column(name, values, [])


def columns_of(table: Any, labelled: Container[str] = ()) -> list[Column]:
    """Whole numbers and truths in the `labelled` columns are read as text."""
    if not is_frame(table):
        table = np.asarray(table)
        if table.ndim != 2:
            raise ValueError(
                f"x needs rows and columns, but has the shape {table.shape}"
            )
    names = names_of(table, table.shape[1])
    types = table.dtypes if is_frame(table) else [table.dtype]
    # One conversion is far quicker than one for each of thousands of columns.
    if all(isinstance(own, np.dtype) and own.kind == "f" for own in types):
        rows = np.ascontiguousarray(np.asarray(table).T, "<f8")
        return [Column(name, row, []) for name, row in zip(names, rows, strict=True)]
    if hasattr(table, "items"):
        each = [cells for _, cells in table.items()]
    else:
        each = table.get_columns() if is_frame(table) else table.T
    return [
        column_of(name, cells, "biu" if name in labelled else "")
        for name, cells in zip(names, each, strict=True)
    ]


def fresh_columns(table: Any, inputs: list[str], texts: set[str]) -> list[Column]:
    """New rows for a model of these columns, of which `texts` have levels."""
    count = len(inputs)
    # pandas numbers the columns of an array from 0, and a model from 1.
    names = names_of(table, count)
    from_zero = inputs == names_of(None, count) and "0" in names
    if from_zero and names != [str(j) for j in range(count)]:
        raise InvalidArgument(
            "there is a column '0', but the model's columns are numbered from 1",
            "INVALID_ARGUMENT",
        )
    if not is_frame(table) or from_zero:
        rows = np.asarray(table)
        rows = rows.reshape(-1, 1) if count == 1 and rows.ndim < 2 else rows
        columns = columns_of(np.atleast_2d(rows))
        if len(columns) != count:
            raise ValueError(
                f"expected rows of {count} values, not the shape {rows.shape}"
            )
        return [own._replace(name=n) for own, n in zip(columns, inputs, strict=True)]
    columns = columns_of(table)
    for j, own in enumerate(columns):
        if own.name not in texts or own.texts:
            continue
        cells = table[table.columns[j]]
        # A longer whole number is a code, which a double would round.
        is_long = np.fmax.reduce(np.abs(own.values), initial=0) >= 1e15
        columns[j] = column_of(own.name, cells, "biu" if is_long else "b")
    return columns


def _take_columns(x: Any, places: Any) -> Any:
    """x[:, places] for ascending places, at a cost that follows the entries."""
    x = x.tocoo()
    found = np.minimum(np.searchsorted(places, x.col), len(places) - 1)
    kept = places[found] == x.col
    entries = (x.data[kept], (x.row[kept], found[kept]))
    return type(x)(entries, shape=(x.shape[0], len(places)))


def sparse_features(x: Any, names: Sequence[str] | None) -> tuple[Any, dict[str, Any]]:
    """The matrix to tune on, and the fields of BuiltinProblem that describe it.

    Coefficients keep their columns' places, so only a matrix that is over the limit
    loses its empty columns.
    """
    if names is not None:
        return x, {"features": list(names)}
    if x.shape[1] <= _MAX_FEATURES:
        return x, {"features": names_of(x, x.shape[1])}
    x = x.tocoo()
    places = np.unique(x.col[x.data != 0])
    if len(places) == 0:
        raise ValueError("the sparse matrix holds only zeros")
    return _take_columns(x, places), {
        "features": [str(place + 1) for place in places.tolist()],
        "indices": {"first": 1, "last": x.shape[1]},
    }


def without_empty_columns(x: Any, builtin: Any) -> Any:
    """New rows, less the columns that were left out of a problem as empty."""
    if not builtin.HasField("indices"):
        return x
    width = builtin.indices.last - builtin.indices.first + 1
    if np.shape(x)[-1:] != (width,):
        return x
    places = np.array([int(name) for name in builtin.features]) - builtin.indices.first
    if is_sparse(x):
        return _take_columns(x, places)
    # A frame goes by its names, unless they are only positions.
    if is_frame(x) and names_of(x, width) != [str(j) for j in range(width)]:
        return x
    return np.asarray(x)[..., places]


def pack_sparse(x: Any) -> dict[str, Any]:
    """The fields of PredictRequest.Sparse."""
    x = x.tocsc(copy=True)
    x.sum_duplicates()
    if not np.isfinite(x.data).all():
        raise ValueError("the sparse matrix holds a missing or infinite value")
    return {
        "rows": x.shape[0],
        "starts": x.indptr.astype("<i4").tobytes(),
        "indices": x.indices.astype("<i4").tobytes(),
        "values": x.data.astype("<f8").tobytes(),
    }
