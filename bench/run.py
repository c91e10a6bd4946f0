"""Times bezmap beside its peers on the same cores, data and folds.

Run it through `./dev bench`, which installs the peers. Prints Markdown tables.
"""

import argparse
import sys

from datasets import RED_WINE
from grids import compare_errors, time_grid_search
from interfaces import time_interfaces, time_models
from service import time_service
from simplices import time_evaluation, time_fits
from tuning import JOBS, time_tuning

OTHERS = {
    "grid-search": time_grid_search,
    "errors": compare_errors,
    "evaluation": time_evaluation,
    "fits": time_fits,
    "service": time_service,
    "interfaces": time_interfaces,
    "models": time_models,
}
NEED_WINE = {"wine", "grid-search"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*JOBS, *OTHERS]
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument("--tolerance", nargs="+", type=float, default=[0.03, 0.01])
    parser.add_argument("--limit", type=float, default=120, help="seconds for a tune")
    parser.add_argument("--seed", type=int, default=0, help="other data and shapes")
    options = parser.parse_args()
    names = options.only
    if NEED_WINE.intersection(names) and not RED_WINE.exists():
        print("Skipping wine: BEZMAP_REFERENCE_DATA is not set.", file=sys.stderr)
        names = [name for name in names if name not in NEED_WINE]
    if jobs := [name for name in names if name in JOBS]:
        time_tuning(jobs, options.seed, options.tolerance, options.limit)
    for name in names:
        if name in OTHERS:
            OTHERS[name]()


if __name__ == "__main__":
    main()
