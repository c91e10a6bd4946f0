"""What the examples share: tune on one table, and predict another."""

import csv
import io
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Table = Mapping[str, Iterable[Any]]
BEZMAP = os.environ.get("BEZMAP_BINARY", Path(__file__).parents[2] / "build/bezmap")


def bezmap(*arguments: str | Path) -> str:
    return subprocess.check_output([BEZMAP, *arguments], text=True)


def write(path: Path, table: Table) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([table, *zip(*table.values(), strict=True)])
    return path


def named(x: NDArray[np.float64]) -> dict[str, Any]:
    return {f"x{j}": column for j, column in enumerate(x.T)}


def tune_and_predict(
    training: Table, new: Table, *flags: str, rule: str = "min"
) -> tuple[dict[str, float], NDArray[np.float64]]:
    """The rule's coefficients, and its expected value of y for each new row."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data, saved = write(folder / "training.csv", training), folder / "map.bezmap"
        summary = bezmap("tune", data, "--target=y", *flags, "--out", saved, "--json")
        text = bezmap("predict", saved, write(folder / "new.csv", new), "--rule", rule)
    _, *rows = csv.reader(io.StringIO(text))
    coefficients = json.loads(summary)["selected"][rule]["coefficients"]
    return coefficients, np.array([float(row[-1]) for row in rows])
