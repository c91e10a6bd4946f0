"""Times a whole `bezmap tune` beside the fastest peer for each job."""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import ElasticNetCV
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import scale
from timing import ROOT, Array, median_seconds, run

FOLDS = 10
GROUP_SIZE = 5
TIMED_OUT = 124


def synthetic(rows: int, features: int, classes: bool = False) -> Array:
    """AR(1) columns with correlation 0.5, 20 true features, signal-to-noise 3."""
    random = np.random.default_rng(rows + features)
    x = random.normal(size=(rows, features))
    for j in range(1, features):
        x[:, j] = 0.5 * x[:, j - 1] + math.sqrt(0.75) * x[:, j]
    signal = x[:, random.choice(features, 20, replace=False)] @ random.normal(size=20)
    y = signal + random.normal(size=rows) * signal.std() / math.sqrt(3)
    return np.column_stack([x, y > 0 if classes else y])


@dataclass(frozen=True)
class Job:
    # The columns, with the target last.
    load: Callable[[], Array]
    model: str = "gaussian"
    peer: str = "cv.glmnet"
    repeats: int = 1


WINE = Path(
    os.environ.get("BEZMAP_REFERENCE_DATA", ""), "wine-quality/winequality-red.csv"
)
DIABETES = ROOT / "examples/diabetes.csv"
JOBS = {
    "wine": Job(partial(np.loadtxt, WINE, delimiter=";", skiprows=1), repeats=11),
    "diabetes": Job(
        partial(np.loadtxt, DIABETES, delimiter=",", skiprows=1), repeats=11
    ),
    "tall": Job(partial(synthetic, 100_000, 200), peer="ElasticNetCV"),
    "wide": Job(partial(synthetic, 500, 5_000)),
    "logistic": Job(partial(synthetic, 20_000, 200, True), "binomial"),
    "wide-logistic": Job(partial(synthetic, 300, 20_000, True), "binomial"),
    "group": Job(partial(synthetic, 1_000, 1_000), "group", "cv.gglasso"),
}


def time_peer(job: Job, table: Array, path: Path) -> tuple[float, float]:
    """The seconds, and the least cross-validated error."""
    if job.peer != "ElasticNetCV":
        rscript = Path(sys.executable).with_name("Rscript")
        line = run(rscript, ROOT / "bench/peer.R", path, job.repeats, job.model)
        seconds, error = map(float, line.split())
        return seconds, error
    model = ElasticNetCV(
        l1_ratio=np.linspace(0.1, 1, 10), cv=PredefinedSplit(table[:, -1]), n_jobs=-1
    )
    fit = partial(model.fit, scale(table[:, :-2]), table[:, -2])
    return median_seconds(fit, job.repeats), model.mse_path_.mean(axis=-1).min()


def write_job(job: Job, table: Array, path: Path) -> list[str]:
    """Writes the job's files, and returns the command that tunes them."""
    names = [f"x{j}" for j in range(table.shape[1] - 2)]
    header = ",".join([*names, "y", "fold"])
    np.savetxt(path, table, fmt="%.6g", delimiter=",", header=header, comments="")
    command = [str(ROOT / "build/bezmap"), "tune", str(path), "--json"]
    command += ["--target=y", "--fold-column=fold"]
    if job.model != "group":
        return [*command, f"--family={job.model}"]
    groups = path.with_name("groups.csv")
    groups.write_text("".join(f"{x},{j // GROUP_SIZE}\n" for j, x in enumerate(names)))
    return [*command, "--penalty=group", f"--groups={groups}"]


def time_job(name: str, tolerances: list[float], limit: float, folder: Path) -> None:
    job = JOBS[name]
    data = job.load()
    table = np.column_stack([data, np.arange(len(data)) % FOLDS])
    path, summary, peak = (folder / file for file in ("data.csv", "out", "peak"))
    command = write_job(job, table, path)
    peer_seconds, peer_error = time_peer(job, table, path)
    for tolerance in tolerances:
        tune = [*command, f"--tolerance={tolerance}"]
        row = f"| {name}, {len(data):,} × {data.shape[1] - 1:,} | {tolerance} "
        row += f"| {job.peer}, {peer_seconds:.3g} s"
        watchers = ["timeout", limit, "time", "--format=%e %M", f"--output={peak}"]
        try:
            summary.write_text(run(*watchers, *tune))
        except subprocess.CalledProcessError as failure:
            if failure.returncode != TIMED_OUT:
                raise
            print(f"{row} | over {limit:g} s | | | |", flush=True)
            continue
        seconds, kibibytes = map(float, peak.read_text().split())
        # Short runs are timed again, without the watchers' start-up.
        if job.repeats > 1:
            seconds = median_seconds(partial(run, *tune), job.repeats)
        error = json.loads(summary.read_text())["selected"]["min"]["cv_mean"]
        print(
            f"{row} | {seconds:.3g} s | {peer_seconds / seconds:.2g}x "
            f"| {error / peer_error - 1:+.3%} | {kibibytes * 1024 / 1e6:.0f} MB |",
            flush=True,
        )


def time_tuning(names: list[str], tolerances: list[float], limit: float) -> None:
    print("| data | tolerance | peer | bezmap | speed-up | CV error | peak memory |")
    print("|---|---|---|---|---|---|---|")
    for name in names:
        if name == "wine" and not WINE.exists():
            print("Skipping wine: BEZMAP_REFERENCE_DATA is not set.", file=sys.stderr)
            continue
        with tempfile.TemporaryDirectory() as folder:
            time_job(name, tolerances, limit, Path(folder))
