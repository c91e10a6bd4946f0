"""What an operator does with a running server."""

import json
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from harness import DIABETES, TUNE_DIABETES, Fleet, refusal, run, run_json, wait_for
from postgres import Postgres
from prometheus_client.parser import text_string_to_metric_families

POINT = ("--lambda", 1, "--alpha", 0.5)
PAIRS = {"custom": {"objectives": ["a", "b"], "outputs": ["x"]}}


def metrics(fleet):
    families = text_string_to_metric_families(fleet.http("/metrics")[1])
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_and_logs_follow_a_session(idle_fleet, pb, connect):
    fleet = idle_fleet
    fleet.serve("--log-json")
    tune = fleet.spawn(*TUNE_DIABETES, *fleet.session("s"), "--json")
    wait_for(lambda: metrics(fleet)[("bezmap_queue_depth",)] == 8)
    stub = connect(fleet.address)
    (task,) = stub.LeaseTasks(pb.LeaseTasksRequest(worker="gone")).tasks
    stub.FailTasks(pb.FailTasksRequest(session="s", worker="x", reason='"\n\x1b'))
    fleet.worker()
    summary = json.loads(tune.communicate(timeout=60)[0])
    found = metrics(fleet)
    assert found[("bezmap_queue_depth",)] == 0
    assert found[("bezmap_lease_expiries_total",)] == 1
    assert found["bezmap_map_error", "s"] == pytest.approx(summary["error"], rel=1e-15)
    assert found["bezmap_call_seconds_count", "OK", "FailTasks"] == 1
    entries = [json.loads(line) for line in fleet.server.log.read_text().splitlines()]
    assert {"info", "warning"} == {entry["level"] for entry in entries}


def test_retraining_behind_an_alias(idle_fleet):
    fleet = idle_fleet
    fleet.serve("--workers", 2)
    server = ("--server", fleet.address)
    run(*TUNE_DIABETES, *fleet.session("v1"))
    run("alias", "live", *fleet.session("v1"))
    old = run("query", *fleet.session("v1"), *POINT)

    assert not run_json(*TUNE_DIABETES, *fleet.session("v2"), "--max-samples", 40)[
        "converged"
    ]
    assert "v2 once it converges" in run("alias", "live", *fleet.session("v2"))
    run(
        "update",
        *fleet.session("v2"),
        "--pause",
        "--max-samples",
        5000,
        "--tolerance",
        0.005,
    )
    wait_for(lambda: run_json("status", *fleet.session("v2"))["open_tasks"] > 0)
    assert "v2: paused" in run("status", *server)
    assert run("query", *fleet.session("live"), *POINT) == old
    run("update", *fleet.session("v2"), "--resume")
    summary = run_json(*TUNE_DIABETES, *fleet.session("v2"), "--max-samples", 40)
    assert summary["converged"]
    assert summary["error"] <= summary["tolerance"] == 0.005
    assert run_json("status", *fleet.session("live"))["session"] == "v2"
    assert run("query", *fleet.session("live"), *POINT, "--exact", "--data", DIABETES)

    assert run("alias", "live", "--back", *server) == "live -> v1, before that v2\n"
    assert run("query", *fleet.session("live"), *POINT) == old
    run("alias", "live", "--delete", *server)
    assert run("alias", *server) == ""


def test_a_backup_moves_between_both_kinds_of_store(idle_fleet, tmp_path):
    def contents(fleet):
        live = fleet.session("live")
        exact = run("query", *live, *POINT, "--exact")
        return exact, run("query", *live, *POINT), run("status", *live, "--samples")

    def serve(fleet):
        fleet.serve("--workers", 1)
        wait_for(lambda: run_json("status", *fleet.session("s"))["workers"])
        return fleet

    idle_fleet.serve("--workers", 1)
    run(*TUNE_DIABETES, *idle_fleet.session("s"))
    run("alias", "live", *idle_fleet.session("s"))
    expected = contents(idle_fleet)
    run("backup", "--store", idle_fleet.store, "--out", tmp_path / "one")
    assert "exists" in refusal(
        "backup", "--store", idle_fleet.store, "--out", tmp_path / "one"
    )
    assert "another process" in refusal(
        "restore", tmp_path / "one", "--store", idle_fleet.store
    )
    assert "No such file" in refusal(
        "backup", "--store", tmp_path / "no", "--out", tmp_path / "b"
    )
    with Postgres() as database:
        stores = [database.uri + "postgres", tmp_path / "last.db"]
        for backup, store in zip(["one", "two"], stores, strict=True):
            run("restore", tmp_path / backup, "--store", store)
            assert "already holds" in refusal(
                "restore", tmp_path / backup, "--store", store
            )
            idle_fleet.store, idle_fleet.address = store, "127.0.0.1:0"
            assert contents(serve(idle_fleet)) == expected
            run(
                "backup",
                "--store",
                store,
                "--out",
                tmp_path / ("two" if backup == "one" else "end"),
            )
    assert not list(tmp_path.glob("*.tmp*"))


def test_replicas_share_workers_and_outlast_their_database(tmp_path):
    with Postgres() as database:
        folders = [tmp_path / name for name in "ab"]
        one, other = (Fleet(folder, database.uri + "postgres") for folder in folders)
        try:
            for fleet in (one, other):
                fleet.folder.mkdir()
                fleet.serve()
            other.worker()
            run(*TUNE_DIABETES, *one.session("s"))
            wait_for(lambda: run_json("status", *one.session("s"))["workers"])
            assert "true" in run("query", *one.session("s"), *POINT, "--exact")
            body = {"session": "s", "lambda": 1, "alpha": 0.5}
            before = other.http("/v1/Query", body)
            database.crash()
            assert other.http("/v1/Query", body) == before
            assert "the store failed" in refusal("status", "--server", one.address)
            database.start()
            run("delete", *one.session("s"))
            assert other.http("/v1/Query", body)[0] == 404
        finally:
            one.close()
            other.close()


def test_32_writers_and_a_polling_page_meet_no_errors(fleet, pb, connect):
    stub = connect(fleet.address)
    stub.CreateSession(pb.CreateSessionRequest(session={"name": "s", "spec": PAIRS}))

    def write(writer):
        for i in range(20):
            w = (writer * 20 + i) / 640
            sample = {"weight": [w, 1 - w], "solution": [w * w]}
            request = pb.SubmitSamplesRequest(session="s", samples=[sample])
            assert stub.SubmitSamples(request).stored == 1

    with ThreadPoolExecutor(32) as pool:
        writers = [pool.submit(write, writer) for writer in range(32)]
        while not all(writer.done() for writer in writers):
            assert fleet.http("/v1/ListSessions", {})[0] == 200
            code, text = fleet.http("/v1/GetView", {"session": "s", "resolution": 9})
            assert code == 200 or "has no map yet" in text
    assert [writer.result() for writer in writers] == [None] * 32
    assert run_json("status", *fleet.session("s"))["samples"] == 640


def test_a_wrong_sample_is_found_by_its_residual(fleet, pb, connect):
    stub = connect(fleet.address)
    stub.CreateSession(pb.CreateSessionRequest(session={"name": "s", "spec": PAIRS}))
    request = pb.SubmitSamplesRequest(session="s", await_refit=True)
    for i, w in enumerate(np.linspace(0, 1, 9)):
        miss = 5 * (i == 4)
        request.samples.add(
            id=f"n{i}", weight=[w, 1 - w], solution=[w + miss], residual=miss
        )
    stub.SubmitSamples(request)
    assert "\nn4,unrequested,5," in run("status", *fleet.session("s"), "--samples")
    run("delete", *fleet.session("s"), "--sample", "n4")
    stub.SubmitSamples(pb.SubmitSamplesRequest(session="s", await_refit=True))
    answer = stub.Query(pb.QueryRequest(session="s", weight=[0.5, 0.5])).answer
    assert answer.solution[0] == pytest.approx(0.5)


def test_what_is_past_a_limit_is_refused_by_its_size(fleet, pb, connect):
    stub = connect(fleet.address)

    def create(name="big", **custom):
        spec = {"custom": PAIRS["custom"] | custom}
        return stub.CreateSession(
            pb.CreateSessionRequest(session={"name": name, "spec": spec})
        )

    def endless_upload():
        yield pb.UploadDataRequest(content=struct.pack("<6d", 1, 1e6, 1e4, 0, 0, 0))
        # The refusal must not wait for the rest.
        time.sleep(30)

    def names(count):
        return [str(i) for i in range(count)]

    create("s", outputs=names(100_000))
    batch = pb.BatchQueryRequest(session="s", weights=[0.5] * 2000)
    for call, cause in [
        (lambda: create(objectives=names(65)), "2 to 64 objectives"),
        (lambda: create(outputs=names(200_001)), "1 to 200000 outputs"),
        (lambda: create(fit={"degree": 41}), "40"),
        (lambda: create(objectives=names(64), fit={"degree": 30}), "control points"),
        (lambda: stub.BatchQuery(batch), "the limit is 79"),
        (lambda: stub.UploadData(endless_upload(), timeout=20), "larger than 8 GiB"),
    ]:
        with pytest.raises(grpc.RpcError) as failure:
            call()
        assert failure.value.code() == grpc.StatusCode.INVALID_ARGUMENT
        assert cause in failure.value.details()


def test_a_query_past_its_deadline_withdraws_its_task(fleet, pb, connect):
    stub = connect(fleet.address)
    stub.CreateSession(pb.CreateSessionRequest(session={"name": "s", "spec": PAIRS}))
    stub.LeaseTasks(pb.LeaseTasksRequest(session="s", worker="busy", max_tasks=99))
    with pytest.raises(grpc.RpcError) as failure:
        stub.Query(
            pb.QueryRequest(session="s", weight=[0.3, 0.7], exact=True), timeout=0.2
        )
    assert failure.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    wait_for(
        lambda: ("bezmap_call_seconds_count", "CANCELLED", "Query") in metrics(fleet)
    )
    lease = stub.LeaseTasks(pb.LeaseTasksRequest(session="s", worker="w"))
    assert not any(task.id.startswith("exact:") for task in lease.tasks)
