"""Arrays and data frames, to and from the server's bytes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def is_frame(table: object) -> bool:
    return hasattr(table, "columns")


def names_of(table: Any, count: int) -> list[str]:
    """A frame's names for its columns. Others are numbered from 1, as in files."""
    return [
        str(name)
        for name in (table.columns if is_frame(table) else range(1, count + 1))
    ]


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


def _cells_of(column: Any) -> tuple[str, Any]:
    """A frame's column, for the server to read as numbers or as labels."""
    cells = np.asarray(column)
    # A longer whole number is a code, which a double would round.
    if cells.dtype.kind == "f" or (
        cells.dtype.kind in "iu" and np.abs(cells).max(initial=0) < 1e15
    ):
        return "numbers", cells.astype(float)
    # None would otherwise pass for a level named "None".
    return "texts", np.where(column.isna(), "", cells.astype(str))


def as_columns(table: Any, features: list[str], texts: set[str]) -> list[Any]:
    """The name, field and cells of each of PredictRequest's columns."""
    count = len(features)
    # pandas numbers the columns of an array from 0, and a model from 1.
    if not is_frame(table) or (
        features == names_of(None, count)
        and names_of(table, count) == [str(j) for j in range(count)]
    ):
        values = as_rows(np.asarray(table), features, ("",)).T
        return [
            (name, "numbers", cells)
            for name, cells in zip(features, values, strict=True)
        ]
    return [
        (str(name), "numbers", np.asarray(column, float))
        if column.dtype.kind in "biuf" and str(name) not in texts
        else (str(name), *_cells_of(column))
        for name, column in table.items()
    ]


def code_classes(y: ArrayLike, weighted: bool) -> tuple[list[str], Any]:
    """A binomial target's classes, and each row's 0 or 1, or its proportion."""
    cells = np.asarray(y)
    if cells.dtype.kind == "f" and np.isnan(cells).any():
        raise ValueError(f"y is missing in row {np.isnan(cells).argmax()}")
    numbers = weighted and cells.dtype.kind == "f"
    if numbers and ((cells >= 0) & (cells <= 1)).all() and (cells % 1).any():
        return ["0", "1"], cells
    classes, target = np.unique(cells, return_inverse=True)
    return [str(label) for label in classes], target


def number_folds(folds: ArrayLike) -> Any:
    labels, numbers = np.unique(folds, return_inverse=True)
    if -1 in labels.tolist():
        raise ValueError(
            "folds holds -1, scikit-learn's mark for a row that is never held out, "
            "but every row needs a fold"
        )
    return numbers


def encode_data(
    x: Any, y: ArrayLike, folds: ArrayLike, weights: ArrayLike | None
) -> list[memoryview]:
    """The parts that UploadData in service.proto describes."""
    rows, features = x.shape
    tail = [y, folds] + ([] if weights is None else [weights])
    if any(np.shape(part) != (rows,) for part in tail):
        raise ValueError(
            f"y, folds and sample_weight need one value for each of {rows} rows"
        )
    if hasattr(x, "tocsc"):
        x = x.tocsc(copy=True)
        x.sum_duplicates()
        head = [
            [2, rows, features, x.nnz, weights is not None, 0],
            x.indptr[1:],
            x.indices,
            x.data,
        ]
    else:
        head = [
            [1, rows, features] if weights is None else [2, rows, features, -1, 1, 0],
            x.T,
        ]
    return [
        np.ascontiguousarray(part, dtype="<f8").ravel().view(np.uint8).data
        for part in head + tail
    ]
