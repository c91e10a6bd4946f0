"""A mean-variance portfolio as a custom problem: every trade-off, from a few solves."""

import numpy as np
from numpy.typing import NDArray

import bezmap

# Made-up yearly figures, in percent.
ASSETS = ["bonds", "stocks", "property", "gold"]
RETURNS = np.array([3, 8, 6, 4])
COVARIANCE = np.array(
    [[16, 6, 4, 2], [6, 256, 90, 10], [4, 90, 144, 8], [2, 10, 8, 196]]
)


def objectives(shares: NDArray[np.float64]) -> list[float]:
    """Variance, return forgone, and concentration, on comparable scales."""
    return [
        shares @ COVARIANCE @ shares / 100,
        (8 - RETURNS @ shares) / 5,
        shares @ shares,
    ]


def solve(task: bezmap.Task) -> bezmap.Solution:
    """The shares that sum to 1, and may be short, with the least weighted sum."""
    risk, gain, spread = task.weight
    # A little concentration always counts, or return alone would have no minimum.
    curvature = 2 * (risk * COVARIANCE / 100 + (spread + 0.3) * np.eye(4))
    system = np.block([[curvature, np.ones((4, 1))], [np.ones(4), 0]])
    shares = np.linalg.solve(system, np.append(gain * RETURNS / 5, 1))[:4]
    return bezmap.Solution(shares, objectives=objectives(shares))


session = bezmap.local().create(
    "portfolio", ["risk", "forgone", "concentration"], ASSETS
)
session.work(solve)
print(session.status())
for appetite in (0.1, 0.5, 0.9):
    shares = session([1 - appetite, appetite, 0])
    print(
        dict(zip(ASSETS, shares.round(3).tolist(), strict=True)),
        f"return {RETURNS @ shares:.2f}%",
    )
