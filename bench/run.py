"""Times bezmap beside its peers on the same cores, data and folds.

Run it through `./dev bench`, which installs the peers. Prints Markdown tables.
"""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
ROOT = Path(__file__).resolve().parent.parent
FOLDS = 10


def run(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def synthetic(rows: int, features: int) -> Array:
    """AR(1) columns with correlation 0.5, 20 true features, signal-to-noise 3."""
    random = np.random.default_rng(rows + features)
    x = random.normal(size=(rows, features))
    for j in range(1, features):
        x[:, j] = 0.5 * x[:, j - 1] + math.sqrt(0.75) * x[:, j]
    signal = x[:, random.choice(features, 20, replace=False)] @ random.normal(size=20)
    noise = random.normal(size=rows) * signal.std() / math.sqrt(3)
    return np.column_stack([x, signal + noise])


def data_sets(large: bool) -> Iterator[tuple[str, Array, int]]:
    """Each set's name, its columns with the target last, and how often to time it."""
    if reference := os.environ.get("BEZMAP_REFERENCE_DATA"):
        wine = Path(reference, "wine-quality/winequality-red.csv")
        yield "red wine", np.loadtxt(wine, delimiter=";", skiprows=1), 11
    else:
        print("Skipping red wine: BEZMAP_REFERENCE_DATA is not set.", file=sys.stderr)
    diabetes = ROOT / "examples/diabetes.csv"
    yield "diabetes", np.loadtxt(diabetes, delimiter=",", skiprows=1), 11
    if large:
        yield "tall", synthetic(100_000, 200), 1
        yield "wide", synthetic(500, 5_000), 1


def time_tuning(large: bool, folder: Path) -> None:
    print("| data | tolerance | cv.glmnet | bezmap | speed-up | CV error vs glmnet |")
    print("|---|---|---|---|---|---|")
    for name, table, repeats in data_sets(large):
        rows, features = table.shape[0], table.shape[1] - 1
        path = folder / "data.csv"
        np.savetxt(
            path,
            np.column_stack([table, np.arange(rows) % FOLDS]),
            fmt="%.6g",
            delimiter=",",
            header=",".join([f"x{j}" for j in range(features)] + ["y", "fold"]),
            comments="",
        )
        rscript = Path(sys.executable).with_name("Rscript")
        peer = run(rscript, ROOT / "bench/glmnet.R", path, repeats)
        peer_seconds, peer_error = map(float, peer.split())
        for tolerance in (0.03, 0.01):
            summary = folder / "summary.json"
            command = [ROOT / "build/bezmap", "tune", path, "--target=y", "--json"]
            command += ["--fold-column=fold", f"--tolerance={tolerance}"]
            seconds = median_seconds(partial(run_into, summary, command), repeats)
            error = json.loads(summary.read_text())["selected"]["min"]["cv_mean"]
            print(
                f"| {name}, {rows:,} x {features:,} | {tolerance} "
                f"| {peer_seconds:.3g} s | {seconds:.3g} s "
                f"| {peer_seconds / seconds:.2g}x | {error / peer_error - 1:+.3%} |",
                flush=True,
            )


def run_into(output: Path, command: list[object]) -> None:
    output.write_text(run(*command))


def evaluate_with_numpy(points: Array, degree: int, control_points: Array) -> Array:
    powers = np.ones((degree + 1, *points.T.shape))
    for exponent in range(degree):
        np.multiply(powers[exponent], points.T, out=powers[exponent + 1])
    vertices = points.shape[1]
    basis = np.empty((len(control_points), len(points)))
    picks = itertools.combinations_with_replacement(range(vertices), degree)
    for row, pick in zip(basis, picks, strict=True):
        index = [pick.count(vertex) for vertex in range(vertices)]
        row[:] = math.factorial(degree) / math.prod(map(math.factorial, index))
        for vertex, exponent in enumerate(index):
            if exponent:
                row *= powers[exponent, vertex]
    return basis.T @ control_points


def time_evaluation(vertices: int, degree: int, outputs: int, count: int) -> None:
    random = np.random.default_rng(0)
    points = random.dirichlet(np.ones(vertices), count)
    size = math.comb(degree + vertices - 1, degree)
    work = partial(evaluate_with_numpy, points, degree, random.random((size, outputs)))
    peer = count / median_seconds(work, 7)
    # The peer's threads spin for a moment after their last product.
    time.sleep(0.5)
    shape = f"M={vertices}, D={degree}, L={outputs:,}"
    lines = run(ROOT / "build/bezmap_bench", vertices, degree, outputs, count)
    for name, rate in map(str.split, lines.splitlines()):
        print(
            f"| {shape} | {name} | {float(rate) / 1e6:.3g} | {peer / 1e6:.3g} "
            f"| {float(rate) / peer:.2g}x |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--large", action="store_true", help="add a tall and a wide set"
    )
    large = parser.parse_args().large
    with tempfile.TemporaryDirectory() as folder:
        time_tuning(large, Path(folder))
    print("\n| simplex | instructions | M points/s | NumPy | speed-up |")
    print("|---|---|---|---|---|")
    time_evaluation(3, 6, 16, 1_000_000)
    time_evaluation(3, 6, 5_000, 5_000)


if __name__ == "__main__":
    main()
