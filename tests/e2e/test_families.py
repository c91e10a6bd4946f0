"""Many classes, many responses and survival, beside glmnet's answers."""

import csv
import gzip
import itertools
from pathlib import Path

import numpy as np
import pytest
from harness import columns, refusal, run, run_csv, run_json, write_table

FOLDER = Path(__file__).with_name("families")
CLASSES = ("--family=multinomial", "--target=y")
SURVIVAL = ("--family=cox", "--target=time", "--event-column=event")
SETS = {
    "glass": CLASSES,
    "iris": CLASSES,
    "cereal": ("--target=calories,protein,fat",),
    "states": ("--target=life,murder",),
    "lung": SURVIVAL,
    "pbc": SURVIVAL,
}


def data(name):
    return FOLDER / f"{name}.csv.gz"


def rows_of(name):
    with gzip.open(data(name), "rt") as file:
        return list(csv.DictReader(file))


def reference(name):
    least, *lines = (FOLDER / f"{name}.txt").read_text().splitlines()
    return float(least), list(csv.DictReader(lines))


def tune(name, *flags):
    return ("tune", data(name), *SETS[name], "--fold-column=fold", *flags)


@pytest.mark.parametrize("name", SETS)
def test_exact_answers_are_glmnets(name, tmp_path):
    spread = columns(rows_of(name), "x").std(axis=0)[:, None]
    for case in reference(name)[1]:
        path = tmp_path / f"{case['flags']}.bezmap"
        if not path.exists():
            run(*tune(name, *case["flags"].split(), "--max-samples=20", "--out", path))
        at = ("--lambda", case["lambda"], "--alpha", case["alpha"])
        rows = run_csv("query", path, *at, "--exact", "--data", data(name))
        ours = spread * columns(rows, "coef.").reshape(len(spread), -1)
        theirs = spread * np.array(case["coefficients"].split(), float).reshape(
            ours.shape
        )
        assert np.abs(theirs).max() > 0.01
        if SETS[name] == CLASSES:
            # A lasso may leave a shift of all classes free.
            ours, theirs = (own - own.mean(1, keepdims=True) for own in (ours, theirs))
        assert np.abs(ours - theirs).max() <= 1e-5 * max(np.abs(theirs).max(), 1), at


def polish(beta, x, indicators, basis, l1, l2):
    """Newton's method on the nonzeros, which must then hold the minimum.

    Each row of `beta` ends with an intercept, and acts along that row of `basis`.
    """
    x = np.c_[x, np.ones(len(x))]
    penalized = np.tile(np.arange(x.shape[1]) < x.shape[1] - 1, len(basis))
    beta = beta.flatten()
    signs, free = np.sign(beta), (beta != 0) | ~penalized
    for _ in range(10):
        odds = np.exp(x @ beta.reshape(len(basis), -1).T @ basis)
        p = odds / odds.sum(1, keepdims=True)
        bends = basis @ (p[:, :, None] * (np.eye(p.shape[1]) - p[:, None])) @ basis.T
        hessian = np.einsum("iab,ij,ik->ajbk", bends, x, x).reshape(len(beta), -1)
        hessian = hessian / len(x) + np.diag(l2 * penalized)
        slopes = (basis @ (p - indicators).T @ x).ravel() / len(x)
        slopes += penalized * (l1 * signs + l2 * beta)
        beta[free] -= np.linalg.pinv(hessian[free][:, free], 1e-12) @ slopes[free]
    assert (np.sign(beta) == signs)[penalized].all()
    assert (np.abs(slopes) <= l1).all()
    return beta.reshape(len(basis), -1)


@pytest.mark.parametrize(
    ("family", "basis"), [("binomial", np.eye(2)[1:]), ("multinomial", np.eye(3))]
)
def test_exact_answers_stay_exact_where_classes_separate(family, basis, tmp_path):
    count = basis.shape[1]
    x, y = np.random.default_rng(3).normal(size=(18, 30)), np.arange(18) % count
    x, y = np.tile(x, (4, 1)), np.tile(y, 4)
    x = (x - x.mean(0)) / x.std(0)
    names = [f"x{j}" for j in range(30)]
    table = write_table(tmp_path / "d.csv", np.c_[x, y], [*names, "y"])
    path = tmp_path / "map.bezmap"
    flags = ("--target=y", f"--family={family}", "--max-samples=20")
    run("tune", table, *flags, "--out", path)
    built_in_ridge = 1e-6 * (count - 1) / count**2
    for strength, alpha in itertools.product((1e-5, 1e-6, 1e-7), (0.1, 0.5, 1)):
        at = ("--lambda", strength, "--alpha", alpha)
        rows = run_csv("query", path, *at, "--exact", "--data", table)
        ours = np.r_[
            columns(rows, "coef.").reshape(30, -1), columns(rows, "intercept")
        ].T
        l1, l2 = strength * alpha, strength * (1 - alpha) + built_in_ridge
        truth = polish(ours, x, np.eye(count)[y], basis, l1, l2)[:, :-1]
        assert np.linalg.norm(ours[:, :-1] - truth) <= 1e-7 * np.linalg.norm(truth), at


@pytest.mark.parametrize("name", SETS)
def test_the_choice_is_as_good_as_cv_glmnets(name):
    least, cases = reference(name)
    summary = run_json(*tune(name, *cases[0]["flags"].split()))
    assert summary["converged"]
    assert 0.95 * least < summary["selected"]["min"]["cv_mean"] <= 1.005 * least


@pytest.mark.parametrize("name", ["glass", "states", "pbc"])
def test_the_map_is_as_near_as_it_says(name, tmp_path):
    path = tmp_path / "map.bezmap"
    summary = run_json(*tune(name, "--out", path, "--report", tmp_path / "page.html"))
    assert summary["converged"]
    weights = np.random.default_rng(1).dirichlet([20, 1, 1], 60)
    query = ("query", path, "--weights", write_table(tmp_path / "w.csv", weights))
    spread = columns(rows_of(name), "x").std(axis=0)
    found, truth = (
        columns(run_csv(*query, *flags), "coef.")
        for flags in ((), ("--exact", "--data", data(name)))
    )
    spread = np.repeat(spread, truth.shape[1] // len(spread))
    if len(spread) < truth.shape[1]:
        spread = np.append(spread, 0.5)
    assert np.linalg.norm(spread * (found - truth)) <= 0.02 * np.linalg.norm(
        spread * truth
    )
    assert ((found == 0) == (truth == 0)).mean() > 0.95


def test_predictions_follow_from_the_coefficients(tmp_path):
    path = tmp_path / "map.bezmap"
    run(*tune("glass", "--max-samples=20", "--out", path))
    values = columns(run_csv("select", path, "--rule=min", "--csv"), "coefficient")
    rows = rows_of("glass")
    odds = np.exp(
        np.c_[np.ones(len(rows)), columns(rows, "x")] @ values.reshape(6, -1).T
    )
    printed = run_csv("predict", path, data("glass"))
    chances = columns(printed, "probability.")
    np.testing.assert_allclose(chances, odds / odds.sum(1, keepdims=True), atol=1e-9)
    assert [row["prediction"] for row in printed] == [
        f"c{k + 1}" for k in chances.argmax(1)
    ]


def test_the_c_index_counts_the_pairs_in_order(tmp_path):
    path = tmp_path / "map.bezmap"
    run(*tune("lung", "--measure=c-index", "--max-samples=20", "--out", path))
    risk = columns(run_csv("predict", path, data("lung")), "prediction")
    time, event = (columns(rows_of("lung"), name) for name in ("time", "event"))
    pairs = (event == 1) & ((time < time.T) | (time == time.T) & (event.T == 0))
    expected = ((risk > risk.T) + 0.5 * (risk == risk.T))[pairs].mean()
    scores = run_json("score", path, data("lung"))
    assert scores["c_index"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("target", "flags", "cause"),
    [
        (["a,1"] * 20 + ["b,1"] * 20 + ["rare,1"], CLASSES, "rare"),
        (["a,1", "b,1", "c,1"] * 14, (*CLASSES, "--penalty=fused-lasso"), "fused"),
        (
            ["1,0", "2,0"] * 20,
            ("--family=cox", "--target=y", "--event-column=e"),
            "event",
        ),
        (
            ["1,1", "-2,1"] * 20,
            ("--family=cox", "--target=y", "--event-column=e"),
            "negative",
        ),
    ],
)
def test_what_cannot_be_solved_is_named(target, flags, cause, tmp_path):
    lines = [f"{i % 7},{i % 5},{cells}\n" for i, cells in enumerate(target)]
    (tmp_path / "t.csv").write_text("u,v,y,e\n" + "".join(lines))
    assert cause in refusal("tune", tmp_path / "t.csv", *flags)
