"""From a table with text and missing cells to scores on fresh rows."""

import gzip
import hashlib
import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from harness import (
    BINARY,
    DIABETES,
    PENGUINS,
    TUNE_DIABETES,
    attempt,
    columns,
    refusal,
    run,
    run_csv,
    run_json,
)
from sklearn import linear_model, metrics

MASS = ("--target=body_mass_g", "--max-samples=20")


@pytest.fixture
def penguins():
    frame = pd.read_csv(PENGUINS).dropna(subset="body_mass_g")
    frame.loc[frame.index[::9], "bill_depth_mm"] = np.nan
    return frame


def save(frame, path):
    frame.to_csv(path, index=False)
    return path


def predictions(*arguments):
    return columns(run_csv("predict", *arguments), "prediction")[:, 0]


def test_imputing_is_filling_in_the_mean_and_a_level(penguins, tmp_path):
    filled = penguins.fillna(
        {"bill_depth_mm": penguins.bill_depth_mm.mean(), "sex": "zzz"}
    )
    found = []
    for frame, flags in ((penguins, ["--impute"]), (filled, [])):
        data = save(frame, tmp_path / "t.csv")
        run("tune", data, *MASS, "--all-levels", *flags, "--out", tmp_path / "m.bezmap")
        found.append(predictions(tmp_path / "m.bezmap", data))
    np.testing.assert_allclose(*found, rtol=1e-5)


def test_an_unseen_level_is_the_average_one(penguins, tmp_path):
    path = tmp_path / "m.bezmap"
    run("tune", save(penguins, tmp_path / "t.csv"), *MASS, "--impute", "--out", path)
    seen, unseen = (
        predictions(path, save(frame, tmp_path / "new.csv")).mean()
        for frame in (penguins, penguins.assign(species="Emperor"))
    )
    assert unseen == pytest.approx(seen)


def test_rows_that_cannot_be_scored_are_named_and_left_empty(penguins, tmp_path):
    path, frame = tmp_path / "m.bezmap", penguins.dropna().reset_index(drop=True)
    run("tune", save(frame, tmp_path / "t.csv"), *MASS, "--out", path)
    whole = predictions(path, tmp_path / "t.csv")
    frame.loc[2, "island"], frame.loc[5, "bill_depth_mm"] = "Ross", np.nan
    done = attempt("predict", path, save(frame, tmp_path / "new.csv"), "--keep=island")
    printed = pd.read_csv(io.StringIO(done.stdout))
    assert done.returncode > 0 and "Ross" in done.stderr and "line 7" in done.stderr
    assert list(printed.island) == list(frame.island)
    whole[[2, 5]] = np.nan
    np.testing.assert_allclose(printed.prediction, whole)


def test_scores_are_scikit_learns(penguins, tmp_path):
    frame, path = penguins.dropna(), tmp_path / "m.bezmap"
    train, test = save(frame[::2], tmp_path / "a.csv"), frame[1::2]
    fresh = save(test, tmp_path / "b.csv")
    run("tune", train, *MASS, "--out", path)
    pair, scores = (
        (test.body_mass_g, predictions(path, fresh)),
        run_json("score", path, fresh),
    )
    assert scores["rmse"] ** 2 == pytest.approx(metrics.mean_squared_error(*pair))
    assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(*pair))
    assert scores["r2"] == pytest.approx(metrics.r2_score(*pair))
    null = (test.body_mass_g - frame[::2].body_mass_g.mean()).abs().mean()
    assert scores["null"]["mae"] == pytest.approx(null)

    sex = ("--target=sex", "--family=binomial", "--positive=female", "--max-samples=20")
    run("tune", train, *sex, "--out", path)
    chances = columns(run_csv("predict", path, fresh), "probability.female")[:, 0]
    pair, scores = (test.sex == "female", chances), run_json("score", path, fresh)
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(*pair))
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(*pair), rel=1e-4)
    assert scores["accuracy"] == pytest.approx(np.mean(pair[0] == (chances > 0.5)))
    table = {
        row["feature"]: row for row in run_csv("select", path, "--rule=min", "--csv")
    }
    assert float(table["body_mass_g"]["coefficient"]) < 0


def test_balanced_classes_without_an_intercept_are_scikit_learns(tmp_path):
    frame = pd.read_csv(DIABETES)
    x = (frame.iloc[:, :4] - frame.iloc[:, :4].median()) / frame.iloc[:, :4].std()
    y = frame.progression > 200
    flags = (
        "--family=binomial",
        "--class-weight=balanced",
        "--no-intercept",
        "--no-standardize",
    )
    data = save(x.assign(y=y), tmp_path / "t.csv")
    model = run_json("tune", data, "--target=y", *flags, "--alpha=0")["selected"]["1se"]
    peer = linear_model.LogisticRegression(
        C=1 / (len(y) * model["lambda"]),
        fit_intercept=False,
        class_weight="balanced",
        tol=1e-10,
    ).fit(x, y)
    assert model["intercept"] == 0
    np.testing.assert_allclose(
        [*model["coefficients"].values()], peer.coef_[0], atol=1e-4
    )


def test_a_held_out_set_is_scored_by_a_model_that_never_saw_it(tmp_path):
    frame = pd.read_csv(DIABETES)
    x, y, held = frame.iloc[:, :-1], frame.progression, np.arange(len(frame)) >= 300
    data = save(frame.assign(part=np.where(held, "test", "train")), tmp_path / "t.csv")
    flags = (
        "--target=progression",
        "--holdout=part=test",
        "--no-standardize",
        "--alpha=1",
    )
    model = run_json("tune", data, *flags)["selected"]["1se"]
    peer = linear_model.Lasso(model["lambda"], tol=1e-10, max_iter=10**5).fit(
        x[~held], y[~held]
    )
    error = metrics.mean_squared_error(y[held], peer.predict(x[held]))
    assert model["cv_mean"] == pytest.approx(error, rel=1e-4)


def test_forward_chaining_never_trains_on_the_future(tmp_path):
    random = np.random.default_rng(0)
    x, days = random.normal(size=220), pd.date_range("2020-01-01", periods=220)
    frame = pd.DataFrame({"x": x, "y": x + np.arange(220) / 30})
    errors = []
    for spelling in ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"):
        mixed = frame.assign(day=days.strftime(spelling)).sample(frac=1, random_state=0)
        data = save(mixed, tmp_path / "t.csv")
        flags = ("--target=y", "--time-column=day", "--no-standardize", "--alpha=1")
        model = run_json("tune", data, *flags)["selected"]["min"]
        errors.append(model["cv_mean"])
    misses = [
        linear_model.Lasso(max(model["lambda"], 1e-9))
        .fit(frame[["x"]][:end], frame.y[:end])
        .predict(frame[["x"]][end : end + 20])
        - frame.y[end : end + 20]
        for end in range(20, 220, 20)
    ]
    assert errors == pytest.approx([np.mean(np.square(misses))] * 4, rel=1e-4)


def test_repeats_steady_the_error_but_do_not_shrink_its_standard_error():
    once, often = (
        [
            run_json(*TUNE_DIABETES, "--seed", seed, "--repeats", count)["selected"][
                "min"
            ]
            for seed in range(6)
        ]
        for count in (1, 8)
    )
    once, often = pd.DataFrame(once), pd.DataFrame(often)
    assert often.cv_mean.std() < once.cv_mean.std()
    assert often.cv_se.mean() == pytest.approx(once.cv_se.mean(), rel=0.3)


def test_gzip_and_standard_input_are_the_same_table(tmp_path):
    packed = gzip.compress(DIABETES.read_bytes())
    (tmp_path / "d.csv.gz").write_bytes(packed)
    expected = run(*TUNE_DIABETES)
    assert run("tune", tmp_path / "d.csv.gz", *TUNE_DIABETES[2:]) == expected
    for content in (packed, DIABETES.read_bytes()):
        command = [BINARY, "tune", "-", *TUNE_DIABETES[2:]]
        assert subprocess.check_output(command, input=content).decode() == expected
    for content, cause in (
        (packed[:-40], "gzip"),
        (b"PAR1\x15\x04\0PAR1", "Parquet"),
        (b"PK\x03\x04\x14\0[Content_Types].xml", "Excel"),
    ):
        (tmp_path / "other").write_bytes(content)
        assert cause in refusal("tune", tmp_path / "other", "--target=y")


def test_a_map_says_where_it_came_from(tmp_path):
    run(
        *TUNE_DIABETES,
        "--label=team=risk",
        "--max-samples=20",
        "--out",
        tmp_path / "m.bezmap",
    )
    printed = run("status", tmp_path / "m.bezmap")
    digest = hashlib.sha256(DIABETES.read_bytes()).hexdigest()
    for fact in (
        "diabetes.csv",
        digest[:12],
        "team=risk",
        run("--version").split()[-1],
    ):
        assert fact in printed


def test_sessions_are_found_by_label_and_aliases_guard_their_callers(fleet):
    fleet.worker()
    server = ("--server", fleet.address)
    run(*TUNE_DIABETES, *fleet.session("old"), "--label=team=a", "--exclude=bmi")
    run(*TUNE_DIABETES, *fleet.session("new"), "--label=team=b")
    run("alias", "live", *fleet.session("old"))
    assert "bmi" in refusal("alias", "live", *fleet.session("new"))
    run("alias", "live", *fleet.session("new"), "--force")

    listed = run("status", *server, "--label=team=a")
    assert "old" in listed and "new" not in listed
    run("delete", *server, "--label=team=a", "--older-than=1d")
    run("delete", *server, "--label=team=a", "--dry-run")
    assert "old" in run("status", *server)
    done = attempt("delete", *server, "--label=team=a")
    assert "live" in done.stdout + done.stderr
    assert "old" not in run("status", *server)
