"""A server, workers and commands as separate processes."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from harness import (
    DIABETES,
    TUNE_DIABETES,
    columns,
    map_content,
    planted,
    refusal,
    run,
    run_csv,
    run_json,
    wait_for,
    write_table,
    write_training,
)


def stored_samples(fleet, name):
    rows = run_csv("status", *fleet.session(name), "--samples")
    return {row["id"]: row for row in rows}


def submit_until_refused(stub, pb, prefix):
    """The ids that the server acknowledged, and the error that ended them."""
    spec = {"custom": {"objectives": ["a", "b"], "outputs": ["x"]}}
    stub.CreateSession(pb.CreateSessionRequest(session={"name": "pairs", "spec": spec}))
    acknowledged = []
    for i in range(200_000):
        sample = {"id": f"{prefix}{i}", "weight": [0.5, 0.5], "solution": [i]}
        try:
            request = pb.SubmitSamplesRequest(session="pairs", samples=[sample])
            stub.SubmitSamples(request, timeout=30)
        except grpc.RpcError as error:
            return acknowledged, error
        acknowledged.append(sample["id"])
    pytest.fail("the server never stopped")


def test_killing_a_worker_and_the_server_loses_nothing(fleet, pb, connect, tmp_path):
    tune = write_training(tmp_path / "data.csv", planted(70, 200, seed=4))
    tune += ("--tolerance", 0.02)
    run(*tune, "--out", tmp_path / "undisturbed.bezmap")
    stub = connect(fleet.address)

    def status():
        return stub.GetSession(pb.GetSessionRequest(name="s")).status

    client = fleet.spawn(*tune, *fleet.session("s"), "--out", tmp_path / "s.bezmap")
    wait_for(lambda: "waiting for workers" in client.log.read_text())
    doomed = fleet.worker("--threads", 2)
    wait_for(lambda: status().samples >= 20 and status().open_tasks > 4)
    doomed.kill()
    survivor = fleet.worker("--threads", 1)
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(submit_until_refused, stub, pb, p) for p in "abcd"]
        try:
            wait_for(lambda: status().samples >= 100)
            before = stored_samples(fleet, "s")
            assert status().stop_reason == 0
        finally:
            fleet.server.kill()
    fleet.server.wait()
    fleet.serve()

    assert client.wait(120) == 0
    assert survivor.poll() is None
    assert before.items() <= stored_samples(fleet, "s").items()
    acknowledged = set(itertools.chain(*(writer.result()[0] for writer in writers)))
    assert acknowledged
    assert acknowledged <= stored_samples(fleet, "pairs").keys()
    undisturbed = map_content(tmp_path / "undisturbed.bezmap")
    assert map_content(tmp_path / "s.bezmap") == undisturbed


def test_a_full_disk_acknowledges_only_what_it_kept(idle_fleet, pb, connect):
    limit = 'trap "" XFSZ; exec prlimit --fsize=400000 "$@"'
    idle_fleet.serve(wrapper=("sh", "-c", limit, "sh"))
    acknowledged, error = submit_until_refused(connect(idle_fleet.address), pb, "a")
    assert "the store failed" in error.details()
    assert acknowledged
    idle_fleet.server.kill()
    idle_fleet.server.wait()
    idle_fleet.serve()
    assert stored_samples(idle_fleet, "pairs").keys() == set(acknowledged)


def test_a_session_answers_as_its_file_does(fleet, diabetes_map, tmp_path):
    remote = fleet.session("d")
    worker = fleet.worker("--session", "d")
    summary = run_json(*TUNE_DIABETES, *remote)
    assert run_json("status", *remote)["selected"] == summary["selected"]
    assert "d: converged" in run("status", "--server", fleet.address)
    query = ("--lambda", 1, "--alpha", 0.5)
    exact = run("query", diabetes_map, *query, "--exact", "--data", DIABETES)
    assert run("query", *remote, *query, "--exact") == exact
    assert run_json("select", *remote, "--rule", "1se", "--alpha", 0.3)["exact"]

    for process in (worker, fleet.server):
        process.terminate()
        assert process.wait(10) == 0
    fleet.serve()
    assert run("query", *remote, *query) == run("query", diabetes_map, *query)
    assert run("predict", *remote, DIABETES) == run("predict", diabetes_map, DIABETES)
    assert run_csv("query", *remote, *query, "--exact")[0]["exact"] == "true"
    assert "differs in tolerance" in refusal(
        *TUNE_DIABETES, *remote, "--tolerance", 0.1
    )
    run("export", *remote, "--out", tmp_path / "d.bezmap")
    assert map_content(tmp_path / "d.bezmap") == map_content(diabetes_map)
    run("delete", *remote)
    assert "there is no session 'd'" in refusal("query", *remote, *query)


def test_data_can_stay_with_the_workers(fleet, tmp_path):
    remote = fleet.session("d")
    client = fleet.spawn(*TUNE_DIABETES, *remote, "--no-upload", "--json")
    other = tmp_path / "other.csv"
    other.write_text(DIABETES.read_text().replace("32.1", "32.2", 1))
    assert "give the file with --data" in refusal("worker", *remote)
    assert "is not the data" in refusal("worker", *remote, "--data", other)
    bystander = fleet.worker()
    wait_for(lambda: "skipping session d" in bystander.log.read_text())
    run("worker", *remote, "--data", DIABETES, "--until-finished")
    assert json.loads(client.communicate(timeout=60)[0])["converged"]


def test_submitted_files_make_a_session(fleet, tmp_path):
    remote = fleet.session("mine")
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    params = write_table(tmp_path / "params.csv", weights)
    submit = ("submit", *remote, "--params", params, "--values")
    short = write_table(tmp_path / "short.csv", weights[:29])
    assert "has 30 rows but" in refusal(*submit, short)
    assert run_json("status", "--server", fleet.address) == {"sessions": []}
    values = write_table(tmp_path / "values.csv", weights[:, :2] ** 2, ["u", "v"])
    assert "Stored 30 samples" in run(*submit, values)
    assert "Stored 0 samples; 30" in run(*submit, values)
    rows = run_csv("query", *remote, "--weight", "0.2,0.3,0.5")
    assert list(rows[0]) == [
        "w.1",
        "w.2",
        "w.3",
        "value.u",
        "value.v",
        "error",
        "exact",
        "far",
    ]
    np.testing.assert_allclose(columns(rows, "value.")[0], [0.04, 0.09], atol=1e-12)
    assert "empty" in refusal("delete", *remote, "--sample", "")
    run("delete", *remote, "--sample", min(stored_samples(fleet, "mine")))
    assert run_json("status", *remote)["samples"] == 29


def test_the_server_guards_its_port_and_its_store(fleet, tmp_path):
    other = tmp_path / "other.db"
    assert "set BEZMAP_TOKEN" in refusal(
        "serve", "--listen", "0.0.0.0:0", "--store", other
    )
    assert not other.exists()
    assert "in use" in refusal("serve", "--listen", fleet.address, "--store", other)
    again = ("serve", "--listen", "127.0.0.1:0", "--store", fleet.store)
    assert "another process" in refusal(*again)
    assert fleet.store.stat().st_mode & 0o077 == 0
