"""Memory and work follow the size of the job."""

import json
import re
import subprocess

import numpy as np
import pytest
from harness import BINARY, find_program, planted, write_table

import bezmap

PAIRS = {"design": "DESIGN_NONE"}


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
