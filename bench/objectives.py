"""Many objectives: custom quadratics, and a weight for each group of real data."""

import csv
import functools
import io
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from datasets import read_packaged, with_folds, write
from timing import BINARY, Array, print_table, run, serving

import bezmap

SETS = {
    "gaussian": ("chicago", "bardet", "gasoline"),
    "binomial": ("credit", "attrition", "sonar"),
    "poisson": ("bikeshare", "churn", "quine"),
}
OUTER_SPLITS = 20


def on_faces(count: int, size: int) -> Array:
    random = np.random.default_rng(size)
    weights = np.zeros((300, count))
    for weight in weights:
        weight[random.permutation(count)[:size]] = random.dirichlet(np.ones(size))
    return weights


def map_quadratics(client: bezmap.Client, count: int, size: int) -> list[str]:
    random = np.random.default_rng(count)
    roots = random.normal(size=(count, size, size))
    hessians = roots @ roots.transpose(0, 2, 1) / size + 0.1 * np.eye(size)
    pulls = np.einsum("mij,mj->mi", hessians, random.normal(size=(count, size)))

    def solve(weight: Array) -> Array:
        return np.linalg.solve(np.tensordot(weight, hessians, 1), weight @ pulls)

    start = time.perf_counter()
    names = [f"f{m}" for m in range(count)], [f"x{j}" for j in range(size)]
    session = client.create(f"quadratics-{count}", *names)
    session.work(lambda task: solve(task.weight))
    seconds, status = time.perf_counter() - start, session.status()
    worst, understated = 0.0, 0.0
    for vertices in (1, 2, 3, count):
        weights = on_faces(count, vertices)
        answers = session.query(weights)
        truth = np.array([solve(weight) for weight in weights])
        misses = (answers.solutions - truth) / np.sqrt((truth**2).mean(axis=0))
        errors = np.sqrt((misses**2).mean(axis=1))
        worst = max(worst, np.sqrt((errors**2).mean()))
        understated = max(understated, (errors > 3 * answers["error"] + 1e-12).mean())
    samples = f"{status.samples:,}" + ("" if status.converged else ", not converged")
    return [
        str(count),
        f"{seconds:.2f} s",
        samples,
        f"{worst:.1e}",
        f"{understated:.0%}",
    ]


def write_grouped(table: Array, groups: int, folder: Path) -> list[object]:
    features = table.shape[1] - 1
    rows = (f"x{j},{j * groups // features}\n" for j in range(features))
    (folder / "groups.csv").write_text("".join(rows))
    tune = write(with_folds(table), folder / "data.csv")
    return [*tune, "--groups", folder / "groups.csv"]


def column(text: str, prefix: str) -> Array:
    rows = list(csv.DictReader(io.StringIO(text)))
    names = [name for name in rows[0] if name.startswith(prefix)]
    return np.array([[float(row[name]) for name in names] for row in rows])


def map_groups(name: str, family: str, groups: int, folder: Path) -> list[str]:
    """Judged at even-ish mixes, from ten times the strength of `min` to a third."""
    table = read_packaged(name)
    tune = write_grouped(table, groups, folder)
    path, asked = folder / "map.bezmap", folder / "weights.csv"
    start = time.perf_counter()
    flags = ["--family", family, "--penalty=group", "--per-group", "--out", path]
    result = json.loads(run(*tune, *flags))
    seconds = time.perf_counter() - start

    least = np.array(result["selected"]["min"]["weight"])
    random = np.random.default_rng(0)
    strengths = least[1:].sum() / least[0] * np.geomspace(10, 1 / 3, 500)[:, None]
    ratios = random.dirichlet(np.ones(groups), 500) * strengths
    np.savetxt(asked, np.column_stack([np.ones(500), ratios]) / (1 + strengths))
    query = functools.partial(run, BINARY, "query", path, "--weights", asked)
    start = time.perf_counter()
    answers = query()
    milliseconds = (time.perf_counter() - start) / 500 * 1e3
    # A map without the model, so that the data does the solving.
    run(*tune, *flags, "--no-upload", "--max-samples=60")
    scales = table[:, :-1].std(axis=0)
    truth = column(query("--exact", "--data", tune[2]), "coef.") * scales
    sizes = np.linalg.norm(truth, axis=1)
    errors = np.linalg.norm(column(answers, "coef.") * scales - truth, axis=1)
    errors /= np.maximum(sizes, np.median(sizes) / 3)
    understated = errors > 3 * column(answers, "error")[:, 0] + 1e-4
    return [
        f"`{name}`, {len(table):,} × {len(scales)}, {family}, {groups} groups",
        f"{seconds:.2g} s",
        "converged" if result["converged"] else f"says {result['error']:.1%}",
        f"{np.sqrt((errors**2).mean()):.2%}",
        f"{understated.mean():.1%}",
        f"{milliseconds:.2g} ms",
    ]


def compare_on_fresh_rows(name: str, folder: Path) -> list[str]:
    """The mean squared error of each `min` model on a quarter of the rows."""
    table = read_packaged(name)[:400]
    errors = np.zeros((2, OUTER_SPLITS))
    for split in range(OUTER_SPLITS):
        rows = np.random.default_rng(split).permutation(table)
        fresh, training = np.split(rows, [len(rows) // 4])
        tune = write_grouped(training, 8, folder)
        for k, flags in enumerate((["--per-group"], [])):
            result: Any = json.loads(run(*tune, "--penalty=group-lasso", *flags))
            model = result["selected"]["min"]
            predicted = fresh[:, :-1] @ list(model["coefficients"].values())
            errors[k, split] = (
                (predicted + model["intercept"] - fresh[:, -1]) ** 2
            ).mean()
    spread = errors[1].std(ddof=1) / np.sqrt(OUTER_SPLITS)
    return [
        f"`{name}`",
        *(f"{mean:.4g}" for mean in errors.mean(axis=1)),
        f"{spread:.2g}",
    ]


def group_rows(folder: Path) -> Iterator[list[str]]:
    for family, names in SETS.items():
        for name in names:
            yield map_groups(name, family, 8, folder)
    yield map_groups("bardet", "gaussian", 20, folder)
    yield map_groups("attrition", "binomial", 20, folder)


def time_objectives() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with serving(folder) as (address, _):
            client = bezmap.Client(address)
            print_table(
                ["objectives", "time", "samples", "worst skeleton", "understated"],
                (map_quadratics(client, count, 20) for count in (4, 6, 10, 16)),
            )
        print_table(
            ["data", "tune", "outcome", "error", "understated", "a query"],
            group_rows(folder),
        )
        print_table(
            ["data", "per group", "plain", "standard error"],
            (compare_on_fresh_rows(name, folder) for name in SETS["gaussian"]),
        )
