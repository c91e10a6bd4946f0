"""Maps of one's own solutions: fit, plan, and PyTorch-BSF's files."""

import ast
import csv
import io
import json
import math
import re
import subprocess

import numpy as np
import pytest
import yaml
from harness import (
    BINARY,
    TUNE_DIABETES,
    attempt,
    columns,
    read_table,
    reference_file,
    refusal,
    run,
    run_csv,
    run_json,
    write_table,
)
from scipy.optimize import least_squares
from scipy.spatial import cKDTree

FORMS = ["csv", "tsv", "json", "yml"]


def read_points(path):
    """A control-point file, through Python's own parsers."""
    text = path.read_text()
    if path.suffix in (".csv", ".tsv"):
        rows = csv.reader(io.StringIO(text), delimiter=",\t"[path.suffix == ".tsv"])
        entries = {key: list(map(float, values)) for key, *values in rows}
    else:
        entries = json.loads(text) if path.suffix == ".json" else yaml.safe_load(text)
    return {ast.literal_eval(key): values for key, values in entries.items()}


def evaluate(points, weights):
    return sum(
        math.factorial(sum(index))
        / math.prod(map(math.factorial, index))
        * np.outer((np.atleast_2d(weights) ** index).prod(1), values)
        for index, values in points.items()
    )


def fit_files(folder, weights, values):
    params = ("--params", write_table(folder / "params.csv", weights))
    return ("fit", *params, "--values", write_table(folder / "values.csv", values))


def query(source, weights, folder, *flags):
    file = write_table(folder / "weights.csv", weights)
    return run_csv("query", *source, "--weights", file, *flags)


def simplex(count, vertices, seed):
    return np.random.default_rng(seed).dirichlet(np.ones(vertices), count)


@pytest.mark.parametrize("form", FORMS)
def test_pytorch_bsf_files_evaluate_and_round_trip(form, tmp_path):
    original = reference_file(f"pytorch-bsf/bezier_simplex.{form}")
    points, weights = read_points(original), simplex(20, 2, seed=0)
    rows = query([original], weights, tmp_path)
    np.testing.assert_allclose(columns(rows, "value."), evaluate(points, weights))
    assert rows[0]["error"] == ""
    for other in [*FORMS, "bezmap"]:
        run("export", original, "--out", tmp_path / f"copy.{other}")
        run("export", tmp_path / f"copy.{other}", "--out", tmp_path / f"back.{form}")
        assert read_points(tmp_path / f"back.{form}") == points


def test_written_numbers_are_floats_to_every_reader(tmp_path):
    source = tmp_path / "points.json"
    source.write_text('{"[0, 1]": [1e-7, 2], "1,0": [1e22, -0.1]}')
    for form in FORMS:
        run("export", source, "--out", tmp_path / f"out.{form}")
        points = read_points(tmp_path / f"out.{form}")
        assert repr(points) == "{(1, 0): [1e+22, -0.1], (0, 1): [1e-07, 2.0]}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"(2, 0)": [1], "(0, 2)": [1]}', "(1, 1) is missing"),
        ('{"(1, 0)": [1], "(0, 1)": [1], "(1, 1)": [1]}', "(1, 1) is not 2 numbers"),
        ('{"(1, 0)": [1], "[1, 0]": [1]}', "appears twice"),
        ('{"(1, 0)": [1], "(0, 1)": [1, 2]}', "has 2 values"),
        ('{"(1, 0)": [1], "(0, 1)": [NaN]}', "'NaN' is not a finite number"),
        ('{"(1, 0)": [1], "(0, 1)": [1', "line 1"),
    ],
)
def test_a_broken_control_point_file_is_refused(text, cause, tmp_path):
    (tmp_path / "points.json").write_text(text)
    assert cause in refusal("query", tmp_path / "points.json", "--weight", "1,0")


def test_the_quick_start_of_pytorch_bsf_is_least_squares():
    params, values = (
        reference_file(f"pytorch-bsf/{n}.csv") for n in ("params", "values")
    )
    flags = ("--params", params, "--values", values, "--meshgrid", params)
    printed = np.loadtxt(io.StringIO(run("fit", *flags, "--degree", 2)), delimiter=",")
    t, x = np.loadtxt(params, delimiter=",")[:, 0], np.loadtxt(values, delimiter=",")
    np.testing.assert_allclose(
        printed, np.vander(t, 3) @ np.polyfit(t, x, 2), atol=1e-12
    )


def test_skipped_lines_comments_and_frozen_points(tmp_path):
    (tmp_path / "p.txt").write_text("7 7\n8 8\n1 0 # a\n# 2 b\n0.5 0.5\n0 1\n")
    (tmp_path / "v.txt").write_text("7\n8\n1\n3 # c\n1\n")
    (tmp_path / "init.yml").write_text("(2, 0): [0]\n(1, 1): [0]\n(0, 2): [2]\n")
    fit = ("fit", "--params", tmp_path / "p.txt", "--values", tmp_path / "v.txt")
    held = ("--init", tmp_path / "init.yml", "--freeze", "[[2,0],[0,2]]")
    run(*fit, "--header", 2, *held, "--normalize", "max", "--out", tmp_path / "o.json")
    expected = {(2, 0): [0], (1, 1): [pytest.approx(5)], (0, 2): [2]}
    assert read_points(tmp_path / "o.json") == expected
    assert "is one of the input files" in refusal(*fit, "--out", tmp_path / "v.txt")


def test_the_default_fit_of_birthwt_is_accurate_and_honest(tmp_path):
    pool = read_table(reference_file("birthwt/samples-interior.csv"))[:1000]
    test = read_table(reference_file("birthwt/samples-test.csv"))
    fit = fit_files(tmp_path, pool[:, :3], pool[:, 3:])
    summary = run_json(*fit, "--out", tmp_path / "map.bezmap")
    answers = columns(query([tmp_path / "map.bezmap"], test[:, :3], tmp_path), "value.")
    squares = (answers - test[:, 3:]) ** 2
    assert squares.sum(1).mean() <= 2e-7
    error = np.sqrt((squares.mean(0) / (test[:, 3:] ** 2).mean(0)).mean())
    assert error / 2 <= summary["error"] <= 3 * error


def test_kinks_are_subdivided_unless_the_output_cannot_hold_cells(tmp_path):
    def kinked(w):
        return np.column_stack([abs(w[:, 0] - 0.3), np.maximum(w[:, 1] - w[:, 2], 0)])

    weights, fresh, source = simplex(4000, 3, 1), simplex(4000, 3, 2), tmp_path / "m"
    fit = fit_files(tmp_path, weights, kinked(weights))
    mesh = run_json(*fit, "--out", source)
    single = run_json(*fit, "--out", tmp_path / "single.csv")
    assert (single["cells"], mesh["degree"]) == (1, 2)
    assert mesh["error"] < single["error"] / 1.5
    misses = columns(query([source], fresh, tmp_path), "value.") - kinked(fresh)
    error = np.sqrt(((misses**2).mean(0) / (kinked(fresh) ** 2).mean(0)).mean())
    assert error / 1.5 <= mesh["error"] <= 2 * error


def test_answers_away_from_the_samples_say_so(tmp_path):
    weights = 0.3 * simplex(200, 3, 3) + [0.7, 0, 0]
    run(*fit_files(tmp_path, weights, np.sin(weights)), "--out", tmp_path / "m")
    near, far = query([tmp_path / "m"], [[0.8, 0.1, 0.1], [0, 0.5, 0.5]], tmp_path)
    assert (near["far"], far["far"], far["error"]) == ("false", "true", "inf")
    assert float(near["error"]) < 1e-6


def location_front(weights):
    return (weights**2).sum(1, keepdims=True) - 2 * weights + 1


@pytest.mark.parametrize("scale", [1, 1e6])
def test_a_front_is_fitted_without_its_weights(scale, tmp_path):
    units, front = np.array([1, scale, 1]), location_front(simplex(100, 3, seed=4))
    values = write_table(tmp_path / "front.csv", front * units)
    run("fit", "--values", values, "--out", tmp_path / "front.json")
    points = read_points(tmp_path / "front.json")
    dense = simplex(200_000, 3, seed=5)
    surface = evaluate(points, dense) / units

    def distance(target, function, start):
        def miss(t):
            return function(np.array([[t[0], t[1], 1 - t.sum()]]))[0] - target

        found = least_squares(miss, start[:2]).x
        inside = np.clip([*found, 1 - found.sum()], 0, None)
        return np.linalg.norm(miss(inside[:2] / inside.sum()))

    for targets, function, cloud in [
        (front, lambda w: evaluate(points, w) / units, surface),
        (surface[:200], location_front, location_front(dense)),
    ]:
        starts = dense[cKDTree(cloud).query(targets)[1]]
        pairs = zip(targets, starts, strict=True)
        assert np.mean([distance(t, function, start) for t, start in pairs]) <= 1e-3


def test_the_gaps_of_a_disconnected_front_are_flagged(tmp_path):
    f1 = np.linspace(0, 1, 20001)
    f2 = 1 - np.sqrt(f1) - f1 * np.sin(10 * np.pi * f1)
    zdt3 = np.column_stack([f1, f2])[f2 <= np.minimum.accumulate(f2)]
    sample = np.random.default_rng(6).choice(zdt3, 100)
    values = write_table(tmp_path / "zdt3.csv", sample)
    run("fit", "--values", values, "--out", tmp_path / "m")
    t = np.linspace(0, 1, 2001)
    rows = query([tmp_path / "m"], np.column_stack([t, 1 - t]), tmp_path)
    answers, far = columns(rows, "value."), np.array([r["far"] == "true" for r in rows])
    for gap in [0.133, 0.334, 0.536, 0.738]:
        assert far[abs(answers[:, 0] - gap).argmin()]
    assert far[cKDTree(zdt3).query(answers)[0] < 0.005].mean() < 0.1


def test_the_example_worker_recovers_the_location_problem(fleet, tmp_path):
    subprocess.run([BINARY.with_name("location_worker"), fleet.address], check=True)
    weights = simplex(1000, 3, seed=7)
    rows = query(fleet.session("location"), weights, tmp_path)
    assert (
        abs(columns(rows, "value.") - np.pad(weights, [(0, 0), (0, 97)])).max() < 1e-10
    )
    assert abs(columns(rows, "objective.") - location_front(weights)).max() < 1e-10
    assert run_json("status", *fleet.session("location"))["converged"]


@pytest.mark.parametrize(
    ("degree", "method"), [(2, "inductive-skeleton"), (3, "all-at-once")]
)
def test_a_session_leases_the_planned_design(
    degree, method, fleet, pb, connect, tmp_path
):
    size = ("--objectives", 3, "--degree", degree, "--samples", 40, "--seed", 9)
    plan = run_json("plan", *size, "--out", tmp_path / "design.csv")
    assert plan["recommended"] == method
    custom = {"objectives": list("abc"), "outputs": ["x"], "fit": {"degree": degree}}
    spec = {"custom": custom, "max_samples": 40, "seed": 9}
    stub = connect(fleet.address)
    stub.CreateSession(pb.CreateSessionRequest(session={"name": "s", "spec": spec}))
    tasks = stub.LeaseTasks(
        pb.LeaseTasksRequest(session="s", worker="w", max_tasks=99)
    ).tasks
    design = np.loadtxt(tmp_path / "design.csv", delimiter=",")
    assert [list(task.weight) for task in tasks] == design.tolist()
    samples = [
        {"id": t.id, "weight": t.weight, "solution": [t.weight[0] ** 2]} for t in tasks
    ]
    stub.SubmitSamples(pb.SubmitSamplesRequest(session="s", samples=samples))
    *_, status = stub.WatchSession(pb.WatchSessionRequest(name="s"))
    assert (status.samples, status.degree, status.converged) == (40, degree, False)
    (row,) = run_csv("query", *fleet.session("s"), "--weight", "0.5,0.25,0.25")
    assert float(row["value.x"]) == pytest.approx(0.25)


def test_a_session_takes_points_without_weights(fleet, tmp_path):
    values = write_table(tmp_path / "front.csv", location_front(simplex(60, 3, 8)))
    run("submit", *fleet.session("cloud"), "--values", values)
    run("fit", "--values", values, "--out", tmp_path / "local.csv")
    run("export", *fleet.session("cloud"), "--out", tmp_path / "remote.csv")
    assert read_points(tmp_path / "remote.csv") == read_points(tmp_path / "local.csv")


def test_faces_and_splits_of_a_simplex(tmp_path):
    weights, whole = simplex(50, 3, 9), tmp_path / "whole.csv"
    run(*fit_files(tmp_path, weights, np.exp(weights)), "--degree", 3, "--out", whole)
    points, (face, first, second) = (
        read_points(whole),
        (tmp_path / f"{n}.csv" for n in "fab"),
    )
    run("export", whole, "--face", "1,3", "--out", face)
    on_edge = evaluate(points, [0.25, 0, 0.75])
    np.testing.assert_allclose(evaluate(read_points(face), [0.25, 0.75]), on_edge)
    rows = run_csv("query", whole, "--face", "3,1", "--weight", "0.75,0.25")
    np.testing.assert_allclose(columns(rows, "value."), on_edge)
    run(
        "split",
        whole,
        "--edge",
        "1,3",
        "--at",
        0.75,
        "--first",
        first,
        "--second",
        second,
    )
    np.testing.assert_allclose(evaluate(read_points(first), [0, 0, 1]), on_edge)
    np.testing.assert_allclose(evaluate(read_points(second), [1, 0, 0]), on_edge)


def test_a_mesh_is_exported_only_as_a_declared_approximation(diabetes_map, tmp_path):
    out = tmp_path / "points.csv"
    assert "--degree" in refusal("export", diabetes_map, "--out", out)
    assert "--degree" in refusal(*TUNE_DIABETES, "--out", out)
    assert not out.exists()
    done = attempt("export", diabetes_map, "--degree", 6, "--out", out)
    assert "differs from the map by" in done.stderr
    exact = ("--exact", "--data", TUNE_DIABETES[1])
    (row,) = run_csv("query", diabetes_map, "--weight", "0.7,0.1,0.2", *exact)
    intercept, _, _, bmi, *_ = evaluate(read_points(out), [0.7, 0.1, 0.2])[0]
    assert intercept == pytest.approx(float(row["intercept"]), rel=0.1)
    assert bmi == pytest.approx(float(row["coef.bmi"]), rel=0.1)


@pytest.mark.parametrize("known", [True, False])
def test_an_output_counts_in_any_unit_unless_it_is_rounding(known, tmp_path):
    random = np.random.default_rng(0)
    weights = random.dirichlet([1, 1, 1], 150)
    front = weights**2
    if known:
        front[:, 2] = np.abs(weights[:, 2] - 0.3)
    params = ("--params", write_table(tmp_path / "w.csv", weights)) if known else ()

    def fitted(values):
        path = write_table(tmp_path / "values.csv", values)
        flags = params or ("--objectives", 3)
        status = run_json("fit", "--values", path, *flags)
        return status["degree"], status["error"]

    degree, error = fitted(front)
    # Samples are ordered by a hash of their numbers, which deals other folds.
    assert fitted(front * [1e9, 1, 1e-6]) == (degree, pytest.approx(error, rel=0.5))
    rounding = 1e-17 * random.normal(size=(150, 1))
    assert fitted(np.hstack([front, rounding]))[1] < 2 * error


def test_an_export_reports_its_error_in_an_output_of_any_unit(tmp_path):
    t = np.linspace(0, 1, 50)
    params = write_table(tmp_path / "w.csv", np.c_[1 - t, t])
    said = []
    for unit in (1, 1e-12):
        values = write_table(tmp_path / "v.csv", np.c_[t, unit * t**3])
        source = tmp_path / "map.bezmap"
        run("fit", "--params", params, "--values", values, "--out", source)
        done = attempt("export", source, "--degree=1", "--out", tmp_path / "line.csv")
        said.append(re.search(r"([\d.]+)%", done.stdout + done.stderr)[1])
    assert said[0] == said[1] and float(said[0]) > 10
