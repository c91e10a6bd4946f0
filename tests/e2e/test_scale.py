"""Costs follow what is in use, and not what is stored. `./dev soak` prints times."""

import os
import re
import statistics
import time
from pathlib import Path

import numpy as np
import pytest
from harness import wait_for

LONG = bool(os.environ.get("BEZMAP_LONG"))
SPEC = {
    "custom": {"objectives": ["a", "b"], "outputs": list("wxyz"), "fit": {"degree": 2}}
}


def reading(process, file, name):
    return int(
        re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{process.pid}/{file}").read_text())[
            1
        ]
    )


def fill(stub, pb, names, count):
    request = pb.SubmitSamplesRequest(await_refit=True)
    for w in np.linspace(0, 1, count):
        request.samples.add(weight=[w, 1 - w], solution=[w, w * w, 1, 2])
    for request.session in names:
        stub.CreateSession(
            pb.CreateSessionRequest(session={"name": request.session, "spec": SPEC})
        )
        stub.SubmitSamples(request)


def restart(fleet, connect, *flags):
    fleet.server.kill()
    fleet.server.wait()
    fleet.address = "127.0.0.1:0"
    fleet.serve(*flags)
    return connect(fleet.address)


def test_a_request_reads_no_more_at_100000_samples_than_at_100(fleet, pb, connect):
    stub = connect(fleet.address)
    fill(stub, pb, ["small"], 100)
    fill(stub, pb, ["large"], 100_000)
    read = {}
    for name in ("small", "large"):
        # After a kill, SQLite would read its log again.
        fleet.server.terminate()
        fleet.server.wait()
        stub = restart(fleet, connect)
        # A default page would hold more samples of one session than of the other.
        first = pb.ListSamplesRequest(session=name, page_size=1)
        old = stub.ListSamples(first).samples[0]

        def requests(name=name, old=old, stub=stub):
            stub.SubmitSamples(pb.SubmitSamplesRequest(session=name, samples=[old]))
            stub.Query(pb.QueryRequest(session=name, weight=[0.5, 0.5]))
            stub.GetSession(pb.GetSessionRequest(name=name))
            stub.LeaseTasks(pb.LeaseTasksRequest(session=name, worker="w"))
            stub.ListSamples(
                pb.ListSamplesRequest(session=name, page_token="8", page_size=10)
            )

        seconds = []
        for _ in range(200 if LONG else 1):
            start = time.perf_counter()
            requests()
            seconds.append(time.perf_counter() - start)
        read[name] = reading(fleet.server, "io", "rchar")
        print(f"{name}: {1e3 * statistics.median(seconds):.2f} ms for five calls")
    # The samples alone are over 10 MB.
    assert read["large"] < read["small"] + 1_000_000


@pytest.mark.parametrize("sessions", [100, 1000, 10_000] if LONG else [30])
def test_a_restart_loads_only_the_sessions_in_use(sessions, fleet, pb, connect):
    def loaded():
        return int(
            re.search(r"\nbezmap_loaded_sessions (\d+)", fleet.http("/metrics")[1])[1]
        )

    def query(name):
        answer = stub.Query(pb.QueryRequest(session=name, weight=[0.5, 0.5])).answer
        assert answer.solution == pytest.approx([0.5, 0.25, 1, 2])

    def megabytes():
        return f"{reading(fleet.server, 'status', 'VmRSS') / 1024:.0f} MB"

    names, begin = [f"s{i}" for i in range(sessions)], time.perf_counter()
    fill(connect(fleet.address), pb, names, 1000)
    start = time.perf_counter()
    stub = restart(fleet, connect, "--idle-seconds", 5 if LONG else 1)
    query(names[-1])
    print(f"\n{sessions} sessions of 1,000 samples, stored in {start - begin:.1f} s")
    print(
        f"answered {time.perf_counter() - start:.3f} s after a kill, at {megabytes()}"
    )
    assert loaded() <= 1
    for name in names:
        query(name)
    print(f"after a query of each: {megabytes()}")
    wait_for(lambda: loaded() == 0)
    print(f"idle again: {megabytes()}")
