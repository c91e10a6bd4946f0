"""Tokens, roles and TLS, on every port."""

import json
import ssl
import subprocess

import grpc
import pytest
from harness import TUNE_DIABETES, refusal, run, run_json, wait_for

TOKENS = """# role token prefix
read r-secret
work w-secret\r
Admin a-secret
admin p-secret shop-
"""
READING = {
    *(
        "BatchQuery",
        "ExportMap",
        "FindTradeOff",
        "GetSession",
        "GetView",
        "ListAliases",
    ),
    *("ListSamples", "ListSessions", "Predict", "Query", "SelectModel"),
    *("CrossValidate", "ExportModel", "Score"),
    *("StreamQueries", "WatchSession"),
}
WORKING = {"DownloadData", "FailTasks", "LeaseTasks", "RenewLeases", "SubmitSamples"}
DENIED = {grpc.StatusCode.UNAUTHENTICATED: 401, grpc.StatusCode.PERMISSION_DENIED: 403}


@pytest.fixture
def guarded(idle_fleet, monkeypatch, tmp_path):
    (tmp_path / "tokens").write_text(TOKENS)
    monkeypatch.setenv("BEZMAP_TOKENS_FILE", str(tmp_path / "tokens"))
    monkeypatch.setenv("BEZMAP_TOKEN", "for-commands-only")
    monkeypatch.setenv("SPDLOG_LEVEL", "trace")
    idle_fleet.serve()
    yield idle_fleet
    assert "secret" not in idle_fleet.server.log.read_text()


def denial(stub, method, request, token):
    """401 or 403 if the call is denied, and otherwise None."""
    call = getattr(stub, method.name)
    streams = (grpc.StreamUnaryMultiCallable, grpc.StreamStreamMultiCallable)
    metadata = [("authorization", f"Bearer {token}")] if token else []
    try:
        result = call(
            iter([request]) if isinstance(call, streams) else request, metadata=metadata
        )
        if hasattr(result, "__next__"):
            list(result)
    except grpc.RpcError as error:
        return DENIED.get(error.code())
    return None


def test_every_call_on_both_ports_needs_its_role(guarded, pb, connect):
    stub = connect(guarded.address)
    for method in pb.DESCRIPTOR.services_by_name["BezmapService"].methods:
        expected = {
            "": 401,
            "wrong": 401,
            "for-commands-only": 401,
            "r-secret": None if method.name in READING else 403,
            "w-secret": None if method.name in READING | WORKING else 403,
            "a-secret": None,
        }
        request = getattr(pb, method.input_type.name)()
        for token, code in expected.items():
            assert denial(stub, method, request, token) == code, (method.name, token)
            if isinstance(getattr(stub, method.name), grpc.UnaryUnaryMultiCallable):
                status, _ = guarded.http(
                    f"/v1/{method.name}", {}, Authorization=f"Bearer {token}"
                )
                assert (status if status in (401, 403) else None) == code, method.name
    assert guarded.http("/metrics")[0] == 401
    assert guarded.http("/metrics", Authorization="Bearer r-secret")[0] == 200
    assert guarded.http("/healthz")[0] == 200
    run("health", "--server", guarded.address)


def test_a_prefix_holds_in_every_call_that_names_a_session(
    guarded, pb, connect, monkeypatch
):
    stub = connect(guarded.address)
    for method in pb.DESCRIPTOR.services_by_name["BezmapService"].methods:
        fields = method.input_type.fields_by_name
        named = {name: "other" for name in ("name", "session") if name in fields}
        if not named:
            assert method.name in ("ListSessions", "ListAliases", "UploadData")
            continue
        if method.name == "CreateSession":
            named = {"session": {"name": "other"}}
        named |= {"worker": "w"} if "worker" in fields else {}
        request = getattr(pb, method.input_type.name)(**named)
        assert denial(stub, method, request, "p-secret") == 403, method.name

    monkeypatch.setenv("BEZMAP_TOKEN", "a-secret")
    hidden = guarded.spawn(*TUNE_DIABETES, *guarded.session("other"))
    wait_for(lambda: "waiting for workers" in hidden.log.read_text())
    monkeypatch.setenv("BEZMAP_TOKEN", "p-secret")
    guarded.worker()
    run(*TUNE_DIABETES, *guarded.session("shop-1"))
    server = ("--server", guarded.address)
    assert [s["session"] for s in run_json("status", *server)["sessions"]] == ["shop-1"]
    assert "other" not in guarded.http("/metrics", Authorization="Bearer p-secret")[1]
    assert "only for names" in refusal("alias", "shop-x", *guarded.session("other"))
    monkeypatch.setenv("BEZMAP_TOKEN", "r-secret")
    assert run_json("status", *guarded.session("other"))["samples"] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("# none", "no token in it"),
        ("secret admin", "line 1 is not ROLE"),
    ],
)
def test_a_broken_token_file_stops_the_server(text, cause, tmp_path, monkeypatch):
    (tmp_path / "tokens").write_text(text)
    monkeypatch.setenv("BEZMAP_TOKENS_FILE", str(tmp_path / "tokens"))
    message = refusal("serve", "--listen", "127.0.0.1:0", "--store", tmp_path / "s.db")
    assert cause in message
    assert "secret" not in message.replace(str(tmp_path), "")


def test_a_token_leaves_loopback_in_plain_text_only_on_request(fleet, monkeypatch):
    monkeypatch.setenv("BEZMAP_TOKEN", "secret")
    # This reaches the same server, by a name that is not loopback's.
    status = ("status", "--server", fleet.address.replace("127.0.0.1", "0.0.0.0"))
    assert "in plain text" in refusal(*status)
    assert run_json(*status, "--allow-plaintext") == {"sessions": []}


def test_a_password_is_never_repeated(tmp_path):
    for uri in (
        f"postgresql://me:secret@/db?host={tmp_path}",
        "postgresql://me:x@secret%zz@/db",
    ):
        message = refusal("serve", "--listen", "127.0.0.1:0", "--store", uri)
        assert "PostgreSQL" in message
        assert "secret" not in message


def certify(folder, name, signer=None):
    """Makes NAME.crt and NAME.key, and returns them as flags."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-nodes",
        "-subj",
        f"/CN={name}",
    ]
    command += [
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-out",
        certificate,
        "-keyout",
        key,
    ]
    if signer:
        command += ["-CA", folder / f"{signer}.crt", "-CAkey", folder / f"{signer}.key"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1"]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    else:
        command += ["-addext", "keyUsage=keyCertSign"]
    subprocess.run(command, check=True, capture_output=True)
    return ("--tls-cert", certificate, "--tls-key", key)


@pytest.mark.parametrize("mutual", [False, True])
def test_tls_guards_both_ports(mutual, idle_fleet, tmp_path):
    for authority in ("ca", "stranger"):
        certify(tmp_path, authority)
    demand = ("--tls-client-ca", tmp_path / "ca.crt") * mutual
    idle_fleet.serve(*certify(tmp_path, "server", "ca"), *demand)
    status = ("status", "--server", idle_fleet.address)
    trust = ("--tls-ca", tmp_path / "ca.crt")
    good, bad = certify(tmp_path, "good", "ca"), certify(tmp_path, "bad", "stranger")
    for flags in [(), ("--tls",), ("--tls-ca", tmp_path / "stranger.crt", *good)]:
        assert "unavailable" in refusal(*status, *flags)
    for flags, admitted in [((), not mutual), (bad, not mutual), (good, True)]:
        if admitted:
            assert run_json(*status, *trust, *flags) == {"sessions": []}
        else:
            assert "unavailable" in refusal(*status, *trust, *flags)
        context = ssl.create_default_context(cafile=tmp_path / "ca.crt")
        if flags:
            context.load_cert_chain(flags[1], flags[3])
        code, text = idle_fleet.http("/v1/ListSessions", {}, context)
        assert code == (200 if admitted else 401)
        assert ("sessions" in json.loads(text)) == admitted
    assert (
        f'"{idle_fleet.address}","tls":true' in idle_fleet.http("/", None, context)[1]
    )
    idle_fleet.worker(*trust, *good)
    assert run_json(*TUNE_DIABETES, *idle_fleet.session("s"), *trust, *good)[
        "converged"
    ]
