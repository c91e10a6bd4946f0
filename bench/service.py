"""Times single calls to a server, beside Optuna's storage and an empty gRPC call."""

import multiprocessing
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from timing import BINARY, ROOT, print_table, run, serving

import bezmap

LOAD = ROOT / "build/bezmap_load"
SECONDS = 4
WORKERS = 16
OBJECTIVES = ["a", "b", "c"]
OUTPUTS = [f"x{j}" for j in range(16)]
PAIRS_ONLY = {"design": "DESIGN_NONE"}


def load(kind: str, address: str, session: str, threads: int) -> tuple[float, float]:
    """The calls per second, and their 99th percentile in milliseconds."""
    rate, slow = run(LOAD, kind, address, session, threads, SECONDS).split()
    return float(rate), 1e3 * float(slow)


def open_study(path: Path) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = JournalStorage(JournalFileBackend(str(path)))
    return optuna.create_study(study_name="s", storage=storage, load_if_exists=True)


def add_trials(path: Path, start: float) -> int:
    study, count = open_study(path), 0
    time.sleep(max(start - time.monotonic(), 0))
    kinds = dict.fromkeys(OBJECTIVES, optuna.distributions.FloatDistribution(0, 1))
    while time.monotonic() < start + SECONDS:
        trial = optuna.trial.create_trial(
            params=dict(zip(OBJECTIVES, np.random.rand(3), strict=True)),
            distributions=dict(kinds),
            value=0,
            user_attrs={"solution": np.random.rand(len(OUTPUTS)).tolist()},
        )
        study.add_trial(trial)
        count += 1
    return count


def time_submissions(client: bezmap.Client, address: str, folder: Path) -> list[str]:
    open_study(folder / "journal")
    with multiprocessing.get_context("fork").Pool(WORKERS) as pool:
        jobs = [(folder / "journal", time.monotonic() + 0.5)] * WORKERS
        peer = sum(pool.starmap(add_trials, jobs, 1)) / SECONDS
    session = client.create("pairs", OBJECTIVES, OUTPUTS, fit=PAIRS_ONLY)
    rate, slow = load("submit", address, session.name, WORKERS)
    if session.status().samples < 0.999 * rate * SECONDS:
        raise RuntimeError("acknowledged samples are missing")
    session.delete()
    return [
        f"durable submissions, {WORKERS} workers",
        f"Optuna's journal file, {peer:,.0f}/s",
        f"{rate:,.0f}/s, p99 {slow:.2g} ms",
        f"{rate / peer:.2g}x",
    ]


def time_queries(client: bezmap.Client, address: str, threads: int) -> list[list[str]]:
    with subprocess.Popen(
        [LOAD, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as empty:
        assert empty.stdout
        port = empty.stdout.readline().strip()
        peer, _ = load("empty", f"127.0.0.1:{port}", "", threads)
    rate, _ = load("query", address, "diabetes", threads)

    session = client.create("refitted", OBJECTIVES, OUTPUTS, fit=PAIRS_ONLY)
    random = np.random.default_rng(0)

    def refit(count: int) -> None:
        weights = random.dirichlet([1, 1, 1], count)
        session.submit(weights, np.sin(weights[:, :1] * range(len(OUTPUTS))))
        session.status()  # Waits for the refit.

    def keep_refitting() -> None:
        while not done.is_set():
            refit(1)

    refit(5000)
    _, calm = load("query", address, session.name, threads)
    done, refits = threading.Event(), threading.Thread(target=keep_refitting)
    refits.start()
    try:
        _, busy = load("query", address, session.name, threads)
    finally:
        done.set()
        refits.join()
    session.delete()
    name = f"queries, {threads} at a time"
    return [
        [name, f"an empty call, {peer:,.0f}/s", f"{rate:,.0f}/s", f"{rate / peer:.0%}"],
        [
            f"{name}, during refits",
            f"no refits, p99 {calm:.2g} ms",
            f"p99 {busy:.2g} ms",
            f"{busy / calm:.2g} times as long",
        ],
    ]


def time_service() -> None:
    # Not in memory, as a temporary folder may be.
    with (
        tempfile.TemporaryDirectory(dir=ROOT / "build") as folder,
        serving(Path(folder)) as (address, _),
        bezmap.Client(address) as client,
    ):
        rows = [time_submissions(client, address, Path(folder))]
        tune = ["tune", ROOT / "examples/diabetes.csv", "--target=progression"]
        run(BINARY, *tune, "--server", address, "--session=diabetes")
        rows += time_queries(client, address, 1) + time_queries(client, address, 8)
    print_table(["work", "baseline", "bezmap", "ratio"], rows)
