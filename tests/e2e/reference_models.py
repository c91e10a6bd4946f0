"""Writes reference_models.json: a generic convex solver's answers on the test data.

Each problem is stated as docs/mathematics.md states it, and solved by CVXPY with
Clarabel (conda-forge has both). Run it from this folder.
"""

import itertools
import json
from pathlib import Path

import cvxpy as cp
import numpy as np
from model_cases import CASES, GROUPS, HUBER_DELTA, make_data
from scipy.optimize import brentq
from scipy.special import expit

EPSILON = 1e-6


def loss_of(family, y, predictor, shares, delta):
    if family == "binomial":
        return shares @ (cp.logistic(predictor) - cp.multiply(y, predictor))
    if family == "poisson":
        return shares @ (cp.exp(predictor) - cp.multiply(y, predictor))
    if family == "gamma":
        return shares @ (cp.exp(np.log(y) - predictor) + predictor)
    if family == "huber":
        return shares @ cp.huber(y - predictor, delta) / 2
    return shares @ cp.square(y - predictor) / 2


def null_curvature(family, y, offsets, shares):
    if family == "binomial":
        intercept = brentq(lambda a: shares @ (expit(a + offsets) - y), -9, 9)
        chances = expit(intercept + offsets)
        return shares @ (chances * (1 - chances))
    return shares @ y if family == "poisson" else 1


def terms_of(case, b):
    factors = np.array(case.factors)
    groups = [[j for j in np.flatnonzero(g == GROUPS) if factors[j]] for g in range(3)]
    norms = [cp.norm2(cp.multiply(factors[g], b[g])) for g in groups]
    steps = cp.diff(b[np.flatnonzero(factors)])
    known = {
        "l1": [factors @ cp.abs(b)],
        "l2": [factors @ cp.square(b) / 2],
        "group": [sum(len(g) ** 0.5 * n for g, n in zip(groups, norms, strict=True))],
        "each group": norms,
        "each ridge": [factors[g] @ cp.square(b[g]) for g in groups],
        "fused": [cp.norm1(steps)],
        "smooth": [cp.sum_squares(steps) / 2],
    }
    return [term for name in case.terms for term in known[name]]


def solve_faces(case):
    x, y, weights, offsets = make_data(case)
    shares = weights / weights.sum()
    means = shares @ x
    scales = np.sqrt(shares @ (x - means) ** 2)
    # The solver gets standardized data either way, and the penalties make up for it.
    centre, unit = 0, 1
    if case.family in ("gaussian", "huber"):
        y, offsets = y - offsets, 0
        centre = shares @ y
        unit = np.sqrt(shares @ (y - centre) ** 2)
    beta, intercept = cp.Variable(x.shape[1]), cp.Variable()
    predictor = (x - means) / scales @ beta + intercept + offsets
    loss = loss_of(
        case.family, (y - centre) / unit, predictor, shares, HUBER_DELTA / unit
    )
    curvature = null_curvature(case.family, y, offsets, shares)
    coefficients = cp.multiply(beta, unit / scales)
    terms = terms_of(case, beta if case.standardize else coefficients)
    size = 1 if case.standardize else unit**2
    bounds = [coefficients >= case.lower] if np.isfinite(case.lower) else []
    bounds += [coefficients <= case.upper] if np.isfinite(case.upper) else []
    for face in itertools.product([0, 1], repeat=len(terms)):
        ratios = np.array(face) * case.strength * np.linspace(1, 0.6, len(terms))
        weight = np.append(1, ratios) / (1 + ratios.sum())
        penalty = sum(r * t for r, t in zip(ratios, terms, strict=True) if r) / size
        ridge = EPSILON * curvature * cp.sum_squares(beta) / 2
        problem = cp.Problem(cp.Minimize(1e3 * (loss + penalty + ridge)), bounds)
        tight = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-15)
        problem.solve(cp.CLARABEL, **tight, max_step_fraction=0.8, accept_unknown=True)
        constant = centre + intercept.value * unit - coefficients.value @ means
        model = [float(f"{value:.9g}") for value in (constant, *coefficients.value)]
        yield {"weight": list(weight), "model": model}


if __name__ == "__main__":
    lines = [f'"{case.name}": {json.dumps(list(solve_faces(case)))}' for case in CASES]
    Path("reference_models.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
