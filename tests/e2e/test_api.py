"""The gRPC API, from clients that know only the .proto files and the docs."""

import json
import re
import subprocess

import grpc
import numpy as np
import pytest
from harness import ROOT, find_program, planted, run, run_json, wait_for, write_training


def create(stub, pb, **custom):
    session = {"name": "s", "spec": {"custom": custom}}
    return stub.CreateSession(pb.CreateSessionRequest(session=session))


def test_a_worker_of_ones_own_gets_exact_zeros_and_a_selection(fleet, pb, connect):
    """The lasso on orthonormal columns, whose solution is a soft threshold."""
    stub, target = connect(fleet.address), np.array([1.0, -0.5, 0.2])

    def solve(weight):
        return np.sign(target) * np.maximum(abs(target) - weight[1] / weight[0], 0)

    penalties = {"terms": [{"kind": "KIND_L1"}]}
    names = {"objectives": ["loss", "l1"], "outputs": ["a", "b", "c"]}
    create(stub, pb, **names, penalties=penalties, lambda_max=[1])
    ask = pb.LeaseTasksRequest(session="s", worker="w", max_tasks=50, wait_seconds=0.05)
    while not (lease := stub.LeaseTasks(ask)).finished:
        request = pb.SubmitSamplesRequest(session="s")
        for task in lease.tasks:
            beta = solve(task.weight)
            loss = 1 + (beta[0] - 0.9) ** 2
            request.samples.add(
                id=task.id,
                weight=task.weight,
                solution=beta,
                gradient=beta - target,
                fold_losses=[loss - 0.09, loss + 0.09],
            )
        stub.SubmitSamples(request)

    (status,) = stub.WatchSession(pb.WatchSessionRequest(name="s"))
    assert status.converged
    assert status.selected.min.solution[0] == pytest.approx(0.9, abs=0.005)
    assert status.selected.one_se.solution[0] == pytest.approx(0.6, abs=0.01)
    batches = [
        pb.BatchQueryRequest(session="s", weights=[1 - w, w]) for w in (0.1, 0.3)
    ]
    for batch, table in zip(batches, stub.StreamQueries(iter(batches)), strict=True):
        row = dict(zip(table.columns, table.values, strict=True))
        answer = [row["coef.a"], row["coef.b"], row["coef.c"]]
        np.testing.assert_allclose(answer, solve(batch.weights), rtol=1e-9, atol=0)


def test_a_sample_that_is_no_minimum_by_its_own_gradient_is_refused(
    fleet, pb, connect, tmp_path
):
    stub, table = connect(fleet.address), planted(60, 5, 1)
    tune = (*write_training(tmp_path / "data.csv", table), "--penalty", "ridge")
    tuner = fleet.spawn(*tune, *fleet.session("s"))
    wait_for(lambda: stub.ListSessions(pb.ListSessionsRequest()).sessions)
    version = stub.GetSession(pb.GetSessionRequest(name="s")).spec.data_version
    task = stub.LeaseTasks(pb.LeaseTasksRequest(session="s", worker="w")).tasks[0]
    standard = (table - table.mean(0)) / table.std(0)
    x, y = standard[:, :-1], standard[:, -1]
    ridge = task.weight[1] / task.weight[0] + 1e-6
    right = np.linalg.solve(x.T @ x / 60 + ridge * np.eye(5), x.T @ y / 60)

    def submit(name, beta, gradient_at, penalty_at):
        misses = x @ gradient_at - y
        sample = {
            "id": name,
            "weight": task.weight,
            "solution": beta,
            "gradient": x.T @ misses / 60,
            "objectives": [misses @ misses / 120, penalty_at @ penalty_at / 2],
            "intercept": 0,
        }
        return stub.SubmitSamples(
            pb.SubmitSamplesRequest(session="s", data_version=version, samples=[sample])
        )

    for name in (task.id, "unrequested"):
        for wrong in (2 * right + 0.1, 1.1 * right):
            for gradient_at in (right, wrong):
                with pytest.raises(grpc.RpcError, match="not a minimum"):
                    submit(name, wrong, gradient_at, wrong)
        with pytest.raises(grpc.RpcError, match="the solution's l2 is"):
            submit(name, right, right, 2 * right)
    assert submit("unrequested", right, right, right).stored == 1
    fleet.worker()
    assert tuner.wait(60) == 0
    assert (
        run_json("status", *fleet.session("s"))["selected"]
        == run_json(*tune)["selected"]
    )


def test_wide_samples_come_back_bit_for_bit(fleet, pb, connect):
    stub = connect(fleet.address)
    create(stub, pb, objectives=["a", "b"], outputs=[f"x{j}" for j in range(60_000)])
    solutions = {
        str(i): list(0.1 + 1e-12 * np.arange(i, i + 60_000)) for i in range(12)
    }
    request = pb.SubmitSamplesRequest(session="s", await_refit=True)
    for i, (name, solution) in enumerate(solutions.items()):
        request.samples.add(id=name, weight=[i / 16, 1 - i / 16], solution=solution)
    stub.SubmitSamples(request)
    fleet.server.terminate()
    fleet.server.wait()
    fleet.serve()
    stub, found, token = connect(fleet.address), {}, ""
    while token or not found:
        page = stub.ListSamples(pb.ListSamplesRequest(session="s", page_token=token))
        found.update({sample.id: list(sample.solution) for sample in page.samples})
        token = page.next_page_token
    assert found == solutions


def test_the_health_service_says_serving(fleet):
    with grpc.insecure_channel(
        fleet.address, [("grpc.enable_http_proxy", 0)]
    ) as channel:
        # Field 1, the status, is 1: SERVING.
        assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"


def test_the_grpcurl_commands_in_the_docs_work(fleet):
    find_program("grpcurl")
    page = (ROOT / "docs/custom-problems.md").read_text()
    blocks = re.findall(r"```sh\n(grpcurl.*?)```", page, re.DOTALL)
    assert len(blocks) == 3
    for block in blocks:
        script = block.replace("127.0.0.1:50051", fleet.address)
        done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["answer"]["solution"] == pytest.approx([0.25, 0.5])
    assert "demo" in run("status", "--server", fleet.address)
