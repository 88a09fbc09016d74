"""The plain programs against their formula twins, which share no Stan code with them, and against exact answers."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import load_dataset
from priorline.engine.diagnostics import convergence
from priorline.engine.interface import describe
from priorline.engine.program_data import program_data
from priorline.engine.programs import estimates, sample_program
from priorline.errors import UserError
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.prior import parse_prior
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.agreement import disagreements
from priorline.posterior.loo import cross_validate
from priorline.store.draws import Draws, Variable
from support import ROOT, make_fit, stored_fit

EXAMPLES = ROOT / "stan/examples"
SHAPES = Path(__file__).parent / "programs/shapes.stan"


def sampled(program, given, table=None, draws=2000, **more):
    values = program_data(given, describe(program).inputs, table).values
    return sample_program(program, values, Sampler(draws=draws), 1, **more)


def twin(formula, table, family, priors):
    design = build_design(formula, table, FAMILIES[family], None)
    parsed = {key: parse_prior(text) for key, text in priors.items()}
    return make_fit(build_model(design.recipe, design.rows, parsed), draws=2000)


def assert_agree(own, fit):
    pairs = list(zip(fit.draws.named, estimates(own).named.values(), strict=True))
    renamed = Draws({name: Variable(values, {}, [name]) for name, values in pairs})
    assert not disagreements(fit.draws, renamed)
    for name, values in pairs:
        assert values.std() == pytest.approx(fit.draws.named[name].std(), rel=0.07)


def test_the_linear_regression_agrees_with_its_formula(tmp_path):
    table = load_dataset(ROOT / "data/attitude.csv", Dataset(path="attitude.csv"))
    own = sampled(EXAMPLES / "linear_regression.stan", {"N": "nrow()", "x": "complaints", "y": "rating"}, table)
    priors = {"b_Intercept": "normal(0, 10)", "b": "normal(0, 10)", "sigma": "cauchy(0, 3)"}
    fit = twin("rating ~ complaints", table, "gaussian", priors)
    assert_agree(own, fit)
    loo = cross_validate(stored_fit(tmp_path, own))
    assert loo.elpd == pytest.approx(cross_validate(fit).elpd, abs=0.06)


@pytest.mark.parametrize(("first", "metric"), [(-15, "diag_e"), (2000, "dense_e")])
def test_a_dense_metric_is_chosen_for_calendar_years(first, metric):
    y = 0.02 * np.random.default_rng(1).normal(size=30) + 0.5 * (np.arange(30) % 2)
    own = sampled(
        EXAMPLES / "linear_regression.stan", {"N": 30, "x": list(range(first, first + 30)), "y": y}, draws=300
    )
    assert own.attributes["metric"] == metric
    assert own.statistics["tree_depth"].max() < 8


def test_the_poisson_regression_agrees_with_its_formula():
    dataset = Dataset(path="salamanders.csv", filter='species == "BS"', factors=["year"])
    table = load_dataset(ROOT / "data/salamanders_simulated.csv", dataset)
    terms = "~ scale(jday) + scale(canopy) + year + sites"
    given = {"N": "nrow()", "K": "ncol(X)", "X": terms, "effort": "samples / proparea", "y": "count"}
    priors = {"b_Intercept": "normal(0, 1)", "b": "normal(0, 1)"}
    fit = twin(f"count {terms} + offset(log(samples / proparea))", table, "poisson", priors)
    assert_agree(sampled(EXAMPLES / "poisson_regression.stan", given, table), fit)


def test_eight_schools_agrees_with_quadrature():
    y, sigma = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])
    mu, tau = np.meshgrid(np.linspace(-20, 30, 200), np.arange(0.05, 80, 0.1))
    marginal = stats.norm.pdf(y, mu[..., None], np.hypot(sigma, tau[..., None])).prod(axis=-1)
    weights = marginal * stats.norm.pdf(mu, 0, 5) * stats.cauchy.pdf(tau, 0, 5)
    first = (y[0] * tau**2 + mu * sigma[0] ** 2) / (tau**2 + sigma[0] ** 2)
    draws = estimates(sampled(EXAMPLES / "eight_schools.stan", ROOT / "data/eight_schools.json"))
    errors = convergence(draws)["mcse_mean"]
    for name, grid in {"mu": mu, "tau": tau, "theta[1]": first}.items():
        assert draws.named[name].mean() == pytest.approx(np.average(grid, weights=weights), abs=4 * errors[name])


DATA = {"R": 2, "centre": [[11, 12, 13], [21, 22, 23]], "ceiling": "Inf", "passed": ["-Inf", "NaN"]}


def test_shapes_and_names_survive():
    draws = sampled(SHAPES, DATA, draws=100)
    assert draws.pooled("theta").mean(axis=0) == pytest.approx(np.array(DATA["centre"]), abs=0.05)
    assert draws.named["theta[2,3]"].mean() == pytest.approx(23, abs=0.05)
    assert draws.pooled("nested")[0].tolist() == DATA["centre"]
    assert draws.pooled("single").shape == (400, 1)
    np.testing.assert_array_equal(draws.pooled("returned")[0], [-np.inf, np.nan])
    assert [draws.named[name][0, 0] for name in ("z[imag]", "pair.1", "pair.2[2]")] == [2, 3, 5]


@pytest.mark.parametrize(
    ("change", "inits", "message"),
    [
        ({"R": 3}, None, r'in the data, "centre" has the size 2 × 3, but the program declares 3 × 3 .*line 6'),
        ({"R": 0}, None, "the data break a limit that the program declares: R is 0, but must be greater"),
        ({"ceiling": -9}, None, r"a chain could not start. Stan says: single is above its ceiling .*line 18"),
        ({}, [{"single": [1, 2]}] * 4, 'in `inits`, "single" has the size 2, but the program declares 1'),
    ],
)
def test_stans_complaints_are_brief(change, inits, message):
    with pytest.raises(UserError, match=message) as error:
        sampled(SHAPES, DATA | change, draws=10, inits=inits)
    assert len(str(error.value)) < 250


def test_inits_let_a_chain_start_and_only_chosen_variables_are_kept():
    inits = [{"single": [-10.0]}] * 4
    draws = sampled(SHAPES, DATA | {"ceiling": -9}, draws=10, inits=inits, keep=lambda name: name == "single")
    assert list(draws.named) == ["single[1]"]
    assert draws.pooled("single").max() <= -9


def test_an_error_in_an_include_names_its_file_and_line(tmp_path):
    (tmp_path / "own.stan").write_text("functions {\n#include part.stan\n}")
    (tmp_path / "part.stan").write_text("\n\nreal f() { return q; }")
    with pytest.raises(UserError, match=r"part.stan', line 3"):
        describe(tmp_path / "own.stan")
