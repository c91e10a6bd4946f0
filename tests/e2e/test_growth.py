"""Memory and work follow the size of the job."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
from harness import BINARY, find_program, planted, write_table

import bezmap

PAIRS = {"design": "DESIGN_NONE"}
SPARE_BYTES = 100_000_000


def allowed_megabytes(data_bytes, map_file):
    return (2 * data_bytes + map_file.stat().st_size + SPARE_BYTES) / 1e6


def measured(folder, *arguments):
    """What a command prints as JSON, and its peak memory in MB."""
    peak = folder / "peak"
    timer = [find_program("time"), "--format=%M", f"--output={peak}"]
    printed = subprocess.check_output([*timer, BINARY, *arguments, "--json"])
    return json.loads(printed), int(peak.read_text()) * 1024 / 1e6


def test_a_fit_never_holds_its_whole_design(tmp_path):
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 50_000)
    params = write_table(tmp_path / "w.csv", weights)
    values = write_table(tmp_path / "v.csv", np.sin(5 * weights))
    fit = ("fit", "--params", params, "--values", values)
    _, low = measured(tmp_path, *fit, "--degree=2")
    _, high = measured(tmp_path, *fit, "--degree=20")
    design = len(weights) * 231 * 8 / 1e6
    assert high - low < design


def test_many_folds_take_no_matrix_each(tmp_path):
    names = [f"x{j}" for j in range(200)] + ["y"]
    path = write_table(tmp_path / "data.csv", planted(1000, 200, 0), names)
    tune = ("tune", path, "--target=y", "--threads=2", "--alpha=1")
    _, few = measured(tmp_path, *tune, "--folds=30")
    _, many = measured(tmp_path, *tune, "--folds=300")
    assert many - few < 270 * 200 * 200 * 8 / 1e6


def write_levels(path, rows, levels):
    """A text column, three of numbers, and a target. Returns its entries."""
    random = np.random.default_rng(0)
    codes = random.integers(levels, size=rows)
    x = random.normal(size=(rows, 3))
    y = x.sum(axis=1) + random.normal(size=levels)[codes] + random.normal(size=rows)
    table = np.column_stack([codes, x, y])
    write_table(path, table, ["level", "a", "b", "c", "y"])
    return table.size


@pytest.mark.parametrize("levels", [400, 2000])
def test_levels_take_no_dense_column_or_matrix(tmp_path, levels):
    path = tmp_path / "data.csv"
    entries = write_levels(path, 50_000, levels)
    tune = ("tune", path, "--target=y", "--categorical=level", "--threads=2")
    summary, peak = measured(tmp_path, *tune, f"--out={tmp_path}/map")
    assert summary["converged"]
    assert peak < allowed_megabytes(12 * entries, tmp_path / "map")


@pytest.fixture(scope="module")
def wide_table(tmp_path_factory):
    """Its samples, or two maps in doubles, would take many times its size."""
    names = [f"x{j}" for j in range(8000)] + ["y"]
    path = tmp_path_factory.mktemp("wide") / "data.csv"
    return write_table(path, planted(40, 8000, 0), names)


def test_a_wide_run_does_not_hold_its_samples(tmp_path, wide_table):
    tune = ("tune", wide_table, "--target=y", "--threads=2", "--tolerance=0.05")
    summary, peak = measured(tmp_path, *tune, f"--out={tmp_path}/map")
    assert summary["converged"]
    assert summary["samples"] * 8000 * 16 > SPARE_BYTES / 2
    assert peak < allowed_megabytes(40 * 8001 * 8, tmp_path / "map")


def test_samples_in_a_temporary_file_give_the_same_map(tmp_path, wide_table):
    """Without a temporary folder, they stay in memory."""
    tune = ("tune", wide_table, "--target=y", "--tolerance=0.05")
    weights = write_table(tmp_path / "w.csv", np.array([[8, 1, 1], [7, 0, 3]]) / 10)
    answers = []
    for folder in tmp_path, tmp_path / "absent":
        environment = os.environ | {"TMPDIR": str(folder)}
        out = tmp_path / "map"
        subprocess.run([BINARY, *tune, f"--out={out}"], env=environment, check=True)
        query = [BINARY, "query", out, f"--weights={weights}"]
        answers.append(subprocess.check_output(query))
    assert answers[0] == answers[1]
    assert {path.name for path in tmp_path.iterdir()} == {"map", "w.csv"}


def test_a_fit_of_many_exact_pairs_stays_under_150_megabytes(tmp_path):
    """Without noise the mesh grows as far as the samples allow."""
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 100_000)
    directions = np.random.default_rng(1).normal(size=(3, 10))
    params = write_table(tmp_path / "w.csv", weights)
    values = write_table(tmp_path / "v.csv", np.abs(weights @ directions))
    _, peak = measured(tmp_path, "fit", "--params", params, "--values", values)
    assert peak < 150


def count_fits(fleet):
    text = fleet.http("/metrics")[1]
    counts = re.findall(r"(?m)^bezmap_fit_\w*count\S* (\d+)", text)
    return sum(map(int, counts))


def test_single_submissions_share_refits_and_are_all_read(fleet):
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 2300)
    values = np.sin(5 * weights)
    with bezmap.Client(fleet.address) as client:
        session = client.create("pairs", list("abc"), list("xyz"), fit=PAIRS)
        session.submit(weights[:2000], values[:2000])
        for i in range(2000, 2300):
            session.submit(weights[i : i + 1], values[i : i + 1])
        answers = client.session("pairs")(weights[:10])
    assert 0 < count_fits(fleet) < 150
    # One sample less would change the fit by far more than rounding.
    expected = bezmap.fit(weights, values)(weights[:10])
    np.testing.assert_allclose(answers, expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("reader", ["same", "other"])
def test_a_query_sees_the_sample_just_submitted(fleet, reader):
    fit = PAIRS | {"degree": 0}
    with bezmap.Client(fleet.address) as other:
        other.create("mean", ["a", "b"], ["x"], fit=fit).submit(
            [[1, 0], [0, 1]], [[0], [1]]
        )
        for count in range(2, 20):
            with bezmap.Client(fleet.address) as client:
                client.session("mean").submit([[0.5, 0.5]], [[count]])
                if reader == "same":
                    mean = client.session("mean")([0.5, 0.5])
            if reader == "other":
                with bezmap.Client(fleet.address) as fresh:
                    mean = fresh.session("mean")([0.5, 0.5])
            assert mean == pytest.approx([count / 2])
