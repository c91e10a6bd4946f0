"""What a session gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bezmap._tables import (
    Array,
)
from bezmap.v1 import session_pb2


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
