"""Fused lasso: a signal of flat stretches, from fewer measurements than it has."""

import numpy as np
from common import named, tune_and_predict

random = np.random.default_rng(0)
signal = np.repeat([0, 1, 0, -1, 0, 0.5], 20)
x = random.normal(size=(60, len(signal)))
training = named(x) | {"y": x @ signal + random.normal(size=len(x))}

for penalty in ("elastic-net", "fused-lasso"):
    # The features share a unit, and it is in that unit that neighbours are equal.
    flags = (f"--penalty={penalty}", "--no-standardize", "--tolerance=0.05")
    coefficients, _ = tune_and_predict(training, named(x), *flags)
    miss = np.linalg.norm(np.array([*coefficients.values()]) - signal)
    print(
        f"{penalty}: relative error of the signal: {miss / np.linalg.norm(signal):.3f}"
    )
