"""Maps of many objectives, on every face, and the quadratic models that they carry."""

import numpy as np
import pytest
from harness import (
    DIABETES,
    TUNE_DIABETES,
    attempt,
    columns,
    planted,
    read_table,
    refusal,
    run,
    run_csv,
    run_json,
    wait_for,
    write_table,
    write_training,
)

import bezmap


class Objectives:
    """Strongly convex quadratics, whose Hessians differ by a factor of about 40."""

    def __init__(self, count, size=8):
        random = np.random.default_rng(count)
        roots = random.normal(size=(count, size, size))
        self.hessians = roots @ roots.transpose(0, 2, 1) / size + 0.1 * np.eye(size)
        self.centres = random.normal(size=(count, size))
        self.names = [f"f{m}" for m in range(count)], [f"x{j}" for j in range(size)]

    def minimum(self, weight):
        pull = np.einsum("m,mij,mj->i", weight, self.hessians, self.centres)
        return np.linalg.solve(np.tensordot(weight, self.hessians, 1), pull)

    def minima(self, weights):
        return np.array([self.minimum(weight) for weight in weights])

    def values(self, x):
        gaps = x - self.centres
        return np.einsum("mi,mij,mj->m", gaps, self.hessians, gaps) / 2

    def solve(self, task):
        x = self.minimum(task.weight)
        return bezmap.Solution(x, objectives=self.values(x))


def on_faces(count, size, number=200):
    random = np.random.default_rng(size)
    weights = np.zeros((number, count))
    for weight in weights:
        weight[random.permutation(count)[:size]] = random.dirichlet(np.ones(size))
    return weights


def errors_of(solutions, truth):
    scaled = (solutions - truth) / np.sqrt((truth**2).mean(axis=0))
    return np.sqrt((scaled**2).mean(axis=1))


@pytest.mark.parametrize("count", [4, 6, 10, 16])
def test_a_converged_session_is_right_on_every_face(fleet, tmp_path, count):
    problem = Objectives(count)
    session = bezmap.Client(fleet.address).create("many", *problem.names)
    session.work(problem.solve)
    assert session.status().converged

    for size in (2, 3, count):
        weights = on_faces(count, size)
        answers = session.query(weights)
        errors = errors_of(answers.solutions, problem.minima(weights))
        assert np.sqrt((errors**2).mean()) <= 0.01
        assert (errors <= 3 * answers["error"]).mean() >= 0.95
        assert not answers["exact"].any()
    vertices = session.query(np.eye(count))
    assert vertices.solutions == pytest.approx(problem.centres, abs=1e-10)
    assert vertices["exact"].all()

    session.save(tmp_path / "many.bezmap")
    least = run_json("select", tmp_path / "many.bezmap", "--minimize", "f3")
    assert least["weight"] == np.eye(count)[3].tolist()
    assert least["objectives"] == pytest.approx(
        problem.values(problem.centres[3]), abs=1e-9
    )


def test_one_polynomial_says_where_it_is_wrong(fleet):
    problem = Objectives(10)
    session = bezmap.Client(fleet.address).create(
        "plain", *problem.names, fit={"one_simplex": True}, max_samples=800
    )
    session.work(problem.solve)
    assert not session.status().converged
    for size in (2, 3, 10):
        weights = on_faces(10, size)
        answers = session.query(weights)
        errors = errors_of(answers.solutions, problem.minima(weights))
        assert 0.3 < np.median(answers["error"] / errors) < 4
        assert (errors <= 3 * answers["error"]).mean() >= 0.95


def test_a_fit_of_interior_weights_does_not_vouch_for_its_faces(tmp_path):
    problem = Objectives(6)
    inside = on_faces(6, 6, 600)
    params = write_table(tmp_path / "w.csv", inside, problem.names[0])
    values = write_table(tmp_path / "x.csv", problem.minima(inside), problem.names[1])
    whole, face = tmp_path / "whole.bezmap", tmp_path / "face.bezmap"
    run("fit", "--params", params, "--values", values, "--out", whole)
    exported = attempt("export", whole, "--face", "f0,f1", "--out", face)
    assert "own error" in exported.stderr

    def said_and_true(path, weights):
        asked = write_table(tmp_path / "q.csv", weights)
        rows = run_csv("query", path, "--weights", asked)
        padded = np.pad(weights, [(0, 0), (0, 6 - weights.shape[1])])
        true = errors_of(columns(rows, "value."), problem.minima(padded))
        return columns(rows, "error")[:, 0], true

    inner, _ = said_and_true(whole, on_faces(6, 6))
    for path, weights in ((whole, on_faces(6, 2)), (face, on_faces(2, 2))):
        said, true = said_and_true(path, weights)
        assert (true <= 3 * said).mean() >= 0.95
        assert np.median(said) > 3 * np.median(inner)


def grouped(tmp_path, table, groups=8):
    features = table.shape[1] - 1
    path = tmp_path / "groups.csv"
    path.write_text(
        "".join(f"x{j},g{j * groups // features}\n" for j in range(features))
    )
    return (*write_training(tmp_path / "data.csv", table), "--groups", path)


def tuning_weights(tmp_path, count):
    """On the faces too, at strengths over three decades."""
    mixes = np.vstack([on_faces(count, size, 30) for size in (2, count)])
    strengths = np.geomspace(1e-3, 1, len(mixes))[:, None]
    ratios = np.random.default_rng(0).permutation(mixes) * strengths
    weights = np.column_stack([np.ones(len(ratios)), ratios]) / (1 + strengths)
    return write_table(tmp_path / "weights.csv", weights)


def standardized(rows, table):
    return columns(rows, "coef.") * table[:, :-1].std(axis=0)


@pytest.mark.parametrize(("penalty", "count"), [("group", 8), ("group,l2", 9)])
@pytest.mark.parametrize("rows", [60, 400])
def test_a_gaussian_map_of_groups_is_exact(tmp_path, penalty, count, rows):
    table = planted(rows, 40, 1)
    table[:, 7] = 1e6 + table[:, 7]
    table[:, 8] = np.arange(rows) == 3
    tune = (*grouped(tmp_path, table), "--penalty", penalty, "--per-group")
    assert run_json(*tune, "--out", tmp_path / "model.bezmap")["converged"]
    run(*tune, "--no-upload", "--max-samples", 20, "--out", tmp_path / "plain.bezmap")

    asked = ("--weights", tuning_weights(tmp_path, count))
    answers = run_csv("query", tmp_path / "model.bezmap", *asked)
    truth = run_csv(
        "query", tmp_path / "plain.bezmap", *asked, "--exact", "--data", tune[1]
    )
    assert standardized(answers, table) == pytest.approx(
        standardized(truth, table), abs=1e-5
    )
    for name in ("cv_mean", "cv_se", "objective.loss"):
        assert columns(answers, name) == pytest.approx(columns(truth, name), rel=1e-4)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_other_losses_are_corrected_and_say_how_well(tmp_path, family):
    table = planted(1000, 16, 2)
    random = np.random.default_rng(0)
    signal = table[:, -1] / table[:, -1].std()
    table[:, -1] = (
        random.poisson(np.exp(signal / 2))
        if family == "poisson"
        else signal + random.logistic(size=1000) > 0
    )
    tune = (*grouped(tmp_path, table), "--penalty", "group", "--per-group")
    tune += ("--family", family, "--max-samples", 600)
    asked = ("--weights", tuning_weights(tmp_path, 8))
    misses = {}
    for flags in ((), ("--no-upload",)):
        path = tmp_path / "map.bezmap"
        run(*tune, *flags, "--out", path)
        answers = run_csv("query", path, *asked)
        exact = run_csv("query", path, *asked, "--exact", "--data", tune[1])
        truth = standardized(exact, table)
        errors = np.linalg.norm(standardized(answers, table) - truth, axis=1)
        errors /= np.linalg.norm(truth, axis=1)
        assert (errors <= 3 * columns(answers, "error")[:, 0]).mean() >= 0.95
        assert {row["exact"] for row in answers} == {"false"}
        misses[flags] = np.sqrt((errors**2).mean())
    assert misses[()] < min(0.02, misses[("--no-upload",)] / 3)


def test_a_gaussian_map_answers_exactly_without_its_data(
    diabetes_map, map_without_model
):
    plain = map_without_model
    question = ("--lambda", 2, "--alpha", 0.3, "--exact")
    assert "give --data" in refusal("query", plain, *question)
    [own] = run_csv("query", diabetes_map, *question)
    [true] = run_csv("query", plain, *question, "--data", DIABETES)
    assert own.pop("exact") == true.pop("exact") == "true"
    assert list(map(float, own.values())) == pytest.approx(
        list(map(float, true.values())), rel=1e-6
    )

    chosen = run_json("select", diabetes_map, "--alpha", 0.3)
    settled = run_json("select", plain, "--alpha", 0.3, "--data", DIABETES)
    assert chosen["exact"]
    assert chosen["coefficients"] == pytest.approx(settled["coefficients"], rel=1e-6)


def test_the_model_stays_out_of_what_does_not_need_it(fleet, tmp_path):
    worker = fleet.worker("--data", DIABETES)
    question = ("--lambda", 2, "--alpha", 0.3, "--exact")
    run(*TUNE_DIABETES, "--no-upload", *fleet.session("kept"), "--out", tmp_path / "a")
    assert "give --data" in refusal("query", tmp_path / "a", *question)

    run(*TUNE_DIABETES, *fleet.session("sent"))
    assert "lossModel" not in fleet.http("/v1/GetSession", {"name": "sent"})[1]

    worker.terminate()
    wait_for(
        lambda: (
            "needs a worker"
            in attempt("query", *fleet.session("kept"), *question).stderr
        )
    )

    wide = write_training(tmp_path / "wide.csv", planted(50, 60, 0))
    assert run_json(*wide, "--out", tmp_path / "b")["converged"]
    assert "give --data" in refusal("query", tmp_path / "b", *question)


def test_a_map_that_runs_out_of_samples_turns_to_its_model(tmp_path):
    path = tmp_path / "map.bezmap"
    budget = ("--tolerance", 1e-5, "--max-samples", 800)
    assert run_json(*TUNE_DIABETES, *budget, "--out", path)["converged"]
    [answer] = run_csv("query", path, "--lambda", 0, "--alpha", 1)
    table = read_table(DIABETES)
    x = np.column_stack([table[:, :-1], np.ones(len(table))])
    least_squares = np.linalg.lstsq(x, table[:, -1], rcond=None)[0][:-1]
    assert columns([answer], "coef.")[0] == pytest.approx(least_squares, rel=1e-3)


def test_groups_get_their_own_weights_only_for_a_gain_that_the_folds_agree_on(tmp_path):
    random = np.random.default_rng(3)
    x = random.normal(size=(120, 40))
    noise = random.normal(size=120)

    def least(signal, *flags):
        tune = grouped(tmp_path, np.column_stack([x, signal + noise]))
        return run_json(*tune, *flags)["selected"]["min"]

    even = x @ random.choice([-0.2, 0.2], 40)
    own = least(even, "--penalty", "group", "--per-group")
    plain = least(even, "--penalty", "group")
    assert own["weight"][1:] == pytest.approx([own["weight"][1]] * 8)
    assert own["cv_mean"] == pytest.approx(plain["cv_mean"], abs=0.05 * plain["cv_se"])

    ridge = least(1.5 * x[:, :5].sum(axis=1), "--penalty", "group-ridge", "--per-group")
    assert ridge["weight"][1] < min(ridge["weight"][2:])
