"""Times the estimators' `fit` beside their namesakes', all at default settings."""

from collections.abc import Iterator
from functools import partial

from datasets import synthetic
from sklearn import linear_model
from timing import median_seconds, print_table

import bezmap.sklearn

SHAPES = [(100, 10), (5_000, 100)]


def time_fits() -> Iterator[list[str]]:
    for name in ("ElasticNetCV", "LogisticRegressionCV"):
        for rows, features in SHAPES:
            table = synthetic(rows, max(features, 20), name != "ElasticNetCV")
            x, y = table[:, :features], table[:, -1]
            peer, ours = (
                median_seconds(partial(getattr(module, name)().fit, x, y), 7)
                for module in (linear_model, bezmap.sklearn)
            )
            times = (f"{1e3 * seconds:,.1f}" for seconds in (peer, ours))
            yield [name, f"{rows:,} × {features}", *times, f"{peer / ours:.2g}x"]


def time_estimators() -> None:
    header = ["milliseconds", "data", "scikit-learn", "bezmap", "speed-up"]
    print_table(header, time_fits())
