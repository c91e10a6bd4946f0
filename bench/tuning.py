"""Times a whole `bezmap tune`, at default settings, beside the fastest peer."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from datasets import (
    DIABETES,
    GROUP_SIZE,
    RED_WINE,
    RSCRIPT,
    read,
    read_packaged,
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
ALPHAS = np.linspace(0.1, 1, 10)
# A peer counts if its error is within this factor of the best peer's.
AS_GOOD = 1.05
# Ours is run again, for a median, as often as fits in this many seconds.
REPEAT_SECONDS = 3
MOST_REPEATS = 11
# Peak memory may be twice the data as doubles, plus the map file, plus this.
SPARE_BYTES = 100_000_000
# These peers run a process on each core, and must not pin them all to one.
ONE_THREAD = [
    "env",
    "OMP_NUM_THREADS=1",
    "OPENBLAS_NUM_THREADS=1",
    "OMP_PROC_BIND=FALSE",
]


@dataclass(frozen=True)
class Job:
    # A name in real_sets.R, a file, or the rows and features to make up.
    source: str | Path | tuple[int, int]
    family: str = "gaussian"
    penalty: str = "elastic-net"
    peers: tuple[str, ...] = ("cv.glmnet", "adelie")
    targets: int = 1

    def command(self, table: Array, path: Path) -> list[object]:
        tune = [*write(table, path, self.targets), f"--penalty={self.penalty}"]
        if self.family == "mgaussian":
            others = "".join(f",y{k}" for k in range(1, self.targets))
            return [
                f"{word}{others}" if word == "--target=y" else word for word in tune
            ]
        events = ["--event-column=y1"] if self.family == "cox" else []
        return [*tune, f"--family={self.family}", *events]

    @property
    def grouped(self) -> bool:
        return self.penalty != "elastic-net"

    def vary(self, seed: int) -> "Job":
        """With each side of a made-up table scaled by up to 1.4 either way."""
        if seed == 0 or not isinstance(self.source, tuple):
            return self
        rows, features = self.source * 1.4 ** np.random.default_rng(seed).uniform(
            -1, 1, 2
        )
        return replace(self, source=(int(rows), int(features) // 5 * 5))

    def load(self, seed: int) -> Array:
        if isinstance(self.source, str):
            return read_packaged(self.source)
        if isinstance(self.source, Path):
            return read(self.source)
        return synthetic(*self.source, self.family == "binomial", seed, self.grouped)


def packaged(**families: str) -> dict[str, Job]:
    return {name: Job(name, family) for name, family in families.items()}


# Each gets a table of its own.
SUITES = {
    "real": packaged(
        gasoline="gaussian",
        permeability="gaussian",
        bardet="gaussian",
        chicago="gaussian",
        ames="gaussian",
        prostate="binomial",
        spam="binomial",
        sonar="binomial",
        bikeshare="poisson",
    ),
    "unseen": packaged(meats="gaussian", musk="binomial", dna="binomial"),
    "families": {
        name: Job(name, family, peers=("cv.glmnet",), targets=targets)
        for name, family, targets in (
            ("cereal", "mgaussian", 3),
            ("states", "mgaussian", 2),
            ("lung", "cox", 2),
            ("pbc", "cox", 2),
            ("glass", "multinomial", 1),
            ("khan", "multinomial", 1),
            ("splice", "multinomial", 1),
        )
    },
    "groups": {
        f"{penalty}-{shape[1]}": Job(shape, penalty=penalty, peers=peers)
        for penalty, peers in (
            ("group", ("cv.gglasso", "adelie")),
            ("group-lasso", ("adelie",)),
        )
        for shape in ((1_000, 1_000), (1_000, 1_350), (400, 4_000))
    },
    "small": {"wine": Job(RED_WINE), "diabetes": Job(DIABETES)},
    "synthetic": {
        "tall": Job((100_000, 200), peers=("ElasticNetCV",)),
        "logistic": Job((20_000, 200), "binomial", peers=("cv.glmnet",)),
        "wide": Job((500, 5_000)),
        "wide-logistic": Job((300, 20_000), "binomial"),
    },
}


@dataclass(frozen=True)
class Result:
    name: str
    seconds: float = np.nan
    error: float = np.nan  # The least cross-validated one.


def run_within(limit: float, *command: object) -> str:
    """What the command prints, or nothing if it runs out of time."""
    try:
        return run("timeout", limit, *command)
    except subprocess.CalledProcessError as failure:
        if failure.returncode != TIMED_OUT:
            raise
        return ""


def time_peer(
    name: str, job: Job, table: Array, path: Path, limit: float
) -> Result | None:
    if name == "ElasticNetCV":
        folds = PredefinedSplit(table[:, -1])
        model = ElasticNetCV(l1_ratio=ALPHAS, cv=folds, n_jobs=-1)
        seconds = median_seconds(
            partial(model.fit, scale(table[:, :-2]), table[:, -2]), 1
        )
        return Result(name, seconds, model.mse_path_.mean(axis=-1).min())
    if name == "adelie":
        line = run_within(
            limit,
            *ONE_THREAD,
            os.environ.get("BEZMAP_ADELIE_PYTHON", sys.executable),
            ROOT / "bench/adelie_peer.py",
            path,
            job.family,
            GROUP_SIZE if job.grouped else 1,
            *([1] if job.penalty == "group" else ALPHAS),
        )
    else:
        model_name = "group" if job.grouped else job.family
        line = run_within(
            limit, *ONE_THREAD, RSCRIPT, ROOT / "bench/peer.R", path, model_name
        )
    return Result(name, *map(float, line.split())) if line else None


@dataclass(frozen=True)
class Footprint:
    samples: str
    peak_bytes: float = np.nan

    def cells(self, data_bytes: int, map_file: Path) -> list[str]:
        """The samples, and the peak memory against what the job may take."""
        if np.isnan(self.peak_bytes):
            return [self.samples, ""]
        bound = 2 * data_bytes + map_file.stat().st_size + SPARE_BYTES
        memory = f"{self.peak_bytes / 1e6:,.0f} of {bound / 1e6:,.0f}"
        return [self.samples, memory + (", over" if self.peak_bytes > bound else "")]


def time_ours(
    command: list[object], limit: float, peak: Path
) -> tuple[Result, Footprint]:
    start = time.perf_counter()
    printed = run_within(limit, "time", "--format=%M", f"--output={peak}", *command)
    if not printed:
        return Result("bezmap"), Footprint(f"over {limit:g} s")
    summary = json.loads(printed)
    seconds = time.perf_counter() - start
    if repeats := min(int(REPEAT_SECONDS / seconds), MOST_REPEATS):
        seconds = median_seconds(partial(run, *command), repeats)
    outcome = "" if summary["converged"] else ", not converged"
    return (
        Result("bezmap", seconds, summary["selected"]["min"]["cv_mean"]),
        Footprint(f"{summary['samples']:,}{outcome}", int(peak.read_text()) * 1024),
    )


def time_jobs(
    jobs: dict[str, Job], seed: int, limit: float, folder: Path
) -> Iterator[list[str]]:
    speed_ups = []
    for name, job in jobs.items():
        table = with_folds(job.vary(seed).load(seed))
        rows, features = len(table), table.shape[1] - 1 - job.targets
        path = folder / "data.csv"
        tune = job.command(table, path)
        if job.grouped:
            tune.append(f"--groups={write_groups(features, folder / 'groups.csv')}")
        peers = [
            found
            for peer in job.peers
            if (found := time_peer(peer, job, table, path, limit))
        ]
        least = min((peer.error for peer in peers), default=np.nan)
        good = [peer for peer in peers if peer.error <= AS_GOOD * least]
        peer = min(good, key=lambda peer: peer.seconds, default=Result("none"))
        alone, _ = time_ours(tune, limit, folder / "peak")
        mapped, size = time_ours([*tune, f"--out={folder}/map"], limit, folder / "peak")
        speed_ups.append([peer.seconds / ours.seconds for ours in (alone, mapped)])
        yield [
            f"`{name}`, {rows:,} × {features:,}",
            f"{peer.name}, {peer.seconds:.3g} s",
            *(
                f"{ours.seconds:.3g} s, {peer.seconds / ours.seconds:.3g}x"
                for ours in (alone, mapped)
            ),
            f"{alone.error / least - 1:+.2%}",
            *size.cells(table[:, :-1].nbytes, folder / "map"),
        ]
    means = np.exp(np.nanmean(np.log(speed_ups), axis=0))
    yield ["geometric mean", "", *(f"{mean:.3g}x" for mean in means), "", "", ""]


def time_tuning(jobs: dict[str, Job], seed: int, limit: float) -> None:
    header = ["job", "fastest peer", "selected models", "with the map", "CV error"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            [*header, "samples", "peak MB"], time_jobs(jobs, seed, limit, Path(folder))
        )
