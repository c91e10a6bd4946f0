"""A session, and the answers that it gives."""

import collections
import functools
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from bezmap import _refits
from bezmap._channel import Channel, Error, FilePath, types_of
from bezmap._local import invoke
from bezmap._tables import (
    Array,
    Column,
    as_rows,
    column_of,
    columns_of,
    frame_like,
    fresh_columns,
    is_frame,
    is_sparse,
    pack_sparse,
)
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
_SCORED_WEIGHT = "(scored weight)"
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
    intercept: Any
    lambda_: float | None
    alpha: float | None
    cv_mean: float | None
    cv_se: float | None
    aicc: float | None
    error: float
    exact: bool
    # The names of the entries of `weight` and of `solution`.
    objectives: Sequence[str] = ()
    names: Sequence[str] = ()

    @staticmethod
    def of(answer: Any, session: Any) -> "Model":
        names = ("intercept", "lambda", "alpha", "cv_mean", "cv_se", "aicc")
        figures: Any = [
            getattr(answer, name) if answer.HasField(name) else None for name in names
        ]
        if answer.intercepts:
            figures[0] = np.array(answer.intercepts)
        fields: Any = [np.array(answer.weight), np.array(answer.solution), *figures]
        fields += [answer.error, answer.exact]
        return Model(*fields, list(session.objectives), list(session.outputs))  # type: ignore[call-arg]

    @property
    def coefficients(self) -> dict[str, float]:
        return dict(zip(self.names, self.solution.tolist(), strict=True))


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


def _pack(x: Any, columns: list[Column], rows: slice) -> dict[str, Any]:
    """The fields of a PredictRequest that hold these rows."""
    return {
        "columns": [
            {"name": own.name, "texts": own.texts, "packed": own.values[rows].tobytes()}
            for own in columns
        ],
        "sparse": pack_sparse(x.tocsr()[rows]) if is_sparse(x) else None,
    }


def _write(path: FilePath, content: bytes) -> None:
    draft = Path(f"{path}.{time.time_ns()}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
        """The name to read by, once the map has what this client has submitted."""
        _refits.settle(self._channel, self._described.uid)
        return f"{self.name}@{self._described.uid}"

    @property
    def objectives(self) -> list[str]:
        return list(self._described.objectives)

    @property
    def outputs(self) -> list[str]:
        """For an alias, those of the session that it last answered from."""
        return list(self._described.outputs)

    @property
    def classes(self) -> list[str]:
        return list(self._described.spec.builtin.classes)

    @property
    def labels(self) -> dict[str, str]:
        return dict(self._described.labels)

    @property
    def provenance(self) -> Any:
        """When and from what it was made, as Provenance in spec.proto."""
        return self._described.spec.provenance

    @property
    def lambda_max(self) -> float:
        """The least strength at which the first penalty alone leaves the null model."""
        summary = self._described.spec.builtin.summary
        return float(summary.lambda_max[0] * summary.target_scale)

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
            return frame_like(
                weights, dict(zip(self.outputs, solutions.T, strict=True))
            )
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
        return Model.of(response.answer, self._described)

    @_follows_alias
    def cross_validate(self, lambdas: ArrayLike, alpha: float | None = None) -> Array:
        """Each fold's error, in a row for each strength."""
        strengths = np.ravel(lambdas).tolist()
        parts = [
            self._channel.call(
                "CrossValidate",
                session=self._pinned,
                lambdas=strengths[start : start + _EXACT_BATCH],
                alpha=alpha,
            ).fold_losses
            for start in range(0, len(strengths), _EXACT_BATCH)
        ]
        return np.concatenate(parts).reshape(len(strengths), -1)

    def _columns(self, x: Any, **roles: Any) -> list[Column]:
        """The model's columns in `x`, and the cells that are given for its roles."""
        builtin = self._described.spec.builtin
        inputs: list[str | None] = list(builtin.features or self._described.outputs)
        for text in builtin.text_columns:
            levels = len(text.levels)
            width = levels if text.all_levels else max(levels - 1, 1)
            run = [text.name] + [None] * (width - 1)
            inputs[text.first_feature : text.first_feature + width] = run
        names = [name for name in inputs if name is not None]
        texts = {text.name for text in builtin.text_columns}
        columns = [] if is_sparse(x) else fresh_columns(x, names, texts)
        for role, cells in roles.items():
            if cells is None:
                continue
            if role == "target" and builtin.recipe.targets:
                named = zip(columns_of(cells), builtin.recipe.targets, strict=True)
                columns = [
                    own for own in columns if own.name not in builtin.recipe.targets
                ]
                columns += [own._replace(name=name) for own, name in named]
                continue
            if not (name := getattr(builtin.recipe, role)):
                raise ValueError(f"the model was tuned with no {role}")
            labels = "b" if role == "event_column" or builtin.classes else ""
            columns = [own for own in columns if own.name != name]
            columns.append(column_of(name, cells, labels))
        return columns

    @_follows_alias
    def predict(
        self,
        x: Any,
        rule: Rule | None = None,
        *,
        lambda_: float | None = None,
        alpha: float | None = None,
        offset: ArrayLike | None = None,
        errors: Literal["raise", "nan"] = "raise",
    ) -> Array:
        """Expected targets, or the second of two classes' chances.

        With more classes or targets there is a column for each. With errors="nan", a
        row that cannot be read is NaN.
        """
        columns = self._columns(x, offset_column=offset)
        fields = _model_fields(rule, lambda_, alpha) | {
            "skip_faults": errors == "nan",
            "packed": True,
        }
        x = x.tocsr() if is_sparse(x) else x
        rows = x.shape[0] if is_sparse(x) else len(columns[0].values)
        width = 1 + x.nnz // max(rows, 1) if is_sparse(x) else len(self.outputs)
        step, parts = 1 + 4 * _BATCH_VALUES // max(width, len(columns)), []
        for start in range(0, rows, step):
            own = slice(start, start + step)
            try:
                response = self._channel.call(
                    "Predict", session=self._pinned, **_pack(x, columns, own), **fields
                )
            except Error as error:
                if start > 0:
                    error.add_note(f"That is counted from row {start}.")
                raise
            parts.append(np.frombuffer(response.packed_predictions, "<f8"))
        values = np.concatenate(parts) if parts else np.empty(0)
        return values if len(values) == rows else values.reshape(rows, -1)

    def predict_frame(
        self,
        x: Any,
        rule: Rule | None = None,
        *,
        keep: Sequence[str] = (),
        **options: Any,
    ) -> Any:
        """The columns of `bezmap predict`, in a frame with the index of `x`."""
        values = self.predict(x, rule, **options)
        columns = {name: x[name] for name in keep}
        if not self.classes:
            targets = self._described.spec.builtin.recipe.targets
            names = [f"prediction.{name}" for name in targets] or ["prediction"]
            each = values.reshape(len(values), len(names)).T
            return frame_like(x, columns | dict(zip(names, each, strict=True)))
        if values.ndim == 1:
            values = np.column_stack([1 - values, values])
        likeliest = np.where(np.isnan(values[:, 0]), -1, values.argmax(axis=1))
        columns["prediction"] = np.array([*self.classes, None])[likeliest].tolist()
        for name, chances in zip(self.classes, values.T, strict=True):
            columns[f"probability.{name}"] = chances
        return frame_like(x, columns)

    @_follows_alias
    def score(
        self,
        x: Any,
        y: Any = None,
        rule: Rule | None = None,
        *,
        lambda_: float | None = None,
        alpha: float | None = None,
        offset: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        event: ArrayLike | None = None,
        strata: ArrayLike | None = None,
    ) -> dict[str, Any]:
        """What `bezmap score --json` prints. Without `y`, the target is in `x`."""
        columns = self._columns(
            x, target=y, offset_column=offset, event_column=event, strata_column=strata
        )
        if sample_weight is not None:
            columns.append(column_of(_SCORED_WEIGHT, sample_weight))
        response = self._channel.call(
            "Score",
            session=self._pinned,
            weight_column=None if sample_weight is None else _SCORED_WEIGHT,
            **_pack(x, columns, slice(None)),
            **_model_fields(rule, lambda_, alpha),
        )
        own, null = (
            {
                measure.name: getattr(measure, field)
                if measure.HasField(field)
                else None
                for measure in response.measures
            }
            for field in ("value", "null_value")
        )
        return {"rows": response.rows, **own, "null": null}

    @_follows_alias
    def export(
        self,
        path: FilePath,
        rule: Rule | None = None,
        *,
        lambda_: float | None = None,
        alpha: float | None = None,
        table: str | None = None,
        keep: Sequence[str] = (),
    ) -> Model:
        """Writes one model as .sql or .onnx, and returns it."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".sql", ".onnx"):
            raise ValueError("a model is written as .sql or .onnx; save() writes a map")
        response = self._channel.call(
            "ExportModel",
            session=self._pinned,
            format=f"FORMAT_{suffix[1:].upper()}",
            table=table,
            keep=keep,
            **_model_fields(rule, lambda_, alpha),
        )
        _write(path, response.content)
        return self._model(response.model)

    def submit(self, params: ArrayLike | None, values: ArrayLike) -> None:
        """Stores weights and their solutions. This client's next read of the session
        waits for the map to take them in."""
        described = self._described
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
                session=f"{self.name}@{described.uid}",
                samples=[
                    {"weight": weight, "solution": solution}
                    for weight, solution in pairs
                ],
                data_version=described.spec.data_version,
            )
            _refits.expect(
                self._channel,
                described.name,
                described.uid,
                described.spec.data_version,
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
        _write(path, self.to_bytes())

    def save_report(self, path: FilePath) -> None:
        """Writes the map's page as one HTML file."""
        request = types_of("ImportMap")[0](name=self.name, content=self.to_bytes())
        _write(path, invoke("MakeReport", request.SerializeToString())[0])

    @_follows_alias
    def solver_steps(self) -> dict[str, int]:
        """How many steps each of the solver's methods has taken."""
        steps: collections.Counter[str] = collections.Counter()
        token = ""
        while True:
            page = self._channel.call(
                "ListSamples", session=self._pinned, page_size=1000, page_token=token
            )
            for sample in page.samples:
                steps.update({own.name: own.steps for own in sample.summary.methods})
            if not (token := page.next_page_token):
                return dict(steps)

    def delete(self) -> None:
        # A damaged session cannot be described, and can still be deleted.
        name = f"{self.name}@{self._found.uid}" if self._found else self.name
        self._channel.call("DeleteSession", name=name)
        if self._found:
            _refits.forget(self._channel, self._found.uid)
