"""Times the evaluation and the fitting of a simplex beside NumPy's."""

import itertools
import math
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from timing import ROOT, Array, median_seconds, print_table, run


def basis_with_numpy(points: Array, degree: int) -> Array:
    powers = np.ones((degree + 1, *points.T.shape))
    for exponent in range(degree):
        np.multiply(powers[exponent], points.T, out=powers[exponent + 1])
    vertices = points.shape[1]
    basis = np.empty((math.comb(degree + vertices - 1, degree), len(points)))
    picks = itertools.combinations_with_replacement(range(vertices), degree)
    for row, pick in zip(basis, picks, strict=True):
        index = [pick.count(vertex) for vertex in range(vertices)]
        row[:] = math.factorial(degree) / math.prod(map(math.factorial, index))
        for vertex, exponent in enumerate(index):
            if exponent:
                row *= powers[exponent, vertex]
    return basis.T


def time_ours(job: str, *shape: int) -> str:
    # The peer's threads spin for a moment after their last product.
    time.sleep(0.5)
    return run(ROOT / "build/bezmap_bench", job, *shape)


def evaluate(
    vertices: int, degree: int, outputs: int, count: int
) -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    points = random.dirichlet(np.ones(vertices), count)
    net = random.random((math.comb(degree + vertices - 1, degree), outputs))
    peer = median_seconds(lambda: basis_with_numpy(points, degree) @ net, 7)
    lines = time_ours("evaluate", vertices, degree, outputs, count).splitlines()
    for name, own in map(str.split, lines):
        rates = [f"{count / seconds / 1e6:.3g}" for seconds in (float(own), peer)]
        shape = f"M={vertices}, D={degree}, L={outputs:,}"
        yield [shape, name, *rates, f"{peer / float(own):.2g}x"]


def time_evaluation() -> None:
    print_table(
        ["simplex", "instructions", "M points/s", "NumPy", "speed-up"],
        [*evaluate(3, 6, 16, 1_000_000), *evaluate(3, 6, 5_000, 5_000)],
    )


def fit(vertices: int, degree: int, outputs: int, count: int) -> list[str]:
    random = np.random.default_rng(0)
    # The peer is given its basis, and ours is part of the time.
    basis = basis_with_numpy(random.dirichlet(np.ones(vertices), count), degree)
    values = random.random((count, outputs))
    peer = median_seconds(partial(np.linalg.lstsq, basis, values), 15)
    own = float(time_ours("fit", vertices, degree, outputs, count))
    shape = f"M={vertices}, D={degree}, L={outputs:,}, N={count:,}"
    return [shape, f"{1e3 * own:.3g}", f"{1e3 * peer:.3g}", f"{peer / own:.2g}x"]


def time_fits() -> None:
    shapes = [
        (3, 6, 16, 51),
        (8, 3, 100, 2_000),
        (3, 6, 5_000, 500),
        (4, 5, 40, 20_000),
    ]
    print_table(
        ["fit", "bezmap, ms", "lstsq, ms", "speed-up"], itertools.starmap(fit, shapes)
    )
