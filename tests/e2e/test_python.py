"""The Python package, as build/python holds it."""

import os
import pickle
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from harness import (
    DIABETES,
    ROOT,
    TUNE_DIABETES,
    columns,
    run,
    run_csv,
    run_json,
    write_table,
)
from sklearn import datasets, linear_model, model_selection
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bezmap
from bezmap.sklearn import ElasticNetCV, LogisticRegressionCV

WEIGHTS = np.random.default_rng(0).dirichlet([1, 1, 1], 40)


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(bezmap.__file__).parents[1])}
    return subprocess.Popen(
        [sys.executable, *arguments], env=environment, stdout=subprocess.PIPE, text=True
    )


def test_fit_takes_and_returns_arrays_and_frames(tmp_path):
    model = bezmap.fit(WEIGHTS, WEIGHTS[:, :2] ** 2)
    np.testing.assert_allclose(model([0.2, 0.3, 0.5]), [0.04, 0.09])
    many = np.random.default_rng(1).dirichlet([1, 1, 1], 50_000)
    np.testing.assert_allclose(model(many), many[:, :2] ** 2, atol=1e-12)
    assert (
        pickle.loads(pickle.dumps(model))(many[0]).tolist() == model(many[0]).tolist()
    )
    assert bezmap.fit(WEIGHTS, WEIGHTS[:, 0])(np.empty((0, 3))).shape == (0, 1)

    params = pd.DataFrame(WEIGHTS, columns=list("abc"), index=range(100, 140))
    values = pd.DataFrame({"u": params.a * params.b, "v": params.c})
    model = bezmap.fit(params, values, degree=2)
    pd.testing.assert_frame_equal(model(params[["c", "a", "b"]]), values)
    assert not model.query(params).to_frame()["exact"].any()
    model.save(tmp_path / "saved.bezmap")
    run("export", tmp_path / "saved.bezmap", "--out", tmp_path / "points.json")
    for name in ("saved.bezmap", "points.json"):
        np.testing.assert_allclose(bezmap.load(tmp_path / name)(WEIGHTS), values)


def test_mistakes_are_named():
    model = bezmap.fit(pd.DataFrame(WEIGHTS, columns=list("abc")), WEIGHTS)
    for mistake, cause in [
        (lambda: model([0.5, 0.5]), "expected rows of 3 values"),
        (lambda: model([0.5, 0.6, 0]), "off the simplex"),
        (lambda: model(pd.DataFrame(WEIGHTS, columns=list("abx"))), "no column 'c'"),
        (lambda: bezmap.fit(WEIGHTS[:2], WEIGHTS[:2]), "3 samples"),
        (lambda: bezmap.fit(WEIGHTS, WEIGHTS[1:]), "40 weights but 39"),
        (lambda: bezmap.load(__file__), "not a bezmap map"),
        (lambda: bezmap.Client("0.0.0.0:1", token="secret"), "in plain text"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mistake()


def test_a_session_answers_as_the_commands_do(fleet, tmp_path):
    fleet.worker()
    remote, frame = fleet.session("d"), pd.read_csv(DIABETES)
    summary = run_json(*TUNE_DIABETES, *remote)
    client = bezmap.Client(fleet.address)
    session = client.session("d")
    assert client.sessions()["d"].converged
    assert session.select("1se").lambda_ == summary["selected"]["1se"]["lambda"]
    rows = run_csv("query", *remote, "--weights", write_table(tmp_path / "w", WEIGHTS))
    assert (session(WEIGHTS) == columns(rows, "coef.")).all()
    assert session.at(1, 0.5, exact=True).exact
    expected = columns(run_csv("predict", *remote, DIABETES), "prediction")[:, 0]
    for given in (frame.iloc[:, ::-1], frame.to_numpy()[:, :-1]):
        np.testing.assert_allclose(session.predict(given), expected, rtol=1e-12)

    x, y = frame.drop(columns="progression"), frame.progression
    dense = client.tune("dense", x, y)
    sparse = client.tune("sparse", scipy.sparse.csr_matrix(x), y)
    assert dense.wait(60).converged and sparse.wait(60).converged
    assert dense.outputs == list(x.columns)
    expected = session.at(1, 0.5, exact=True).solution
    for other in (dense, sparse):
        np.testing.assert_allclose(
            other.at(1, 0.5, exact=True).solution, expected, rtol=1e-5
        )


def test_the_worker_loop_renews_retries_and_outlasts_the_server(fleet):
    session = bezmap.Client(fleet.address).create("s", ["a", "b"], ["x"])
    calls = []

    def solve(task):
        calls.append(task)
        if len(calls) == 1:
            # Longer than a lease, while another worker would take any that is lost.
            rival.start()
            time.sleep(1.6)
            fleet.server.kill()
            fleet.server.wait()
            threading.Timer(0.3, fleet.serve).start()
        if len(calls) == 3:
            return [np.nan]
        return [task.weight[0] ** 2]

    taken = []
    rival = threading.Thread(
        target=session.work,
        args=[lambda task: taken.append(task.weight[0]) or [task.weight[0] ** 2]],
    )
    session.work(solve)
    rival.join()
    assert calls[0].weight[0] not in taken[:8]
    assert calls[0].warm_start is None
    assert session.status().converged
    assert session([0.3, 0.7]) == pytest.approx([0.09])


def test_scikit_learn_workers_match_the_built_in_ones(fleet):
    script = ROOT / "examples/python/sklearn_worker.py"
    workers = [python("-W", "ignore", script, fleet.address) for _ in range(2)]
    assert all(
        "converged=True" in worker.communicate(timeout=120)[0] for worker in workers
    )
    theirs = bezmap.Client(fleet.address).session("sklearn")
    frame = pd.read_csv(DIABETES)
    table = StandardScaler().fit_transform(frame)
    folds = np.repeat(range(5), [89, 89, 88, 88, 88])
    ours = bezmap.local().tune(
        "reference", table[:, :-1], table[:, -1], folds=folds, standardize=False
    )
    ours.wait()
    weights = np.random.default_rng(0).dirichlet([8, 1, 1], 300)
    truth, found = ours.query(weights, exact=True).solutions, theirs(weights)
    assert np.linalg.norm(found - truth) <= 0.01 * np.linalg.norm(truth)
    assert ((found == 0) == (truth == 0)).all(1).mean() > 0.9
    assert theirs.select("min").cv_mean == pytest.approx(
        ours.select("min").cv_mean, rel=1e-3
    )
    assert (
        (theirs.select("1se").solution == 0) == (ours.select("1se").solution == 0)
    ).all()


def test_tasks_come_with_lambda_and_alpha():
    seen = []
    session = bezmap.local().create(
        "named",
        ["loss", "l1", "l2"],
        ["x"],
        penalties=["l1", "l2"],
        lambda_max=[1, 1],
        max_samples=9,
    )
    session.work(lambda task: seen.append(task) or [0])
    for task in seen:
        assert task.lambda_ == pytest.approx(1 / task.weight[0] - 1)
        assert (task.alpha or 0) * task.lambda_ == pytest.approx(
            task.weight[1] / task.weight[0]
        )


def test_the_portfolio_example_trades_risk_for_return():
    status, *lines = (
        python(ROOT / "examples/python/portfolio.py")
        .communicate(timeout=60)[0]
        .splitlines()
    )
    returns = [float(line.split()[-1].strip("%")) for line in lines]
    assert "converged=True" in status
    assert returns[0] < returns[1] < returns[2]


@pytest.mark.parametrize(
    "estimator", [ElasticNetCV(), LogisticRegressionCV(max_samples=100)], ids=repr
)
@pytest.mark.filterwarnings("ignore")
def test_the_estimators_pass_scikit_learns_checks(estimator):
    check_estimator(estimator)


def test_a_row_without_weight_is_as_if_absent_from_the_same_folds():
    random = np.random.default_rng(0)
    x, folds = random.normal(size=(120, 4)), np.arange(120) % 5
    y = x[:, 0] + random.normal(size=120) > 0
    kept = np.arange(120) < 80
    without = LogisticRegressionCV(cv=PredefinedSplit(folds[kept]), max_samples=30)
    weighted = LogisticRegressionCV(cv=PredefinedSplit(folds), max_samples=30)
    np.testing.assert_allclose(
        weighted.fit(x, y, 1.0 * kept).coef_,
        without.fit(x[kept], y[kept]).coef_,
        rtol=1e-6,
    )


def test_the_regressor_stands_in_for_elastic_net_cv(fleet):
    x, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    fleet.worker()
    pipeline = make_pipeline(StandardScaler(), ElasticNetCV(server=fleet.address)).fit(
        x, y
    )
    ours, x = pipeline[-1], pipeline[0].transform(x)
    peer = linear_model.ElasticNetCV(l1_ratio=[0.1, 0.5, 0.9, 1], max_iter=10**5).fit(
        x, y
    )
    assert ours.cv_mean_ <= 1.001 * peer.mse_path_.mean(-1).min()
    again = linear_model.ElasticNet(
        ours.alpha_, l1_ratio=ours.l1_ratio_, tol=1e-12, max_iter=10**6
    )
    np.testing.assert_allclose(ours.predict(x), again.fit(x, y).predict(x), rtol=1e-4)
    assert not ours.load_map().at(1, 0.5).exact
    assert bezmap.Client(fleet.address).sessions() == {}


def test_the_classifier_stands_in_for_logistic_regression_cv():
    x, y = datasets.load_breast_cancer(return_X_y=True)
    pipeline = make_pipeline(
        StandardScaler(), LogisticRegressionCV(l1_ratio=0.0, max_samples=100)
    )
    assert model_selection.cross_val_score(pipeline, x, y, cv=3, n_jobs=2).mean() > 0.96
    ours, x = pipeline.fit(x, y)[-1], pipeline[0].transform(x)
    again = linear_model.LogisticRegression(
        C=ours.C_[0], tol=1e-10, max_iter=10**4
    ).fit(x, y)
    np.testing.assert_allclose(ours.predict_proba(x), again.predict_proba(x), atol=1e-3)
