"""The units and the order of the data make no difference to the models."""

import numpy as np
import pytest
from harness import columns, planted, run, run_csv, run_json, write_table
from sklearn.linear_model import Lasso, PoissonRegressor

FAMILIES = ["gaussian", "binomial", "poisson", "gamma", "huber"]
FOLDS = 5


def make(family, seed, rows=90, features=8):
    """Features in unequal units, a target and weights."""
    random = np.random.default_rng(seed)
    table = planted(rows, features, seed)
    y = table[:, -1] / 4 + random.normal(size=rows) / 2
    targets = {"binomial": y > 0, "poisson": np.floor(np.exp(y)), "gamma": np.exp(y)}
    x = table[:, :-1] * random.uniform(0.5, 4, features)
    return x, 1.0 * targets.get(family, y), random.uniform(0.5, 2, rows)


def command(folder, x, y, weights=None, order=slice(None), names=None):
    names = names or [f"x{j}" for j in range(x.shape[1])]
    weights = np.ones(len(y)) if weights is None else weights
    table = np.column_stack([x, y, weights, np.arange(len(y)) % FOLDS])[order]
    data = write_table(folder / "data.csv", table, [*names, "y", "w", "fold"])
    flags = ("--target", "y", "--weight-column", "w", "--fold-column", "fold")
    return ("tune", data, *flags)


def coefficients(model):
    return np.array([value for _, value in sorted(model["coefficients"].items())])


def assert_same(found, expected, factors=1, rules=("min", "1se", "aicc")):
    assert found["converged"]
    for rule in rules:
        one, other = (
            coefficients(run_["selected"][rule]) for run_ in (found, expected)
        )
        assert other.any()
        assert list(one == 0) == list(other == 0), rule
        assert np.linalg.norm(one / factors - other) < 1e-5 * np.linalg.norm(other), (
            rule
        )


@pytest.mark.parametrize("scaling", [(), ("--no-standardize",)], ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_rescaling_and_permuting_only_rescale_and_permute(family, scaling, tmp_path):
    for seed, shape in enumerate([(90, 8), (40, 70)]):
        random = np.random.default_rng(seed)
        x, y, weights = make(family, seed, *shape)

        def tune(*data, **options):
            return run_json(
                *command(tmp_path, *data, **options), "--family", family, *scaling
            )

        expected = tune(x, y, weights)
        for unit in (1e-9, 10 ** random.uniform(-9, 9), 1e9):
            assert_same(tune(x, y, unit * weights), expected)
            if family != "binomial":
                linear = family in ("gaussian", "huber")
                # A count's likelihood is not that of a multiple of it.
                rules = ("min", "1se", "aicc")[: 2 if family == "poisson" else 3]
                assert_same(tune(x, unit * y, weights), expected, unit**linear, rules)

        # Without standardizing, the penalties compare the columns' units.
        units = 10 ** random.uniform(-9, 9, 1 if scaling else shape[1])
        names = sorted(f"x{j}" for j in range(shape[1]))
        named = tune(x, y, weights, names=names)
        assert_same(tune(x * units, y, weights, names=names), named, 1 / units)

        moved = random.permutation(shape[1])
        order = random.permutation(shape[0])
        names = [f"x{j}" for j in moved]
        assert_same(tune(x[:, moved], y, weights, order=order, names=names), expected)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e7])
def test_an_exact_lasso_is_scikit_learns_in_any_unit(unit, tmp_path):
    x, y, _ = make("gaussian", 3)
    tune = command(tmp_path, x, unit * y)
    run(*tune, "--no-standardize", "--out", tmp_path / "map")
    point = ("query", tmp_path / "map", "--lambda", 0.1 * unit, "--alpha", 1)
    expected = Lasso(alpha=0.1, tol=1e-14, max_iter=10**6).fit(x, y).coef_
    for flags, tolerance in (((), 0.03), (("--exact", "--data", tune[1]), 1e-5)):
        found = columns(run_csv(*point, *flags), "coef.")[0] / unit
        assert np.linalg.norm(found - expected) < tolerance * np.linalg.norm(expected)


def test_rates_under_their_exposures_give_the_model_of_the_counts(tmp_path):
    random = np.random.default_rng(4)
    x, exposures = random.normal(size=(150, 3)), random.uniform(1e6, 3e6, 150)
    counts = random.poisson(exposures * 2e-6 * np.exp(x @ [0.6, -0.3, 0]))
    tune = command(tmp_path, x, counts / exposures, exposures)
    source = tmp_path / "map"
    model = run_json(*tune, "--family", "poisson", "--out", source)["selected"]["min"]
    peer = PoissonRegressor(alpha=0, tol=1e-12, max_iter=1000)
    expected = peer.fit(x, counts / exposures * 1e6, exposures).coef_
    np.testing.assert_allclose(coefficients(model), expected, atol=0.03)
    plain = run_csv("query", source, "--weight", "1,0,0", "--exact", "--data", tune[1])
    np.testing.assert_allclose(columns(plain, "coef.")[0], expected, atol=1e-5)


def test_equal_weights_are_no_weights(tmp_path):
    x, y, _ = make("gaussian", 5, 24, 30)
    weighted, plain = (
        run_json(*command(tmp_path, x, y, np.full(24, weight)), "--penalty", "lasso")
        for weight in (250, 1)
    )
    for rule, model in plain["selected"].items():
        assert weighted["selected"][rule]["lambda"] == pytest.approx(model["lambda"])
        assert weighted["selected"][rule]["aicc"] == pytest.approx(model["aicc"])


@pytest.mark.parametrize("alpha", [0, 1])
def test_a_column_that_varies_by_rounding_is_constant(alpha, tmp_path):
    x, y, _ = make("gaussian", 6)
    expected = run_json(*command(tmp_path, x, y), "--alpha", alpha)["selected"]["min"]
    flat = np.where(np.arange(len(y)) % 7 == 0, 0.1 * 7, 0.7)
    assert np.ptp(flat) > 0
    tune = command(tmp_path, np.column_stack([x, flat]), y)
    found = run_json(*tune, "--alpha", alpha)["selected"]["min"]
    np.testing.assert_allclose(
        coefficients(found), [*coefficients(expected), 0], rtol=1e-6
    )
    assert found["intercept"] == pytest.approx(expected["intercept"])
