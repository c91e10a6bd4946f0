"""The loop around a solver of the user's own."""

import contextlib
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bezmap._channel import Channel, Error
from bezmap._tables import Array

_LOG = logging.getLogger("bezmap")
_TRANSIENT = ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED", "CANCELLED")
# A batch is sized to take about this long: enough to pay for its two calls.
_BATCH_SECONDS = 0.2


@dataclass(frozen=True)
class Task:
    weight: Array
    # Set if the session declares penalties; alpha needs exactly two.
    lambda_: float | None
    alpha: float | None
    # The map's guess at the solution, once there is a map.
    warm_start: Array | None
    # Whether fold losses are wanted.
    cross_validate: bool


@dataclass(frozen=True)
class Solution:
    """As Sample in session.proto. The gradient is of the loss alone."""

    solution: ArrayLike
    gradient: ArrayLike | None = None
    fold_losses: ArrayLike | None = None
    objectives: ArrayLike | None = None
    intercept: float | None = None
    residual: float | None = None


def _task_of(message: Any) -> Task:
    return Task(
        np.array(message.weight),
        getattr(message, "lambda") if message.HasField("lambda") else None,
        message.alpha if message.HasField("alpha") else None,
        np.array(message.warm_start) if message.warm_start else None,
        message.cross_validate,
    )


def _sample_of(task: Any, result: Solution | ArrayLike) -> dict[str, Any]:
    fields = vars(result if isinstance(result, Solution) else Solution(result))
    given = {
        name: np.asarray(value, float)
        for name, value in fields.items()
        if value is not None
    }
    for name, value in given.items():
        if not np.isfinite(value).all():
            raise ValueError(f"the {name} is not finite")
    return {"id": task.id, "weight": task.weight} | {
        name: value.tolist() for name, value in given.items()
    }


def persist(call: Callable[[], Any]) -> Any:
    """Repeats a call until it gets past faults that pass."""
    pause = 0.02
    while True:
        try:
            return call()
        except Error as error:
            if error.code not in _TRANSIENT or "larger than max" in str(error):
                raise
            level = logging.WARNING if pause == 0.02 else logging.DEBUG
            _LOG.log(level, "waiting: %s", error)
        time.sleep(pause)
        pause = min(2 * pause, 0.5)


class _Worker:
    def __init__(self, channel: Channel, session: str) -> None:
        self.channel = channel
        self.names = {"session": session, "worker": secrets.token_hex(8)}

    def persist(self, method: str, **fields: Any) -> Any:
        return persist(lambda: self.channel.call(method, **fields))

    def tell(self, method: str, **fields: Any) -> None:
        """For calls whose failure loses nothing: the leases run out instead."""
        with contextlib.suppress(Error):
            self.channel.call(method, **self.names, **fields)

    @contextlib.contextmanager
    def holding(self, lease: Any) -> Iterator[None]:
        ids, done = [task.id for task in lease.tasks], threading.Event()

        def renew() -> None:
            while not done.wait(lease.lease_seconds / 3.5):
                self.tell("RenewLeases", task_ids=ids)

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        except BaseException:
            self.tell("FailTasks", task_ids=ids, unattempted=True)
            raise
        finally:
            done.set()

    def solve_all(
        self, tasks: Any, solve: Callable[[Task], Solution | ArrayLike]
    ) -> list[dict[str, Any]]:
        samples = []
        for task in tasks:
            try:
                samples.append(_sample_of(task, solve(_task_of(task))))
            except Exception as error:
                _LOG.exception("the solve failed at the weight %s", task.weight)
                self.tell("FailTasks", task_ids=[task.id], reason=ascii(error)[:1000])
        return samples


def run_worker(
    channel: Channel,
    session: str,
    solve: Callable[[Task], Solution | ArrayLike],
    data_version: str,
    until_finished: bool,
) -> None:
    worker, batch = _Worker(channel, session), 1
    while True:
        lease = worker.persist(
            "LeaseTasks",
            **worker.names,
            max_tasks=batch,
            wait_seconds=0.1,
            until_finished=until_finished,
        )
        if not lease.tasks:
            if lease.finished and until_finished:
                return
            continue
        with worker.holding(lease):
            start = time.monotonic()
            samples = worker.solve_all(lease.tasks, solve)
            each = (time.monotonic() - start) / len(lease.tasks)
            worker.persist(
                "SubmitSamples",
                session=session,
                samples=samples,
                data_version=data_version,
            )
        batch = max(1, min(64, int(_BATCH_SECONDS / (each + 1e-6))))
