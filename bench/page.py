"""Times how long reports take to open: those that are named, or a wide one."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from browser import Chromium
from harness import planted, run, write_training

REPEATS = 7
# A browser goes on starting after it answers.
START_SECONDS = 2
# From the start of navigation: to the first screen, and to a frame with every plot.
UNTIL_DRAWN = """const done = () => arguments[0]([
  performance.getEntriesByName("first-contentful-paint")[0].startTime,
  performance.now()]);
const look = () =>
  document.querySelector("aside ~ .scene:not(:has(.plot:empty))")
    ? requestAnimationFrame(() => setTimeout(done))
    : setTimeout(look, 10);
look()"""


def seconds_to_open(report: Path, folder: Path) -> list[float]:
    # A new browser has nothing cached, and no code compiled.
    with Chromium(folder) as browser:
        time.sleep(START_SECONDS)
        browser.get(report.resolve().as_uri())
        return [millis / 1000 for millis in browser.execute_async_script(UNTIL_DRAWN)]


def main(folder: Path) -> None:
    reports = [Path(name) for name in sys.argv[1:]]
    if not reports:
        reports = [folder / "wide.html"]
        tune = write_training(folder / "wide.csv", planted(100, 6000, 0))
        run(*tune, "--report", reports[0])
    for report in reports:
        times = [seconds_to_open(report, folder) for _ in range(REPEATS)]
        size = report.stat().st_size / 1e6
        first, whole = map(statistics.median, zip(*times, strict=True))
        print(f"{report.name}, {size:.1f} MB: {first:.2f} s, every plot {whole:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
