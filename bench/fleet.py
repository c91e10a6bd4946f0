"""How busy a fleet stays, with workers that sleep in place of solving."""

import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from timing import Array, print_table, serving

import bezmap

OUTPUTS = 20
TOLERANCE = 0.0065


def make_problem() -> tuple[Array, Array]:
    """Three quadratics: their Hessians, and those times their minima."""
    random = np.random.default_rng(0)
    roots = random.normal(size=(3, OUTPUTS, OUTPUTS))
    hessians = roots @ roots.transpose(0, 2, 1) / OUTPUTS + 0.01 * np.eye(OUTPUTS)
    return hessians, np.einsum("mij,mj->mi", hessians, random.normal(size=(3, OUTPUTS)))


def run_fleet(address: str, workers: int) -> list[str]:
    hessians, pulls = make_problem()
    random = np.random.default_rng(workers)
    slept: list[float] = []

    def solve(task: bezmap.Task) -> Array:
        seconds = 0.4 * random.lognormal(0, 0.7)
        time.sleep(seconds)
        slept.append(seconds)
        hessian = np.tensordot(task.weight, hessians, 1)
        return np.asarray(np.linalg.solve(hessian, task.weight @ pulls), float)

    outputs = [f"x{j}" for j in range(OUTPUTS)]
    with bezmap.Client(address) as client, ThreadPoolExecutor(workers) as pool:
        start = time.perf_counter()
        session = client.create(
            f"fleet-{workers}", list("abc"), outputs, tolerance=TOLERANCE
        )
        working = [pool.submit(session.work, solve) for _ in range(workers)]
        samples = session.wait().samples
        seconds = time.perf_counter() - start
        for worker in working:
            worker.result()
    # A task that was solved twice counts once.
    useful = samples * np.mean(slept) / (workers * seconds)
    return [
        str(workers),
        f"{samples:,}",
        f"{len(slept) - samples}",
        f"{seconds:.3g} s",
        f"{useful:.0%}",
    ]


def time_fleet() -> None:
    def rows() -> Iterator[list[str]]:
        with (
            tempfile.TemporaryDirectory() as folder,
            serving(Path(folder)) as (address, _),
        ):
            for workers in (64, 256):
                yield run_fleet(address, workers)

    print_table(["workers", "samples", "solved twice", "time", "useful work"], rows())
