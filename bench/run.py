"""Times bezmap beside its peers on the same cores, data and folds.

Run it through `./dev bench`, which installs the peers. Prints Markdown tables.
"""

import argparse

from evaluation import time_evaluation
from tuning import JOBS, time_tuning


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*JOBS, "evaluation"]
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument("--tolerance", nargs="+", type=float, default=[0.03, 0.01])
    parser.add_argument("--limit", type=float, default=120, help="seconds for a tune")
    options = parser.parse_args()
    if jobs := [name for name in options.only if name in JOBS]:
        time_tuning(jobs, options.tolerance, options.limit)
        print()
    if "evaluation" in options.only:
        time_evaluation()


if __name__ == "__main__":
    main()
