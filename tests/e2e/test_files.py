"""Files as people save them: each gives the clean result, or names its fault."""

import numpy as np
import pytest
from harness import (
    attempt,
    columns,
    refusal,
    run,
    run_csv,
    run_json,
    unscored,
    write_table,
    write_training,
)

QUICK = ("--target", "y", "--alpha", 1, "--max-samples", 30)
X = np.random.default_rng(3).normal(size=(48, 3)).round(3)
Y = (X @ [1.5, 0, -0.5] + np.random.default_rng(4).normal(size=48) / 5).round(3)
ROWS = [[*map(str, row), str(y)] for row, y in zip(X, Y, strict=True)]
NAMES = ["a", "b", "c", "y"]
FIGURES = ("coef.a", "coef.b", "coef.c", "intercept", "cv_mean", "aicc")


@pytest.fixture
def save(tmp_path):
    def write(rows, separator=",", name="data.csv"):
        text = "".join(separator.join(row) + "\n" for row in rows)
        (tmp_path / name).write_bytes(text.encode(errors="surrogateescape"))
        return tmp_path / name

    return write


def best(path, *flags):
    return run_json("tune", path, *QUICK, *flags)["selected"]["min"]


@pytest.fixture
def clean(save):
    model = best(save([NAMES, *ROWS], name="clean.csv"))
    found = list(model["coefficients"].values())
    np.testing.assert_allclose(found, [1.5, 0, -0.5], atol=0.1)
    return model


def with_notes(notes):
    return [
        [*NAMES, "note"],
        *([*row, notes.get(i, "fine")] for i, row in enumerate(ROWS)),
    ]


@pytest.mark.parametrize("row", [0, 17, 46])
@pytest.mark.parametrize("note", ['"Top" pick', '"never closed'])
@pytest.mark.parametrize("later", ["fine", '"a, b"'])
def test_a_stray_quote_is_refused_with_its_line(row, note, later, save, tmp_path):
    run("tune", save([NAMES, *ROWS]), *QUICK, "--out", tmp_path / "map")
    data = save(with_notes({row: note, 47: later}))
    cause = f"line {row + 2}: a cell begins with a quote"
    assert cause in refusal("tune", data, *QUICK, "--exclude", "note")
    assert cause in refusal("predict", tmp_path / "map", data)


def test_quotes_that_lose_no_row_are_read(save, clean):
    notes = {2: '3" pipe', 5: '"say ""no"",\nand go"', 9: r'"a \"b\" c"'}
    assert best(save(with_notes(notes)), "--exclude", "note") == clean


@pytest.mark.parametrize("note", ['"red; green;\tblue"', 'the "best" one'])
def test_a_note_in_every_row_does_not_change_the_separator(note, save, clean):
    notes = dict.fromkeys(range(48), note)
    assert best(save(with_notes(notes)), "--exclude", "note") == clean


def test_rows_between_two_ditto_marks_are_not_lost_in_silence(save):
    data = save(with_notes({4: '"', 9: '"'}))
    done = attempt("tune", data, *QUICK, "--exclude", "note")
    assert "line 11, column 'note'" in done.stderr
    assert "its lines look like rows" in done.stderr


@pytest.mark.parametrize("names", [["850", "852.5", "855"], ["1", "2", "3"]])
def test_columns_named_by_numbers_predict_as_any_others(names, save, clean, tmp_path):
    data = save([[*names, "y"], *ROWS])
    run("tune", data, *QUICK, "--out", tmp_path / "map")
    expected = X @ list(clean["coefficients"].values()) + clean["intercept"]
    reordered = [row[2::-1] for row in [names, *ROWS]]
    for file in (data, save(reordered, name="new.csv")):
        found = columns(run_csv("predict", tmp_path / "map", file), "prediction")
        np.testing.assert_allclose(found[:, 0], expected, atol=1e-12)


def test_columns_counted_from_0_are_not_taken_for_those_from_1(save, tmp_path):
    run("tune", save(ROWS), "--target", 4, *QUICK[2:], "--out", tmp_path / "map")
    assert len(run_csv("predict", tmp_path / "map", save(ROWS))) == 48
    shifted = save([["0", "1", "2", "3"], *ROWS])
    assert "numbered from 1" in refusal("predict", tmp_path / "map", shifted)


@pytest.mark.parametrize(
    ("separator", "quote", "row_name"),
    [(" ", '"', '"{}"'), ("\t", "", "{}"), (",", "", "case-{}")],
)
def test_a_header_one_cell_short_is_over_row_names(
    separator, quote, row_name, save, clean
):
    rows = [[row_name.format(i + 1), *row] for i, row in enumerate(ROWS)]
    header = [quote + name + quote for name in NAMES]
    assert best(save([header, *rows], separator)) == clean


def test_a_typeset_minus_sign_is_read(save, clean):
    rows = [[cell.replace("-", "\u2212") for cell in row] for row in ROWS]
    assert best(save([NAMES, *rows])) == clean


def test_a_missing_value_in_a_lone_column_drops_no_row(save, tmp_path):
    data = save([NAMES, *ROWS])
    run("tune", data, *QUICK, "--exclude", "b,c", "--out", tmp_path / "map")
    empty, message = unscored(tmp_path / "map", save([["a"], ["1"], ['""'], ["2"]]))
    assert empty == [1]
    assert "line 3, column 'a': an empty cell is a missing value" in message


def test_a_header_that_lost_a_name_shifts_no_column(save):
    assert "4 cells but the header has 3" in refusal(
        "tune", save([NAMES[1:], *ROWS]), *QUICK
    )


def test_a_column_with_no_name_is_skipped_only_if_empty(save, clean):
    rows = [[row[0], "", *row[1:]] for row in [NAMES, *ROWS]]
    assert best(save(rows)) == clean
    rows[40][1] = "7"
    assert "column 2 has no name, but line 41" in refusal("tune", save(rows), *QUICK)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("labels", ["0,1", "0,1,3"])
def test_a_multilabel_file_is_refused(family, labels, save):
    rows = [[str(i % 2), f"1:{row[0]}", f"2:{row[1]}"] for i, row in enumerate(ROWS)]
    rows[6][0] = labels
    cause = f"line 7: '{labels}' is a list of labels"
    assert cause in refusal("tune", save(rows, " "), "--family", family)


def test_a_quoted_factor_gets_a_notice(save):
    def notices(hour, other):
        rows = [
            [hour.format(i % 4), *map(other.format, row)] for i, row in enumerate(ROWS)
        ]
        done = attempt("tune", save([["hour", *NAMES], *rows]), *QUICK)
        assert done.returncode == 0
        return done.stderr

    assert "--categorical: hour" in notices('"{}"', "{}")
    assert "--categorical" not in notices("{}", "{}") + notices('"{}"', '"{}"')


@pytest.mark.parametrize(
    ("line", "text", "cause"),
    [
        (0, "b\udcf4\udc90\udc80\udc80", "line 1, column 2: this is not UTF-8"),
        (5, "\udced\udca0\udc80", "line 6, column 2: this is not UTF-8"),
        (0, "b" * 257, "line 1, column 2: the name 'bbb"),
        (7, '"12,400.5"', "line 8, column 'b': '12,400.5' has a thousands separator"),
        (2, '"1\u00a0600,5"', "has a thousands separator"),
        (1, "2024-02-29", "line 2, column 'b': '2024-02-29' is a date"),
        (3, "29/02/2024", "line 4, column 'b': '29/02/2024' is a date"),
    ],
)
def test_a_bad_cell_is_named_with_its_place_and_cause(line, text, cause, save):
    rows = [list(row) for row in [NAMES, *ROWS]]
    rows[line][1] = text
    assert cause in refusal("tune", save(rows), *QUICK)


def test_a_label_too_long_for_a_name_is_refused_with_its_place(save):
    message = refusal("tune", save(with_notes({8: "é" * 130})), *QUICK)
    assert "line 10, column 'note'" in message
    assert "a name of 265 bytes, and the limit is 256" in message


def test_a_family_is_suggested_for_classes_only(save):
    def message(*targets):
        rows = [[row[0], targets[i % len(targets)]] for i, row in enumerate(ROWS)]
        return refusal("tune", save([["a", "y"], *rows]), *QUICK)

    assert "--family binomial" in message("up", "down")
    assert "(down, flat, up), use --family multinomial" in message("up", "down", "flat")
    assert "thousands separator" in message('"1,200.5"', "800")
    assert "--family" not in message('"1,200.5"', "800")


@pytest.mark.parametrize("rare", [0, 1])
def test_too_many_folds_for_auc_blame_the_rarer_class(rare, tmp_path):
    classes = np.where(np.arange(48) < 7, rare, 1 - rare)
    data = write_table(tmp_path / "data.csv", np.column_stack([X, classes]), NAMES)
    flags = ("--family", "binomial", "--measure", "auc", "--folds", 45)
    assert "in only 7 rows" in refusal("tune", data, *QUICK, *flags)


def test_a_fold_of_minus_one_is_refused(save):
    rows = [[*row, str(i % 4 - 1)] for i, row in enumerate(ROWS)]
    data = save([[*NAMES, "fold"], *rows])
    message = refusal("tune", data, *QUICK, "--fold-column", "fold")
    assert "line 2, column 'fold': '-1' is scikit-learn's mark" in message


@pytest.mark.parametrize("measure", ["deviance", "misclassification", "auc"])
def test_proportions_are_as_a_row_for_each_trial(measure, tmp_path):
    random = np.random.default_rng(5)
    trials = random.integers(1, 12, 48)
    wins = random.binomial(trials, 1 / (1 + np.exp(-Y)))
    folds = np.arange(48) % 4
    grouped = np.column_stack([X, wins / trials, folds, trials])
    single = np.repeat(grouped[:, :5], trials, axis=0)
    single[:, 3] = np.concatenate(
        [np.arange(n) < k for n, k in zip(trials, wins, strict=True)]
    )
    flags = (*QUICK, "--family", "binomial", "--fold-column", "f", "--measure", measure)
    answers = []
    for table, own in ((single, ()), (grouped, ("--weight-column", "n"))):
        names = [*NAMES, "f", "n"][: table.shape[1]]
        data = write_table(tmp_path / "data.csv", table, names)
        run("tune", data, *flags, *own, "--out", tmp_path / "map")
        at = ("--lambda", 0.01, "--alpha", 1, "--exact", "--data", data)
        answers += run_csv("query", tmp_path / "map", *at)
    one, other = ({name: float(row[name]) for name in FIGURES} for row in answers)
    assert 1 < one["coef.a"] < 2
    if measure == "deviance":
        # A perfect fit to proportions still has this loss on single trials.
        y = np.clip(wins / trials, 1e-300, 1 - 1e-16)
        entropy = -y * np.log(y) - (1 - y) * np.log1p(-y)
        other["cv_mean"] += 2 * np.average(entropy, weights=trials)
    assert other == pytest.approx(one, rel=1e-6)
    cause = "proportions need their numbers of trials"
    assert cause in refusal("tune", data, *flags)


@pytest.mark.parametrize("name", ["m.PMML", "m.pkl"])
def test_a_map_is_not_saved_as_a_format_that_it_is_not(name, diabetes_map, tmp_path):
    tune = write_training(tmp_path / "data.csv", np.column_stack([X, Y]))
    for command in (("export", diabetes_map), tune):
        assert "cannot write a map as" in refusal(*command, "--out", tmp_path / name)
    assert not (tmp_path / name).exists()
    assert "cannot write a map as" in refusal(*tune, "--out", tmp_path / "m.onnx")


@pytest.fixture
def fitted(tmp_path):
    """A map whose output `error` is least at the weight (0.3, 0.7)."""
    share = np.linspace(0, 1, 21)
    weights = write_table(tmp_path / "w.csv", np.c_[share, 1 - share], ["cost", "risk"])
    values = np.c_[(share - 0.3) ** 2, share]
    values = write_table(tmp_path / "v.csv", values, ["error", "size"])
    run("fit", "--params", weights, "--values", values, "--out", tmp_path / "map")
    return tmp_path / "map"


def test_a_name_that_fits_two_columns_is_refused(fitted):
    for goal in (
        ("--minimize", "error"),
        ("--nearest", "error=0"),
        ("--minimize", "size", "--where", "error<=1"),
    ):
        assert "write map.error or value.error" in refusal("select", fitted, *goal)
    bound = ("--where", "map.error<=1")
    answer = run_json("select", fitted, "--minimize", "value.error", *bound)
    assert answer["weight"] == pytest.approx([0.3, 0.7], abs=1e-4)


def test_summaries_name_objectives(fitted):
    lines = run("select", fitted, "--minimize", "value.error").splitlines()
    weights = {line.split()[1]: line.split()[2] for line in lines if "weight" in line}
    assert {name: float(text) for name, text in weights.items()} == pytest.approx(
        {"cost": 0.3, "risk": 0.7}, abs=1e-4
    )


def test_large_percentages_have_no_exponent(tmp_path):
    random = np.random.default_rng(0)
    weights = write_table(tmp_path / "w.csv", random.dirichlet([1, 1], 9))
    values = write_table(tmp_path / "v.csv", random.normal(size=(9, 2)))
    fit = ("fit", "--params", weights, "--values", values, "--degree", 7)
    error = run_json(*fit)["error"]
    assert error > 10
    assert f"error is {100 * error:.0f}%" in run(*fit)
