"""The binary that the package carries, and a private server of it."""

import atexit
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BINARY = Path(__file__).with_name("bin") / "bezmap"

# The shell outlives Python, however that ends, just long enough to clean up.
_WATCHED = 'folder=$1; shift; "$@" & cat >/dev/null; kill -9 $!; wait; rm -r "$folder"'


def main() -> None:
    os.execv(BINARY, ["bezmap", *sys.argv[1:]])


def start_private_server() -> tuple[str, str]:
    """The address and the token of a server that ends with this process."""
    folder, token = Path(tempfile.mkdtemp(prefix="bezmap-")), secrets.token_hex(24)
    flags = ["--listen=127.0.0.1:0", "--http=off", f"--store={folder}/store.db"]
    flags.append(f"--workers={len(os.sched_getaffinity(0))}")
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("BEZMAP_", "SPDLOG_"))
    }
    with (folder / "log").open("w") as log:
        shell = subprocess.Popen(
            ["sh", "-c", _WATCHED, "sh", folder, BINARY, "serve", *flags],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=environment | {"BEZMAP_TOKEN": token},
            # So that Ctrl-C in a notebook or a shell stops only the call.
            start_new_session=True,
        )
    atexit.register(lambda: shell.stdin and shell.stdin.close())
    while (text := (folder / "log").read_text()).count("\n") == 0:
        time.sleep(0.002)
    if found := re.search(r"listening on (\S+)\n", text):
        return found[1], token
    raise RuntimeError(f"the private server did not start: {text}")
