"""Importance weights: a linear model of a curve, for rows that lie elsewhere."""

import numpy as np
from common import named, tune_and_predict

random = np.random.default_rng(0)
x, new = random.normal(size=(2, 2000, 5))
new[:, 0] = 1 + 0.5 * new[:, 0]
y, truth = (rows[:, 0] ** 2 + rows[:, 1] for rows in (x, new))

# The density of x0 among the new rows, over its density in training.
importance = 2 * np.exp(x[:, 0] ** 2 / 2 - 2 * (x[:, 0] - 1) ** 2)
training = named(x) | {"y": y + random.normal(size=len(y)), "importance": importance}

for name, flag in (("plain", "--exclude"), ("weighted", "--weight-column")):
    _, found = tune_and_predict(training, named(new), flag, "importance")
    print(f"{name}: RMS error on new rows: {np.mean((found - truth) ** 2) ** 0.5:.3f}")
