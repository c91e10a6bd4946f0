"""What data costs follows its entries, and not its columns' numbers or its length."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from harness import (
    BINARY,
    attempt,
    columns,
    refusal,
    run,
    run_csv,
    run_json,
    status_of,
    wait_for,
    write_table,
)
from sklearn import metrics

import bezmap
from bezmap.sklearn import ElasticNetCV, LogisticRegressionCV

FAR = [3, 500, 199_999, 2**31]
NEAR = [1, 2, 3, 4]
# A child's peak starts from its parent's, so the parent is a small one.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_mb(*arguments):
    command = [sys.executable, "-c", MEASURE, BINARY, *map(str, arguments)]
    return int(subprocess.check_output(command)) / 1024


def small_data():
    random = np.random.default_rng(1)
    x = random.normal(size=(60, 4)).round(3)
    return x, (x @ [2, -1, 1, 3] + random.normal(size=60)).round(3)


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def write_svmlight(path, indices):
    x, y = small_data()
    entries = (" ".join(map("{}:{}".format, indices, row)) for row in x)
    return write_lines(path, map("{} {}".format, y, entries))


def write_whole_table(path, indices):
    """The same data, with a column for every number."""
    x, y = small_data()
    whole = np.zeros((len(x), max(indices)))
    whole[:, np.array(indices) - 1] = x
    names = [*range(1, max(indices) + 1), "y"]
    rows = [names, *np.column_stack([whole, y])]
    return write_lines(path, (",".join(map(str, row)) for row in rows))


def coefficients(*arguments):
    return run_json("tune", *arguments)["selected"]["min"]["coefficients"]


def spread(x, indices, width):
    x = scipy.sparse.coo_matrix(x)
    places = np.array(indices)[x.col] - 1
    return scipy.sparse.csr_matrix((x.data, (x.row, places)), (x.shape[0], width))


def test_far_indices_cost_and_give_what_near_ones_do(tmp_path):
    found = {}
    for name, indices in ("far", FAR), ("near", NEAR):
        data = write_svmlight(tmp_path / f"{name}.svm", indices)
        saved = tmp_path / f"{name}.bezmap"
        peak = peak_mb("tune", data, "--out", saved)
        model = run_json("select", saved, "--rule", "min")["coefficients"]
        assert list(model) == list(map(str, indices))
        answers = [run(command, saved, data) for command in ("predict", "score")]
        found[name] = peak, saved.stat().st_size, [*model.values(), *answers]
    assert found["far"][0] < found["near"][0] + 10
    assert found["far"][1] < found["near"][1] + 200
    assert found["far"][2] == found["near"][2]


def test_an_index_that_was_empty_has_no_effect_but_zero_is_refused(tmp_path):
    saved = tmp_path / "far.bezmap"
    run("tune", write_svmlight(tmp_path / "far.svm", FAR), "--out", saved)
    rows = write_lines(tmp_path / "new.svm", ["0 3:1", "0 3:1 4:9", "0 3:2"])
    first, second, third = run_csv("predict", saved, rows)
    assert first == second != third
    rows = write_lines(tmp_path / "new.svm", ["0 0:1 3:1"])
    assert "counts from 1" in refusal("predict", saved, rows)


def test_a_few_empty_columns_keep_their_places(tmp_path):
    found = coefficients(write_svmlight(tmp_path / "gaps.svm", [2, 3, 50, 104]))
    assert list(found) == [str(index) for index in range(1, 105)]


def write_with_constants(path, count):
    """The columns c0, c1, ... are constant, and come between those that vary."""
    x, y = small_data()
    constants = np.tile(np.arange(count) % 3, (len(y), 1))
    names = ["a", "b", *(f"c{j}" for j in range(count)), "d", "e", "y"]
    return write_table(path, np.column_stack([x[:, :2], constants, x[:, 2:], y]), names)


@pytest.mark.parametrize("flags", [(), ("--impute",)])
def test_many_constant_columns_of_a_table_cost_nothing(flags, tmp_path):
    found, sizes, predictions = [], [], []
    for count in 0, 5000:
        data = write_with_constants(tmp_path / "data.csv", count)
        saved = tmp_path / "saved.bezmap"
        found.append(coefficients(data, "--target=y", "--out", saved, *flags))
        sizes.append(saved.stat().st_size)
        predictions.append(run("predict", saved, data))
    assert found[1] == found[0]
    assert predictions[1] == predictions[0]
    assert sizes[1] == pytest.approx(sizes[0], abs=100)


@pytest.mark.parametrize(
    ("count", "flag"),
    [
        (100, "--seed=0"),
        (101, "--no-intercept"),
        (101, "--penalty=smooth-lasso"),
        (101, "--unpenalized=c7"),
        (101, "--drop-missing"),
    ],
)
def test_constant_columns_stay_if_few_or_if_they_may_matter(count, flag, tmp_path):
    data = write_with_constants(tmp_path / "data.csv", count)
    assert len(coefficients(data, "--target=y", flag)) == count + 4


def test_workers_read_their_own_copy_of_constant_columns(idle_fleet, tmp_path):
    data = write_with_constants(tmp_path / "data.csv", 200)
    flags = (data, "--target=y", "--tolerance", 0.1)
    idle_fleet.serve()
    idle_fleet.worker("--data", data)
    found = coefficients(*flags, "--no-upload", *idle_fleet.session("constants"))
    assert list(found) == ["a", "b", "d", "e"]


def test_the_limit_counts_the_indices_in_use(tmp_path):
    entries = " ".join(f"{3 * j}:1" for j in range(1, 200_002))
    data = write_lines(tmp_path / "wide.svm", ["1 3:1 6:1", f"2 {entries}"])
    assert "200001 indices are in use" in refusal("tune", data)


def test_workers_read_their_own_copy_of_far_indices(idle_fleet, tmp_path):
    data = write_svmlight(tmp_path / "far.svm", FAR)
    groups = write_lines(tmp_path / "groups.csv", (f"{j},a" for j in [7, *FAR]))
    flags = (data, "--penalty", "group-lasso", "--groups", groups, "--tolerance", 0.1)
    idle_fleet.serve()
    idle_fleet.worker("--data", data)
    found = coefficients(*flags, "--no-upload", *idle_fleet.session("far"))
    assert found == pytest.approx(coefficients(*flags), rel=1e-4)


def test_options_name_far_indices_and_empty_ones(tmp_path):
    far = write_svmlight(tmp_path / "far.svm", FAR)
    factors = write_lines(tmp_path / "factors.csv", ["9,5", f"{FAR[3]},2"])
    flags = ("--penalty-factors", factors, "--lower", "500=0,8=0", "--exclude", "3,4")
    near = write_svmlight(tmp_path / "near.svm", NEAR)
    same = ("--penalty-factors", "4=2", "--lower", "2=0", "--exclude", "1")
    found = coefficients(far, *flags)
    assert list(found.values()) == list(coefficients(near, *same).values())
    assert found["500"] == 0
    assert "not a feature" in refusal("tune", far, "--unpenalized", FAR[3] + 1)


@pytest.mark.parametrize("penalty", ["fused-lasso", "smooth-lasso", "group-lasso"])
def test_empty_columns_still_count_in_chains_and_groups(penalty, tmp_path):
    indices = [1, 2, 60, 120]
    flags = ["--penalty", penalty]
    if penalty == "group-lasso":
        rows = (f"{j},{'ab'[j > 2]}" for j in range(1, 121))
        flags += ["--groups", write_lines(tmp_path / "groups.csv", rows)]
    maps = tmp_path / "sparse.bezmap", tmp_path / "table.bezmap"
    sparse = write_svmlight(tmp_path / "gaps.svm", indices)
    table = write_whole_table(tmp_path / "gaps.csv", indices)
    flags += ["--max-samples", 20, "--folds", 2]
    run("tune", sparse, *flags, "--out", maps[0])
    run("tune", table, "--target", "y", *flags, "--out", maps[1])
    exact = ("--weight", "0.9,0.05,0.05", "--exact", "--data")
    found = columns(run_csv("query", maps[0], *exact, sparse), "coef.")
    expected = columns(run_csv("query", maps[1], *exact, table), "coef.")
    assert np.abs(expected).max() > 0.1
    assert found == pytest.approx(expected, abs=1e-4)


def test_a_chain_over_far_indices_is_refused(tmp_path):
    far = write_svmlight(tmp_path / "far.svm", FAR)
    assert "the empty ones count too" in refusal(
        "tune", far, "--penalty", "fused-lasso"
    )


def test_python_takes_a_matrix_that_is_over_the_limit_but_mostly_empty():
    x, y = small_data()
    indices, width = [3, 500, 199_999, 2**20], 2**20 + 5
    wide, factors = spread(x, indices, width), np.ones(width)
    factors[499] = 7
    far = bezmap.local().tune("far", wide, y, penalty_factors=factors)
    narrow = scipy.sparse.csr_matrix(x)
    near = bezmap.local().tune("near", narrow, y, penalty_factors=[1, 7, 1, 1])
    assert far.wait(60).converged and near.wait(60).converged
    assert list(far.select("min").coefficients) == list(map(str, indices))
    assert far.predict(wide) == pytest.approx(near.predict(narrow))
    assert far.score(wide, y)["r2"] == pytest.approx(near.score(narrow, y)["r2"])


@pytest.mark.parametrize("estimator", [ElasticNetCV, LogisticRegressionCV])
def test_estimators_have_a_coefficient_for_every_column(estimator):
    x, y = small_data()
    y = y if estimator is ElasticNetCV else np.digitize(y, [-2, 2])
    indices = [3, 500, 199_999, 250_000]
    wide, narrow = spread(x, indices, 250_001), scipy.sparse.csr_matrix(x)
    far, near = (estimator(cv=3).fit(own, y) for own in (wide, narrow))
    assert far.coef_[..., np.array(indices) - 1] == pytest.approx(near.coef_)
    assert far.predict(wide) == pytest.approx(near.predict(narrow))


def test_python_gives_a_file_s_model_its_columns_by_position(tmp_path):
    indices, saved = [2, 3, 60, 150], tmp_path / "gaps.bezmap"
    data = write_svmlight(tmp_path / "gaps.svm", indices)
    run("tune", data, "--out", saved)
    expected = columns(run_csv("predict", saved, data), "prediction")[:, 0]
    whole = spread(small_data()[0], indices, 150)
    for x in whole, whole.toarray():
        assert bezmap.load(saved).predict(x) == pytest.approx(expected)


def write_levels(folder, rows, count):
    """One data set as a table with a text column, and as an svmlight file."""
    random = np.random.default_rng(2)
    levels = random.permutation(rows) % count
    x = random.normal(size=rows).round(3)
    y = (x + (levels % 7 == 1) + random.normal(size=rows)).round(3)
    cells = list(zip(y, x, levels, strict=True))
    table = ["y,x,city", *(f"{t},{v},city{k:04}" for t, v, k in cells)]
    entries = (f"{t} 1:{v}" + (f" {k + 1}:1" if k else "") for t, v, k in cells)
    return (
        write_lines(folder / "levels.csv", table),
        write_lines(folder / "levels.svm", entries),
    )


def test_a_text_column_costs_and_gives_what_its_svmlight_file_does(tmp_path):
    table, sparse = write_levels(tmp_path, 20_000, 600)
    flags = ("--family", "huber", "--penalty", "ridge", "--folds", 2)
    flags += ("--tolerance", 0.1, "--out")
    maps = tmp_path / "table.bezmap", tmp_path / "sparse.bezmap"
    peak = peak_mb("tune", table, "--target", "y", *flags, maps[0])
    # Dense indicators would take 96 MB.
    assert peak < peak_mb("tune", sparse, *flags, maps[1]) + 20
    assert run("predict", maps[0], table) == run("predict", maps[1], sparse)
    # The table is read again to the same data version.
    exact = ("--lambda", 0.01, "--exact", "--data", table)
    assert run_csv("query", maps[0], *exact)[0]["exact"] == "true"


@pytest.mark.parametrize("counts", [[85, 85, 85], [255]])
def test_least_squares_stays_dense_where_its_products_are(counts, idle_fleet, tmp_path):
    rows = 40_000
    random = np.random.default_rng(0)
    codes = random.integers(counts, size=(rows, len(counts)))
    names = [f"c{j}" for j in range(len(counts))]
    y = codes[:, 0] % 3 + random.normal(size=rows)
    table = write_table(tmp_path / "d.csv", np.column_stack([codes, y]), [*names, "y"])
    idle_fleet.serve()
    flags = ("--target", "y", "--categorical", ",".join(names), "--no-upload")
    tune = idle_fleet.spawn("tune", table, *flags, *idle_fleet.session("s"))
    wait_for(lambda: attempt("status", *idle_fleet.session("s")).returncode == 0)
    is_dense = status_of(tune, "VmHWM") * 1024 > 8 * rows * sum(counts)
    assert is_dense == (len(counts) > 1)


def test_sparse_text_is_imputed_as_dense_text_is(tmp_path):
    table, saved = write_levels(tmp_path, 1200, 30)[0], tmp_path / "m.bezmap"
    run("tune", table, "--target", "y", "--impute", "--out", saved)
    lines = ["x,city", "0,unseen", *(f"0,city{k:04}" for k in range(30))]
    rows = write_lines(tmp_path / "new.csv", lines)
    found = columns(run_csv("predict", saved, rows), "prediction")[:, 0]
    assert np.ptp(found) > 0.5
    assert found[0] == pytest.approx(found[1:].mean())


@pytest.fixture(scope="module")
def line_map(tmp_path_factory):
    folder = tmp_path_factory.mktemp("line")
    lines = ["x,y", *(f"{i},{2 * i + i % 3}" for i in range(40))]
    data = write_lines(folder / "line.csv", lines)
    run("tune", data, "--target", "y", "--out", folder / "line.bezmap")
    return folder / "line.bezmap"


@pytest.mark.parametrize("command", ["predict", "score"])
@pytest.mark.parametrize("form", ["csv", "gzip", "svmlight"])
def test_memory_does_not_grow_with_the_rows(command, form, line_map, tmp_path):
    saved, header, row = line_map, b"x,y\n", b"0.12345678,1.2345678\n"
    if form == "svmlight":
        saved, header, row = tmp_path / "m.bezmap", b"", b"1.2345678 1:0.12345678\n"
        run("tune", write_svmlight(tmp_path / "near.svm", NEAR), "--out", saved)
    peaks = []
    for count in 200_000, 1_000_000:
        content = header + row * count
        path = tmp_path / "rows"
        path.write_bytes(gzip.compress(content) if form == "gzip" else content)
        peaks.append(peak_mb(command, saved, path))
    # The longer file alone has 17 MB more.
    assert peaks[1] < peaks[0] + 12


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blocks_keep_rows_whole_and_lines_counted(end, line_map, tmp_path):
    count, bad = 60_000, 55_555
    note = f'"{"words, " * 5}{end}{"more " * 3}"'
    rows = (f"{'NA' if i == bad else i},{note},{i}" for i in range(count))
    path = tmp_path / "rows.csv"
    path.write_bytes(end.join(["x,note,n", *rows, *[""] * 1_200_000]).encode())
    done = attempt("predict", line_map, path, "--keep", "n")
    assert f"line {2 * bad + 3}, column 'x'" in done.stderr
    assert f"1 of {count} rows" in done.stderr
    header, *lines = done.stdout.splitlines()
    assert (header, lines.pop(bad)) == ("n,prediction", f"{bad},")
    numbers, found = np.loadtxt(lines, delimiter=",").T
    assert (numbers == np.delete(np.arange(count), bad)).all()
    assert found == pytest.approx(found[0] + (found[1] - found[0]) * numbers)


def test_decimal_marks_hold_across_blocks(line_map, tmp_path):
    def rows(first, last):
        lines = ["x;y", f"{first};0", *["100;200000000"] * 200_000, f"{last};0"]
        return write_lines(tmp_path / "rows.csv", lines)

    found = run("predict", line_map, rows("1,250", "1,25")).splitlines()
    assert len(found) == 200_003 and found[1] == found[-1]
    assert "thousands separator" in refusal("predict", line_map, rows("1,250", "1"))
    done = attempt("predict", line_map, rows("1,25", "1.25"))
    assert done.returncode > 0 and "line 200003" in done.stderr


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_scores_of_many_blocks_are_those_of_all_rows(family, tmp_path):
    random = np.random.default_rng(3)
    # Sorted, so that blocks differ; rounded, so that rows tie.
    x = np.sort(random.normal(size=150_000)).round(2)
    y = (x + random.normal(size=len(x))).round(3)
    y = y if family == "gaussian" else (y > 0).astype(int)
    weights = np.where(x < 0, 1, 3) * (np.arange(len(x)) < 140_000)
    lines = list(map("{},{},{:.9f}".format, x, y, weights))
    few = write_lines(tmp_path / "few.csv", ["x,y,w", *lines[::500]])
    many = write_lines(tmp_path / "many.csv", ["x,y,w", *lines])
    saved = tmp_path / "m.bezmap"
    flags = ("--target", "y", "--family", family, "--weight-column", "w")
    run("tune", few, *flags, "--out", saved)
    scores = run_json("score", saved, many)
    name = "prediction" if family == "gaussian" else "probability.1"
    found = columns(run_csv("predict", saved, many), name)[:, 0]
    measures = {
        "gaussian": {
            "deviance": metrics.mean_squared_error,
            "mae": metrics.mean_absolute_error,
            "r2": metrics.r2_score,
        },
        "binomial": {"log_loss": metrics.log_loss, "auc": metrics.roc_auc_score},
    }
    assert scores["rows"] == 140_000
    for name, measure in measures[family].items():
        expected = measure(y, found, sample_weight=weights)
        assert scores[name] == pytest.approx(expected, rel=1e-9)
