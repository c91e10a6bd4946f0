"""The command line on files, with no server."""

import json
import os
import pty
import re
import shutil
import subprocess
import time

import numpy as np
import pytest
from harness import (
    BINARY,
    DIABETES,
    ROOT,
    TUNE_DIABETES,
    attempt,
    columns,
    map_content,
    planted,
    read_table,
    refusal,
    run,
    run_csv,
    run_json,
    unscored,
    write_table,
    write_training,
)

FEATURES = ["age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6"]


def test_query_prints_the_documented_columns(diabetes_map):
    (row,) = run_csv("query", diabetes_map, "--weight", "0,1,0")
    assert list(row) == [
        *["w.loss", "w.l1", "w.l2", "lambda", "alpha", "intercept"],
        *[f"coef.{name}" for name in FEATURES],
        *["objective.loss", "objective.l1", "objective.l2"],
        *["cv_mean", "cv_se", "aicc", "nonzero", "error", "exact"],
    ]
    assert (row["lambda"], row["coef.bmi"], row["nonzero"]) == ("", "0", "0")
    assert row["exact"] == "false"
    assert float(row["intercept"]) == pytest.approx(read_table(DIABETES)[:, -1].mean())


def test_the_map_file_keeps_the_selected_models(diabetes_map):
    for rule, model in run_json(*TUNE_DIABETES)["selected"].items():
        assert model["exact"]
        assert list(model["coefficients"]) == FEATURES
        assert run_json("select", diabetes_map, "--rule", rule) == model


def test_predict_takes_columns_in_any_order(diabetes_map, tmp_path):
    x = read_table(DIABETES)[:, :-1]
    file = write_table(tmp_path / "new.csv", x[:, ::-1], FEATURES[::-1])
    model = run_json("select", diabetes_map, "--rule", "1se")
    expected = model["intercept"] + x @ list(model["coefficients"].values())
    rows = run_csv("predict", diabetes_map, file, "--rule", "1se")
    np.testing.assert_allclose(columns(rows, "prediction")[:, 0], expected, rtol=1e-12)
    approximate = attempt("predict", diabetes_map, file, "--weight", "0.9,0.1,0")
    assert "read off the map" in approximate.stderr
    place = ("--lambda", 2, "--alpha", 0.5)
    (model,) = answer = run_csv("query", diabetes_map, *place)
    expected = float(model["intercept"]) + x @ columns(answer, "coef.")[0]
    rows = run_csv("predict", diabetes_map, file, *place)
    np.testing.assert_allclose(columns(rows, "prediction")[:, 0], expected, rtol=1e-12)


def test_a_terminal_shows_progress_and_a_pipe_does_not():
    screen, terminal = pty.openpty()
    done = subprocess.run(
        [BINARY, *TUNE_DIABETES], stdout=subprocess.PIPE, stderr=terminal, text=True
    )
    assert b"samples, error" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert "min 1se aicc null" in " ".join(done.stdout.split())
    assert attempt(*TUNE_DIABETES).stderr == ""


def test_a_constant_target_gives_the_intercept_alone(tmp_path):
    table = planted(40, 6, seed=2)
    table[:, -1] = 0.1
    tune = write_training(tmp_path / "data.csv", table)
    model = run_json(*tune)["selected"]["min"]
    assert (model["intercept"], model["nonzero"], model["cv_mean"]) == (0.1, 0, 0)
    assert "the target is constant" in attempt(*tune).stderr


def test_odd_column_names_survive(tmp_path):
    names = ['"a,b"', '"say ""x"""', "=1+1", "größe", "e", "y"]
    data = write_table(tmp_path / "data.csv", planted(40, 5, seed=3), names)
    run("tune", data, "--target", "y", "--out", tmp_path / "map")
    (row,) = run_csv("query", tmp_path / "map", "--weight", "1,0,0")
    assert {"coef.a,b", 'coef.say "x"', "coef.=1+1", "coef.größe"} <= set(row)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--penalty", "l3"], "unknown penalty 'l3'"),
        (["--penalty", "group-lasso"], "needs --groups"),
        (["--family", "cauchy"], "is not one of gaussian, binomial"),
        (["--alpha", "2"], "alpha is 2"),
        (["--penalty", "lasso", "--alpha", "1"], "mixes two penalties"),
        (["--folds", "500"], "only 442 rows for 500 folds"),
        (["--tolerance", "0"], "tolerance is 0"),
        (["--fold-column", "nope"], "no column 'nope'"),
        (["--server", "127.0.0.1:1"], "--server needs --session"),
    ],
)
def test_a_refused_tune_leaves_the_old_map(flags, cause, tmp_path):
    out = tmp_path / "old.bezmap"
    out.write_text("old")
    assert cause in refusal(*TUNE_DIABETES, "--out", out, *flags)
    assert out.read_text() == "old"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--weight", "0.5,0.5"], "has 2 entries but needs 3"),
        (["--weight", "0.5,0.6,0"], "sum to 1.1"),
        (["--weight", "1.5,-0.5,0"], "the weight of l1 is -0.5"),
        (["--weight", "nan,0,1"], "'nan' is not a finite number"),
        (["--lambda", "1"], "lambda needs alpha"),
        (["--lambda", "-1", "--alpha", "1"], "lambda is -1"),
        (["--weight", "1,0,0", "--exact"], "give --data"),
        ([], "give one of"),
    ],
)
def test_a_bad_query_names_its_cause(flags, cause, map_without_model):
    assert cause in refusal("query", map_without_model, *flags)


def test_exact_answers_refuse_other_data(diabetes_map, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text(DIABETES.read_text().replace("32.1", "32.2", 1))
    query = ("query", diabetes_map, "--weight", "1,0,0", "--exact", "--data", other)
    assert "is not the data that was tuned on" in refusal(*query)
    assert "not a bezmap map file" in refusal("query", BINARY, "--weight", "1,0,0")
    assert "'59' is not an index" in refusal("query", other, "--weight", "1,0,0")
    other.write_text("index\nfirst\n")
    assert "has one column" in refusal("query", other, "--weight", "1,0")
    tune = ("tune", other, "--target", "progression", "--out", other)
    assert "is one of the input files" in refusal(*tune)


def test_rows_with_missing_values_are_dropped_only_when_asked(tmp_path):
    random = np.random.default_rng(0)
    rows = [f"{random.normal()},{'ab'[i % 2]},NA,{random.normal()}" for i in range(40)]
    gaps = ["1,NA,1,1", ",a,1,1", "1,b,1,nan"]
    clean, holed, saved = (tmp_path / name for name in ("a.csv", "b.csv", "b.bezmap"))
    clean.write_text("\n".join(["x,kind,unused,y", *rows]))
    holed.write_text("\n".join(["x,kind,unused,y", gaps[0], *rows, *gaps[1:]]))
    flags = ("--target", "y", "--exclude", "unused")
    assert "--drop-missing" in refusal("tune", holed, *flags)
    done = attempt("tune", holed, *flags, "--drop-missing", "--json", "--out", saved)
    assert "3 of 43 rows" in done.stderr
    assert (
        json.loads(done.stdout)["selected"]
        == run_json("tune", clean, *flags)["selected"]
    )
    assert run_json("select", saved, "--alpha", 0.5, "--data", holed)["exact"]
    assert "line 2, column 'kind'" in unscored(saved, holed)[1]


def test_an_exposure_is_not_taken_for_its_logarithm(tmp_path):
    rows = [[i % 3, 10 + 90 * i, i] for i in range(20)]
    data = write_table(tmp_path / "a.csv", rows, ["x", "holders", "y"])
    flags = ("--target", "y", "--family", "poisson", "--offset-column", "holders")
    assert "for an exposure, give its log" in refusal("tune", data, *flags)


def test_verbose_totals_the_solves_by_role():
    done = attempt(*TUNE_DIABETES, "--tolerance", 0.01, "--json", "--verbose")
    totals = dict(re.findall(r"^(\w+): (\d+) weights, .* s$", done.stderr, re.M))
    assert list(totals) == ["node", "audit", "selection"]
    samples = json.loads(done.stdout)["samples"]
    assert int(totals["node"]) + int(totals["audit"]) == samples
    assert re.search(r"^ +[1-9]\d* proximal Newton$", done.stderr, re.M)


def test_threads_bound_the_cores_and_change_no_result(tmp_path):
    tune = write_training(tmp_path / "wide.csv", planted(150, 900, 1))
    before, start = os.times(), time.monotonic()
    run(*tune, "--threads", 1, "--tolerance", 0.05, "--out", tmp_path / "1.bezmap")
    after, seconds = os.times(), time.monotonic() - start
    assert sum(after[2:4]) - sum(before[2:4]) < 1.15 * seconds + 0.02
    run(*tune, "--threads", 5, "--tolerance", 0.05, "--out", tmp_path / "5.bezmap")
    assert map_content(tmp_path / "1.bezmap") == map_content(tmp_path / "5.bezmap")
    assert "must be 1 to 1024" in refusal(*tune, "--threads", 0)


def test_the_core_alone_tunes_a_matrix():
    example = ROOT / "build/tune_matrix"
    assert subprocess.check_output(example, text=True).split() == ["2.00", "-1.00"]


def test_the_build_refuses_an_include_from_a_higher_layer(tmp_path):
    shutil.copytree(ROOT / "cmake", tmp_path / "cmake")
    check = ["cmake", "-P", tmp_path / "cmake/CheckLayers.cmake"]
    (tmp_path / "io").mkdir()
    (tmp_path / "io/a.cc").write_text('#include "core/data/dataset.h"\n')
    subprocess.run(check, check=True)
    (tmp_path / "io/b.h").write_text('#include "grpcpp/support/status.h"\n')
    done = subprocess.run(check, capture_output=True, text=True)
    assert done.returncode != 0
    assert "io/b.h may not include grpcpp" in done.stderr
