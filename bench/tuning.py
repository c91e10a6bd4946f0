"""Times a whole `bezmap tune` beside the fastest peer for each job."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from datasets import (
    DIABETES,
    RED_WINE,
    read,
    synthetic,
    with_folds,
    write,
    write_groups,
)
from sklearn.linear_model import ElasticNetCV
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import scale
from timing import ROOT, Array, median_seconds, print_table, run

TIMED_OUT = 124


@dataclass(frozen=True)
class Job:
    # A file, or the rows and features to make up.
    source: Path | tuple[int, int]
    model: str = "gaussian"
    peer: str = "cv.glmnet"
    repeats: int = 1

    def vary(self, seed: int) -> "Job":
        """With each side of a made-up table scaled by up to 1.4 either way."""
        if seed == 0 or isinstance(self.source, Path):
            return self
        rows, features = self.source * 1.4 ** np.random.default_rng(seed).uniform(
            -1, 1, 2
        )
        return replace(self, source=(int(rows), int(features) // 5 * 5))

    def load(self, seed: int) -> Array:
        if isinstance(self.source, Path):
            return read(self.source)
        return synthetic(*self.source, self.model == "binomial", seed)


JOBS = {
    "wine": Job(RED_WINE, repeats=11),
    "diabetes": Job(DIABETES, repeats=11),
    "tall": Job((100_000, 200), peer="ElasticNetCV"),
    "logistic": Job((20_000, 200), "binomial"),
    "wide": Job((500, 5_000)),
    "wide-logistic": Job((300, 20_000), "binomial"),
    "group": Job((1_000, 1_000), "group", "cv.gglasso"),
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


def model_flags(job: Job, features: int, folder: Path) -> list[str]:
    if job.model != "group":
        return [f"--family={job.model}"]
    groups = write_groups(features, folder / "groups.csv")
    # gglasso does not standardize.
    return ["--penalty=group", f"--groups={groups}", "--no-standardize"]


def time_job(
    name: str, seed: int, tolerances: list[float], limit: float, folder: Path
) -> Iterator[list[str]]:
    job = JOBS[name].vary(seed)
    table = with_folds(job.load(seed))
    rows, features = len(table), table.shape[1] - 2
    path, peak = folder / "data.csv", folder / "peak"
    command = [*write(table, path), *model_flags(job, features, folder)]
    peer_seconds, peer_error = time_peer(job, table, path)
    for tolerance in tolerances:
        tune = [*command, f"--tolerance={tolerance}"]
        row = [f"{name}, {rows:,} × {features:,}", f"{tolerance}"]
        row.append(f"{job.peer}, {peer_seconds:.3g} s")
        watchers = ["timeout", limit, "time", "--format=%e %M", f"--output={peak}"]
        try:
            summary = json.loads(run(*watchers, *tune))
        except subprocess.CalledProcessError as failure:
            if failure.returncode != TIMED_OUT:
                raise
            yield [*row, f"over {limit:g} s", "", "", "", ""]
            continue
        seconds, kibibytes = map(float, peak.read_text().split())
        # Short runs are timed again, without the watchers' start-up.
        if job.repeats > 1:
            seconds = median_seconds(partial(run, *tune), job.repeats)
        yield row + [
            f"{seconds:.3g} s",
            f"{peer_seconds / seconds:.2g}x",
            f"{summary['selected']['min']['cv_mean'] / peer_error - 1:+.3%}",
            f"{summary['samples']:,}"
            + ("" if summary["converged"] else ", not converged"),
            f"{kibibytes * 1024 / 1e6:.0f} MB",
        ]


def time_tuning(
    names: list[str], seed: int, tolerances: list[float], limit: float
) -> None:
    header = ["data", "tolerance", "peer", "bezmap", "speed-up", "CV error"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            [*header, "samples", "peak memory"],
            (
                row
                for name in names
                for row in time_job(name, seed, tolerances, limit, Path(folder))
            ),
        )
