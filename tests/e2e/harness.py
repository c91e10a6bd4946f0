"""Drives the built binary as real processes."""

import csv
import io
import json
import os
import re
import resource
import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import NoReturn

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("BEZMAP_BINARY", ROOT / "build/bezmap"))
DIABETES = ROOT / "examples/diabetes.csv"
PENGUINS = ROOT / "examples/penguins.csv"
PAIRS = {"custom": {"objectives": ["a", "b"], "outputs": ["x"], "fit": {"degree": 1}}}
TUNE_DIABETES = ("tune", DIABETES, "--target", "progression")


def lacking(what: str) -> NoReturn:
    """Skips the test or module that needs something, unless nothing may be skipped."""
    if os.environ.get("BEZMAP_NO_SKIPS"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed", allow_module_level=True)


def find_program(name: str) -> str:
    return shutil.which(name) or lacking(name)


def reference_file(name):
    folder = os.environ.get("BEZMAP_REFERENCE_DATA")
    if not folder:
        pytest.skip("BEZMAP_REFERENCE_DATA is not set")
    return Path(folder, name)


def attempt(*arguments):
    command = [BINARY, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def run(*arguments):
    done = attempt(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_json(*arguments):
    return json.loads(run(*arguments, "--json"))


def run_csv(*arguments):
    return list(csv.DictReader(io.StringIO(run(*arguments))))


def refusal(*arguments):
    done = attempt(*arguments)
    assert done.returncode > 0
    assert done.stdout == ""
    return done.stderr


def unscored(*arguments):
    """The rows that `predict` leaves empty, counted from 0, and its message."""
    done = attempt("predict", *arguments)
    assert done.returncode > 0
    rows = csv.DictReader(io.StringIO(done.stdout))
    return [i for i, row in enumerate(rows) if not row["prediction"]], done.stderr


def map_content(path):
    """All of a map file but when and from which file it was made."""
    flags = [f"-I{ROOT}/proto", "--decode=bezmap.v1.MapFile", "bezmap/v1/map.proto"]
    text = subprocess.check_output(
        ["/usr/bin/protoc", *flags], input=path.read_bytes()[12:-32]
    )
    content, count = re.subn(rb"(?s)\n  provenance \{.*?\n  \}", b"", text)
    assert count == 1
    return content


def columns(rows, prefix):
    names = [name for name in rows[0] if name.startswith(prefix)]
    return np.array([[float(row[name]) for name in names] for row in rows])


def relative_errors(answers, truth, reference):
    """Each answer's error, given the standardized coefficients of the model b0."""
    sizes = np.maximum(np.linalg.norm(truth, axis=1), np.linalg.norm(reference))
    return np.linalg.norm(answers - truth, axis=1) / sizes


def read_table(path):
    lines = path.read_text().splitlines()
    return np.loadtxt(lines[1:], delimiter=";" if ";" in lines[0] else ",")


def write_table(path, rows, names=()):
    header = ",".join(names)
    np.savetxt(path, rows, fmt="%.17g", delimiter=",", header=header, comments="")
    return path


def write_training(path, table):
    """Names the last column y, and puts row i in fold i mod 10."""
    names = [f"x{j}" for j in range(table.shape[1] - 1)] + ["y", "fold"]
    write_table(path, np.column_stack([table, np.arange(len(table)) % 10]), names)
    return ("tune", path, "--target", "y", "--fold-column", "fold")


def planted(rows, features, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features)) + random.normal(size=(rows, 1))
    return np.column_stack([x, x[:, :5] @ [2, -2, 1, 1, -1] + random.normal(size=rows)])


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.002)
    return result


class Fleet:
    """A server on loopback and the processes around it."""

    def __init__(self, folder, store=None):
        self.folder = folder
        self.store = store or folder / "store.db"
        self.address = "127.0.0.1:0"
        self.page = None
        self.processes = []
        self.server = None

    def spawn(self, *arguments, wrapper=(), **options):
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as stream:
            process = subprocess.Popen(
                [*wrapper, BINARY, *map(str, arguments)],
                stdout=subprocess.PIPE,
                stderr=stream,
                text=True,
                **options,
            )
        process.log = log
        self.processes.append(process)
        return process

    def start_server(self, *flags, **options):
        """Starts the server, on the port that it had before if it has run."""
        own = ("--listen", self.address, "--store", self.store, "--lease-seconds", 1)
        http = () if "--http" in flags else ("--http", "127.0.0.1:0")
        self.server = self.spawn("serve", *own, *http, *flags, **options)

    def serve(self, *flags, **options):
        self.start_server(*flags, **options)

        def listening():
            log = self.server.log.read_text()
            assert self.server.poll() is None, log
            return re.search(
                r'page is at ([^\s"]+)/.*listening on ([\w.:]+)\W', log, re.S
            )

        self.page, self.address = wait_for(listening).groups()

    def http(self, path, body=None, context=None, **headers):
        """The status and the text of a request to the server's HTTP port."""
        data = (
            body
            if body is None or isinstance(body, bytes)
            else json.dumps(body).encode()
        )
        headers = {"Content-Type": "application/json"} | headers
        request = urllib.request.Request(self.page + path, data, headers)
        direct = urllib.request.ProxyHandler({})
        opener = urllib.request.build_opener(
            direct, urllib.request.HTTPSHandler(context=context)
        )
        try:
            with opener.open(request, timeout=60) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def worker(self, *flags):
        return self.spawn("worker", "--server", self.address, *flags)

    def session(self, name):
        return ("--server", self.address, "--session", name)

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()


def open_connections(address, count):
    host, port = address.split("/")[-1].rsplit(":", 1)
    wanted, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(max(wanted, 8192), most), most))
    return [socket.create_connection((host, port), 10) for _ in range(count)]


def status_of(process, field):
    """From /proc, where memory is in kB."""
    text = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", text)[1])
