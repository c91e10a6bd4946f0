"""Draws the red wine map's four heat maps beside an exhaustive grid's.

Run it through `./dev heat-maps`. Every point of the grid is solved and cross-validated.
"""

import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import PowerNorm

import bezmap

ROOT = Path(__file__).resolve().parent.parent
LINES = 102
LAMBDAS = np.logspace(-4, 0, LINES)
ALPHAS = np.linspace(0, 1, LINES)
COLUMNS = ("cv_mean", "cv_se", "aicc", "nonzero")


def main() -> None:
    folder = Path(os.environ["BEZMAP_REFERENCE_DATA"])
    table = np.loadtxt(
        folder / "wine-quality/winequality-red.csv", delimiter=";", skiprows=1
    )
    session = bezmap.local().tune("wine", table[:, :-1], table[:, -1])
    print(session.wait())
    weights = [session.at(each, alpha).weight for alpha in ALPHAS for each in LAMBDAS]
    grids = [session.query(weights, exact=exact).to_frame() for exact in (False, True)]
    figure, axes = plt.subplots(
        3, 4, figsize=(13, 7.5), sharex=True, sharey=True, layout="constrained"
    )
    print("| column | range on the grid | mean difference | greatest difference |")
    for column, stack in zip(COLUMNS, axes.T, strict=True):
        mapped, solved = (
            grid[column].to_numpy().reshape(LINES, LINES) for grid in grids
        )
        gap = np.abs(mapped - solved)
        least, most = solved.min(), solved.max()
        print(
            f"| {column} | {least:.4g} to {most:.4g}",
            f"| {gap.mean():.2g} | {gap.max():.2g} |",
        )
        scale = PowerNorm(0.4 if column in ("cv_mean", "aicc") else 1, least, most)
        panels = {"map": mapped, "exhaustive grid": solved, "difference": gap}
        for axis, (title, values) in zip(stack, panels.items(), strict=True):
            norm = None if values is gap else scale
            figure.colorbar(axis.pcolormesh(LAMBDAS, ALPHAS, values, norm=norm))
            axis.set(title=f"{column}: {title}", xscale="log")
    figure.supxlabel("lambda")
    figure.supylabel("alpha")
    figure.savefig(ROOT / "build/heat-maps.png", dpi=75)


if __name__ == "__main__":
    main()
