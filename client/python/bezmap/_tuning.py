"""Turns the arguments of Client.tune into a request for the library."""

import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bezmap._channel import InvalidArgument
from bezmap._local import invoke
from bezmap._tables import Array, Column, column_of, columns_of, is_frame
from bezmap.v1 import local_pb2


def enum_name(prefix: str, text: str) -> str:
    return f"{prefix}_{text.upper().replace('-', '_')}"


def listed(names: str | Iterable[Any]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def values_of(given: Any) -> dict[str, Any] | None:
    """The fields of TuneRequest.Values."""
    if given is None:
        return None
    if isinstance(given, Mapping):
        return {"named": {str(name): float(value) for name, value in given.items()}}
    return {"each": np.asarray(given, float).ravel().tolist()}


def groups_of(groups: Any) -> dict[str, list[str]]:
    if isinstance(groups, Mapping):
        return {"grouped": listed(groups), "groups": listed(groups.values())}
    return {"groups": [] if groups is None else listed(groups)}


class Roles:
    """The columns, and the recipe that says what some of them are for."""

    def __init__(self, columns: list[Column], rows: int) -> None:
        self.columns = columns
        self.rows = rows
        self.recipe: dict[str, Any] = {}
        self.splits: Array = np.empty(0)

    def add(self, role: str, given: Any, name: str, as_labels: str = "") -> None:
        """`given` is a column's name, or its cells, which then get `name`."""
        if given is None:
            return
        if role in self.recipe:
            raise ValueError(f"give {role} only once")
        if isinstance(given, str):
            self.recipe[role] = given
            return
        while any(column.name == name for column in self.columns):
            name = f"({name})"
        self.columns.append(column_of(name, given, as_labels))
        if (count := len(self.columns[-1].values)) != self.rows:
            raise ValueError(
                f"{name} needs one value for each of {self.rows} rows, and has {count}"
            )
        self.recipe[role] = name

    def add_target(self, given: Any, as_labels: str) -> None:
        """Several are a table, or a list of the columns' names."""
        names = {column.name for column in self.columns}
        if (
            isinstance(given, list | tuple)
            and len(given) != self.rows
            and {*map(str, given)} <= names
        ):
            self.add("target", ",".join(given), "")
        elif len(np.shape(given)) == 2:
            own = columns_of(given)
            if not is_frame(given):
                own = [column._replace(name=f"y{column.name}") for column in own]
            self.columns += own
            self.recipe["targets"] = [column.name for column in own]
            if len(own) == 1:
                self.recipe = {"target": own[0].name}
        else:
            self.add("target", given, str(getattr(given, "name", "") or "y"), as_labels)

    def validate(self, x: Any, folds: Any, cv_group: Any, holdout: Any) -> None:
        self.recipe["folds"] = 10
        if hasattr(folds, "split"):
            groups = self._cells(cv_group) if isinstance(cv_group, str) else cv_group
            strata = self.recipe.get("event_column", self.recipe.get("target", ""))
            y = self._cells(strata) if strata and "," not in strata else None
            self._split(folds.split(x, y, groups))
            # A column of groups is no feature, though the splits are settled.
            cv_group = cv_group if isinstance(cv_group, str) else None
            if cv_group and "fold_column" in self.recipe:
                self.columns[:] = [own for own in self.columns if own.name != cv_group]
                cv_group = None
        elif isinstance(folds, int | np.integer):
            self.recipe["folds"] = int(folds)
        elif _gives_splits(folds):
            self._split(folds)
        else:
            self.add("fold_column", folds, "(fold)")
        self.add("cv_group", cv_group, "(group)", "iu")
        if isinstance(holdout, str):
            column, _, value = holdout.partition("=")
            self.recipe |= {"holdout_column": column, "holdout_value": value}
        elif np.ndim(holdout) > 0:
            held = np.zeros(self.rows, bool)
            held[np.asarray(holdout)] = True
            self._split([(~held, held)])
        else:
            self.recipe["holdout_share"] = holdout

    def _cells(self, name: str) -> Array:
        for column in self.columns:
            if column.name == name:
                return column.values
        raise ValueError(f"there is no column '{name}'")

    def _split(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        """Takes the rows to train on, and those to hold out, for each split."""
        splits = []
        for training, held in pairs:
            rows = np.arange(self.rows)
            splits.append(np.bincount(rows[training], minlength=self.rows) * 1.0)
            if splits[-1][held].any():
                raise ValueError(
                    f"split {len(splits)} trains on a row that it holds out"
                )
            splits[-1][held] = -1
        if not splits:
            raise ValueError("the splitter gave no splits")
        roles = np.array(splits)
        # Plain folds are quicker, and allow a model of the loss.
        if (np.abs(roles) == 1).all() and ((roles < 0).sum(axis=0) == 1).all():
            self.add("fold_column", roles.argmin(axis=0), "(fold)")
        else:
            self.splits = roles


def _gives_splits(folds: Any) -> bool:
    """Whether it lists pairs of row numbers, and not each row's fold."""
    if hasattr(folds, "dtype"):
        return False
    return not hasattr(folds, "__getitem__") or isinstance(folds[0], tuple | list)


def _in_python(message: str) -> str:
    """The library names options as the command line does."""
    message = re.sub(r"--no-(\w+)", r"\1=False", message)
    return re.sub(r"--([a-z-]+)", lambda m: m[1].replace("-", "_") + "=", message)


def send(roles: Roles, **fields: Any) -> tuple[Any, bytes]:
    """The session that a TuneRequest makes, and any data to upload."""

    def lend(values: Array) -> dict[str, int]:
        return {"address": values.ctypes.data, "size": values.size}

    request = local_pb2.TuneRequest(
        columns=[
            {"name": own.name, "values": lend(own.values), "texts": own.texts}
            for own in roles.columns
        ],
        splits=lend(roles.splits),
        **fields,
    )
    try:
        answer, upload = invoke("Tune", request.SerializeToString())
    except InvalidArgument as error:
        raise InvalidArgument(_in_python(str(error)), error.code) from None
    response = local_pb2.TuneResponse.FromString(answer)
    for notice in response.notices:
        warnings.warn(_in_python(notice), stacklevel=3)
    return response.session, upload
