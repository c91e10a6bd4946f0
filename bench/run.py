"""Times bezmap beside its peers on the same cores, data and folds.

Run it through `./dev bench`, which installs the peers. Prints Markdown tables.
"""

import argparse
import sys

from datasets import RED_WINE
from estimators import time_estimators
from fleet import time_fleet
from grids import compare_errors, time_grid_search
from growth import time_growth
from interfaces import time_interfaces, time_models
from objectives import time_objectives
from service import time_service
from simplices import time_evaluation, time_fits
from tuning import SUITES, time_tuning

OTHERS = {
    "grid-search": time_grid_search,
    "errors": compare_errors,
    "evaluation": time_evaluation,
    "fits": time_fits,
    "service": time_service,
    "interfaces": time_interfaces,
    "models": time_models,
    "estimators": time_estimators,
    "objectives": time_objectives,
    "fleet": time_fleet,
    "growth": time_growth,
}
NEED_WINE = {"wine", "grid-search"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = [name for suite in SUITES.values() for name in suite]
    everything = [*SUITES, *OTHERS]
    parser.add_argument(
        "--only", nargs="+", choices=everything + jobs, default=everything
    )
    parser.add_argument(
        "--limit", type=float, default=120, help="seconds for a tune, ours or a peer's"
    )
    parser.add_argument("--seed", type=int, default=0, help="other data and shapes")
    options = parser.parse_args()
    names = [job for name in options.only for job in SUITES.get(name, [name])]
    if NEED_WINE.intersection(names) and not RED_WINE.exists():
        print("Skipping wine: BEZMAP_REFERENCE_DATA is not set.", file=sys.stderr)
        names = [name for name in names if name not in NEED_WINE]
    for suite in SUITES.values():
        if chosen := {name: job for name, job in suite.items() if name in names}:
            time_tuning(chosen, options.seed, options.limit)
    for name in names:
        if name in OTHERS:
            OTHERS[name]()


if __name__ == "__main__":
    main()
