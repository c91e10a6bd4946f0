"""Sets a rerun of Tanaka et al. 2020 beside the paper, and draws its Figure 4.

Run it through `./dev reproduce`. Fails if a figure is further from the published one
than TOLERANCES, or if a clear winner is not the paper's.
"""

import csv
import io
import os
import subprocess
import sys
from collections import defaultdict
from math import sqrt
from pathlib import Path
from statistics import mean, median, stdev

import matplotlib.pyplot as plt

ROOT = Path(__file__).resolve().parent.parent
# An experiment, L, M, N, D and a method.
Key = tuple[str, int, int, int, int, str]
METHODS = ("all at once", "skeleton")
TOLERANCES = {"location": 0.003, "birthwt": 0.1}
# Tables 3a and 3b: for each D and N, the location problem and then Birthwt.
PUBLISHED = {
    (2, 250): ((1.0246, 1.0227), (2.9440e-4, 1.6387e-3)),
    (2, 500): ((1.0119, 1.0108), (2.8576e-4, 1.6213e-3)),
    (2, 1000): ((1.0060, 1.0055), (2.8395e-4, 1.6133e-3)),
    (2, 2000): ((1.0029, 1.0028), (2.8219e-4, 1.6110e-3)),
    (3, 250): ((1.0430, 1.0458), (9.4367e-5, 3.6896e-4)),
    (3, 500): ((1.0203, 1.0219), (8.7906e-5, 3.6264e-4)),
    (3, 1000): ((1.0100, 1.0112), (8.6296e-5, 3.5979e-4)),
    (3, 2000): ((1.0049, 1.0056), (8.5007e-5, 3.5846e-4)),
}


def rerun(birthwt: list[Path]) -> tuple[dict[Key, list[float]], dict[Key, float]]:
    """Each trial's test error, and the asymptotic risk."""
    command = [ROOT / "build/bezmap_published", *birthwt]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    errors: dict[Key, list[float]] = defaultdict(list)
    risks = {}
    for row in csv.DictReader(io.StringIO(output.stdout)):
        outputs, objectives, samples, degree = (int(row[name]) for name in "LMND")
        key = (row["experiment"], outputs, objectives, samples, degree, row["method"])
        errors[key].append(float(row["mse"]))
        risks[key] = float(row["risk"])
    return errors, risks


def print_table(experiment: str, errors: dict[Key, list[float]]) -> bool:
    """Whether the rerun agrees with the paper."""
    column, outputs = (0, 100) if experiment == "location" else (1, 6)
    print(f"\n| {experiment}: D, N | all at once | paper | skeleton | paper | winner |")
    print("|---|---|---|---|---|---|")
    agrees, worst = True, 0.0
    for (degree, samples), tables in PUBLISHED.items():
        paper = tables[column]
        trials = [errors[experiment, outputs, 3, samples, degree, m] for m in METHODS]
        ours = [mean(each) for each in trials]
        worst = max(worst, *(abs(a / b - 1) for a, b in zip(ours, paper, strict=True)))
        # Both methods of a trial share its test set, so they are compared in pairs.
        gaps = [a - b for a, b in zip(*trials, strict=True)]
        winner = "too close"
        if abs(mean(gaps)) > 2 * stdev(gaps) / sqrt(len(gaps)):
            same = (mean(gaps) > 0) == (paper[0] > paper[1])
            winner = METHODS[mean(gaps) > 0] + ("" if same else ", NOT the paper's")
            agrees &= same
        cells = [f"{a:.5g} | {b:.5g}" for a, b in zip(ours, paper, strict=True)]
        print(f"| {degree}, {samples} | {' | '.join(cells)} | {winner} |")
    print(f"\nThe largest difference from the paper is {worst:.2%}.")
    return agrees and worst <= TOLERANCES[experiment]


def draw_figure(errors: dict[Key, list[float]], risks: dict[Key, float]) -> None:
    figure, panels = plt.subplots(2, 3, figsize=(10, 6), layout="constrained")
    fixed = {"L": 100, "M": 8, "N": 1000}
    for row, degree in zip(panels, (2, 3), strict=True):
        for panel, varied in zip(row, "NML", strict=True):
            others = {name: size for name, size in fixed.items() if name != varied}
            position = 1 + "LMN".index(varied)
            for colour, method in enumerate((*METHODS, "equal skeleton")):
                keys = sorted(
                    key
                    for key in errors
                    if (key[0], key[4], key[5]) == ("synthetic", degree, method)
                    and all(key[1 + "LMN".index(n)] == s for n, s in others.items())
                )
                sizes = [key[position] for key in keys]
                medians = [median(errors[key]) for key in keys]
                panel.plot(sizes, medians, "o", color=f"C{colour}", label=method)
                panel.plot(sizes, [risks[key] for key in keys], color=f"C{colour}")
            held = ", ".join(f"{name} = {size}" for name, size in others.items())
            panel.set(xlabel=varied, yscale="log", title=f"D = {degree}, {held}")
        row[0].set_ylabel("test MSE")
    panels[0][0].legend()
    figure.suptitle("Medians of 20 trials (dots) and the asymptotic risk (lines)")
    figure.savefig(ROOT / "build/risk.png", dpi=80)
    print("\nFigure 4 is in build/risk.png.")


def main() -> None:
    reference = os.environ.get("BEZMAP_REFERENCE_DATA")
    errors, risks = rerun([Path(reference, "birthwt")] if reference else [])
    agrees = print_table("location", errors)
    if reference:
        agrees &= print_table("birthwt", errors)
    else:
        print("Skipping Birthwt: BEZMAP_REFERENCE_DATA is not set.", file=sys.stderr)
    draw_figure(errors, risks)
    sys.exit(0 if agrees else "The rerun does not agree with the paper.")


if __name__ == "__main__":
    main()
