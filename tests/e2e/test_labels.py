"""Levels, classes and groups mean the same in every interface."""

import csv
import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from harness import attempt, columns, refusal, run, run_csv, run_json

import bezmap

QUICK = ("--target", "y", "--alpha", 1, "--max-samples", 30)
CAFE = "caf\u00e9"
DECOMPOSED = unicodedata.normalize("NFD", CAFE)


def save(path, table, **options):
    pd.DataFrame(table).to_csv(path, index=False, **options)
    return path


def with_effects(effects, rows=120):
    """A column `c` whose labels each add their effect to y."""
    random = np.random.default_rng(0)
    labels = np.resize(list(effects), rows)
    x = random.normal(size=rows)
    y = [effects[label] for label in labels] + x + random.normal(size=rows) / 50
    return {"c": labels, "x": x, "y": y}


def tune(data, *flags):
    """The `min` model's coefficients, and the notices."""
    done = attempt("tune", data, *QUICK, *flags, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["selected"]["min"]["coefficients"], done.stderr


def predict(source, data):
    return columns(run_csv("predict", *source, data), "prediction")[:, 0]


def test_codes_are_levels_as_typed(tmp_path):
    table = with_effects({"0042": 0, "38.2": 3, "38.20": 6, "42": 9})
    data, source = save(tmp_path / "data.csv", table), tmp_path / "map"
    found, notices = tune(data, "--categorical", "c", "--out", source)
    expected = {"c=38.20": 3, "c=0042": -3, "c=42": 6, "x": 1}
    assert found == pytest.approx(expected, abs=0.05)
    assert "'38.20' may be meant as '38.2', but is a level of its own" in notices
    np.testing.assert_allclose(predict([source], data), table["y"], atol=0.1)
    assert run_json("select", source, "--alpha", 0.5, "--data", data)["exact"]


@pytest.fixture
def interfaces(fleet, connect, pb, tmp_path):
    """Each predicts for one label at x = 0, and gives a number or the refusal."""
    effects = {"007": 1, "2": 2, "4.1": 3, "4.10": 4, "WD ": 5, CAFE: 6, "Na": 7}
    data = save(tmp_path / "data.csv", with_effects(effects | {"None": 8}))
    fleet.worker()
    run("tune", data, *QUICK, "--categorical", "c", *fleet.session("s"))
    stub = connect(fleet.address)

    def request(label):
        given = [{"name": "c", "texts": [label]}, {"name": "x", "numbers": [0]}]
        return {"session": "s", "columns": given}

    def command(label):
        new = save(tmp_path / "new.csv", {"c": [label], "x": [0]})
        done = attempt("predict", *fleet.session("s"), new)
        return done.stderr if done.returncode else float(done.stdout.split()[1])

    def rpc(label):
        call = stub.Predict.future(pb.PredictRequest(**request(label)))
        return call.details() if call.exception() else call.result().predictions[0]

    def http(label):
        code, text = fleet.http("/v1/Predict", request(label))
        return json.loads(text)["predictions"][0] if code == 200 else text

    def python(label):
        try:
            frame = pd.DataFrame({"c": [label], "x": [0]})
            return client.session("s").predict(frame)[0]
        except bezmap.Error as error:
            return str(error)

    with bezmap.Client(fleet.address) as client:
        yield command, rpc, http, python


def test_every_interface_finds_a_level_by_one_rule(interfaces):
    found = {"007": 1, "7": 1, "2.0": 2, "4.1": 3, "4.10": 4, " 4.10": 4, "WD ": 5}
    found |= {"WD": 5, "wd": 5, CAFE: 6, DECOMPOSED: 6, CAFE.upper(): 6, "Na": 7}
    refused = {
        "4.100": "could be any of the levels 4.1, 4.10",
        "8": "was not in the training data",
        "NA": "is a missing value",
    }
    for ask in interfaces:
        assert {label: ask(label) for label in found} == pytest.approx(found, abs=0.05)
        for label, cause in refused.items():
            assert cause in ask(label)
    python = interfaces[-1]
    assert [python(7), python(2.0)] == pytest.approx([1, 2], abs=0.05)
    assert "could be any of the levels" in python(4.1)
    assert "is a missing value" in python(None)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
def test_coefficients_are_named_as_the_rows_spell_their_levels(quoting, tmp_path):
    table = with_effects({"COD": 0, "New": 2, "WD ": -3})
    data = save(tmp_path / "data.csv", table, quoting=quoting)
    found, _ = tune(data, "--out", tmp_path / "map")
    assert found == pytest.approx({"c=New": 2, "c=WD ": -3, "x": 1}, abs=0.05)
    joined = [found.get(f"c={label}", 0) for label in table["c"]]
    rest = predict([tmp_path / "map"], data) - joined - found["x"] * table["x"]
    assert np.ptp(rest) < 1e-12


def test_padding_is_no_part_of_a_label(tmp_path):
    data = save(tmp_path / "data.csv", with_effects({"east": 0, "west": 2}))
    expected = tune(data)
    data.write_text(data.read_text().replace(",", " , "))
    assert tune(data) == expected


@pytest.mark.parametrize("other", [DECOMPOSED, CAFE + " "])
@pytest.mark.parametrize("flags", [(), ("--categorical", "c")])
def test_two_spellings_of_a_label_are_joined_with_a_notice(other, flags, tmp_path):
    data = save(tmp_path / "data.csv", with_effects({"bar": 0, CAFE: 2, other: 2}))
    found, notices = tune(data, *flags, "--out", tmp_path / "map")
    assert found == pytest.approx({f"c={CAFE}": 2, "x": 1}, abs=0.05)
    assert f"line 4, column 'c': '{other}' is taken for another spelling" in notices
    assert run_json("select", tmp_path / "map", "--alpha", 0.5, "--data", data)["exact"]


def test_groups_and_folds_go_by_the_same_rule_as_levels(tmp_path):
    table = with_effects({"p1": 0, "p2": 0, "P1": 0}) | {"z": np.arange(120) % 7}
    data, groups = save(tmp_path / "data.csv", table), tmp_path / "groups.csv"
    by_group = ("--cv-group", "c", "--folds", 2)
    for flags in ((), by_group):
        assert "'P1' may be meant as 'p1'" in refusal("tune", data, *QUICK, *flags)
    assert list(tune(data, *by_group, "--categorical", "c")[0]) == ["x", "z"]

    command = ("tune", data, "--target", "y", "--exclude", "c", "--groups", groups)
    command += ("--penalty", "group", "--per-group", "--max-samples", 30)
    groups.write_text("x,p1\nz,P1\n")
    assert "'P1' may be meant as 'p1'" in refusal(*command)
    groups.write_text(f"x,{CAFE}\nz,{DECOMPOSED}\n")
    assert len(run_json(*command)["objectives"]) == 2


def test_na_is_a_level_of_a_categorical_column(tmp_path):
    table = with_effects({"EMEA": 0, "LATAM": -1, "NA": 2.5})
    data, source = save(tmp_path / "data.csv", table), tmp_path / "map"
    remedy = "to keep it as a level, name the column in --categorical"
    assert remedy in refusal("tune", data, *QUICK)
    found, notices = tune(data, "--categorical", "c", "--out", source)
    assert found == pytest.approx({"c=LATAM": -1, "c=NA": 2.5, "x": 1}, abs=0.05)
    assert "'NA' is read as a level" in notices
    np.testing.assert_allclose(predict([source], data), table["y"], atol=0.1)
    assert run_json("select", source, "--alpha", 0.5, "--data", data)["exact"]

    found, notices = tune(data, "--categorical", "c", "--drop-missing")
    assert list(found) == ["c=LATAM", "x"]
    assert "40 of 120 rows" in notices
    assert "the first is line 4, column 'c': 'NA'" in notices


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        (("+ve", "-ve"), ("+ve", "-ve")),
        (("01", "02"), ("01", "02")),
        (("-1.0", "+1"), ("-1", "1")),
        (("=1+1", "-A1"), ("'=1+1", "'-A1")),
        (("@SUM(A:A)", "+cmd|x"), ("'@SUM(A:A)", "'+cmd|x")),
    ],
)
def test_classes_are_printed_as_typed_unless_they_would_run(typed, printed, tmp_path):
    x = np.r_[-30:-10, 10:30]
    data = save(tmp_path / "data.csv", {"x": x, "y": np.repeat(typed, 20)})
    tune(data, "--family", "binomial", "--out", tmp_path / "map")
    rows = run_csv("predict", tmp_path / "map", data)
    assert [row["prediction"] for row in rows] == list(np.repeat(printed, 20))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize(
    ("levels", "flags"),
    [
        (2, ()),
        (5, ("--all-levels",)),
        (5, ("--all-levels", "--penalty", "group-lasso")),
        (5, ("--unpenalized", "c,d")),
    ],
)
def test_names_and_orders_do_not_change_predictions(
    seed, family, levels, flags, tmp_path
):
    random, rows = np.random.default_rng(seed), 300
    codes, x = random.integers(levels, size=(2, rows)), random.normal(size=(2, rows))
    y = random.normal(size=levels)[codes[0]] / 2 + x[0] + random.normal(size=rows)
    table = {"u": x[0], "v": x[1], "y": y if family == "gaussian" else 1 * (y > 0)}
    table["fold"] = np.arange(rows) % 5
    names = np.array(["ash", "Birch", "cedar", "\u00e9lm", "fir"])[:levels]
    flags += ("--family", family, "--fold-column", "fold", "--out", tmp_path / "map")
    predictions = []
    for shift in (0, 1):
        spelled = np.roll(names, shift)[codes]
        frame = pd.DataFrame(table | {"c": spelled[0], "d": spelled[1]})
        frame = frame[random.permutation(frame.columns)].iloc[random.permutation(rows)]
        data = save(tmp_path / "data.csv", frame)
        tune(data, *flags)
        at = ("--lambda", 0.03, "--alpha", 0.7, "--exact", "--data", data)
        (model,) = run_csv("query", tmp_path / "map", *at)
        features = pd.get_dummies(frame.sort_index(), prefix_sep="=").astype(float)
        coefficients = [float(model.get(f"coef.{name}", 0)) for name in features]
        linear = features @ coefficients + float(model["intercept"])
        predictions.append([*linear, float(model["cv_mean"])])
    assert np.std(predictions[0]) > 0.5
    # The ridge of 1e-6 that every problem has does depend on the reference.
    np.testing.assert_allclose(*predictions, atol=1e-4)


def test_python_takes_numbered_frames_by_position():
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 3))
    y = x @ [1, 2, 3]
    session = bezmap.local().tune("numbered", x, y, alpha=1, max_samples=30)
    session.wait()
    for frame in (pd.DataFrame(x), pd.DataFrame(x, columns=[1, 2, 3])[[3, 1, 2]]):
        np.testing.assert_allclose(session.predict(frame), y, atol=0.05)
    with pytest.raises(bezmap.Error, match="numbered from 1"):
        session.predict(pd.DataFrame(np.c_[x, y]))
    with pytest.raises(ValueError, match=r"cannot write a map as \.onnx"):
        session.save("model.onnx")


def test_python_reads_proportions_and_folds_as_the_command_does(tmp_path):
    random = np.random.default_rng(0)
    x, trials, folds = (
        random.normal(size=80),
        random.integers(5, 30, 80),
        np.r_[:80] % 4,
    )
    y = random.binomial(trials, 1 / (1 + np.exp(-x))) / trials
    data = save(tmp_path / "data.csv", {"x": x, "y": y, "n": trials, "f": folds})
    flags = ("--family", "binomial", "--weight-column", "n", "--fold-column", "f")
    options = {"family": "binomial", "sample_weight": trials, "alpha": 1}
    client = bezmap.local()
    session = client.tune(
        "trials", x[:, None], y, folds=folds, max_samples=30, **options
    )
    session.wait()
    (slope,) = session.select().solution
    assert slope == pytest.approx(1, abs=0.15)
    assert slope == pytest.approx(tune(data, *flags)[0]["x"], rel=1e-6)
    with pytest.raises(ValueError, match="never held out"):
        client.tune("marked", x[:, None], y, folds=folds - 1, **options)
