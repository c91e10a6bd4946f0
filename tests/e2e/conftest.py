import importlib
import os
import shutil
import subprocess
import sys

import grpc
import pytest
from harness import ROOT, TUNE_DIABETES, Fleet, run


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("BEZMAP_TOKEN", "BEZMAP_TLS", "BEZMAP_STORE")):
            monkeypatch.delenv(name)


@pytest.fixture
def idle_fleet(tmp_path):
    fleet = Fleet(tmp_path)
    yield fleet
    fleet.close()


@pytest.fixture
def fleet(idle_fleet):
    idle_fleet.serve()
    return idle_fleet


@pytest.fixture(scope="session")
def diabetes_map(tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "diabetes.bezmap"
    run(*TUNE_DIABETES, "--out", path)
    return path


@pytest.fixture(scope="session")
def pb(tmp_path_factory):
    """The service's messages, generated as a user would from proto/."""
    folder = tmp_path_factory.mktemp("stubs")
    subprocess.run(
        [
            "/usr/bin/protoc",
            f"-I{ROOT}/proto",
            f"--plugin=protoc-gen-grpc={shutil.which('grpc_python_plugin')}",
            f"--python_out={folder}",
            f"--grpc_out={folder}",
            *ROOT.glob("proto/bezmap/v1/*.proto"),
        ],
        check=True,
    )
    sys.path.insert(0, str(folder))
    return importlib.import_module("bezmap.v1.service_pb2")


@pytest.fixture
def connect(pb):
    stubs = importlib.import_module("bezmap.v1.service_pb2_grpc")
    channels = []

    def open_stub(address):
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        channels.append(grpc.insecure_channel(address, options))
        return stubs.BezmapServiceStub(channels[-1])

    yield open_stub
    for channel in channels:
        channel.close()
