"""The API as JSON."""

import base64
import json
import socket

import numpy as np
import pytest
from harness import DIABETES, TUNE_DIABETES, columns, read_table, run, run_csv, run_json


def call(fleet, method, **body):
    code, text = fleet.http(f"/v1/{method}", body)
    assert code == 200, text
    return json.loads(text)


def test_json_gives_what_the_commands_do(fleet):
    fleet.worker()
    remote = fleet.session("d")
    summary = run_json(*TUNE_DIABETES, *remote)
    assert call(fleet, "GetSession", name="d")["status"]["error"] == summary["error"]
    answer = call(fleet, "Query", session="d", weight=[0.9, 0.05, 0.05])["answer"]
    rows = run_csv("query", *remote, "--weight", "0.9,0.05,0.05")
    assert answer["solution"] == list(columns(rows, "coef.")[0])
    assert answer["exact"] is False
    model = call(fleet, "SelectModel", session="d", rule="RULE_ONE_SE")["answer"]
    assert model["lambda"] == summary["selected"]["1se"]["lambda"]

    names = DIABETES.read_text().split("\n")[0].split(",")
    table = zip(names, read_table(DIABETES).T.tolist(), strict=True)
    given = [{"name": name.upper(), "numbers": values} for name, values in table]
    found = call(fleet, "Predict", session="d", columns=given[::-1], rule="RULE_AICC")
    expected = columns(run_csv("predict", *remote, DIABETES, "--rule", "aicc"), "pred")
    assert found["predictions"] == list(expected[:, 0])
    assert found["model"]["answer"]["exact"]


def test_a_json_batch_has_the_numbers_of_a_packed_one(fleet):
    fleet.worker()
    run(*TUNE_DIABETES, *fleet.session("d"))
    # Enough for several parts, and with an undefined lambda.
    weights = np.random.default_rng(0).dirichlet([9, 1, 1], 5000)
    weights[0] = [0, 1, 0]
    plain = call(fleet, "BatchQuery", session="d", weights=weights.ravel().tolist())
    packed = base64.b64encode(weights.tobytes()).decode()
    expected = call(fleet, "BatchQuery", session="d", packedWeights=packed)
    assert "NaN" in plain["values"]
    assert (plain["columns"], expected["values"]) == (expected["columns"], [])
    np.testing.assert_array_equal(
        [float(value) for value in plain["values"]],
        np.frombuffer(base64.b64decode(expected["packedValues"])),
    )


def test_json_predicts_from_text_and_offsets(fleet, tmp_path):
    random, data = np.random.default_rng(0), tmp_path / "data.csv"
    rows = [
        f"{'uvw'[i % 3]},{i % 5},{random.poisson(np.e ** (i % 3 + i % 5))}"
        for i in range(60)
    ]
    data.write_text("\n".join(["kind,time,y", *rows]))
    fleet.worker()
    flags = ("--target", "y", "--family", "poisson", "--offset-column", "time")
    run("tune", data, *flags, *fleet.session("p"))
    given = [{"name": "time", "numbers": [0, 1]}, {"name": "kind", "texts": ["u", "v"]}]
    expected = columns(run_csv("predict", *fleet.session("p"), data), "pred")[:2, 0]
    assert call(fleet, "Predict", session="p", columns=given)["predictions"] == list(
        expected
    )
    assert expected == pytest.approx([1, np.e**2], rel=0.2)
    given[1]["texts"][1] = "z"
    code, text = fleet.http("/v1/Predict", {"session": "p", "columns": given})
    assert (code, "row 2, column 'kind': 'z' was not" in text) == (400, True)


@pytest.mark.parametrize(
    ("path", "body", "headers", "code", "cause"),
    [
        ("/v1/GetSession", {"name": "no"}, {}, 404, "there is no session 'no'"),
        ("/v1/GetSession", {"nome": "no"}, {}, 400, "nome"),
        ("/v1/GetSession", b"{\xff", {}, 400, "is not a bezmap.v1.GetSessionRequest"),
        ("/v1/DeleteSession", None, {}, 404, "POST /v1/METHOD"),
        ("/v1/ListSessions", {}, {"Content-Type": "text/plain"}, 400, "Content-Type"),
        ("/v1/ListSessions", {}, {"Origin": "http://site.test"}, 403, "other sites"),
        ("/v1/ListSessions", {}, {"Origin": "null"}, 403, "other sites"),
        ("/v1/ListSessions", {}, {"Host": "site.test"}, 403, "only to localhost"),
        (
            "/metrics",
            None,
            {"Host": "127.0.0.1.site.test:80"},
            403,
            "only to localhost",
        ),
    ],
)
def test_a_refusal_has_a_code_and_a_cause(path, body, headers, code, cause, fleet):
    found, text = fleet.http(path, body, **headers)
    assert found == code
    assert cause in json.loads(text)["message"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused(chunked, fleet):
    host, port = fleet.page.removeprefix("http://").split(":")
    head = "POST /v1/Query HTTP/1.1\r\nHost: localhost\r\n"
    head += "Content-Type: application/json\r\n"
    size = "Transfer-Encoding: chunked" if chunked else "Content-Length: 99000000000"
    with socket.create_connection((host, int(port)), timeout=30) as connection:
        connection.sendall(f"{head}{size}\r\n\r\n".encode())
        if chunked:
            connection.sendall(
                (b"100000\r\n" + b" " * 2**20 + b"\r\n") * 65 + b"0\r\n\r\n"
            )
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_view_refuses_what_it_cannot_tabulate(fleet):
    fleet.worker()
    run(
        *TUNE_DIABETES, "--penalty=l1,fused,l2", "--max-samples=50", *fleet.session("d")
    )
    for fields, words in [
        ({"outputs": ["bmi", "height"]}, "no output 'height'"),
        ({"outputs": ["bmi"] * 65}, "up to 64"),
        ({"leading": -1}, "up to 64"),
        ({"through": [0.5, 0.5]}, "needs 4"),
        ({"through": [0.25] * 4}, "not on the slice"),
    ]:
        code, text = fleet.http("/v1/GetView", {"session": "d"} | fields)
        assert code == 400 and words in text
    # Neither end of the range of lambda has a line along alpha.
    for through in ([1, 0, 0, 0], [0, 1, 0, 0]):
        request = {"session": "d", "through": through, "leading": 1, "outputs": ["age"]}
        view = json.loads(fleet.http("/v1/GetView", request)[1])
        assert sum(name.startswith("coef.") for name in view["columns"]) == 2
        assert [plane["values"] for plane in view["planes"]] == ["", ""]


def test_a_session_is_sent_whole_only_when_it_has_changed(fleet):
    fleet.worker()
    run(*TUNE_DIABETES, *fleet.session("d"))
    whole = call(fleet, "GetSession", name="d")
    brief = call(fleet, "GetSession", name="d", etag=whole["etag"])
    assert (brief["etag"], brief["outputs"]) == (whole["etag"], [])
    assert "spec" not in brief
    assert "selected" not in brief["status"]
    assert brief["status"]["error"] == whole["status"]["error"]

    call(fleet, "UpdateSession", name="d", tolerance=0.005)
    changed = call(fleet, "GetSession", name="d", etag=whole["etag"])
    assert changed["spec"]["tolerance"] == 0.005
    assert changed["status"]["selected"] == whole["status"]["selected"]
