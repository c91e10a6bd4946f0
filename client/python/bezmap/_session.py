"""A session, and the answers that it gives."""

import collections
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bezmap import _refits
from bezmap._answers import Answers, Model, Status
from bezmap._channel import Error, FilePath, types_of
from bezmap._handle import (
    BATCH_VALUES,
    Rule,
    follows_alias,
    model_fields,
    write_file,
)
from bezmap._local import invoke
from bezmap._predictor import Predictor
from bezmap._tables import (
    Array,
    as_rows,
    frame_like,
    is_frame,
)
from bezmap._worker import Solution, Task, persist, run_worker

# The most exact answers that a server gives in one call.
_EXACT_BATCH = 1000
# Any other would promise a format that a map file does not have.
_MAP_SUFFIXES = (".bezmap", ".map", ".bin", ".tmp")


class Session(Predictor):
    """A session or an alias. Calling it gives the solutions at some weights.

    From its first use it means one session, and fails if another takes the name.
    """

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

    @follows_alias
    def status(self) -> Status:
        return Status.of(self._channel.call("GetSession", name=self._pinned).status)

    @follows_alias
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

    @follows_alias
    def query(self, weights: ArrayLike, *, exact: bool = False) -> Answers:
        """Reads the answers off the map or, if `exact`, has workers solve them."""
        rows = as_rows(weights, self.objectives, ("w.", ""))
        width = len(self._described.outputs) + 2 * rows.shape[1] + 10
        step = min(
            max(BATCH_VALUES // width, 1), _EXACT_BATCH if exact else BATCH_VALUES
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

    @follows_alias
    def at(
        self, lambda_: float, alpha: float | None = None, *, exact: bool = False
    ) -> Model:
        """The model at a strength, and a mix of two penalties, as in glmnet."""
        fields = {"lambda": lambda_, "alpha": alpha}
        return self._model(
            self._channel.call("Query", session=self._pinned, exact=exact, **fields)
        )

    @follows_alias
    def select(self, rule: Rule = "min", *, alpha: float | None = None) -> Model:
        chosen = model_fields(rule, None, alpha)["rule"]
        return self._model(
            self._channel.call(
                "SelectModel", session=self._pinned, rule=chosen, alpha=alpha
            )
        )

    @follows_alias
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
        step = 1 + 8 * BATCH_VALUES // (weights.shape[1] + solutions.shape[1])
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

    @follows_alias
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
        write_file(path, self.to_bytes())

    def save_report(self, path: FilePath) -> None:
        """Writes the map's page as one HTML file."""
        request = types_of("ImportMap")[0](name=self.name, content=self.to_bytes())
        write_file(path, invoke("MakeReport", request.SerializeToString())[0])

    @follows_alias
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
