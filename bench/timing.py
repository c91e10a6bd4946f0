"""What the benchmarks share."""

import contextlib
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "build/bezmap"


def run(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[tuple[str, str]]:
    """The gRPC and HTTP addresses of a server that has a worker for each core."""
    ports = ["--listen=127.0.0.1:0", "--http=127.0.0.1:0"]
    log = folder / "log"
    with log.open("w") as stream:
        command = [str(BINARY), "serve", *ports, f"--store={folder}/store.db"]
        processes = [subprocess.Popen(command, stderr=stream)]
        try:
            pattern = r"page is at http://([\w.:]+)/.*listening on ([\w.:]+)\W"
            while not (found := re.search(pattern, log.read_text(), re.S)):
                if processes[0].poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.01)
            command = [str(BINARY), "worker", "--server", found[2]]
            processes.append(subprocess.Popen(command, stderr=stream))
            yield found[2], found[1]
        finally:
            for process in processes:
                process.kill()
                process.wait()
