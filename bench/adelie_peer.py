"""Times adelie's cross-validation on every core, with the data in memory.

Usage: adelie_peer.py DATA.csv FAMILY GROUP_SIZE ALPHA..., where the last two columns
are the target and the fold. Prints the seconds and the least cross-validated error,
or nothing if adelie cannot be imported.
"""

import importlib.util
import itertools
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
from timing import Array

if importlib.util.find_spec("adelie") is None:
    sys.exit()

import adelie

# As glmnet and bezmap clip a probability at 1e-5.
MOST_LOG_ODDS = np.log(1e5 - 1)
FAMILY = sys.argv[2]
TABLE = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
TARGET, FOLD = TABLE[:, -2], TABLE[:, -1]
VARYING = TABLE[:, :-2][:, np.ptp(TABLE[:, :-2], axis=0) > 0]
X = np.asfortranarray((VARYING - VARYING.mean(axis=0)) / VARYING.std(axis=0))
UNIT = TARGET.std() if FAMILY == "gaussian" else 1.0


def fit_path(alpha: float, without: float, **options: object) -> Any:
    shares = (without != FOLD) / np.sum(without != FOLD)
    loss = getattr(adelie.glm, FAMILY)(TARGET / UNIT, weights=shares)
    starts = np.arange(0, X.shape[1], int(sys.argv[3]))
    return adelie.grpnet(
        X, loss, groups=starts, alpha=alpha, progress_bar=False, **options
    )


def choose_lambdas(alpha: float) -> Array:
    depth = 1e-2 if len(X) <= X.shape[1] else 1e-4
    return np.array(fit_path(alpha, -1, min_ratio=depth).lmdas)


def deviances(y: Array, predictors: Array) -> Array:
    if FAMILY == "gaussian":
        return np.asarray(np.square(UNIT * predictors - y))
    if FAMILY == "binomial":
        margins = np.clip((2 * y - 1) * predictors, -MOST_LOG_ODDS, MOST_LOG_ODDS)
        return np.asarray(2 * np.log1p(np.exp(-margins)))
    logs = np.log(np.where(y > 0, y, 1))
    return np.asarray(2 * (np.exp(predictors) - y + y * (logs - predictors)))


def score_fold(alpha: float, lambdas: Array, fold: float) -> Array:
    """The fold's part of the mean error, for each lambda that its path reaches."""
    path = fit_path(alpha, fold, lmda_path=lambdas, early_exit=False)
    held = fold == FOLD
    predictors = path.betas @ X[held].T + path.intercepts[:, np.newaxis]
    scores = np.full(len(lambdas), np.inf)
    scores[: len(predictors)] = deviances(TARGET[held], predictors).sum(axis=1) / len(X)
    return scores


def main() -> None:
    adelie.logger.logger.disabled = True
    alphas = [float(word) for word in sys.argv[4:]]
    folds = np.unique(FOLD)
    cores = len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(cores, get_context("fork")) as pool:
        pool.submit(int).result()
        start = time.perf_counter()
        paths = list(zip(alphas, pool.map(choose_lambdas, alphas), strict=True))
        scores = [
            pool.submit(score_fold, *path, fold)
            for path, fold in itertools.product(paths, folds)
        ]
        parts = (score.result() for score in scores)
        least = min(np.sum([next(parts) for _ in folds], axis=0).min() for _ in alphas)
        print(time.perf_counter() - start, least)


if __name__ == "__main__":
    main()
