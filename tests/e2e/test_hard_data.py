"""Data that has broken other software, through the command line."""

import json
import subprocess
import sys

import numpy as np
import pytest
from harness import (
    ROOT,
    attempt,
    columns,
    planted,
    refusal,
    run,
    run_csv,
    run_json,
    unscored,
    write_table,
    write_training,
)
from scipy import special, stats
from sklearn.datasets import dump_svmlight_file

FAMILIES = ["gaussian", "binomial", "poisson", "gamma", "huber"]
QUICK = ("--max-samples", 30)


def data_of(family, rows=80, features=6, seed=0):
    table = planted(rows, features, seed)
    y = table[:, -1] / 4
    targets = {"binomial": y > 0, "poisson": np.floor(np.exp(y)), "gamma": np.exp(y)}
    table[:, -1] = targets.get(family, y)
    return table


def solve(folder, table, *flags, weight="0.9,0.05,0.05"):
    """The exact answer at one weight."""
    data, source = folder / "data.csv", folder / "map.bezmap"
    run(*write_training(data, table), *flags, *QUICK, "--out", source)
    return run_csv("query", source, "--weight", weight, "--exact", "--data", data)


def coefficients(rows):
    return columns(rows, "coef.")[0]


def write_groups(folder, labels):
    text = "".join(f"x{j},{label}\n" for j, label in enumerate(labels))
    (folder / "groups.csv").write_text(text)
    return ("--penalty", "group-lasso", "--groups", folder / "groups.csv")


@pytest.mark.parametrize("family", FAMILIES)
def test_constant_columns_are_as_if_absent(family, tmp_path):
    table, flags = data_of(family), ("--family", family)
    padded = np.insert(table, [2, 2, 4], [7.1, 0, -3], axis=1)
    for plain, other in [
        (lambda: ("--penalty", "fused-lasso"),) * 2,
        (
            lambda: write_groups(tmp_path, "aabbcc"),
            lambda: write_groups(tmp_path, "aazzbbbcc"),
        ),
    ]:
        expected = solve(tmp_path, table, *flags, *plain())
        found = solve(tmp_path, padded, *flags, *other())
        padding = np.insert(coefficients(expected), [2, 2, 4], 0)
        np.testing.assert_allclose(coefficients(found), padding, rtol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_column_constant_in_one_training_fold_is_absent_there(family, tmp_path):
    table = data_of(family)
    flags = ("--family", family, *(("--huber-delta", 0.3) * (family == "huber")))
    lone = np.where(np.arange(80) % 10 == 3, np.arange(80), 5)
    errors = []
    for column in (lone, np.where(lone == 5, 5, 1e3 * lone)):
        rows = solve(tmp_path, np.insert(table, 0, column, axis=1), *flags)
        errors.append(float(rows[0]["cv_mean"]))
    plain = float(solve(tmp_path, table, *flags)[0]["cv_mean"])
    # Extrapolating from that column would make the error soar with its scale.
    assert errors == pytest.approx([plain, plain], rel=0.1)


@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma", "huber"])
def test_a_constant_target_gives_the_intercept_with_a_notice(family, tmp_path):
    table = data_of(family)
    table[:, -1] = 3
    done = attempt(
        *write_training(tmp_path / "a.csv", table), "--family", family, "--json"
    )
    model = json.loads(done.stdout)["selected"]["min"]
    assert "the target is constant, so" in done.stderr
    assert model["nonzero"] == 0
    link = np.log(3) if family in ("poisson", "gamma") else 3
    assert model["intercept"] == pytest.approx(link, rel=1e-12)
    table[13, -1] = 9
    done = attempt(
        *write_training(tmp_path / "a.csv", table), "--family", family, *QUICK
    )
    assert done.returncode == 0
    assert "constant outside one fold" in done.stderr


@pytest.mark.parametrize("family", FAMILIES)
def test_huge_and_tiny_columns_predict_as_rescaled_ones(family, tmp_path):
    table = data_of(family)
    odd = table * [1, 1e-6, 1, 1, 1, 1, 1] + [1e9, 0, 0, 0, 0, 0, 0]
    predictions = []
    for data in (table, odd):
        rows = solve(tmp_path, data, "--family", family)
        predictions.append(
            data[:, :-1] @ coefficients(rows) + float(rows[0]["intercept"])
        )
    np.testing.assert_allclose(*predictions, atol=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_permuting_duplicate_and_grouped_columns_permutes_the_answer(family, tmp_path):
    table, order = data_of(family), [4, 1, 5, 0, 3, 2]
    table[:, 2] = table[:, 0]
    table[:, 3] = table[:, 1] + 0.06 * table[:, 3]
    assert np.corrcoef(table[:, 1], table[:, 3])[0, 1] > 0.998
    labels = np.array([1, 2, 1, 2, "b", "a"])
    for grouped in (False, True):
        answers = []
        for columns_ in (list(range(6)), order):
            flags = write_groups(tmp_path, labels[columns_]) if grouped else ()
            data = table[:, [*columns_, 6]]
            rows = solve(
                tmp_path, data, "--family", family, *flags, weight="0.99,0.01,0"
            )
            answers.append(coefficients(rows))
        np.testing.assert_allclose(answers[0][order], answers[1], rtol=1e-4, atol=1e-9)
        assert answers[0][0] == pytest.approx(answers[0][2], rel=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_20_rows_of_500_features_are_no_worse_than_the_null_model(family, tmp_path):
    tune = write_training(tmp_path / "data.csv", data_of(family, 20, 500))
    summary = run_json(*tune, "--family", family, *QUICK, "--out", tmp_path / "map")
    exact = ("--exact", "--data", tmp_path / "data.csv")
    (null,) = run_csv("query", tmp_path / "map", "--weight", "0,1,0", *exact)
    assert summary["selected"]["min"]["cv_mean"] <= float(null["cv_mean"]) * (1 + 1e-9)
    for model in summary["selected"].values():
        assert np.isfinite([*model["coefficients"].values()]).all()
        assert model["objectives"][0] <= float(null["objective.loss"]) + 1e-12
    assert summary["selected"]["aicc"]["aicc"] <= float(null["aicc"]) + 1e-9
    (saturated,) = run_csv("query", tmp_path / "map", "--weight", "1,0,0", *exact)
    assert float(saturated["aicc"] or "inf") > summary["selected"]["aicc"]["aicc"]


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_separable_classes_and_huge_counts_stay_finite(family, tmp_path):
    table = data_of(family)
    if family == "binomial":
        table[:, -1] = table[:, 0] > 0
    else:
        table[:, -1] = np.floor(np.exp(np.minimum(8 + 2 * table[:, 0], 13.8)))
        table[5, :-1] *= 300
    tune = write_training(tmp_path / "data.csv", table)
    summary = run_json(*tune, "--family", family, "--out", tmp_path / "map")
    assert summary["stop_reason"] != "failed_solves"
    weights = [*np.eye(3), *np.random.default_rng(0).dirichlet([3, 0.3, 0.3], 40)]
    query = (
        "query",
        tmp_path / "map",
        "--weights",
        write_table(tmp_path / "w", weights),
    )
    for flags in ((), ("--exact", "--data", tmp_path / "data.csv")):
        rows = run_csv(*query, *flags)
        for prefix in ("coef.", "intercept", "objective."):
            assert np.isfinite(columns(rows, prefix)).all()
        # A map withholds those that it does not know.
        known = [row for row in rows if flags or row["cv_mean"]]
        assert len(known) > len(rows) / 2
        assert np.isfinite(columns(known, "cv_")).all()
    assert (
        summary["selected"]["min"]["cv_mean"] <= 1.001 * columns(rows, "cv_mean").min()
    )


def test_unpenalized_features_survive_any_penalty(tmp_path):
    table, source = data_of("gaussian"), tmp_path / "map.bezmap"
    exact = solve(tmp_path, table, "--unpenalized", "X1,x4", weight="0.1,0.9,0")
    plain = np.linalg.lstsq(
        np.insert(table[:, [1, 4]], 2, 1, axis=1), table[:, -1], None
    )
    expected = [0, plain[0][0], 0, 0, plain[0][1], 0]
    np.testing.assert_allclose(coefficients(exact), expected, rtol=1e-4)
    read_off = run_csv("query", source, "--weight", "0.1,0.9,0")
    np.testing.assert_allclose(coefficients(read_off), expected, rtol=1e-3)


def test_rows_of_no_weight_change_nothing_even_the_folds(tmp_path):
    table, names = data_of("binomial"), [*"abcdef", "y", "w"]
    weighted = np.column_stack([table, np.arange(80) % 3 > 0])
    flags = ("--target", "y", "--family", "binomial", "--weight-column", "w", *QUICK)
    models = [
        run_json("tune", write_table(tmp_path / "data.csv", rows, names), *flags)
        for rows in (weighted, weighted[weighted[:, -1] > 0])
    ]
    for figure in ("cv_mean", "cv_se", "aicc", "coefficients"):
        one, other = (model["selected"]["min"][figure] for model in models)
        assert one == pytest.approx(other, rel=1e-5)


def test_rare_classes_are_spread_or_counted_before_any_solve(tmp_path):
    table, data = data_of("binomial", 30), tmp_path / "data.csv"
    tune = ("tune", data, "--target", "7", "--family", "binomial", *QUICK)
    table[:, -1] = np.arange(30) < 2
    write_table(data, table)
    for seed in range(8):
        assert np.isfinite(
            run_json(*tune, "--seed", seed)["selected"]["min"]["cv_mean"]
        )
    assert "only 2 rows, in 2 of the 10 folds" in refusal(*tune, "--measure", "auc")
    assert "only 30 rows for 31 folds" in refusal(*tune, "--folds", 31)
    table[1, -1] = 0
    write_table(data, table)
    assert "in only 1 row" in refusal(*tune)


def test_cv_group_keeps_patients_from_leaking(tmp_path):
    random = np.random.default_rng(0)
    x = np.repeat(random.normal(size=(100, 80)), 5, 0) + 0.1 * random.normal(
        size=(500, 80)
    )
    labels = np.repeat(random.choice(["ill", "well"], 100), 5)
    lines = [",".join([*(f"x{j}" for j in range(80)), "patient", "state"])]
    lines += [",".join([*map(str, x[i]), f"p{i // 5}", labels[i]]) for i in range(500)]
    (tmp_path / "data.csv").write_text("\n".join(lines))
    tune = ("tune", tmp_path / "data.csv", "--target", "state", "--family", "binomial")
    tune += ("--measure", "auc", "--penalty", "ridge", "--max-samples", 9)

    def auc(*flags):
        return 1 - run_json(*tune, *flags)["selected"]["min"]["cv_mean"]

    assert "'patient' has 100 different values in 500 rows, like an ID" in refusal(
        *tune
    )
    assert auc("--exclude", "patient") > 0.95
    assert auc("--cv-group", "patient") == pytest.approx(0.5, abs=0.12)


def test_aicc_counts_the_trace_for_ridge(tmp_path):
    table = data_of("gaussian", 40)
    rows = solve(tmp_path, table, weight="0.25,0,0.75")
    values = np.linalg.eigvalsh(np.corrcoef(table[:, :-1].T))
    k = 2 + (values / (values + 3)).sum()
    misses = (
        table[:, :-1] @ coefficients(rows) + float(rows[0]["intercept"]) - table[:, -1]
    )
    expected = 40 * np.log(2 * np.pi * np.e * np.mean(misses**2)) + 80 * k / (39 - k)
    assert float(rows[0]["aicc"]) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("family", ["binomial", "poisson", "gamma"])
def test_aicc_uses_each_familys_likelihood(family, tmp_path):

    table = data_of(family, 200)
    rows = solve(tmp_path, table, "--family", family, weight="1,0,0")
    y, link = (
        table[:, -1],
        table[:, :-1] @ coefficients(rows) + float(rows[0]["intercept"]),
    )
    if family == "gamma":
        dispersion = 2 * np.mean(y / np.exp(link) - 1 - np.log(y) + link)
        fit, k = stats.gamma(1 / dispersion, scale=np.exp(link) * dispersion).logpdf, 8
    elif family == "poisson":
        fit, k = stats.poisson(np.exp(link)).logpmf, 7
    else:
        fit, k = stats.bernoulli(special.expit(link)).logpmf, 7
    expected = -2 * fit(y).sum() + 400 * k / (199 - k)
    assert float(rows[0]["aicc"]) == pytest.approx(expected, abs=0.01)


def test_text_is_remembered_for_predicting(tmp_path):
    random, data, new = np.random.default_rng(0), tmp_path / "a.csv", tmp_path / "b.csv"
    colours = random.choice(["red", "green", "=blue"], 200)
    size = random.normal(size=200)
    label = np.where(
        size + 2 * (colours == "red") + random.normal(size=200) > 1, "sold", "Kept"
    )
    rows = [",".join(map(str, row)) for row in zip(colours, size, label, strict=True)]
    data.write_text("\n".join(["colour,size,fate", *rows]))
    flags = ("--target", "fate", "--family", "binomial", "--penalty", "group-lasso")
    summary = run_json("tune", data, *flags, "--out", tmp_path / "map")
    model = summary["selected"]["min"]
    assert summary["classes"] == ["Kept", "sold"]
    assert list(model["coefficients"]) == ["colour=green", "colour=red", "size"]

    new.write_text("Size;note;COLOUR\n0,5;x;Red\n-1;y;=blue\n")
    _, red, slope = model["coefficients"].values()
    chances = 1 / (
        1 + np.exp(-model["intercept"] - np.array([red + slope / 2, -slope]))
    )
    rows = run_csv("predict", tmp_path / "map", new)
    assert [row["prediction"] for row in rows] == ["sold", "Kept"]
    np.testing.assert_allclose(columns(rows, "probability.sold")[:, 0], chances)
    np.testing.assert_allclose(columns(rows, "probability.Kept")[:, 0], 1 - chances)
    new.write_text("size,colour\n1,red\n1,mauve\n")
    cause = "line 3, column 'colour': 'mauve' was not in the training data"
    empty, message = unscored(tmp_path / "map", new)
    assert empty == [1] and cause in message


def test_an_svmlight_file_gives_what_its_table_does_on_a_fleet(fleet, tmp_path):
    table, sparse = data_of("binomial", 120, 30), tmp_path / "data.svm"
    table[:, 2:-1] *= np.random.default_rng(0).random((120, 28)) < 0.2
    dump_svmlight_file(
        table[:, :-1], 2 * table[:, -1] - 1, str(sparse), zero_based=False
    )
    dense = write_table(tmp_path / "data.csv", table)
    flags = ("--family", "binomial", "--penalty", "lasso")
    fleet.worker()
    expected = run_json(
        "tune", dense, "--target", 31, *flags, "--out", tmp_path / "map"
    )
    found = run_json("tune", sparse, *flags, *fleet.session("s"))
    assert found["classes"] == ["-1", "1"]
    one, other = (run_["selected"]["min"]["coefficients"] for run_ in (found, expected))
    assert one == pytest.approx(other, rel=1e-4)
    np.testing.assert_allclose(
        columns(run_csv("predict", *fleet.session("s"), sparse), "probability.1"),
        columns(run_csv("predict", tmp_path / "map", dense), "probability.1"),
        atol=1e-4,
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--penalty", "fused,group"], "fused and group cannot be combined"),
        (
            ["--penalty", "group", "--upper", 2],
            "group can be combined with bounds of 0",
        ),
        (["--penalty", "group-ridge"], "group-ridge needs --per-group"),
        (["--penalty", "group", "--lower", 1], "lower holds 1"),
        (["--penalty", "group", "--measure", "auc"], "auc needs the binomial family"),
        (["--penalty", "group", "--family", "gamma"], "gamma target must be positive"),
        (
            ["--penalty", "group", "--family", "binomial"],
            "two classes, and this has 80",
        ),
        (["--penalty", "group", "--unpenalized", "x9"], "'x9' is not a feature"),
    ],
)
def test_what_cannot_be_solved_is_refused_by_name(flags, cause, tmp_path):
    tune = write_training(tmp_path / "data.csv", data_of("gaussian"))
    assert cause in refusal(*tune, *write_groups(tmp_path, "aabbcc")[2:], *flags)


@pytest.mark.parametrize("flag", ["--penalty-factors", "--upper"])
@pytest.mark.parametrize("header", ["", "feature,value\n"])
def test_a_misspelt_first_feature_is_not_taken_for_a_title(flag, header, tmp_path):
    tune = write_training(tmp_path / "data.csv", data_of("gaussian"))
    (tmp_path / "values.csv").write_text(f"{header}xo,0.5\nx1,2\n")
    assert "'xo' is not a feature" in refusal(*tune, flag, tmp_path / "values.csv")


def test_a_stray_period_makes_no_new_level(tmp_path):
    levels = ["north."] + ["north", "south"] * 15
    rows = "".join(f"{level},{i}\n" for i, level in enumerate(levels))
    (tmp_path / "data.csv").write_text("region,y\n" + rows)
    assert "may be meant as" in refusal("tune", tmp_path / "data.csv", "--target", "y")


@pytest.mark.parametrize(
    ("name", "ratio"),
    [
        ("categories", 0.9),
        ("fused_signal", 0.3),
        ("outliers", 0.3),
        ("covariate_shift", 0.5),
    ],
)
def test_each_example_shows_its_gain(name, ratio):
    script = ROOT / f"examples/models/{name}.py"
    lines = subprocess.check_output([sys.executable, script], text=True).splitlines()
    plain, better = (float(line.split()[-1]) for line in lines)
    assert better < ratio * plain
