"""Python as the same product as the command line."""

import inspect
import multiprocessing
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import PENGUINS, columns, run, run_csv, run_json
from sklearn import datasets, linear_model, model_selection
from sklearn.preprocessing import scale

import bezmap
from bezmap.sklearn import ElasticNetCV, LogisticRegressionCV


def test_every_option_of_tune_is_in_python():
    known = {
        name.removesuffix("s")
        for owner in (bezmap.Client.tune, bezmap.Client, bezmap.local)
        for name in inspect.signature(owner).parameters
    }
    renamed = {"session": "name", "server": "address"}
    flags = set(run("--complete", "tune", "--").split()) - {"--help", "--json"}
    names = {flag[2:].removeprefix("no-").replace("-", "_") for flag in flags}
    assert len(names) > 30
    assert {renamed.get(name, name).removesuffix("s") for name in names} <= known


def test_a_raw_frame_gives_the_commands_model(tmp_path):
    frame = pd.read_csv(PENGUINS).dropna(subset="body_mass_g")
    data, path = tmp_path / "t.csv", tmp_path / "m.bezmap"
    frame.to_csv(data, index=False)
    summary = run_json("tune", data, "--target=body_mass_g", "--impute", "--out", path)
    frame = frame.astype(
        {"island": "category", "sex": "string", "flipper_length_mm": "Int64"}
    )
    session = bezmap.local().tune("raw", frame, "body_mass_g", impute=True)
    session.wait()
    expected = summary["selected"]["min"]["coefficients"]
    assert session.select("min").coefficients == pytest.approx(expected)
    found = session.predict_frame(frame, keep=["island"])
    assert found.index.equals(frame.index) and found.island.equals(frame.island)
    printed = columns(run_csv("predict", path, data), "prediction")[:, 0]
    np.testing.assert_allclose(found.prediction, printed)
    assert session.score(frame)["rmse"] == pytest.approx(
        run_json("score", path, data)["rmse"]
    )
    with pytest.raises(ValueError, match="sex"):
        bezmap.local().tune("holes", frame, "body_mass_g")
    with pytest.raises(ValueError, match="island"):
        session.predict(frame.drop(columns="island"))


def fit_diabetes(ratio):
    return ElasticNetCV(l1_ratio=ratio).fit(*datasets.load_diabetes(return_X_y=True))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_local_work_has_no_child_and_survives_a_fork():
    def children():
        tasks = Path(f"/proc/{os.getpid()}/task").glob("*/children")
        return {pid for path in tasks for pid in path.read_text().split()}

    before, here = children(), fit_diabetes(0.5)
    assert children() <= before
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for there in pool.map_async(fit_diabetes, [0.5] * 4).get(60):
            assert (there.coef_ == here.coef_).all()
    assert pickle.loads(pickle.dumps(here)).load_map().select("min").exact


@pytest.mark.parametrize(
    "options",
    [
        {"cv": model_selection.TimeSeriesSplit(4), "fit_intercept": False},
        {"cv": model_selection.ShuffleSplit(3, random_state=0), "positive": True},
        {"cv": 4, "n_jobs": 1, "random_state": 0, "selection": "random"},
    ],
)
def test_a_grid_is_scored_as_elastic_net_cv_scores_it(options):
    x, y = datasets.load_diabetes(return_X_y=True)
    grid = {
        "alphas": np.geomspace(1e-3, 1, 7),
        "l1_ratio": [0.5, 1.0],
        "tol": 1e-10,
        "max_iter": 10**5,
    }
    ours, peer = (
        kind(**grid, **options).fit(x, y)
        for kind in (ElasticNetCV, linear_model.ElasticNetCV)
    )
    np.testing.assert_allclose(ours.mse_path_, peer.mse_path_, rtol=1e-3)
    assert (ours.alpha_, ours.l1_ratio_) == (peer.alpha_, peer.l1_ratio_)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=0.5)


@pytest.mark.parametrize("scoring", ["neg_log_loss", "f1_macro"])
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_many_classes_get_logistic_regression_cvs_model(scoring):
    x, y = datasets.load_wine(return_X_y=True)
    x = scale(x[:, :4])
    options = {
        "Cs": [1e-3, 0.03, 1.0],
        "scoring": scoring,
        "class_weight": "balanced",
        "tol": 1e-9,
        "max_iter": 10**4,
    }
    ours = LogisticRegressionCV(**options).fit(x, y, sample_weight=1.0)
    peer = linear_model.LogisticRegressionCV(**options).fit(x, y)
    assert ours.scores_[0].shape == peer.scores_[0].shape
    np.testing.assert_allclose(ours.C_, peer.C_)
    np.testing.assert_allclose(ours.predict_proba(x), peer.predict_proba(x), atol=1e-3)


def test_groups_stay_in_one_fold():
    x, y = datasets.load_diabetes(return_X_y=True)
    groups, splitter = np.arange(len(y)) // 20, model_selection.GroupKFold(4)
    given = ElasticNetCV(cv=list(splitter.split(x, y, groups))).fit(x, y)
    assert ElasticNetCV(cv=splitter).fit(x, y, groups=groups).cv_mean_ == given.cv_mean_
