"""Huber's loss: a tenth of the targets are wildly wrong."""

import numpy as np
from common import named, tune_and_predict

random = np.random.default_rng(0)
truth = np.append([3, -2, 1.5, 1], np.zeros(16))
x, new = random.normal(size=(2, 200, len(truth)))
y = x @ truth + random.normal(size=len(x))
y[::10] += random.normal(scale=40, size=len(y) // 10)

for family in ("gaussian", "huber"):
    _, found = tune_and_predict(named(x) | {"y": y}, named(new), f"--family={family}")
    print(f"{family}: RMS error on new rows: {np.std(found - new @ truth):.3f}")
