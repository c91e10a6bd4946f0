"""A throwaway PostgreSQL, on a socket in a temporary folder.

As a script, runs a command with BEZMAP_TEST_POSTGRES set to such a server, if
PostgreSQL is installed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from harness import lacking

_INSTALLED = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
INITDB = _INSTALLED[-1] if _INSTALLED else shutil.which("initdb")


class Postgres:
    def __init__(self, primary=None):
        """With a primary it is a standby, which has every synced commit."""
        self.primary = primary
        self.tools = Path(INITDB or lacking("PostgreSQL")).parent
        self.folder = tempfile.mkdtemp(prefix="bezmap-pg-", dir="/tmp")
        self.prefix = []
        # PostgreSQL refuses to run as root. Popen's own `user` would fork this
        # process, which can hang once gRPC has threads.
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self.prefix = ["setpriv", "--reuid=nobody"]
        self.uri = f"postgresql://test@{quote(self.folder, safe='')}/"

    def run(self, tool, *arguments):
        command = [
            *self.prefix,
            self.tools / tool,
            "-D",
            f"{self.folder}/data",
            *arguments,
        ]
        quiet = {"stdout": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}
        subprocess.run(command, check=True, cwd=self.folder, **quiet)

    def start(self):
        options = f"-k {self.folder} -c listen_addresses='' -c max_connections=200"
        self.run("pg_ctl", "start", "-o", options, "-l", f"{self.folder}/log")

    def crash(self):
        """Stops it without a checkpoint, so that it must recover."""
        self.run("pg_ctl", "stop", "-m", "immediate")

    def sql(self, *statements):
        commands = [word for text in statements for word in ("-c", text)]
        psql = [self.tools / "psql", "-At", *commands, self.uri + "postgres"]
        return subprocess.check_output(psql, text=True)

    def wait_for_standby(self, names):
        self.sql(
            f"ALTER SYSTEM SET synchronous_standby_names = '{names}'",
            "SELECT pg_reload_conf()",
        )

    def beside(self, other):
        """The URI of both."""
        return f"{self.uri[:-1]},{quote(other.folder, safe='')}/postgres"

    def __enter__(self):
        if self.primary:
            source = ("-h", self.primary.folder, "-U", "test")
            self.run("pg_basebackup", *source, "-R", "-c", "fast", "--no-sync")
            self.primary.wait_for_standby("*")
        else:
            self.run("initdb", "-U", "test", "-A", "trust", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if Path(self.folder, "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)


if __name__ == "__main__":
    if not INITDB:
        sys.exit(subprocess.run(sys.argv[1:]).returncode)
    with Postgres() as server:
        os.environ["BEZMAP_TEST_POSTGRES"] = server.uri
        sys.exit(subprocess.run(sys.argv[1:]).returncode)
