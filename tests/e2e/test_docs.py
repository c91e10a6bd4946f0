"""Runs the commands and the code that the manual shows."""

import importlib.util
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BINARY, ROOT, lacking, run

import bezmap

# Keeps the pages' servers off the default port, which something else may have.
SHIM = """#!/bin/sh
case " $* " in
  " serve "*) exec "$BINARY" "$@" --listen "$GRPC" --http "$HTTP" ;;
  " worker "* | " status "* | *" --session "*) exec "$BINARY" "$@" --server "$GRPC" ;;
  *) exec "$BINARY" "$@" ;;
esac
"""


def blocks(page):
    text = (ROOT / page).read_text()
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.S | re.M)


def free_addresses():
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in (one, other)]


def as_script(page):
    """All the page's samples as one script, and the output that it shows."""
    lines, shown = ["set -euo pipefail", "trap 'jobs -p | xargs -r kill || :' EXIT"], []
    for language, code in blocks(page):
        assert language in ("sh", "python", "text")
        if language == "text":
            shown += code.splitlines()
        elif language == "python":
            lines.append(f"\"$PYTHON\" - <<'END'\n{code}END")
        elif code.startswith("./dev"):
            steps = (ROOT / ".ci/run").read_text().splitlines()
            assert {line.split("  #")[0].strip() for line in code.splitlines()} <= {
                *steps
            }
        else:
            lines.append(code)
    return "\n".join(lines), shown


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/switching.md"])
def test_every_sample_runs_and_prints_what_is_shown(page, tmp_path):
    grpc, http = free_addresses()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bezmap").write_text(SHIM)
    (tmp_path / "build/bezmap").chmod(0o755)
    script, shown = as_script(page)
    if "sklearn" in script and not importlib.util.find_spec("sklearn"):
        lacking("sklearn")
    script = script.replace("127.0.0.1:50051", grpc).replace("127.0.0.1:50052", http)
    environment = os.environ | {
        "PATH": f"{tmp_path}/build:{os.environ['PATH']}",
        "PYTHONPATH": str(Path(bezmap.__file__).parents[1]),
        "PYTHON": sys.executable,
        "BINARY": str(BINARY),
        "GRPC": grpc,
        "HTTP": http,
        "no_proxy": "127.0.0.1",
    }
    done = subprocess.run(
        ["timeout", "100", "bash", "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr

    # Digits may depend on the instruction set.
    def shape(line):
        return re.sub(r"-?\d[\d.,]*(e-?\d+)?", "0", line).split()

    printed = [shape(line) for line in done.stdout.splitlines()]
    assert [line for line in shown if line != "…" and shape(line) not in printed] == []


def test_links_lead_somewhere():
    for page in [
        *ROOT.glob("*.md"),
        *ROOT.glob("docs/*.md"),
        ROOT / "examples/README.md",
    ]:
        for name, part in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if part:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]
                assert part in anchors, (page, name, part)


def test_the_manual_names_every_command_flag_and_choice():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    missing = []
    for command in run("--complete", "").split():
        usage = run(command, "--help")
        for flag in run("--complete", command, "--").split():
            for choice in run("--complete", command, flag, "").split():
                assert choice in usage
            if flag not in manual:
                missing.append((command, flag))
    assert missing == []
