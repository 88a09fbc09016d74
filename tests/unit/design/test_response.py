import numpy as np
import pandas as pd
import pytest

from priorline.design.families import FAMILIES
from priorline.design.matrix import apply_recipe, build_design
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError
from priorline.plan.schema.config import Analysis

TABLE = pd.DataFrame(
    {
        "k": [0, 3, 7, 3],
        "n": [4, 3, 9, 5],
        "lived": ["yes", "no", "no", "yes"],
        "side": ["none", "right", "left", "none"],
        "grade": pd.Categorical(["low", "top", "low", "high"], ["low", "mid", "high", "top"], ordered=True),
    },
    index=[2, 3, 4, 5],
)


def design(left, family, right="1"):
    return build_design(f"{left} ~ {right}", from_frame(TABLE), FAMILIES[family])


@pytest.mark.parametrize(
    ("left", "family", "y", "coding"),
    [
        ("lived", "bernoulli", [1, 0, 0, 1], {"no": 0, "yes": 1}),
        ("k > 0", "bernoulli", [0, 1, 1, 1], {"FALSE": 0, "TRUE": 1}),
        ("grade", "cumulative", [1, 3, 1, 2], {"low": 1, "high": 2, "top": 3}),
        ("k", "cumulative", [1, 2, 3, 2], {"0": 1, "3": 2, "7": 3}),
        ("k/49*49", "poisson", [0, 3, 7, 3], {}),
    ],
)
def test_coding(left, family, y, coding):
    fitted = design(left, family)
    assert (fitted.rows.y.tolist(), fitted.audit.response_coding) == (y, coding)
    assert apply_recipe(fitted.recipe, from_frame(TABLE.iloc[[1]])).y.tolist() == y[1:2]


@pytest.mark.parametrize("left", ["cbind(k, n - k)", "k | trials(n)"])
def test_trials(left):
    fitted = design(left, "binomial")
    assert (fitted.recipe.response.name, fitted.recipe.response.terms) == ("k", ["trials"])
    assert (fitted.rows.y.tolist(), fitted.rows.trials.tolist()) == (list(TABLE.k), list(TABLE.n))


def test_trials_are_read_without_the_response():
    recipe = design("k | trials(n) + weights(k)", "binomial").recipe
    rows = apply_recipe(recipe, from_frame(TABLE[["n"]]), response=False)
    assert np.isnan(rows.y).all() and rows.trials.tolist() == list(TABLE.n) and (rows.weights == 1).all()


def test_cbind_gives_trials_without_the_successes():
    recipe = design("cbind(k, n - k)", "binomial").recipe
    assert apply_recipe(recipe, from_frame(TABLE[["n"]]), response=False).trials.tolist() == list(TABLE.n)


@pytest.mark.parametrize(
    ("term", "codes"), [("side", [0, 1, -1, 0]), ("k > 5", [0, 0, 1, 0]), ("-sign(k)", [0, -1, -1, -1])]
)
def test_censoring(term, codes):
    assert design(f"n | cens({term})", "gamma").rows.censoring.tolist() == codes


def test_weights_and_standard_errors():
    rows = design("k | se(sqrt(n), sigma = FALSE) + weights(2)", "gaussian").rows
    assert rows.se.tolist() == np.sqrt(TABLE.n).tolist() and rows.weights.tolist() == [2] * 4


@pytest.mark.parametrize(
    ("left", "family", "message"),
    [
        ("k", "gamma", "above zero, but is 0 in row 2"),
        ("k/7", "beta", "0 in row 2, 1 in row 4"),
        ("k/2", "poisson", "1.5 in row 3"),
        ("k - 1", "poisson", "-1 in row 2"),
        ("k*1e12", "poisson", "at most"),
        ("k", "bernoulli", "3 in row 3"),
        ("side", "bernoulli", "has 3"),
        ("lived", "gaussian", "bernoulli"),
        ("side", "cumulative", "`levels`"),
        ("k/2", "cumulative", "1.5 in row 3"),
        ("k", "binomial", r"trials\(n\)"),
        ("k | trials(5)", "binomial", "7 of 5 in row 4"),
        ("cbind(k, 5 - k)", "binomial", "7 of 5 in row 4"),
        ("cbind(k, n) | trials(n)", "binomial", "twice"),
        ("n | weights(k - 1)", "gaussian", "-1 in row 2"),
        ("n | weights(0)", "gaussian", "every weight"),
        ("n | weight(k)", "gaussian", 'Did you mean "weights"'),
        ("n | se(k)", "gaussian", "0 in row 2"),
        ("k | se(n, sigma = k)", "gaussian", "TRUE or FALSE"),
        ("k | se(n, sigma = TRUE)", "poisson", r"^se\(\) does not go with"),
        ("k | rate(k)", "poisson", "exposure k must be above zero"),
        ("k/7", "beta", "ordered_beta"),
        ("k/2", "lognormal", "hurdle_lognormal"),
        ("k/7", "zero_inflated_beta", "below 1, but is 1 in row 4. .* `family: ordered_beta`"),
        ("10 * n", "ordered_beta", "percentages"),
        ("sign(k)", "ordered_beta", "bernoulli"),
        ("n | cens(lived)", "gaussian", '"yes" in row 2'),
        ("n | cens(2, k)", "gaussian", "upper end k must be above n, but is 0 in row 2"),
        ("Surv(n, k, type = 'interval2')", "gaussian", "must be above n"),
        ("Surv(k, Inf, type = 'interval2')", "weibull", "leave out some"),
        ("Surv(k, n, type = 'interval')", "gaussian", "write Surv"),
        ("n | cens(2*sign(k))", "gaussian", "interval"),
        ("n | trunc(lb = 4)", "gaussian", "at least 4, but is 3 in row 3"),
        ("n | trunc(ub = 9) + cens(n == 9)", "gaussian", "at most 9, but is 9 in row 4"),
        ("n | trunc(5, k)", "gaussian", "k must be above 5"),
        ("n | trunc()", "gaussian", "give a bound"),
        ("n | trunc(lb = NA)", "gaussian", "-Inf for none"),
        ("'k'", "gaussian", "is a constant"),
    ],
)
def test_errors(left, family, message):
    with pytest.raises(UserError, match=message):
        design(left, family)


def test_an_ordinal_model_keeps_its_intercept():
    with pytest.raises(UserError, match="thresholds"):
        design("grade", "cumulative", "0 + n")


@pytest.mark.parametrize(
    ("left", "codes"),
    [
        ("Surv(n, sign(k))", [1, 0, 0, 0]),
        ("Surv(n, sign(k) + 1)", [1, 0, 0, 0]),  # R's usual coding, in which 2 is a death.
        ("Surv(n, k > 0)", [1, 0, 0, 0]),
        ("survival::Surv(time = n, event = sign(k), type = 'left')", [-1, 0, 0, 0]),
        ("Surv(n, 0*k + 1)", [0, 0, 0, 0]),
        ("Surv(n)", [0, 0, 0, 0]),
    ],
)
def test_surv_is_read_as_r_reads_it(left, codes):
    fitted = design(left, "weibull")
    assert (fitted.recipe.response.name, fitted.rows.censoring.tolist()) == ("n", codes)


def test_the_audit_counts_each_kind_of_censoring():
    counts = design("Surv(n, sign(k) + 1)", "weibull").audit.censoring
    assert {kind: count for kind, count in counts.items() if count} == {"observed": 3, "right-censored": 1}


@pytest.mark.parametrize(("status", "cause"), [("pmin(k, 2)", "0 and 1, or 1 and 2"), ("lived", 'lived == "yes"')])
def test_a_status_that_surv_cannot_read_is_refused(status, cause):
    with pytest.raises(UserError, match=cause):
        design(f"Surv(n, {status})", "weibull")


def test_interval2_is_read_as_r_reads_it():
    """A missing end is open, equal ends are an event, and a row with neither is dropped. No time lies below zero."""
    times = pd.DataFrame({"a": [np.nan, 2, 3, 4, np.nan, 0, 6], "b": [1, 2, 5, np.nan, np.nan, 7, np.inf]})
    fitted = build_design("Surv(a, b, type = 'interval2') ~ 1", from_frame(times), FAMILIES["weibull"])
    low, high = fitted.rows.interval()
    assert (low.tolist(), high.tolist()) == ([-np.inf, 2, 3, 4, -np.inf, 6], [1, 2, 5, np.inf, 7, np.inf])
    assert fitted.audit.rows_dropped == 1 and fitted.audit.censoring["interval-censored"] == 1


def test_only_intervals_need_an_upper_end():
    rows = design("n | cens(2 * (k > 5), ifelse(k > 5, 11, NA))", "gaussian").rows
    assert rows.interval()[1].tolist() == [4, 3, 11, 5]


def test_late_entry_is_truncation():
    rows = design("Surv(k/2, n, k > 0)", "weibull").rows
    assert rows.given["lb"].tolist() == [0, 1.5, 3.5, 1.5] and rows.censoring.tolist() == [1, 0, 0, 0]


def test_each_category_but_the_first_has_a_predictor():
    fitted = build_design("bf(side ~ n + (1 | lived), muright ~ k)", from_frame(TABLE), FAMILIES["categorical"])
    names = [name for term in fitted.recipe.terms for name in term.coefficients]
    assert names == ["b_munone_Intercept", "b_munone_n", "b_muright_Intercept", "b_muright_k"]
    assert fitted.recipe.groupings[0].coefficients == ["munone_Intercept"]
    assert (apply_recipe(fitted.recipe, from_frame(TABLE)).x == fitted.rows.x).all()


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("grade ~ cs(n)", "cumulative", "sratio, cratio, acat"),
        ("grade ~ n + cs(n)", "acat", r"cs\(n\)"),
        ("grade ~ cs(1)", "acat", "plain terms"),
        ("bf(grade ~ 1, disc ~ cs(n))", "sratio", "main formula"),
        ("bf(side ~ n, muleft ~ k)", "categorical", "after the first"),
        ("bf(n ~ 1, ndt = 3)", "shifted_lognormal", "below the least response, 3"),
    ],
)
def test_errors_in_other_parameters(formula, family, message):
    with pytest.raises(UserError, match=message):
        build_design(formula, from_frame(TABLE), FAMILIES[family])


def test_a_family_of_brms_that_is_lacking_is_refused_as_such():
    with pytest.raises(UserError, match="does not have brms's family com_poisson"):
        Analysis(data="counts", formula="k ~ 1", family="com_poisson")
