"""Runs that are long, large or cut short."""

import json
import signal
import time

import numpy as np
from harness import (
    columns,
    planted,
    run,
    run_csv,
    run_json,
    wait_for,
    write_table,
    write_training,
)

import bezmap


def test_a_long_run_shows_progress_and_keeps_its_map_when_interrupted(
    idle_fleet, tmp_path
):
    tune = write_training(tmp_path / "d.csv", planted(60, 150, seed=4))
    endless = ("--tolerance=1e-7", "--max-samples=1000000", "--threads=1")
    process = idle_fleet.spawn(*tune, *endless, "--json", "--out", tmp_path / "m")
    wait_for(lambda: "samples" in process.log.read_text())
    process.send_signal(signal.SIGINT)
    printed = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 1
    for summary in (printed, run_json("status", tmp_path / "m")):
        assert (summary["converged"], summary["stop_reason"]) == (False, "interrupted")
        assert summary["selected"] == run_json(*tune)["selected"]
    run("query", tmp_path / "m", "--lambda=0.1", "--alpha=0.5")


def test_an_interrupted_search_prints_its_best_model_as_inexact(idle_fleet, tmp_path):
    table = planted(500, 300, seed=1)
    table[:, -1] = np.digitize(
        table[:, -1], np.quantile(table[:, -1], [0.2, 0.4, 0.6, 0.8])
    )
    tune = write_training(tmp_path / "d.csv", table)
    flags = ("--family=multinomial", "--threads=1", "--json")
    # Later each time, until a round has been solved.
    for seconds in (1, 2, 4, 8, 16):
        process = idle_fleet.spawn(*tune, *flags)
        time.sleep(seconds)
        process.send_signal(signal.SIGTERM)
        if output := process.communicate(timeout=60)[0]:
            break
    printed = json.loads(output)
    assert printed["stop_reason"] == "interrupted"
    assert "best models so far" in printed["notice"]
    assert not printed["selected"]["min"]["exact"]


def test_a_large_map_is_small_and_is_stored_without_loss(fleet, tmp_path):
    tune = write_training(tmp_path / "d.csv", planted(40, 1500, seed=2))
    fleet.worker()
    summary = run_json(*tune, *fleet.session("s"), "--out", tmp_path / "m")
    assert summary["converged"]
    assert (tmp_path / "m").stat().st_size < 2 * 1500 * summary["samples"]
    weights = np.random.default_rng(1).dirichlet([20, 1, 1], 40)
    query = ("--weights", write_table(tmp_path / "w.csv", weights))
    found = run_csv("query", tmp_path / "m", *query)
    assert found == run_csv("query", *fleet.session("s"), *query)
    truth = columns(run_csv("query", *fleet.session("s"), *query, "--exact"), "coef.")
    found = columns(found, "coef.")
    assert np.linalg.norm(found - truth) < 0.02 * np.linalg.norm(truth)
    assert ((found == 0) == (truth == 0)).mean() > 0.99


def test_a_custom_map_takes_few_rounds(fleet):
    with bezmap.Client(fleet.address) as client:
        session = client.create("s", list("abc"), list("xyz"), tolerance=0.001)
        session.work(lambda task: task.weight / (task.weight + 0.1))
        status = session.wait()
    assert status.converged
    assert status.samples > 1000
    assert run_json("status", *fleet.session("s"))["map_version"] <= 10
