"""scikit-learn as the solver in a fleet. Start as many of these as you like:

python sklearn_worker.py 127.0.0.1:50051
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import ElasticNet
from sklearn.model_selection import KFold

import bezmap

EPSILON = 1e-6  # A trace of ridge, which makes every solution unique.

table = np.loadtxt(
    Path(__file__).parents[1] / "diabetes.csv", delimiter=",", skiprows=1
)
table = (table - table.mean(0)) / table.std(0)
x, y = table[:, :-1], table[:, -1]


def solve(task: bezmap.Task) -> bezmap.Solution:
    l1, l2 = task.weight[1:] / task.weight[0] + [0, EPSILON]
    model = ElasticNet(
        l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-7, max_iter=5000, precompute=True
    )
    losses = [
        np.mean((model.fit(x[kept], y[kept]).predict(x[held]) - y[held]) ** 2)
        for kept, held in (KFold(5).split(x) if task.cross_validate else ())
    ]
    model.fit(x, y)
    # The gradient of the loss lets the map answer with exact zeros.
    gradient = x.T @ (model.predict(x) - y) / len(y)
    return bezmap.Solution(model.coef_, gradient, losses, intercept=model.intercept_)


client = bezmap.Client(sys.argv[1]) if sys.argv[1:] else bezmap.local()
session = client.create(
    "sklearn",
    objectives=["loss", "l1", "l2"],
    outputs=[f"x{j}" for j in range(x.shape[1])],
    penalties=["l1", "l2"],
    lambda_max=[np.abs(x.T @ y).max() / len(y)] * 2,
)
session.work(solve)
print(session.status())
print(session.select("1se"))
