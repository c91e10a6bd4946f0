"""Every loss with every penalty on the diabetes data, as flags and as numbers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

GROUPS = np.array([0, 0, 1, 1, 2, 2, 2, 2, 1, 0])
HUBER_DELTA = 50
PRESETS = {
    "elastic-net": ["l1", "l2"],
    "lasso": ["l1"],
    "ridge": ["l2"],
    "group": ["group"],
    "group-lasso": ["group", "l2"],
    "group-lasso --per-group": ["each group"],
    "group-ridge --per-group": ["each ridge"],
    "sparse-group-lasso": ["l1", "group"],
    "fused-lasso": ["l1", "fused"],
    "smooth-lasso": ["l1", "smooth"],
    "l1,fused,l2": ["l1", "fused", "l2"],
    "l1,l2,group,smooth": ["l1", "l2", "group", "smooth"],
}
FACTORS = (0, 2, 1, 0.5, 1, 0, 1, 3, 1, 1)


@dataclass
class Case:
    family: str
    penalty: str
    variant: str = "plain"
    factors: tuple = (1,) * 10
    lower: float = -np.inf
    upper: float = np.inf
    standardize: bool = True

    @property
    def name(self):
        return f"{self.family} {self.penalty} {self.variant}"

    @property
    def terms(self):
        return PRESETS[self.penalty]

    @property
    def strength(self):
        if self.family in ("gaussian", "huber") and not self.standardize:
            return 5
        return 0.3 if self.family == "poisson" else 0.02


def cases_of(family):
    bound = 1 if family in ("gaussian", "huber") else 0.01
    yield from (Case(family, penalty) for penalty in PRESETS)
    for penalty in ("elastic-net", "sparse-group-lasso", "fused-lasso", "smooth-lasso"):
        yield Case(family, penalty, "weighted", factors=FACTORS)
        box = (0, np.inf) if "group" in penalty else (-bound, 3 * bound)
        yield Case(family, penalty, "bounded", (1,) * 10, *box, standardize=False)


FAMILIES = ("gaussian", "binomial", "poisson", "gamma", "huber")
CASES = [case for family in FAMILIES for case in cases_of(family)]


def make_data(case):
    """The features, target, weights and offsets."""
    path = Path(__file__).resolve().parents[2] / "examples/diabetes.csv"
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    x, y, row = table[:, :-1], table[:, -1], np.arange(len(table))
    y = {"binomial": 1.0 * (y > 140), "poisson": y // 10}.get(case.family, y)
    if case.variant != "weighted":
        return x, y, np.ones(len(y)), np.zeros(len(y))
    return x, y, row % 4 * 0.7, np.sin(row) / 2
