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
