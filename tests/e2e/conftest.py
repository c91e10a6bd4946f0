import importlib
import os
import runpy
import shutil
import subprocess
from pathlib import Path
from typing import Any

import grpc
import pytest
from bezmap.v1 import service_pb2
from harness import ROOT, TUNE_DIABETES, Fleet, lacking, run

# As OPTIONAL_TEST_PACKAGES in `dev`.
OPTIONAL_MODULES = {
    "pandas",
    "prometheus_client",
    "scipy",
    "selenium",
    "sklearn",
    "yaml",
}


class Module(pytest.Module):
    """Is skipped if it imports an optional module that this system lacks."""

    def collect(self) -> Any:
        try:
            return super().collect()
        except self.CollectError as error:
            cause = error.__cause__
            if (
                isinstance(cause, ModuleNotFoundError)
                and cause.name in OPTIONAL_MODULES
            ):
                lacking(cause.name)
            raise


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> Module:
    return Module.from_parent(parent, path=module_path)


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
def map_without_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "plain.bezmap"
    run(*TUNE_DIABETES, "--no-upload", "--out", path)
    return path


@pytest.fixture(scope="session")
def pb():
    return service_pb2


@pytest.fixture(scope="session")
def stubs(tmp_path_factory):
    """The service's stubs, generated as a user would from proto/."""
    folder = tmp_path_factory.mktemp("stubs")
    plugin = f"--plugin=protoc-gen-grpc={shutil.which('grpc_python_plugin')}"
    flags = [f"-I{ROOT}/proto", plugin, f"--grpc_out={folder}"]
    subprocess.run(["/usr/bin/protoc", *flags, "bezmap/v1/service.proto"], check=True)
    return runpy.run_path(folder / "bezmap/v1/service_pb2_grpc.py")


@pytest.fixture
def connect(stubs):
    channels = []

    def open_stub(address):
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        channels.append(grpc.insecure_channel(address, options))
        return stubs["BezmapServiceStub"](channels[-1])

    yield open_stub
    for channel in channels:
        channel.close()


def open_browser(name, tmp_path_factory):
    # Imported late, since a system may lack Selenium.
    kind = getattr(importlib.import_module("browser"), name)
    with kind(tmp_path_factory.mktemp("downloads")) as driver:
        yield driver


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    yield from open_browser("Chromium", tmp_path_factory)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    yield from open_browser("Firefox", tmp_path_factory)


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.get("about:blank")
    assert chromium.errors() == []


@pytest.fixture(params=["browser", "firefox"])
def each_browser(request):
    return request.getfixturevalue(request.param)
