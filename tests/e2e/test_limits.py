"""All that a caller can make the server hold has a limit."""

import contextlib
import hashlib
import json
import socket
import struct
import time
from pathlib import Path

import grpc
import pytest
from google.protobuf import json_format
from harness import PAIRS, attempt, open_connections, run, status_of, wait_for

MEBIBYTE = 1 << 20


@pytest.fixture
def small(idle_fleet):
    """A server that must stay within 512 MB."""
    idle_fleet.serve("--memory", 488)
    create = {"session": {"name": "s", "spec": PAIRS}}
    assert idle_fleet.http("/v1/CreateSession", create)[0] == 200
    yield idle_fleet
    assert status_of(idle_fleet.server, "VmHWM") < 500_000
    run("health", "--server", idle_fleet.address)


def repeated(start, item, megabytes, end):
    return start + item * (megabytes * 10**6 // len(item)) + end


LARGE_BODIES = {
    "deep": ("BatchQuery", b'{"weights":', b"[", 20, b"", "nested more than 32"),
    "numbers": ("BatchQuery", b'{"weights":[', b"0,", 60, b"0]}", "split it"),
    "messages": ("SubmitSamples", b'{"samples":[', b"{},", 60, b"{}]}", "split it"),
    "strings": ("RenewLeases", b'{"taskIds":[', b'"",', 60, b'""]}', "split it"),
    "batch": (
        "BatchQuery",
        b'{"session":"s","weights":[',
        b"0.500000000000000001,",
        60,
        b"0.5]}",
        "weights",
    ),
}


@pytest.mark.parametrize("kind", LARGE_BODIES)
def test_json_is_refused_before_it_takes_the_memory(kind, small):
    method, *parts, cause = LARGE_BODIES[kind]
    code, text = small.http(f"/v1/{method}", repeated(*parts))
    assert code == 400
    assert cause in text
    wait_for(lambda: status_of(small.server, "VmRSS") < 150_000, 5)


@pytest.mark.parametrize(
    ("method", "item", "megabytes", "cause"),
    [
        ("SubmitSamples", b"\x1a\x00", 60, "split it"),
        ("RenewLeases", b"\x1a\x00", 60, "split it"),
        ("Query", b"\xf8\x07\x00", 60, "split it"),
        ("Query", b"\x00", 68, "larger than max"),
    ],
)
def test_so_is_a_message(method, item, megabytes, cause, small):
    with grpc.insecure_channel(small.address, [("grpc.enable_http_proxy", 0)]) as own:
        call = own.unary_unary(f"/bezmap.v1.BezmapService/{method}")
        with pytest.raises(grpc.RpcError, match=cause):
            call(repeated(b"", item, megabytes, b""))


def test_an_upload_is_streamed(small, pb, connect):
    rows, features = MEBIBYTE // 8, 600
    digest = hashlib.sha256()

    def pieces():
        for piece in [
            struct.pack("<3d", 1, rows, features),
            *[bytes(MEBIBYTE)] * (features + 2),
        ]:
            digest.update(piece)
            yield pb.UploadDataRequest(content=piece)

    assert (
        connect(small.address).UploadData(pieces()).data_version == digest.hexdigest()
    )
    assert status_of(small.server, "VmHWM") < 200_000
    assert small.store.stat().st_size > 550 * MEBIBYTE


def test_a_map_file_past_the_memory_is_refused(small, pb, connect):
    pieces = [pb.ImportMapRequest(name="m", content=bytes(MEBIBYTE))] * 200
    with pytest.raises(grpc.RpcError, match="serve --memory"):
        connect(small.address).ImportMap(iter(pieces))


def is_healthy(fleet):
    answers = {
        fleet.http("/healthz")[0] == 200,
        attempt("health", "--local", "--server", fleet.address).returncode == 0,
    }
    return answers.pop() if len(answers) == 1 else None


def test_both_ports_outlive_a_burst_and_health_tells_of_it(idle_fleet):
    idle_fleet.serve(wrapper=("prlimit", "--nofile=1024"))
    held = open_connections(idle_fleet.page, 1100)
    run("status", "--server", idle_fleet.address)
    assert is_healthy(idle_fleet)
    for connection in held:
        connection.close()
    wait_for(lambda: status_of(idle_fleet.server, "Threads") < 100)
    held = open_connections(idle_fleet.address, 1100)
    wait_for(lambda: is_healthy(idle_fleet) is False, 5)
    assert "gRPC" in idle_fleet.http("/healthz")[1]
    for connection in held:
        connection.close()
    wait_for(lambda: is_healthy(idle_fleet))
    run("status", "--server", idle_fleet.address)


def test_slow_clients_are_cut_off(fleet):
    slow = open_connections(fleet.page, 1100)
    head = b"POST /v1/Query HTTP/1.1\r\nHost: localhost\r\n"
    for connection in slow[-2:]:
        connection.sendall(head)
    slow[-1].sendall(b"Content-Type: application/json\r\nContent-Length: 999\r\n\r\n")
    assert fleet.http("/healthz")[0] == 200
    watched = [*slow[-2:], *open_connections(fleet.address, 1)]

    def is_closed(connection):
        connection.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            with contextlib.suppress(ConnectionError):
                if connection is not watched[2]:
                    connection.send(b"x")
                return not connection.recv(1000)
            return True
        return False

    wait_for(lambda: time.sleep(0.5) or all([*map(is_closed, watched)]), 25)
    wait_for(lambda: status_of(fleet.server, "Threads") < 100, 5)
    for connection in slow + watched:
        connection.close()


def test_watchers_past_the_limit_leave_room_for_other_calls(small, pb, connect):
    stub = connect(small.address)
    watches = [stub.WatchSession(pb.WatchSessionRequest(name="s")) for _ in range(600)]
    admitted = 0
    for watch in watches:
        try:
            admitted += next(watch).samples == 0
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE
    assert admitted == 256
    assert stub.GetSession(pb.GetSessionRequest(name="s")).name == "s"


def test_both_ports_are_on_every_address_of_their_host(idle_fleet):
    idle_fleet.address = "localhost:0"
    idle_fleet.serve("--http", "localhost:0")
    for address in (idle_fleet.address, idle_fleet.page):
        port = address.rsplit(":", 1)[1]
        for *_, place in socket.getaddrinfo("localhost", port, type=socket.SOCK_STREAM):
            if place[0] != "::1" or Path("/proc/net/if_inet6").read_text():
                socket.create_connection(place[:2]).close()


def test_json_is_read_as_protobuf_reads_it(fleet, pb):
    spec = PAIRS | {
        "max_samples": "40",
        "seed": 2**63 + 1,
        "tolerance": "1e-2",
        "dataVersion": None,
        "provenance": {
            "labels": {"a": "é\n", "b": ""},
            "createTime": "2020-01-01T00:00:00Z",
        },
    }
    code, text = fleet.http(
        "/v1/CreateSession", {"session": {"name": "s", "spec": spec}}
    )
    assert code == 200, text
    made = json_format.Parse(text, pb.CreateSessionRequest().session).spec
    wanted = json_format.ParseDict(spec, type(made)())
    for field in ("max_samples", "seed", "tolerance"):
        assert getattr(made, field) == getattr(wanted, field)
    assert made.provenance.labels == wanted.provenance.labels
    assert fleet.http("/v1/CreateSession", {"session": json.loads(text)})[0] == 200
    for wrong in (
        {"maxSamples": 1.5},
        {"maxSamples": 2**31},
        {"seed": -1},
        {"builtin": {}},
        {"custom": []},
    ):
        body = {"session": {"name": "t", "spec": PAIRS | wrong}}
        assert "the body is not" in fleet.http("/v1/CreateSession", body)[1]
