"""Every loss and penalty, beside a generic convex solver and through the map."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import (
    columns,
    relative_errors,
    run,
    run_csv,
    run_json,
    write_table,
    write_training,
)
from model_cases import CASES, GROUPS, HUBER_DELTA, Case, make_data

HERE = Path(__file__).parent
REFERENCE = json.loads((HERE / "reference_models.json").read_text())
NAMES = [f"x{j}" for j in range(10)]


def prepare(case, folder):
    """Writes the case's files, and returns its command."""
    x, y, weights, offsets = make_data(case)
    data = write_table(
        folder / "data.csv",
        np.column_stack([x, y, weights, offsets]),
        [*NAMES, "y", "weight", "offset"],
    )
    flags = ["--family", case.family, "--penalty", *case.penalty.split()]
    if case.variant == "weighted":
        factors = write_table(folder / "factors.csv", [case.factors], NAMES)
        flags += ["--weight-column", "weight", "--offset-column", "offset"]
        flags += ["--penalty-factors", factors]
    else:
        flags += ["--exclude", "weight,offset"]
    if "group" in case.penalty:
        flags += ["--groups", write_table(folder / "groups.csv", [GROUPS], NAMES)]
    if case.family == "huber":
        flags += ["--huber-delta", HUBER_DELTA]
    for flag, bound in (("--lower", case.lower), ("--upper", case.upper)):
        flags += [f"{flag}={bound}"] if np.isfinite(bound) else []
    flags += [] if case.standardize else ["--no-standardize"]
    return ("tune", data, "--target", "y", *flags, "--out", folder / "map")


def query(folder, weights, exact):
    file = write_table(folder / "weights.csv", weights)
    flags = ("--exact", "--data", folder / "data.csv") if exact else ()
    return run_csv("query", folder / "map", "--weights", file, *flags)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_exact_answers_agree_with_a_convex_solver(case, tmp_path):
    run(*prepare(case, tmp_path), "--max-samples", 12, "--folds", 2)
    weights = [entry["weight"] for entry in REFERENCE[case.name]]
    expected = np.array([entry["model"] for entry in REFERENCE[case.name]])
    no_loss = np.eye(len(weights[0]))[1:]
    rows = query(tmp_path, [*weights, *no_loss], exact=True)
    assert not columns(rows[len(weights) :], "coef.").any()

    x = make_data(case)[0]
    found = columns(rows[: len(weights)], "coef.")
    misses = (found - expected[:, 1:]) * x.std(0)
    sizes = np.linalg.norm(expected[:, 1:] * x.std(0), axis=1)
    assert (np.linalg.norm(misses, axis=1) <= 1e-5 * sizes).all()
    assert ((found >= case.lower) & (found <= case.upper)).all()
    intercepts = columns(rows[: len(weights)], "intercept")[:, 0]
    centres = intercepts - expected[:, 0] + (found - expected[:, 1:]) @ x.mean(0)
    assert (np.abs(centres) <= 1e-5 * sizes).all()


def true_error(case, folder, summary):
    """The map's error by its definition, searching for the tuning range's top."""
    random = np.random.default_rng(0)
    terms = len(summary["objectives"]) - 1
    mixes = random.dirichlet(np.ones(terms), 300)
    tops = np.append(10 ** np.arange(-3, 4, 0.02), np.inf)
    if case.terms[0] in ("l1", "group") and case.variant != "weighted":
        ladder = [[1, top] + [0] * (terms - 1) for top in tops[:-1]]
        ladder = np.array(ladder) / (1 + tops[:-1, None])
        top = tops[columns(query(folder, ladder, False), "nonzero").argmin()]
    else:
        top = 1
    strengths = top / np.maximum(mixes[:, 0], 0.01) * 1e-4 ** random.random(300)
    tuning = np.column_stack([np.ones(300), mixes * strengths[:, None]])
    scales, errors = make_data(case)[0].std(0), []

    def solve(weights, exact=True):
        rows = query(folder, weights / weights.sum(1, keepdims=True), exact)
        return columns(rows, "coef.") * scales, rows

    reference, _ = solve(np.array([[1] + [top / 3] * terms]))
    least = summary["selected"]["min"]
    least_size = np.linalg.norm(list(least["coefficients"].values()) * scales)
    for weights in (random.dirichlet(np.ones(terms + 1), 600), tuning):
        truth, rows = solve(weights)
        overfit = (np.linalg.norm(truth, axis=1) > least_size) & (
            columns(rows, "cv_mean")[:, 0] > least["cv_mean"] + 3 * least["cv_se"]
        )
        own = relative_errors(solve(weights, exact=False)[0], truth, reference)
        errors.append(np.sqrt(np.mean(np.where(overfit, own / 10, own) ** 2)))
    return max(errors)


@pytest.mark.parametrize(
    "case",
    [
        Case("binomial", "elastic-net"),
        Case("poisson", "fused-lasso"),
        Case("gamma", "smooth-lasso"),
        Case("huber", "sparse-group-lasso"),
        Case("gaussian", "group-ridge --per-group"),
        Case("gaussian", "l1,fused,l2"),
        Case("gaussian", "elastic-net", "bounded", lower=-1, upper=3),
    ],
    ids=lambda case: case.name,
)
def test_a_map_is_within_its_tolerance_or_says_not(case, tmp_path):
    summary = run_json(*prepare(case, tmp_path), "--tolerance", 0.02, "--folds", 3)
    error = true_error(case, tmp_path, summary)
    assert summary["converged"]
    assert error <= 0.02
    assert summary["error"] >= error / 2
    assert all(model["exact"] for model in summary["selected"].values())


@pytest.mark.parametrize(
    ("family", "glmnet"), [("binomial", 0.9812158008), ("poisson", 2.072347842)]
)
def test_the_min_model_matches_the_best_of_cv_glmnet(family, glmnet, tmp_path):
    """The figures are reference_cv.R's on these tables, without the fold column."""
    table = np.column_stack(make_data(Case(family, "elastic-net"))[:2])
    tune = write_training(tmp_path / "data.csv", table)
    found = run_json(*tune, "--family", family)["selected"]["min"]["cv_mean"]
    assert found == pytest.approx(glmnet, rel=0.001)
