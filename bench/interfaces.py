"""Times each feature through each interface, on a small and a large input."""

import http.client
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from datasets import GROUP_SIZE, synthetic, with_folds, write, write_groups
from sklearn.datasets import dump_svmlight_file
from timing import BINARY, Array, median_seconds, print_table, serving

import bezmap

Work = Callable[[], object] | None
# Rows, features, and the weights in a batch.
SIZES = {"small": (500, 20, 1_000), "large": (20_000, 200, 20_000)}
MODEL_SIZES = [(500, 20), (5_000, 100), (100, 500)]
PENALTIES = {
    "lasso": ["l1"],
    "ridge": ["l2"],
    "elastic-net": ["l1", "l2"],
    "group-lasso": ["group", "l2"],
    "sparse-group-lasso": ["l1", "group"],
    "fused-lasso": ["l1", "fused"],
    "smooth-lasso": ["l1", "smooth"],
}


def quietly(*command: object) -> None:
    words = [str(word) for word in command]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def timed(work: Work) -> str:
    if work is None:
        return ""
    seconds = median_seconds(work, 1)
    if seconds < 0.3:
        seconds = median_seconds(work, 5)
    return f"{1e3 * seconds:,.{1 if seconds < 0.01 else 0}f}"


def tune_in_python(client: bezmap.Client, x: Any, y: Array, **options: Any) -> None:
    session = client.tune("timed", x, y, folds=np.arange(len(y)) % 10, **options)
    session.wait()
    session.delete()


def time_features(
    size: str, address: str, page: str, folder: Path
) -> Iterator[list[str]]:
    rows, features, count = SIZES[size]
    table, client = synthetic(rows, features), bezmap.Client(address)
    x, y = table[:, :-1], table[:, -1]
    data, saved, asked, solved = (
        folder / name for name in ("d.csv", "m.bezmap", "w.csv", "s.csv")
    )
    tune = write(with_folds(table), data)
    remote = ["--server", address, "--session", size]
    quietly(*tune, *remote, "--out", saved)
    session = client.session(size)
    weights = np.random.default_rng(0).dirichlet([30, 1, 1], count)
    solutions = session(weights)
    np.savetxt(asked, weights, delimiter=",")
    np.savetxt(solved, solutions, delimiter=",")

    def post(method: str, **request: object) -> Work:
        body = json.dumps({"session": size} | request)

        def send() -> None:
            connection = http.client.HTTPConnection(page)
            headers = {"Content-Type": "application/json"}
            connection.request("POST", f"/v1/{method}", body, headers)
            response = connection.getresponse()
            text = response.read()
            if response.status != 200:
                raise RuntimeError(text)
            connection.close()

        return send

    def commands(name: str, *flags: object) -> list[Work]:
        return [
            partial(quietly, BINARY, name, *source, *flags)
            for source in ([saved], remote)
        ]

    def tune_remotely() -> None:
        quietly(*tune, "--server", address, "--session=timed")
        client.session("timed").delete()

    columns = [
        {"name": f"x{j}", "numbers": column.round(5).tolist()}
        for j, column in enumerate(x.T)
    ]
    fit = [
        BINARY,
        "fit",
        "--params",
        asked,
        "--values",
        solved,
        "--out",
        folder / "f.bezmap",
    ]
    jobs: dict[str, list[Work]] = {
        "tune": [
            partial(quietly, *tune),
            tune_remotely,
            None,
            partial(tune_in_python, client, x, y),
        ],
        "query one": [
            *commands("query", "--lambda=0.1", "--alpha=0.5"),
            post("Query", alpha=0.5, **{"lambda": 0.1}),
            partial(session.at, 0.1, 0.5),
        ],
        f"query {count:,}": [
            *commands("query", "--weights", asked),
            post("BatchQuery", weights=weights.ravel().tolist()),
            partial(session.query, weights),
        ],
        "select at a new α": [
            partial(
                quietly,
                BINARY,
                "select",
                saved,
                "--rule=1se",
                "--alpha=0.5",
                "--data",
                data,
            ),
            partial(quietly, BINARY, "select", *remote, "--rule=1se", "--alpha=0.5"),
            post("SelectModel", rule="RULE_ONE_SE", alpha=0.5),
            partial(session.select, "1se", alpha=0.5),
        ],
        "predict": [
            *commands("predict", data),
            post("Predict", columns=columns),
            partial(session.predict, x),
        ],
        "export": [
            *commands("export", "--out", folder / "e.bezmap"),
            None,
            partial(session.save, folder / "e.bezmap"),
        ],
        "score": [
            *commands("score", data),
            post("Score", columns=[*columns, {"name": "y", "numbers": y.tolist()}]),
            partial(session.score, x, y),
        ],
        **{
            f"export as {kind}": [
                *commands("export", "--rule=min", "--out", folder / f"e.{kind}"),
                post("ExportModel", format=f"FORMAT_{kind.upper()}"),
                partial(session.export, folder / f"e.{kind}"),
            ]
            for kind in ("sql", "onnx")
        },
        "the page": [
            *commands("export", "--report", folder / "e.html"),
            post("GetView"),
            None,
        ],
        f"fit {count:,} pairs": [
            partial(quietly, *fit),
            None,
            None,
            partial(bezmap.fit, weights, solutions),
        ],
    }
    for name, works in jobs.items():
        yield [name, f"{rows:,} × {features}", *map(timed, works)]


def time_interfaces() -> None:
    header = [
        "milliseconds",
        "data",
        "command, local",
        "command, gRPC",
        "HTTP",
        "Python",
    ]
    with tempfile.TemporaryDirectory() as name, serving(Path(name)) as addresses:
        print_table(
            header,
            (
                row
                for size in SIZES
                for row in time_features(size, *addresses, Path(name))
            ),
        )


def time_model(
    client: bezmap.Client, family: str, penalty: str, sparse: bool, folder: Path
) -> list[str]:
    cells = [f"{family}, {penalty}" + (", sparse" if sparse else "")]
    for rows, features in MODEL_SIZES:
        table = synthetic(rows, features, family == "binomial")
        x, y = table[:, :-1], table[:, -1]
        if family in ("poisson", "gamma"):
            y[:] = np.ceil(np.exp(1 + y / y.std()))
        tune = write(with_folds(table), folder / "d.csv")
        if sparse:
            x = scipy.sparse.csr_matrix(x * (np.abs(x) > 1.6))
            dump_svmlight_file(x, y, str(folder / "d.svm"))
            tune = [BINARY, "tune", folder / "d.svm"]
        tune += ["--family", family, "--penalty", penalty, "--tolerance=0.03"]
        options = {"family": family, "penalties": PENALTIES[penalty], "tolerance": 0.03}
        if "group" in penalty:
            tune += ["--groups", write_groups(features, folder / "g.csv")]
            options["groups"] = [j // GROUP_SIZE for j in range(features)]
        works = (
            partial(quietly, *tune),
            partial(tune_in_python, client, x, y, **options),
        )
        cells.append(" / ".join(map(timed, works)))
    return cells


def time_models() -> None:
    models = [("gaussian", penalty, False) for penalty in PENALTIES]
    families = ("binomial", "poisson", "gamma", "huber")
    models += [(family, "elastic-net", False) for family in families]
    models += [(family, "elastic-net", True) for family in ("gaussian", "binomial")]
    with tempfile.TemporaryDirectory() as name, serving(Path(name)) as (address, _):
        client = bezmap.Client(address)
        print_table(
            [
                "milliseconds, command / Python",
                *(f"{n:,} × {p}" for n, p in MODEL_SIZES),
            ],
            (time_model(client, *model, Path(name)) for model in models),
        )
