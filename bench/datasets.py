"""The benchmarks' data. A table has a column for each feature, and then the target."""

import math
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import BINARY, ROOT, Array, run

FOLDS = 10
GROUP_SIZE = 5
WINE = Path(os.environ.get("BEZMAP_REFERENCE_DATA", ""), "wine-quality")
RED_WINE = WINE / "winequality-red.csv"
WHITE_WINE = WINE / "winequality-white.csv"
RSCRIPT = Path(sys.executable).with_name("Rscript")
DIABETES = ROOT / "examples/diabetes.csv"


def read(path: Path) -> Array:
    return np.loadtxt(path, delimiter=";" if path.parent == WINE else ",", skiprows=1)


def read_packaged(name: str) -> Array:
    """A set of real_sets.R, shuffled, since some are sorted by time or by class."""
    with tempfile.NamedTemporaryFile() as file:
        run(RSCRIPT, ROOT / "bench/real_sets.R", name, file.name)
        table: Array = np.loadtxt(file.name, delimiter=",")
    return np.random.default_rng(0).permutation(table)


def synthetic(
    rows: int,
    features: int,
    classes: bool = False,
    seed: int = 0,
    grouped: bool = False,
) -> Array:
    """AR(1) columns with correlation 0.5, 20 true features, signal-to-noise 3."""
    random = np.random.default_rng(rows + features + seed)
    x = random.normal(size=(rows, features))
    for j in range(1, features):
        x[:, j] = 0.5 * x[:, j - 1] + math.sqrt(0.75) * x[:, j]
    size = GROUP_SIZE if grouped else 1
    firsts = size * random.choice(features // size, 20 // size, replace=False)
    signal = x[:, np.add.outer(firsts, range(size)).ravel()] @ random.normal(size=20)
    y = signal + random.normal(size=rows) * signal.std() / math.sqrt(3)
    return np.column_stack([x, y > 0 if classes else y])


def with_folds(table: Array) -> Array:
    return np.column_stack([table, np.arange(len(table)) % FOLDS])


def write(table: Array, path: Path, targets: int = 1) -> list[object]:
    """Writes a table with folds, and returns the command that tunes its `y`."""
    features = [f"x{j}" for j in range(table.shape[1] - 1 - targets)]
    header = ",".join([*features, "y", *(f"y{k}" for k in range(1, targets)), "fold"])
    np.savetxt(path, table, fmt="%.6g", delimiter=",", header=header, comments="")
    return [BINARY, "tune", path, "--json", "--target=y", "--fold-column=fold"]


def write_groups(features: int, path: Path) -> Path:
    path.write_text("".join(f"x{j},{j // GROUP_SIZE}\n" for j in range(features)))
    return path
