"""Models that leave bezmap answer as `predict` does, in other programs."""

import csv
import io
import os
import sqlite3
import subprocess

import numpy as np
import pytest
from harness import run, run_csv
from postgres import Postgres

NUMBER, TEXT = 'size "m²"; --', "it's a \\ select"
LEVELS = ["O'Neil", 'say "hi"', "a,b", "back\\slash", "é); DROP TABLE data; --", "50%"]
FAMILIES = {
    "gaussian": ("--target=real", "--offset-column=shift"),
    "huber": ("--target=real", "--family=huber"),
    "poisson": ("--target=count", "--family=poisson", "--offset-column=shift"),
    "gamma": ("--target=time", "--family=gamma"),
    "binomial": ("--target=two", "--family=binomial"),
    "multinomial": ("--target=three", "--family=multinomial"),
    "responses": ("--target=real,time",),
    "cox": ("--target=time", "--family=cox", "--event-column=event"),
}
ROLES = {"real", "count", "time", "two", "three", "event", "shift"}


def make_rows(count, seed, levels):
    random = np.random.default_rng(seed)
    for _ in range(count):
        size, level = random.normal(), random.integers(len(levels))
        signal = 0.7 * size + 0.3 * level - 0.7
        yield {
            NUMBER: None if random.random() < 0.1 else 1000 + 50 * size,
            TEXT: None if random.random() < 0.1 else levels[level],
            "order": float(random.integers(5)),
            "shift": random.normal() / 5,
            "real": signal + random.normal(),
            "count": random.poisson(np.exp(signal)),
            "time": random.gamma(3, np.exp(signal)),
            "event": random.integers(2),
            "two": LEVELS[int(signal > random.logistic())],
            "three": LEVELS[np.digitize(signal + random.normal(), [-0.5, 0.5])],
        }


def save(path, rows):
    with path.open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


FRESH = list(make_rows(60, 1, [*LEVELS, "unseen"]))
TYPES = {NUMBER: "FLOAT", TEXT: "TEXT", "order": "FLOAT", "shift": "FLOAT"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


CREATE = 'CREATE TABLE "new rows" ({});'.format(
    ", ".join(f"{quoted(name)} {kind}" for name, kind in TYPES.items())
)


@pytest.fixture(scope="module", params=FAMILIES)
def model(request, tmp_path_factory):
    """The folder with the exports, and what `predict` prints."""
    folder, flags = tmp_path_factory.mktemp("exports"), FAMILIES[request.param]
    used = {name for flag in flags for name in flag.split("=")[1].split(",")}
    path = folder / "map.bezmap"
    run(
        *("tune", save(folder / "train.csv", list(make_rows(300, 0, LEVELS))), *flags),
        *(
            "--impute",
            "--exclude",
            ",".join(ROLES - used),
            "--max-samples=20",
            "--out",
            path,
        ),
    )
    run("export", path, "--rule=min", "--out", folder / "m.sql", "--table=new rows")
    run("export", path, "--rule=min", "--out", folder / "m.onnx")
    return folder, run_csv("predict", path, save(folder / "fresh.csv", FRESH))


def assert_same(found, printed):
    assert list(found) == list(printed[0])
    for name, values in found.items():
        expected = [row[name] for row in printed]
        if expected[0] in LEVELS:
            assert list(values) == expected
        else:
            assert len(set(expected)) > 10
            np.testing.assert_allclose(
                np.array(values, float), np.array(expected, float), rtol=1e-6
            )


def test_sqlite_answers_as_predict(model):
    folder, printed = model
    database = sqlite3.connect(":memory:")
    database.execute(CREATE)
    cells = [[row[name] for name in TYPES] for row in FRESH]
    database.executemany('INSERT INTO "new rows" VALUES (?, ?, ?, ?)', cells)
    cursor = database.execute((folder / "m.sql").read_text())
    names = [column[0] for column in cursor.description]
    assert_same(dict(zip(names, zip(*cursor, strict=True), strict=True)), printed)
    database.close()


@pytest.fixture(scope="module")
def psql():
    with Postgres() as server:

        def execute(command, text=""):
            options = ["-XAq", "--csv", "-c", command, f"{server.uri}postgres"]
            environment = os.environ | {"PGCLIENTENCODING": "UTF8"}
            return subprocess.check_output(
                [server.tools / "psql", *options],
                input=text,
                text=True,
                env=environment,
            )

        cells = io.StringIO()
        csv.writer(cells).writerows([row[name] for name in TYPES] for row in FRESH)
        execute(CREATE)
        execute('COPY "new rows" FROM STDIN CSV', cells.getvalue())
        yield execute


def test_postgresql_answers_as_predict(model, psql):
    folder, printed = model
    names, *rows = csv.reader(io.StringIO(psql((folder / "m.sql").read_text())))
    assert_same(dict(zip(names, zip(*rows, strict=True), strict=True)), printed)
