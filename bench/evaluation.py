"""Times the evaluation of a simplex beside NumPy's."""

import itertools
import math
import time
from functools import partial

import numpy as np
from timing import ROOT, Array, median_seconds, run


def evaluate_with_numpy(points: Array, degree: int, control_points: Array) -> Array:
    powers = np.ones((degree + 1, *points.T.shape))
    for exponent in range(degree):
        np.multiply(powers[exponent], points.T, out=powers[exponent + 1])
    vertices = points.shape[1]
    basis = np.empty((len(control_points), len(points)))
    picks = itertools.combinations_with_replacement(range(vertices), degree)
    for row, pick in zip(basis, picks, strict=True):
        index = [pick.count(vertex) for vertex in range(vertices)]
        row[:] = math.factorial(degree) / math.prod(map(math.factorial, index))
        for vertex, exponent in enumerate(index):
            if exponent:
                row *= powers[exponent, vertex]
    return basis.T @ control_points


def time_shape(vertices: int, degree: int, outputs: int, count: int) -> None:
    random = np.random.default_rng(0)
    points = random.dirichlet(np.ones(vertices), count)
    size = math.comb(degree + vertices - 1, degree)
    work = partial(evaluate_with_numpy, points, degree, random.random((size, outputs)))
    peer = count / median_seconds(work, 7)
    # The peer's threads spin for a moment after their last product.
    time.sleep(0.5)
    shape = f"M={vertices}, D={degree}, L={outputs:,}"
    lines = run(ROOT / "build/bezmap_bench", vertices, degree, outputs, count)
    for name, rate in map(str.split, lines.splitlines()):
        print(
            f"| {shape} | {name} | {float(rate) / 1e6:.3g} | {peer / 1e6:.3g} "
            f"| {float(rate) / peer:.2g}x |"
        )


def time_evaluation() -> None:
    print("| simplex | instructions | M points/s | NumPy | speed-up |")
    print("|---|---|---|---|---|")
    time_shape(3, 6, 16, 1_000_000)
    time_shape(3, 6, 5_000, 5_000)
