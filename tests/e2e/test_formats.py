"""Stores and maps that earlier versions wrote still open, whole."""

import csv
import shutil
from pathlib import Path

import pytest
from harness import run, run_csv, run_json

VERSIONS = sorted(Path(__file__).with_name("formats").iterdir())
MAPS = sorted(Path(__file__).with_name("maps").glob("*.bezmap"))


def assert_answers(rows, path):
    with path.open() as file:
        for row, expected in zip(rows, csv.DictReader(file), strict=True):
            for name, text in expected.items():
                if row[name] != text:
                    # The last digits depend on the instruction set.
                    assert float(row[name]) == pytest.approx(float(text), rel=1e-9)


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_old_files_open_whole(folder, idle_fleet):
    shutil.copyfile(folder / "store.db", idle_fleet.store)
    idle_fleet.serve()
    weights = ("--weights", folder / "weights.csv")
    for name in ("finished", "pairs"):
        session = idle_fleet.session(name)
        answers = run_csv("query", *session, *weights)
        assert_answers(answers, folder / f"{name}-answers.csv")
        samples = run("status", *session, "--samples")
        assert samples == (folder / f"{name}-samples.csv").read_text()

    source = folder / "finished.bezmap"
    assert_answers(run_csv("query", source, *weights), folder / "finished-answers.csv")
    selected = run_json("status", *idle_fleet.session("finished"))["selected"]
    for rule, model in selected.items():
        assert run_json("select", source, "--rule", rule) == model

    run("worker", *idle_fleet.session("waiting"), "--until-finished")
    assert run_json("status", *idle_fleet.session("waiting"))["converged"]


@pytest.mark.parametrize("path", MAPS, ids=lambda path: path.stem)
def test_old_maps_give_the_same_answers(path):
    answers = path.with_suffix(".csv")
    assert_answers(run_csv("query", path, "--weights", answers), answers)
