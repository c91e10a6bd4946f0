"""How the time and memory of `tune` change when one size of a job grows tenfold."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from timing import BINARY, Array, print_table, run

FACTOR = 10
REPEATS = 3
# A job is not repeated once it has taken this long.
REPEAT_SECONDS = 5

# Writes its data into a folder, and gives the arguments of `tune`.
Job = Callable[[Path, int], list[object]]


def planted(rows: int, columns: int) -> Array:
    """Features, and then a target that ten of them explain."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    return np.column_stack([x, x[:, :10].sum(axis=1) + random.normal(0, 2, rows)])


def write_csv(folder: Path, table: Array, *flags: object) -> list[object]:
    path = folder / "data.csv"
    names = ",".join([*(f"x{j}" for j in range(table.shape[1] - 1)), "y"])
    np.savetxt(path, table, "%.6g", ",", header=names, comments="")
    return [path, "--target=y", *flags]


def with_rows(folder: Path, rows: int) -> list[object]:
    return write_csv(folder, planted(rows, 50))


def with_columns(folder: Path, columns: int) -> list[object]:
    return write_csv(folder, planted(300, columns))


def with_nonzeros(folder: Path, nonzeros: int) -> list[object]:
    rows, columns = 10_000, 1000
    random = np.random.default_rng(0)
    effects = random.normal(size=columns) * (random.random(columns) < 0.05)
    path = folder / "data.svm"
    with path.open("w") as stream:
        for _ in range(rows):
            used = np.sort(random.choice(columns, nonzeros // rows, replace=False))
            values = random.normal(size=len(used))
            cells = (f"{j + 1}:{x:.4f}" for j, x in zip(used, values, strict=True))
            print(
                f"{values @ effects[used] + random.normal():.4f}", *cells, file=stream
            )
    return [path]


def with_levels(folder: Path, levels: int) -> list[object]:
    table = planted(50_000, 10)
    random = np.random.default_rng(1)
    codes = random.integers(levels, size=len(table))
    table[:, -1] += random.normal(size=levels)[codes]
    return write_csv(folder, np.column_stack([codes, table]), "--categorical=x0")


def with_folds(folder: Path, folds: int) -> list[object]:
    return write_csv(folder, planted(1000, 200), f"--folds={folds}")


def with_threads(folder: Path, threads: int) -> list[object]:
    return write_csv(folder, planted(300, 2000), f"--threads={threads}")


# What grows, from which size, and what stays.
JOBS: list[tuple[str, int, str, Job]] = [
    ("rows", 20_000, "50 columns", with_rows),
    ("columns", 1000, "300 rows", with_columns),
    ("nonzeros", 50_000, "10,000 x 1,000, svmlight", with_nonzeros),
    ("levels", 100, "50,000 rows, 10 numbers", with_levels),
    ("folds", 50, "1,000 x 200", with_folds),
    ("workers", 1, "300 x 2,000, `--threads`", with_threads),
]


def measure(job: Job, size: int) -> tuple[float, float]:
    """The least seconds and peak megabytes of a few runs that save a map."""
    seconds: list[float] = []
    megabytes = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peak = folder / "peak"
        tune = [BINARY, "tune", *job(folder, size), f"--out={folder}/map"]
        while len(seconds) < REPEATS and sum(seconds) < REPEAT_SECONDS:
            start = time.perf_counter()
            run("time", "--format=%M", f"--output={peak}", *tune)
            seconds.append(time.perf_counter() - start)
            megabytes.append(int(peak.read_text()) * 1024 / 1e6)
    return min(seconds), min(megabytes)


def growth_rows() -> Iterator[list[str]]:
    for name, size, fixed, job in JOBS:
        seconds, megabytes = measure(job, size)
        grown_seconds, grown_megabytes = measure(job, FACTOR * size)
        yield [
            f"{name}: {size:,} to {FACTOR * size:,}",
            fixed,
            f"{seconds:.2f} to {grown_seconds:.2f}",
            f"{grown_seconds / seconds:.1f}",
            f"{megabytes:,.0f} to {grown_megabytes:,.0f}",
            f"{grown_megabytes / megabytes:.1f}",
        ]


def time_growth() -> None:
    header = ["what grows", "job", "seconds", "ratio", "peak MB", "ratio"]
    print_table(header, growth_rows())
