"""A session on a server, and the answers that it gives."""

import functools
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from bezmap._channel import Channel, Error, FilePath
from bezmap._tables import Array, as_columns, as_rows, is_frame
from bezmap._worker import Solution, Task, persist, run_worker
from bezmap.v1 import session_pb2

Rule = Literal["min", "1se", "aicc"]
_RULES = {"min": "RULE_MIN", "1se": "RULE_ONE_SE", "aicc": "RULE_AICC"}
# Numbers in one message: few enough to stay in the cache.
_BATCH_VALUES = 250_000
# The most exact answers that a server gives in one call.
_EXACT_BATCH = 1000
# Any other would promise a format that a map file does not have.
_MAP_SUFFIXES = (".bezmap", ".map", ".bin", ".tmp")
_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Status:
    finished: bool
    converged: bool
    error: float | None
    samples: int
    workers: int
    notice: str

    @staticmethod
    def of(message: Any) -> "Status":
        return Status(
            message.phase == session_pb2.PHASE_FINISHED,
            message.converged,
            message.error if message.HasField("error") else None,
            message.samples,
            message.workers,
            message.notice,
        )


@dataclass(frozen=True)
class Model:
    """The answer at one weight. What does not apply is None."""

    weight: Array
    solution: Array
    intercept: float | None
    lambda_: float | None
    alpha: float | None
    cv_mean: float | None
    cv_se: float | None
    aicc: float | None
    error: float
    exact: bool

    @staticmethod
    def of(answer: Any) -> "Model":
        names = ("intercept", "lambda", "alpha", "cv_mean", "cv_se", "aicc")
        figures: Any = [
            getattr(answer, name) if answer.HasField(name) else None for name in names
        ]
        arrays = np.array(answer.weight), np.array(answer.solution)
        return Model(*arrays, *figures, error=answer.error, exact=answer.exact)  # type: ignore[misc]


@dataclass(frozen=True)
class Answers:
    """A row for each weight, with the columns of `bezmap query`."""

    columns: list[str]
    values: Array

    def __getitem__(self, column: str) -> Array:
        return self.values[:, self.columns.index(column)]

    @property
    def solutions(self) -> Array:
        own = [
            i
            for i, name in enumerate(self.columns)
            if name.startswith(("coef.", "value."))
        ]
        return self.values[:, own[0] : own[-1] + 1]

    def to_frame(self) -> Any:
        import pandas

        flags = {name: bool for name in ("exact", "far") if name in self.columns}
        return pandas.DataFrame(self.values, columns=self.columns).astype(flags)


def _model_fields(
    rule: Rule | None, lambda_: float | None, alpha: float | None
) -> dict[str, Any]:
    if rule is not None and rule not in _RULES:
        raise ValueError(f"rule is {rule!r} but must be 'min', '1se' or 'aicc'")
    return {"rule": rule and _RULES[rule], "lambda": lambda_, "alpha": alpha}


def _follows_alias(method: _Method) -> _Method:
    """Begins a method again if its alias has moved, so that one session answers it."""

    @functools.wraps(method)
    def follow(self: "Session", *arguments: Any, **options: Any) -> Any:
        while True:
            before = self._found
            try:
                return method(self, *arguments, **options)
            except Error as error:
                before = before or self._found
                if error.code != "ABORTED" or not before or before.name == self.name:
                    raise
                self._found = self._channel.call("GetSession", name=self.name)
                if self._found.uid == before.uid:
                    raise

    return cast(_Method, follow)


class Session:
    """A session or an alias. Calling it gives the solutions at some weights.

    From its first use it means one session, and fails if another takes the name.
    """

    def __init__(self, channel: Channel, name: str, found: Any = None) -> None:
        self._channel = channel
        self.name = name
        self._found = found

    @property
    def _described(self) -> Any:
        if self._found is None:
            self._found = self._channel.call("GetSession", name=self.name)
        return self._found

    @property
    def _pinned(self) -> str:
        return f"{self.name}@{self._described.uid}"

    @property
    def objectives(self) -> list[str]:
        return list(self._described.objectives)

    @property
    def outputs(self) -> list[str]:
        """For an alias, those of the session that it last answered from."""
        return list(self._described.outputs)

    @_follows_alias
    def status(self) -> Status:
        return Status.of(self._channel.call("GetSession", name=self._pinned).status)

    @_follows_alias
    def wait(self, timeout: float | None = None) -> Status:
        """Until the session has finished, also across a server's restart."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            left = None if timeout is None else max(deadline - time.monotonic(), 0)
            try:
                *_, last = self._channel.receive(
                    "WatchSession", left, name=self._pinned
                )
                return Status.of(last)
            except Error as error:
                if error.code != "UNAVAILABLE":
                    raise
                time.sleep(0.2)

    def __call__(self, weights: Any) -> Any:
        """One solution for one weight, an array for an array, a frame for a frame."""
        solutions = self.query(weights).solutions
        if is_frame(weights):
            return type(weights)(solutions, index=weights.index, columns=self.outputs)
        return solutions[0] if np.ndim(weights) == 1 else solutions

    @_follows_alias
    def query(self, weights: ArrayLike, *, exact: bool = False) -> Answers:
        """Reads the answers off the map or, if `exact`, has workers solve them."""
        rows = as_rows(weights, self.objectives, ("w.", ""))
        width = len(self._described.outputs) + 2 * rows.shape[1] + 10
        step = min(
            max(_BATCH_VALUES // width, 1), _EXACT_BATCH if exact else _BATCH_VALUES
        )

        def ask(start: int) -> Any:
            packed = rows[start : start + step].tobytes()
            try:
                return self._channel.call(
                    "BatchQuery",
                    session=self._pinned,
                    packed_weights=packed,
                    exact=exact,
                )
            except Error as error:
                if start > 0:
                    error.add_note(f"That is counted from row {start}.")
                raise

        first = ask(0)
        values = np.empty((len(rows), len(first.columns)))

        def fill(start: int) -> None:
            table = ask(start) if start > 0 else first
            if table.columns != first.columns:
                raise Error(
                    "the map was replaced during the query; ask again", "ABORTED"
                )
            values[start : start + step].ravel()[:] = np.frombuffer(
                table.packed_values, "<f8"
            )

        fill(0)
        if len(rows) > step:
            with ThreadPoolExecutor(3) as pool:
                list(pool.map(fill, range(step, len(rows), step)))
        return Answers(list(first.columns), values)

    @_follows_alias
    def at(
        self, lambda_: float, alpha: float | None = None, *, exact: bool = False
    ) -> Model:
        """The model at a strength, and a mix of two penalties, as in glmnet."""
        fields = {"lambda": lambda_, "alpha": alpha}
        return self._model(
            self._channel.call("Query", session=self._pinned, exact=exact, **fields)
        )

    @_follows_alias
    def select(self, rule: Rule = "min", *, alpha: float | None = None) -> Model:
        chosen = _model_fields(rule, None, alpha)["rule"]
        return self._model(
            self._channel.call(
                "SelectModel", session=self._pinned, rule=chosen, alpha=alpha
            )
        )

    def _model(self, response: Any) -> Model:
        return Model.of(response.answer)

    @_follows_alias
    def predict(
        self,
        x: Any,
        rule: Rule | None = None,
        *,
        lambda_: float | None = None,
        alpha: float | None = None,
    ) -> Array:
        """Expected targets, or the second class's chances. A frame may hold text."""
        texts = {column.name for column in self._described.spec.builtin.text_columns}
        columns = as_columns(x, self.outputs, texts)
        step, parts = 1 + 4 * _BATCH_VALUES // len(columns), []
        fields = _model_fields(rule, lambda_, alpha)
        for start in range(0, len(columns[0][2]), step):
            given = [
                {"name": name, kind: cells[start : start + step].tolist()}
                for name, kind, cells in columns
            ]
            parts.append(
                self._channel.call(
                    "Predict", session=self._pinned, columns=given, **fields
                )
            )
        return np.array([value for part in parts for value in part.predictions])

    def submit(self, params: ArrayLike | None, values: ArrayLike) -> None:
        """Sends weights and their solutions, and waits for the map to take them in."""
        solutions = as_rows(values, self.outputs, ("value.", "coef.", ""))
        weights = (
            solutions[:, :0]
            if params is None
            else as_rows(params, self.objectives, ("w.", ""))
        )
        if len(weights) != len(solutions):
            raise ValueError(
                f"there are {len(weights)} weights but {len(solutions)} solutions"
            )
        step = 1 + 8 * _BATCH_VALUES // (weights.shape[1] + solutions.shape[1])
        for start in range(0, len(weights), step):
            pairs = zip(
                weights[start : start + step].tolist(),
                solutions[start : start + step].tolist(),
                strict=True,
            )
            self._channel.call(
                "SubmitSamples",
                session=self._pinned,
                samples=[
                    {"weight": weight, "solution": solution}
                    for weight, solution in pairs
                ],
                data_version=self._described.spec.data_version,
                await_refit=start + step >= len(weights),
            )

    def work(
        self,
        solve: Callable[[Task], Solution | ArrayLike],
        *,
        data_version: str = "",
        until_finished: bool = True,
    ) -> None:
        """Solves the session's tasks with `solve`, which raises if it cannot.

        Leases are renewed meanwhile, and results kept until the server has them. With
        `until_finished=False` it stays, to answer exact queries.
        """
        pinned = persist(lambda: self._pinned)
        run_worker(self._channel, pinned, solve, data_version, until_finished)

    @_follows_alias
    def to_bytes(self) -> bytes:
        return b"".join(
            chunk.content
            for chunk in self._channel.receive("ExportMap", session=self._pinned)
        )

    def save(self, path: FilePath) -> None:
        """Writes a map file, in one step."""
        suffix = Path(path).suffix.lower()
        if suffix[1:2].isalpha() and suffix not in _MAP_SUFFIXES:
            raise ValueError(f"cannot write a map as {suffix}; name the file .bezmap")
        draft = Path(f"{path}.{time.time_ns()}.tmp")
        try:
            draft.write_bytes(self.to_bytes())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def delete(self) -> None:
        # A damaged session cannot be described, and can still be deleted.
        name = self._pinned if self._found else self.name
        self._channel.call("DeleteSession", name=name)
