"""horseshoe() and R2D2(): their arguments, and draws from them against their published definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from priorline.errors import UserError
from priorline.plan.schema.prior import parse_prior
from priorline.posterior.classical.fitting import classical_results
from priorline.posterior.prior import draw_prior
from support import make_model

WIDE = pd.DataFrame(np.random.default_rng(1).normal(size=(16, 21)), columns=["y", *(f"x{i}" for i in range(20))])


def test_arguments_are_matched_as_in_r():
    assert str(parse_prior("horseshoe(3, par_ratio = 0.5, 0.1, autoscale = F)")) == (
        "horseshoe(df = 3, scale_global = 0.1, df_global = 1, scale_slab = 2, df_slab = 4, par_ratio = 0.5, "
        "autoscale = FALSE)"
    )
    assert str(parse_prior("R2D2()")) == "R2D2(mean_R2 = 0.5, prec_R2 = 2, cons_D2 = 0.5, autoscale = TRUE)"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from(["horseshoe", "R2D2"]),
    st.lists(st.sampled_from(["df", "cons_D2", "autoscale", "=", ",", ", ", "0.5", "2", "c(1, 2)", "T", "(", "0"])),
)
def test_any_arguments_are_refused_or_can_be_spelt_again(name, words):
    try:
        prior = parse_prior(f"{name}({''.join(words)})")
    except UserError:
        return
    assert parse_prior(prior.spelt()) == prior


@pytest.mark.parametrize(
    ("priors", "words"),
    [
        ({"b": "horseshoe(main = TRUE)"}, "no argument `main`"),
        ({"b": "R2D2(mean_R2 = 1)"}, "above zero and below 1"),
        ({"b": "R2D2(cons_D2 = c(1, 2))"}, "one for each of the 3 slopes"),
        ({"b_x1": "horseshoe()"}, "Put it under `b`"),
        ({"sigma": "R2D2()"}, "Put it under `b`"),
    ],
)
def test_misuse_is_refused(priors, words):
    with pytest.raises(UserError, match=words):
        make_model("y ~ x1 + x2 + x3", WIDE, priors=priors)


def test_only_shrunken_columns_may_be_aliased_or_outnumber_the_rows():
    assert len(make_model("y ~ .", WIDE.assign(copy=WIDE.x1), priors={"b": "horseshoe()"}).penalised) == 21
    with pytest.raises(UserError, match="horseshoe"):
        make_model("y ~ .", WIDE)
    with pytest.raises(UserError, match="in the formula of sigma"):
        make_model("bf(y ~ ., sigma ~ x1 + I(2 * x1))", WIDE, priors={"b": "horseshoe()"})


def test_aliased_columns_have_no_classical_fit():
    model = make_model("y ~ x1 + I(2 * x1)", WIDE, priors={"b": "R2D2()"})
    assert "aliased" in classical_results(model, 0.95)[1]["reason"]


def drawn(prior, formula="y ~ .", **others):
    return draw_prior(make_model(formula, WIDE, priors={"b": prior} | others), 4000, seed=1)


@pytest.mark.parametrize(
    ("formula", "autoscale", "unit"),
    [("bf(y ~ ., sigma = 7)", "TRUE", 7), ("bf(y ~ ., sigma = 7)", "FALSE", 1), ("bf(y ~ ., sigma ~ x1)", "TRUE", 1)],
)
def test_the_horseshoe_is_that_of_piironen_and_vehtari(formula, autoscale, unit):
    rng, size = np.random.default_rng(2), 20_000
    tau, local = np.abs(rng.standard_cauchy(size)) * 0.4 / np.sqrt(16) * unit, np.abs(rng.standard_t(3, size))
    slab = 0.5**2 * 4 / rng.chisquare(4, size)
    expected = rng.normal(0, tau * np.sqrt(slab * local**2 / (slab + tau**2 * local**2)))
    fit = drawn(f"horseshoe(3, par_ratio = 0.4, scale_slab = 0.5, autoscale = {autoscale})", formula)
    assert stats.ks_2samp(np.abs(fit["b_x3"]), np.abs(expected)).pvalue > 0.01


def test_r2d2_shares_out_a_beta_distributed_r2():
    fit = drawn("R2D2(0.3, 10, 0.4)")
    variances = fit.model.scales(fit.values) ** 2
    explained = variances.sum(axis=1)
    assert stats.kstest(explained / (explained + fit["sigma"] ** 2), stats.beta(3, 7).cdf).pvalue > 0.01
    assert stats.kstest(variances[:, 4] / explained, stats.beta(0.4, 19 * 0.4).cdf).pvalue > 0.01


def test_a_slope_with_its_own_prior_is_not_shrunk_and_local_scales_are_not_listed():
    fit = drawn("horseshoe()", "y ~ x1 + x2 + x3", b_x2="normal(5, 0.1)")
    listed = [name for variable in fit.draws.variables.values() if variable.listed for name in variable.names]
    assert listed == ["b_Intercept", "b_x1", "b_x2", "b_x3", "hs_global", "hs_slab", "sigma"]
    assert fit["b_x2"].mean() == pytest.approx(5, abs=0.01)
