"""bezmap beside glmnet, gglasso and scikit-learn."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import (
    DIABETES,
    columns,
    planted,
    read_table,
    reference_file,
    relative_errors,
    run,
    run_csv,
    run_json,
    write_table,
    write_training,
)
from sklearn.linear_model import ElasticNet, enet_path

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


def load(name):
    if name == "diabetes":
        return read_table(DIABETES)
    if name == "wide":
        return planted(30, 60, seed=1)
    return read_table(reference_file("wine-quality/winequality-red.csv"))


def assert_agrees(source, data, case, x):
    point = ("--lambda", case["lambda"], "--alpha", case["alpha"])
    rows = run_csv("query", source, *point, "--exact", "--data", data)
    intercept, *expected = case["model"]
    found, expected = columns(rows, "coef.")[0] * x.std(0), expected * x.std(0)
    assert rows[0]["exact"] == "true"
    assert np.linalg.norm(found - expected) <= 1e-5 * np.linalg.norm(expected)
    assert list(found == 0) == list(expected == 0)
    assert float(rows[0]["intercept"]) == pytest.approx(intercept, rel=1e-5)


@pytest.mark.parametrize("name", ["diabetes", "wine"])
def test_elastic_net_agrees_with_glmnet(name, tmp_path):
    table, data, source = load(name), tmp_path / "data.csv", tmp_path / "map.bezmap"
    tune = write_training(data, table)
    run(*tune, "--out", source)
    for case in REFERENCE[name]:
        assert_agrees(source, data, case, table[:, :-1])
    for case in REFERENCE[f"{name} 1se"]:
        select = ("select", source, "--rule", "1se", "--alpha", case["alpha"])
        tuned = run_json(*tune, "--alpha", case["alpha"])["selected"]["1se"]
        for model in (tuned, run_json(*select, "--data", data)):
            assert model["exact"]
            assert model["alpha"] == pytest.approx(case["alpha"])
            ratio = model["lambda"] / case["lambda_1se"]
            assert 1 / case["step"] <= ratio <= case["step"]
        assert run_json(*select)["exact"]


def test_group_lasso_agrees_with_gglasso(tmp_path):
    data, source = reference_file("birthwt/Birthwt6.csv"), tmp_path / "map.bezmap"
    groups = reference_file("birthwt/Birthwt6_group.csv")
    flags = ("--target", "x", "--penalty", "group-lasso", "--groups", groups)
    run("tune", data, *flags, "--out", source)
    for case in REFERENCE["birthwt"]:
        assert_agrees(source, data, case, read_table(data)[:, 1:])


def test_without_standardizing_the_units_are_scikit_learns(tmp_path):
    table, data = load("diabetes"), tmp_path / "data.csv"
    x, y = table[:, :-1], table[:, -1]
    run(*write_training(data, table), "--no-standardize", "--out", tmp_path / "map")
    # Extra rows stand in for the epsilon term.
    extra = np.diag(np.sqrt(len(y) * 1e-6 * x.var(0)))
    rows = np.vstack([x - x.mean(0), extra])
    peer = ElasticNet(
        alpha=2 * len(y) / len(rows),
        l1_ratio=0.7,
        fit_intercept=False,
        tol=1e-14,
        max_iter=10**6,
    ).fit(rows, np.append(y - y.mean(), np.zeros(len(extra))))
    model = [y.mean() - peer.coef_ @ x.mean(0), *peer.coef_]
    case = {"lambda": 2, "alpha": 0.7, "model": model}
    assert_agrees(tmp_path / "map", data, case, x)


def measure(table, source, folder):
    """The map's error, overfit models in full, and how often its zeros are right."""
    standard = np.asfortranarray((table - table.mean(0)) / table.std(0))
    x, y = standard[:, :-1], standard[:, -1]
    random = np.random.default_rng(0)
    top = np.abs(y @ x).max() / len(y)

    def tuning(alpha):
        depth = (1e-4 if len(y) > 2 * x.shape[1] else 1e-2) ** random.random(len(alpha))
        lambdas = top / np.maximum(alpha, 0.01) * depth
        ratios = np.column_stack([1 / lambdas, alpha, 1 - alpha])
        return ratios / ratios.sum(1, keepdims=True)

    def solve(loss, l1, l2):
        total = l1 + l2 + 1e-6 * loss
        settings = {"tol": 1e-9, "max_iter": 10**5, "precompute": False}
        path = enet_path(x, y, alphas=[total / loss], l1_ratio=l1 / total, **settings)
        return path[1][:, 0]

    reference, errors = solve(1, top / 3, top / 3), []
    draws = [tuning(np.ones(100)), tuning(np.full(50, 1e-9))]
    draws += [random.dirichlet([1, 1, 1], 800), tuning(random.uniform(0.01, 1, 400))]
    for weights in draws:
        truth = np.array([solve(*weight) for weight in weights])
        file = write_table(folder / "weights.csv", weights)
        answers = columns(run_csv("query", source, "--weights", file), "coef.")
        answers *= table.std(0)[:-1] / table.std(0)[-1]
        errors.append(np.sqrt(np.mean(relative_errors(answers, truth, reference) ** 2)))
    return max(errors), ((answers == 0) == (truth == 0)).all(1).mean()


@pytest.mark.parametrize(("name", "tolerance"), [("diabetes", 0.01), ("wide", 0.03)])
def test_a_converged_map_is_within_its_tolerance(name, tolerance, tmp_path):
    table, source = load(name), tmp_path / "map.bezmap"
    tune = write_training(tmp_path / "data.csv", table)
    summary = run_json(*tune, "--tolerance", tolerance, "--out", source)
    error, _ = measure(table, source, tmp_path)
    assert summary["converged"]
    assert error <= tolerance
    assert summary["error"] >= error / 2


def test_51_solves_map_red_wine_with_its_zeros(tmp_path):
    table, source = load("wine"), tmp_path / "map.bezmap"
    tune = write_training(tmp_path / "data.csv", table)
    summary = run_json(*tune, "--max-samples", 51, "--out", source)
    error, right_support = measure(table, source, tmp_path)
    assert summary["samples"] <= 51
    assert not summary["converged"]
    assert error <= 0.02
    assert right_support >= 0.85
