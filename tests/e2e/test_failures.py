"""Clocks, workers and servers that fail, and calls that are repeated."""

import glob
import json
import os
import shutil
import signal
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from harness import (
    ROOT,
    TUNE_DIABETES,
    lacking,
    planted,
    refusal,
    run,
    run_json,
    wait_for,
    write_training,
)

CUSTOM = {"custom": {"objectives": ["a", "b"], "outputs": ["x"]}}


def create(stub, pb, name="s"):
    stub.CreateSession(pb.CreateSessionRequest(session={"name": name, "spec": CUSTOM}))


def lease(stub, pb, worker, **fields):
    fields = {"session": "s", "max_tasks": 999} | fields
    return stub.LeaseTasks(pb.LeaseTasksRequest(worker=worker, **fields)).tasks


def test_tune_waits_for_a_server_that_dies_during_its_upload(fleet, tmp_path):
    tune = write_training(tmp_path / "d.csv", planted(100_000, 20, seed=1).round(2))
    process = fleet.spawn(*tune, *fleet.session("s"))
    folder = f"/proc/{fleet.server.pid}/fd"
    # The upload's file joins that of the store's reserve.
    wait_for(
        lambda: (
            sum(".bezmap-" in os.path.realpath(fd) for fd in glob.glob(f"{folder}/*"))
            > 1
        )
    )
    fleet.server.kill()
    wait_for(lambda: "waiting" in process.log.read_text())
    fleet.serve("--workers", 2)
    assert process.wait(60) == 0, process.log.read_text()


def test_an_exact_query_waits_for_a_worker_that_is_busy_elsewhere(
    idle_fleet, pb, connect
):
    idle_fleet.serve()
    stub = connect(idle_fleet.address)
    for name in "ab":
        tune = idle_fleet.spawn(
            *TUNE_DIABETES, *idle_fleet.session(name), "--no-upload"
        )
        wait_for(lambda log=tune.log: "waiting for workers" in log.read_text())
    ids = [task.id for task in lease(stub, pb, "w", session="", preferred_session="a")]
    renewal = pb.RenewLeasesRequest(session="a", worker="w", task_ids=ids)
    for _ in range(10):
        assert not stub.RenewLeases(renewal).lost_task_ids
        time.sleep(0.2)
    query = pb.QueryRequest(session="b", weight=[0.8, 0.1, 0.1], exact=True)
    with pytest.raises(grpc.RpcError) as failure:
        stub.Query(query, timeout=0.3)
    assert failure.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    with pytest.raises(grpc.RpcError, match="none is there"):
        stub.Query(query, timeout=20)


def test_an_exact_answer_may_have_passed_through_floats(fleet, pb, connect):
    stub = connect(fleet.address)
    create(stub, pb)
    stub.UpdateSession(pb.UpdateSessionRequest(name="s", paused=True))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(lease, stub, pb, "w", wait_seconds=20)
        wait_for(lambda: run_json("status", *fleet.session("s"))["workers"])
        answer = stub.Query.future(
            pb.QueryRequest(session="s", weight=[0.3, 0.7], exact=True), timeout=20
        )
        (task,) = waiting.result()

    def submit(weight):
        sample = {"id": task.id, "weight": weight, "solution": [5]}
        stub.SubmitSamples(pb.SubmitSamplesRequest(session="s", samples=[sample]))

    with pytest.raises(grpc.RpcError, match="not the weight"):
        submit([0.4, 0.6])
    submit(np.float32(task.weight).tolist())
    assert answer.result().answer.solution == [5]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_lease_ends_in_time_whatever_the_clock_does(restarts, idle_fleet, tmp_path):
    library = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1") or lacking(
        "libfaketime"
    )
    offset = tmp_path / "offset"
    offset.write_text("+0")
    environment = os.environ | {
        "LD_PRELOAD": library[0],
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }

    def call(method, **body):
        code, text = idle_fleet.http(f"/v1/{method}", body)
        assert code == 200, text
        return json.loads(text)

    def take(worker):
        return {
            task["id"]
            for task in call("LeaseTasks", session="s", worker=worker)["tasks"]
        }

    idle_fleet.serve(env=environment)
    before = call("CreateSession", session={"name": "s", "spec": CUSTOM})["createTime"]
    lost = take("dead")
    (tmp_path / "next").write_text("-1h")
    (tmp_path / "next").replace(offset)
    if restarts:
        idle_fleet.server.kill()
        idle_fleet.server.wait()
        idle_fleet.serve(env=environment)
    assert (
        call("CreateSession", session={"name": "t", "spec": CUSTOM})["createTime"]
        < before
    )
    wait_for(lambda: time.sleep(0.1) or take("alive") == lost, 10)


def test_a_stalled_session_says_why(fleet, pb, connect):
    stub = connect(fleet.address)
    create(stub, pb, "lonely")
    create(stub, pb)

    def says(name, cause):
        notice = stub.GetSession(pb.GetSessionRequest(name=name)).status.notice
        return cause in notice and f"{name}: {notice}" in fleet.server.log.read_text()

    def dies():
        lease(stub, pb, f"w{time.monotonic()}")
        time.sleep(0.2)
        return says("s", "keep dying")

    wait_for(dies)
    wait_for(lambda: says("lonely", "waiting for a worker"))


def test_repeating_an_import_or_a_deletion_changes_nothing(
    fleet, pb, connect, diabetes_map, tmp_path
):
    stub = connect(fleet.address)

    def send(path):
        return stub.ImportMap(
            iter([pb.ImportMapRequest(name="m", content=path.read_bytes())])
        )

    assert send(diabetes_map).uid == send(diabetes_map).uid
    run(*TUNE_DIABETES, "--folds=5", "--out", tmp_path / "other.bezmap")
    with pytest.raises(grpc.RpcError, match="ALREADY_EXISTS"):
        send(tmp_path / "other.bezmap")
    stub.DeleteSession(pb.DeleteSessionRequest(name="m"))
    with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
        stub.DeleteSession(pb.DeleteSessionRequest(name="m"))


def test_a_session_that_missed_its_deadline_is_there_when_asked_again(
    fleet, pb, connect
):
    stub = connect(fleet.address)
    table = planted(3000, 150, seed=2).T
    content = np.r_[1, 3000, 150, table.ravel(), np.arange(3000) % 10].tobytes()
    version = stub.UploadData(
        iter([pb.UploadDataRequest(content=content)])
    ).data_version
    problem = {
        "family": "FAMILY_HUBER",
        "features": [f"x{j}" for j in range(150)],
        "penalties": {"terms": [{"kind": "KIND_L1"}]},
    }
    request = pb.CreateSessionRequest(
        session={"name": "s", "spec": {"data_version": version, "builtin": problem}}
    )

    def succeeds():
        try:
            return stub.CreateSession(request, timeout=0.2)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.DEADLINE_EXCEEDED, error
            return None

    assert wait_for(succeeds).spec.builtin.summary.lambda_max[0] > 0


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_worker_ends_with_its_session_though_the_server_stops(ending, fleet):
    worker = fleet.worker("--session", "s", "--until-finished")
    run(*TUNE_DIABETES, *fleet.session("s"))
    fleet.server.send_signal(ending)
    assert worker.wait(20) == 0


@pytest.mark.parametrize("megabytes", [130, 160, 200, 260, 330])
def test_a_tune_that_lacks_memory_or_threads_ends(megabytes, idle_fleet):
    limit = ("prlimit", f"--as={megabytes << 20}")
    process = idle_fleet.spawn(*TUNE_DIABETES, "--threads", 8, wrapper=limit)
    assert process.wait(60) == 0 or process.log.read_text()
    assert "terminate called" not in process.log.read_text()


def test_the_deployments_certificate_and_health_check_work(idle_fleet, tmp_path):
    script = shutil.copy(ROOT / "deploy/kubernetes/make-secrets", tmp_path)
    subprocess.run([script], env=os.environ | {"BEZMAP_STORE": "unused"}, check=True)
    ca, certificate, key = (
        tmp_path / "secrets" / name for name in ("ca.crt", "tls.crt", "tls.key")
    )
    subprocess.run(
        ["openssl", "verify", "-x509_strict", "-CAfile", ca, certificate], check=True
    )
    idle_fleet.serve("--tls-cert", certificate, "--tls-key", key, "--tls-client-ca", ca)
    context = ssl.create_default_context(cafile=ca)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    assert idle_fleet.http("/healthz", context=context)[0] == 200
    check = json.loads(
        (ROOT / "Dockerfile").read_text().split("--timeout=5s CMD")[1].split("\n")[0]
    )
    run(*check[1:], "--server", idle_fleet.address)
    idle_fleet.server.send_signal(signal.SIGSTOP)
    assert "no server here answers" in refusal(
        *check[1:], "--server", idle_fleet.address
    )
