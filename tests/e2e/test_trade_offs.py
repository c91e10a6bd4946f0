"""Questions put to a map."""

import numpy as np
import pytest
from harness import DIABETES, columns, refusal, run, run_csv, run_json, write_table


@pytest.fixture
def front(tmp_path):
    """The location problem's objectives, which are quadratic in the weights."""
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 300)
    values = (weights**2).sum(1, keepdims=True) - 2 * weights + 1
    params = write_table(tmp_path / "params.csv", weights, ["a", "b", "c"])
    values = write_table(tmp_path / "values.csv", values, ["f1", "f2", "f3"])
    run("fit", "--params", params, "--values", values, "--out", tmp_path / "front")
    return tmp_path / "front"


def test_the_nearest_weight_to_a_point_of_the_front_is_its_own(front):
    for target in ("0.98,0.78,0.38", "f3=0.38, f1=0.98"):
        answer = run_json("select", front, "--nearest", target)
        assert answer["weight"] == pytest.approx([0.2, 0.3, 0.5], abs=1e-6)
        assert not answer["exact"]


def test_bounds_and_faces_restrict_the_search(front):
    answer = run_json("select", front, "--minimize", "f1", "--where", "f2 <= 0.5")
    assert answer["weight"] == pytest.approx([0.5, 0.5, 0], abs=1e-4)
    assert answer["coefficients"]["f2"] <= 0.5
    answer = run_json("select", front, "--minimize", "f1", "--face", "b,c")
    assert answer["weight"] == pytest.approx([0, 0.5, 0.5], abs=1e-6)
    bounds = ("--where", "w.a<=0.25", "--where", "w.c>=0.5")
    answer = run_json("select", front, "--maximize", "w.b", *bounds)
    assert answer["weight"] == pytest.approx([0, 0.5, 0.5], abs=1e-4)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--minimize", "f9"], "no column 'f9'"),
        (["--minimize", "f1", "--where", "f2<-1"], "no weight meets the bounds"),
        (["--minimize", "f1", "--where", "f2=<1"], "is not a comparison"),
        (["--minimize", "f1", "--face", "a,z"], "no objective 'z'"),
        (["--minimize", "f1", "--maximize", "f2"], "give one goal"),
        (["--nearest", "1,2"], "a value for each of the 3 outputs"),
    ],
)
def test_a_bad_question_names_its_cause(flags, cause, front):
    assert cause in refusal("select", front, *flags)


@pytest.mark.parametrize("most", [2, 5])
def test_the_best_small_model_matches_a_grid_of_solves(
    most, map_without_model, tmp_path
):
    l1, l2 = np.meshgrid(np.geomspace(0.01, 0.6, 300), [0, 0.01, 0.1])
    grid = np.column_stack([np.ones(l1.size), l1.ravel(), l2.ravel()])
    file = write_table(tmp_path / "grid.csv", grid / grid.sum(1, keepdims=True))
    rows = run_csv(
        "query", map_without_model, "--weights", file, "--exact", "--data", DIABETES
    )
    best = columns(rows, "cv_mean")[columns(rows, "nonzero") <= most].min()
    question = (
        "select",
        map_without_model,
        "--minimize",
        "cv_mean",
        "--where",
        f"nonzero<={most}",
    )
    proposed, settled = run_json(*question), run_json(*question, "--data", DIABETES)
    assert (proposed["exact"], settled["exact"]) == (False, True)
    for answer in (proposed, settled):
        assert answer["nonzero"] <= most
        assert answer["cv_mean"] == pytest.approx(best, rel=0.01)
