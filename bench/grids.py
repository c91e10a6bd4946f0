"""Compares a map with grids of solves: their error at one budget, and their time."""

import io
import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from datasets import DIABETES, RED_WINE, WHITE_WINE, read, with_folds, write
from scipy.interpolate import RegularGridInterpolator
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import ElasticNet, enet_path
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import scale
from timing import BINARY, Array, median_seconds, print_table, run

BUDGET = 200
PROBES = 1000
DEPTH = 1e-4
LEAST_ALPHA = 0.01


class Problem:
    """The standardized elastic net at points (log alpha, depth in the tuning range)."""

    def __init__(self, table: Array) -> None:
        self.x, self.y = np.asfortranarray(scale(table[:, :-1])), scale(table[:, -1])
        self.gram, self.xy = self.x.T @ self.x, self.x.T @ self.y

    def ratios(self, points: Array) -> Array:
        alpha = np.exp(points[:, :1])
        strength = np.abs(self.xy).max() / len(self.y) / alpha * DEPTH ** points[:, 1:]
        return np.asarray(strength * np.hstack([alpha, 1 - alpha]))

    def solve(self, points: Array) -> Array:
        options = {"precompute": self.gram, "Xy": self.xy, "check_input": False}
        options |= {"tol": 1e-12, "max_iter": 100_000}
        return np.array(
            [
                enet_path(
                    self.x, self.y, alphas=[l1 + l2], l1_ratio=l1 / (l1 + l2), **options
                )[1][:, 0]
                for l1, l2 in self.ratios(points) + [0, 1e-6]
            ]
        )


def grid_answers(problem: Problem, probes: Array) -> Iterator[Array]:
    """Of each grid that is geometric in lambda, and in alpha or 1 - alpha, or even."""
    for count in (4, 5, 6, 8, 10, 12, 14, 16, 20):
        steps = np.linspace(0, 1, count)
        spacings = [LEAST_ALPHA ** (1 - steps), LEAST_ALPHA + (1 - LEAST_ALPHA) * steps]
        spacings.append(1 + LEAST_ALPHA - LEAST_ALPHA**steps)
        # The null model, at depth 0, needs no solve.
        depths = np.linspace(0, 1, BUDGET // count + 1)
        for alphas in spacings:
            axes = np.log(alphas), depths
            solved = problem.solve(np.array(list(itertools.product(*axes))))
            values = solved.reshape(count, len(depths), -1)
            yield RegularGridInterpolator(axes, values, bounds_error=False)(probes)


def map_answers(table: Array, problem: Problem, probes: Array) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        data, saved, asked = (Path(folder, n) for n in ("d.csv", "m.bezmap", "w.csv"))
        budget = [f"--max-samples={BUDGET}", "--tolerance=1e-4"]
        run(*write(with_folds(table), data), *budget, "--out", saved)
        weights = np.column_stack([np.ones(len(probes)), problem.ratios(probes)])
        np.savetxt(asked, weights / weights.sum(1, keepdims=True), delimiter=",")
        text = run(BINARY, "query", saved, "--weights", asked)
    names = text.partition("\n")[0].split(",")
    own = [i for i, name in enumerate(names) if name.startswith("coef.")]
    answers = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, usecols=own)
    return np.asarray(answers * table[:, :-1].std(0) / table[:, -1].std())


def compare_errors() -> None:
    tables = {
        name: read(path)
        for name, path in (
            ("red wine", RED_WINE),
            ("white wine", WHITE_WINE),
            ("diabetes", DIABETES),
        )
        if path.exists()
    }
    tables["breast cancer"] = np.column_stack(load_breast_cancer(return_X_y=True))
    random = np.random.default_rng(0)
    alphas = random.uniform(LEAST_ALPHA, 1, PROBES)
    probes = np.column_stack([np.log(alphas), random.random(PROBES)])
    rows = []
    for name, table in tables.items():
        problem = Problem(table)
        truth = problem.solve(probes)
        # The size of the model at an even mix and a third of the top strength.
        reference = problem.solve(
            np.array([[np.log(0.5), np.log(1 / 3) / np.log(DEPTH)]])
        )
        sizes = np.maximum(np.linalg.norm(truth, axis=1), np.linalg.norm(reference))
        own, *grids = (
            np.sqrt(np.mean(np.sum((answers - truth) ** 2, axis=1) / sizes**2))
            for answers in (
                map_answers(table, problem, probes),
                *grid_answers(problem, probes),
            )
        )
        best = min(grids)
        rows.append([name, f"{best:.2%}", f"{own:.2%}", f"{own / best:.2g}"])
    print_table(["data", "best grid", "bezmap", "ratio"], rows)


def time_grid_search() -> None:
    table = with_folds(read(RED_WINE))
    x, y, folds = scale(table[:, :-2]), table[:, -2], PredefinedSplit(table[:, -1])

    # In parts, since a search's own overhead grows with the square of its size.
    def search() -> None:
        for ratios in np.split(np.linspace(LEAST_ALPHA, 1, 102), 34):
            grid = {"alpha": np.geomspace(1e-4, 1, 102), "l1_ratio": ratios}
            options = {"scoring": "neg_mean_squared_error", "cv": folds, "n_jobs": -1}
            GridSearchCV(ElasticNet(precompute=True), grid, **options).fit(x, y)

    peer = median_seconds(search, 1)
    with tempfile.TemporaryDirectory() as folder:
        own = median_seconds(partial(run, *write(table, Path(folder, "d.csv"))), 11)
    row = [
        "red wine, 102 × 102",
        f"{peer:.3g} s",
        f"{own:.3g} s",
        f"{peer / own:,.0f}x",
    ]
    print_table(["grid", "GridSearchCV", "bezmap", "speed-up"], [row])
