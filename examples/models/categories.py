"""Logistic group lasso: a text column is kept or dropped as a whole."""

from typing import Any

import numpy as np
from common import tune_and_predict

random = np.random.default_rng(1)
LEVELS = np.array(["amber", "blue", "coral", "dun", "ecru", "fawn"])
EFFECTS = np.array([0, 1.5, -1.5, 1.2, -1.2, 1.0])


def draw(rows: int) -> tuple[dict[str, Any], Any]:
    """Twenty text columns, of which the first two matter."""
    codes = random.integers(len(LEVELS), size=(20, rows))
    chance = 1 / (1 + np.exp(-EFFECTS[codes[0]] + EFFECTS[codes[1]]))
    table = {f"c{j}": LEVELS[column] for j, column in enumerate(codes)}
    return table | {"y": np.where(random.random(rows) < chance, "yes", "no")}, chance


training, _ = draw(500)
new, truth = draw(2000)
for penalty in ("lasso", "group"):
    flags = ("--family=binomial", f"--penalty={penalty}")
    coefficients, chances = tune_and_predict(training, new, *flags, rule="1se")
    used = {name.split("=")[0] for name, value in coefficients.items() if value}
    miss = np.abs(chances - truth).mean()
    print(f"{penalty}: uses {len(used)} columns, and misses the chances by {miss:.3f}")
