"""The selected models are the best there are, with or without a map."""

import numpy as np
import pytest
from harness import (
    TUNE_DIABETES,
    columns,
    planted,
    refusal,
    run,
    run_csv,
    run_json,
    write_table,
    write_training,
)
from scipy.special import expit


def spectra(seed):
    """Smooth curves, of which a few bands give the target."""
    random = np.random.default_rng(seed)
    bands = np.exp(-(((np.arange(90) - random.uniform(0, 90, (7, 1))) / 9) ** 2))
    amounts = random.normal(size=(50, 7))
    x = amounts @ bands + 0.01 * random.normal(size=(50, 90))
    return np.column_stack([x, amounts[:, :3].sum(1) + 0.1 * random.normal(size=50)])


def classes(rows, features, seed):
    table = planted(rows, features, seed)
    chances = expit(table[:, -1])
    table[:, -1] = np.random.default_rng(seed).random(rows) < chances
    return table


def grid(table, unit):
    """The weights of 11 alphas by 100 lambdas."""
    x, y = table[:, :-1], table[:, -1]
    top = np.abs((y - y.mean()) @ (x / x.std(0))).max() / len(y) / unit
    falls = (1e-4 if len(y) > 2 * x.shape[1] else 1e-2) ** np.linspace(0, 1, 100)
    weights = np.array(
        [
            [1, strength * alpha, strength * (1 - alpha)]
            for alpha in np.linspace(0, 1, 11)
            for strength in top / max(alpha, 0.01) * falls
        ]
    )
    return weights / weights.sum(1, keepdims=True)


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (spectra(1), ()),
        (planted(40, 60, 2), ()),
        (classes(60, 80, 3), ("--family", "binomial")),
        (classes(120, 10, 4), ("--family", "binomial", "--measure", "auc")),
        (
            classes(120, 10, 5),
            ("--family", "binomial", "--measure", "misclassification"),
        ),
    ],
    ids=["spectra", "wide", "wide classes", "auc", "misclassification"],
)
def test_min_is_the_best_of_a_grid_at_any_tolerance(table, flags, tmp_path):
    data, source = tmp_path / "data.csv", tmp_path / "map"
    tune = (*write_training(data, table), *flags)
    selected = run_json(*tune)["selected"]
    for tolerance in (0.3, 0.05):
        mapped = run_json(*tune, "--tolerance", tolerance, "--out", source)
        assert mapped["selected"] == selected

    weights = grid(table, 1 if flags else table[:, -1].std())
    file = write_table(tmp_path / "weights.csv", weights)
    solved = run_csv("query", source, "--weights", file, "--exact", "--data", data)
    rivals = [*columns(solved, "cv_mean")[:, 0]]
    for alpha in (0, 0.3, 1):
        select = ("select", source, "--alpha", alpha, "--data", data)
        rivals.append(run_json(*select)["cv_mean"])
    least = selected["min"]
    assert least["cv_mean"] <= min(rivals) + 0.05 * least["cv_se"]


@pytest.mark.parametrize("alpha", [0, 1])
def test_a_column_in_huge_units_hides_no_other(alpha, tmp_path):
    table = planted(100, 6, 6)
    table[:, 5] *= 3e7
    tune = write_training(tmp_path / "data.csv", table)
    plain, raw = (
        run_json(*tune, "--alpha", alpha, *flags)["selected"]["min"]
        for flags in ((), ("--no-standardize",))
    )
    # The noise has variance 1, and the target about 12.
    assert raw["cv_mean"] < 1.4
    assert raw["cv_mean"] == pytest.approx(plain["cv_mean"], rel=0.05)


def test_lambda_falls_for_as_long_as_that_helps(tmp_path):
    random = np.random.default_rng(7)
    x = random.normal(size=(40, 60))
    y = x[:, :3] @ [5000, 2, -1] + 0.05 * random.normal(size=40)
    tune = write_training(tmp_path / "data.csv", np.column_stack([x, y]))
    model = run_json(*tune, "--alpha", 1)["selected"]["min"]
    assert model["cv_mean"] < 0.01
    assert model["coefficients"]["x2"] == pytest.approx(-1, abs=0.05)


def test_ties_in_a_stepwise_measure_go_to_the_least_deviance(tmp_path):
    # With one feature, every model but the null one ranks the rows alike.
    table = classes(200, 5, 8)[:, [0, -1]]
    tune = (*write_training(tmp_path / "data.csv", table), "--family", "binomial")
    expected = run_json(*tune, "--penalty", "ridge")["selected"]["min"]["coefficients"]
    for flags in (("--penalty", "ridge"), ("--alpha", 0)):
        found = run_json(*tune, "--measure", "auc", *flags)["selected"]["min"]
        assert found["coefficients"] == pytest.approx(expected, rel=0.03)


def test_a_tune_that_keeps_no_map_makes_none_and_says_so():
    alone, mapped = (
        run_json(*TUNE_DIABETES),
        run_json(*TUNE_DIABETES, "--tolerance", 0.1),
    )
    assert list(alone) == list(mapped)
    assert (alone["converged"], alone["error"], alone["samples"]) == (True, None, 0)
    assert mapped["samples"] > 0
    assert "No map was made" in run(*TUNE_DIABETES)


def test_a_map_too_coarse_to_know_cv_mean_proposes_no_model(tmp_path):
    source = tmp_path / "map"
    run(*TUNE_DIABETES, "--max-samples", 12, "--no-upload", "--out", source)
    select = ("select", source, "--rule", "min", "--alpha", 0.5)
    assert "too coarse" in refusal(*select)
    assert run_json(*select, "--data", TUNE_DIABETES[1])["exact"]
