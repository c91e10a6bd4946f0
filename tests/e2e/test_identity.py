"""Work that began with one session never ends with another of its name."""

import signal
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from harness import (
    Fleet,
    planted,
    refusal,
    run,
    run_json,
    wait_for,
    write_table,
    write_training,
)

import bezmap

REPLACED = "'n' now means another session"


def tuning(fleet: Fleet, seed: int) -> tuple[Any, ...]:
    table = planted(60, 40, seed)
    return (*write_training(fleet.folder / f"{seed}.csv", table), *fleet.session("n"))


def replace_session(fleet: Fleet) -> None:
    run("delete", *fleet.session("n"))
    run(*tuning(fleet, 2), "--tolerance", 0.3)


def test_suspended_commands_notice_a_new_session(fleet: Fleet, tmp_path: Path) -> None:
    out, report = tmp_path / "n.bezmap", tmp_path / "n.html"
    tune = fleet.spawn(*tuning(fleet, 1), "--out", out, "--report", report)
    wait_for(lambda: "waiting for workers" in tune.log.read_text())
    run("update", *fleet.session("n"), "--tolerance", 1e-5)
    worker = fleet.worker("--session", "n", "--until-finished", "--threads", 1)
    wait_for(lambda: "solving for" in worker.log.read_text())
    for process in (tune, worker):
        process.send_signal(signal.SIGSTOP)
    fleet.server.kill()
    fleet.server.wait()
    fleet.serve("--workers", 2)
    replace_session(fleet)
    for process in (tune, worker):
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) > 0
        assert REPLACED in process.log.read_text()
    assert not out.exists() and not report.exists()


def test_a_long_query_is_answered_by_one_session(fleet: Fleet, tmp_path: Path) -> None:
    fleet.worker()
    run(*tuning(fleet, 1), "--tolerance", 0.3)
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 40_000)
    path = write_table(tmp_path / "weights.csv", weights)
    # It stalls on its full pipe, between two batches.
    query = fleet.spawn("query", *fleet.session("n"), "--weights", path)
    query.stdout.readline()
    replace_session(fleet)
    assert 0 < len(query.stdout.readlines()) < len(weights)
    assert query.wait() > 0
    assert REPLACED in query.log.read_text()


def test_every_call_holds_to_a_pinned_name(
    fleet: Fleet, tmp_path: Path, connect: Any, pb: Any
) -> None:
    # This one serves the name, and so both sessions.
    fleet.worker("--session", "n")
    run(*tuning(fleet, 1), "--tolerance", 0.3)
    uid = connect(fleet.address).GetSession(pb.GetSessionRequest(name="n")).uid
    pinned = fleet.session(f"n@{uid}")
    assert run_json("status", *pinned)["converged"]
    replace_session(fleet)
    for command in (
        ("export", "--out", tmp_path / "n.bezmap"),
        ("export", "--report", tmp_path / "n.html"),
        ("update", "--pause"),
        ("alias", "live"),
        ("worker",),
        ("delete",),
    ):
        assert REPLACED in refusal(*command, *pinned)
    assert run_json("status", *fleet.session("n"))["converged"]


def test_python_sessions_and_workers_keep_their_identity(fleet: Fleet) -> None:
    client = bezmap.Client(fleet.address)

    def create(name: str) -> bezmap.Session:
        return client.create(name, ["f", "g"], ["x"])

    first = create("n")
    seen = client.session("n")
    seen.status()

    def solve_and_replace(task: bezmap.Task) -> Any:
        client.session("n").delete()
        create("n")
        return task.weight[:1]

    with pytest.raises(bezmap.Error, match=REPLACED):
        first.work(solve_and_replace)
    second = client.session("n")
    assert second.status().samples == 0
    second.work(lambda task: task.weight[:1])
    for old in (first, seen):
        for call in (
            old.status,
            old.wait,
            old.to_bytes,
            old.delete,
            lambda s=old: s([1, 0]),
        ):
            with pytest.raises(bezmap.Error, match=REPLACED):
                call()

    run("alias", "live", *fleet.session("n"))
    live = client.session("live")
    assert live([0.25, 0.75]) == pytest.approx([0.25])
    create("m").work(lambda task: task.weight[1:])
    run("alias", "live", *fleet.session("m"))
    assert live([0.25, 0.75]) == pytest.approx([0.75])
