"""Times how long reports take to open: those that are named, or a wide one."""

import statistics
import sys
import tempfile
from pathlib import Path

from browser import Chromium
from harness import planted, run, write_training

REPEATS = 5
# From the start of navigation until a frame has shown the model and every plot.
UNTIL_DRAWN = """const look = () =>
  document.querySelector("aside ~ .scene:not(:has(.plot:empty))")
    ? requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))
    : setTimeout(look);
look()"""


def seconds_to_open(report: Path, folder: Path) -> float:
    # A new browser has nothing cached, and no code compiled.
    with Chromium(folder) as browser:
        browser.get(report.resolve().as_uri())
        return float(browser.execute_async_script(UNTIL_DRAWN)) / 1000


def main(folder: Path) -> None:
    reports = [Path(name) for name in sys.argv[1:]]
    if not reports:
        reports = [folder / "wide.html"]
        tune = write_training(folder / "wide.csv", planted(100, 6000, 0))
        run(*tune, "--report", reports[0])
    for report in reports:
        times = [seconds_to_open(report, folder) for _ in range(REPEATS)]
        size = report.stat().st_size / 1e6
        print(f"{report.name}: {size:.1f} MB, {statistics.median(times):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
