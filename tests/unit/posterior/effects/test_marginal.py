import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from invented import TABLE, ends, invented_fit, typed
from priorline.posterior.effects import averaging
from priorline.posterior.effects.curves import effect_curves
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.record import effects_table
from priorline.posterior.effects.variance import variance_shares

ENDS = ["median", "lower", "upper"]


def effects(fit, frame=TABLE):
    return effects_table(marginal_effects(fit, frame) + variance_shares(fit), 0.9)


def row(table, kind, term, change="", within="", category=""):
    (place,) = np.flatnonzero((table.iloc[:, :5] == [kind, term, change, within, category]).all(axis=1))
    return table.iloc[place]


def agrees(found, expected, rel=1e-5):
    assert found[ENDS].tolist() == pytest.approx(ends(expected), rel=rel)


def test_effects_are_per_original_unit_and_include_the_offset():
    fit = invented_fit("count ~ scale(year) + f + offset(log(t))", "poisson")
    table, slope = effects(fit), fit["b_scale(year)"] / TABLE.year.std()
    means = np.exp(fit.coefficients @ fit.model.rows.x.T) * TABLE.t.to_numpy()
    agrees(row(table, "ratio", "year", "per unit"), np.exp(slope))
    agrees(row(table, "marginal_effect", "year", "per unit"), slope * means.mean(axis=1))
    agrees(row(table, "average", ""), means.mean(axis=1))
    agrees(row(table, "ratio", "f", "c vs b"), np.exp(fit["b_fc"] - fit["b_fb"]))
    in_a = np.exp(fit.coefficients[:, :2] @ fit.model.rows.x[:, :2].T) @ TABLE.t.to_numpy() / len(TABLE)
    agrees(row(table, "contrast", "f", "b vs a"), in_a * np.expm1(fit["b_fb"]))
    assert row(table, "ratio", "f", "c vs b").p_increase == np.mean(fit["b_fc"] > fit["b_fb"])
    assert "72 fitted rows" in row(table, "contrast", "f", "b vs a").conditions


def test_slopes_follow_transformations_far_from_zero():
    fit = invented_fit("real ~ year + I(year^2) + log(size)")
    table = effects(fit)
    curved = fit["b_year"] + 2 * fit["b_I(year^2)"] * TABLE.year.mean()
    agrees(row(table, "marginal_effect", "year", "per unit"), curved)
    agrees(row(table, "marginal_effect", "size", "per unit"), fit["b_log(size)"] * (1 / TABLE["size"]).mean())
    assert "ratio" not in set(table.kind)


def test_interactions_are_averaged_and_also_given_within_each_level():
    fit = invented_fit("yes ~ x * f", "bernoulli")
    table = effects(fit)
    agrees(row(table, "ratio", "x", "per unit", "f = b"), np.exp(fit["b_x"] + fit["b_x:fb"]))
    overall = row(table, "ratio", "x", "per unit")
    agrees(overall, np.exp(fit["b_x"] + (fit["b_x:fb"] + fit["b_x:fc"]) / 3))
    assert overall.conditions.startswith("Geometric mean")
    assert overall.unit == "odds ratio"


def test_trials_and_weights_count_as_repeated_rows():
    repeated = TABLE.loc[TABLE.index.repeat(TABLE.n * TABLE.w0)].reset_index(drop=True)
    whole = effects(invented_fit("hits | trials(n) + weights(w0) ~ x + f", "binomial"))
    single = effects(invented_fit("yes ~ x + f", "bernoulli", frame=repeated), repeated)
    np.testing.assert_allclose(whole[ENDS], single[ENDS], rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "term", "change", "factor"),
    [
        ("real ~ yes", "yes", "1 vs 0", 1),
        ("real ~ I(w > 2)", "w", "3 vs 1", 1),
        ("real ~ sqrt(w0)", "w0", "2 vs 0", np.sqrt(2)),
        ('real ~ relevel(f, "c")', "f", "a vs c", 1),
        ("real ~ factor(w)", "w", "2 vs 1", 1),
    ],
)
def test_a_predictor_without_a_slope_gets_a_contrast(formula, term, change, factor):
    fit = invented_fit(formula)
    agrees(row(effects(fit), "contrast", term, change), factor * fit.coefficients[:, 1])


def test_a_step_beyond_the_quartiles_is_not_reported_as_no_effect():
    fit = invented_fit(f"real ~ I(x > {TABLE.x.quantile(0.9):.3f})")
    (found,) = effects(fit).query("kind == 'contrast'").iloc
    agrees(found, fit.coefficients[:, 1])
    assert "extremes" in found.conditions


def test_being_missing_has_a_contrast_where_the_formula_asks_for_it():
    frame = TABLE.assign(yes=TABLE.yes.where(TABLE.w > 1))
    fit = invented_fit("real ~ is.na(yes)", frame=frame)
    agrees(row(effects(fit, frame), "contrast", "yes", "NA vs 0"), fit.coefficients[:, 1])


def test_a_value_that_some_rows_cannot_take_is_reported_and_not_fatal():
    frame = TABLE.assign(other=TABLE.yes - TABLE["size"])
    fit = invented_fit("real ~ log(yes - other)", frame=frame)
    table = effects(fit, frame)
    assert row(table, "average", "yes", "0").conditions.startswith("Not computed")
    assert effect_curves(fit, frame, 0.9).query("term == 'other'")["median"].notna().sum() > 10


def test_ordinal_effects_are_on_category_probabilities():
    fit = invented_fit("grade ~ x + yes", "cumulative")
    table = effects(fit)
    top = [expit(np.outer(fit["b_x"], TABLE.x) + (v * fit["b_yes"] - fit["b_Intercept[3]"])[:, None]) for v in (0, 1)]
    agrees(row(table, "contrast", "yes", "1 vs 0", category="4"), (top[1] - top[0]).mean(axis=1))
    agrees(row(table, "ratio", "x", "per unit"), np.exp(fit["b_x"]))


@pytest.mark.parametrize(
    "case",
    [
        "student real",
        "lognormal size",
        "gamma size",
        "weibull size",
        "beta share",
        "negbinomial count",
        "zero_inflated_poisson count",
        "zero_inflated_negbinomial count",
    ],
)
def test_every_family_averages_the_mean_of_its_own_distribution(case):
    family, response = case.split()
    fit = invented_fit(f"{response} ~ x + (1 | g)", family)
    table, likelihood = effects(fit), fit.likelihood(fit.model.rows, "zero" if family == "student" else "known")
    agrees(row(table, "average", ""), likelihood.mean().mean(axis=1))
    assert table[table.kind == "variance_share"]["median"].sum() == pytest.approx(1)


def test_a_slope_that_varies_by_group_is_the_populations():
    fit = invented_fit("real ~ x + (x | g)")
    table = effects(fit)
    agrees(row(table, "marginal_effect", "x", "per unit"), fit["b_x"])
    first, second, x = fit["sd_g__Intercept"], fit["sd_g__x"], TABLE.x
    between = first**2 + 2 * fit["cor_g__Intercept__x"] * first * second * x.mean() + second**2 * (x**2).mean()
    agrees(row(table, "variance_share", "g"), between / (between + fit["sigma"] ** 2))


def test_variance_shares_on_latent_and_log_scales():
    binary, counts = invented_fit("yes ~ x + (1 | g)", "bernoulli"), invented_fit("count ~ x + (1 | g)", "negbinomial")
    poisson_like = np.log(1 + 1 / TABLE["count"].mean() + 1 / counts["shape"])
    for fit, residual in ((binary, np.pi**2 / 3), (counts, poisson_like)):
        agrees(row(effects(fit), "variance_share", "g"), 1 / (1 + residual / fit["sd_g__Intercept"] ** 2))


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ x * z + f + offset(log(people))", "poisson"),
        ("y ~ x + f + (1 | g)", "bernoulli"),
        ("y ~ x + (x | g)", "poisson"),
        ("grade ~ x + f", "cumulative"),
        ("bf(y ~ x + f + (1 | g), zi ~ x + z + (1 | g))", "zero_inflated_poisson"),
    ],
)
def test_sampled_rows_add_little_noise_and_no_bias(formula, family, monkeypatch):
    rng, size = np.random.default_rng(1), 3000
    columns = {"x": rng.normal(size=size), "z": rng.normal(size=size), "people": rng.pareto(1, size) + 1}
    columns |= {name: rng.integers(count, size=size) for name, count in (("y", 2), ("g", 30), ("grade", 3))}
    frame = typed(pd.DataFrame(columns).assign(f=[*"ab"] * (size // 2), grade=columns["grade"] + 1))
    fit = invented_fit(
        formula,
        family,
        frame=frame,
        draws=200,
        b="normal(0.02, 0.03)",
        **{"sd": "gamma(50, 200)"} if "|" in formula else {},
    )
    exact = marginal_effects(fit, frame)
    monkeypatch.setattr(averaging, "DRAW_CELLS", 0)
    sampled = marginal_effects(fit, frame)
    assert any("partly by sampling" in effect.conditions for effect in sampled)
    for whole, part in zip(exact, sampled, strict=True):
        error = (part.draws - whole.draws) / whole.draws.std()
        assert error.std() < 0.12
        assert abs(error.mean()) < 0.02


def test_a_sample_that_is_too_noisy_gives_way_to_all_rows(monkeypatch):
    fit = invented_fit("count ~ x + f", "poisson")
    exact = effects(fit)
    for name, value in {"DRAW_CELLS": 0, "FIRST_SAMPLE": 4, "NOISE": 1e-6}.items():
        monkeypatch.setattr(averaging, name, value)
    assert effects(fit).equals(exact)


@pytest.mark.parametrize("least", [1e-5, 1e-9, 1e-30])
def test_a_logarithm_has_its_slope_however_near_zero_and_so_has_a_line(least):
    frame = TABLE.assign(size=np.geomspace(least, 100, len(TABLE)))
    for formula, factor in (
        ("real ~ log(size)", (1 / frame["size"]).mean()),
        ("real ~ log(size + 1)", (1 / (frame["size"] + 1)).mean()),
    ):
        fit = invented_fit(formula, frame=frame)
        agrees(row(effects(fit, frame), "marginal_effect", "size", "per unit"), factor * fit.coefficients[:, 1])


@pytest.mark.parametrize(("response", "family"), [("real", "gaussian"), ("count", "poisson")])
def test_the_slope_of_whole_cycles_is_zero_and_has_no_direction(response, family):
    frame = TABLE.assign(hour=np.arange(len(TABLE)) % 24 + 1.0)
    fit = invented_fit(f"{response} ~ sin(2 * pi * hour / 24) + cos(2 * pi * hour / 24)", family, frame=frame)
    (found,) = effects(fit, frame).query("term == 'hour'").iloc
    assert found[ENDS].tolist() == [0, 0, 0]
    assert np.isnan(found.p_increase)
    assert "cancel" in found.conditions


@pytest.mark.parametrize("term", ["f", "C(f, contr.sum)", "C(f, contr.poly)"])
def test_a_level_has_the_average_of_its_own_coding(term):
    fit = invented_fit(f"count ~ poly(x, 2) + {term}", "poisson")
    x = fit.model.rows.x.copy()
    x[:, 3:] = x[np.argmax(TABLE.f == "c"), 3:]
    agrees(row(effects(fit), "average", "f", "c"), np.exp(fit.coefficients @ x.T).mean(axis=1))


def test_a_predictor_in_the_offset_moves_it_too():
    fit = invented_fit("count ~ t + offset(log(t))", "poisson")
    means = fit.likelihood(fit.model.rows).mean()
    slope = (means * (fit["b_t"][:, None] + 1 / TABLE.t.to_numpy())).mean(axis=1)
    agrees(row(effects(fit), "marginal_effect", "t", "per unit"), slope)


def test_many_levels_are_compared_with_the_reference_alone():
    frame = typed(pd.DataFrame({"f": [f"L{i:03}" for i in range(130)] * 2, "y": np.arange(260.0)}))
    table = effects(invented_fit("y ~ f", frame=frame, draws=50), frame).query("kind == 'contrast'")
    assert table.change.tolist() == [f"L{i:03} vs L000" for i in range(1, 100)]
    assert "of 130 levels" in table.conditions.iloc[0]


def test_absurd_draws_give_no_missing_numbers():
    table = effects(invented_fit("count ~ x + f", "poisson", b="cauchy(0, 300)"))
    assert table[ENDS].notna().all(axis=None)


def test_curves_reuse_stored_constants_and_say_what_is_held():
    fit = invented_fit("count ~ scale(x) + f + offset(log(t)) + (1 | g)", "poisson")
    curve, hours = effect_curves(fit, TABLE, 0.9).query("term == 'x'").iloc[-1], np.sort(TABLE.t)[35]
    scaled = (TABLE.x.max() - TABLE.x.mean()) / TABLE.x.std()
    agrees(curve, hours * np.exp(fit["b_Intercept"] + scaled * fit["b_scale(x)"]))
    assert curve.conditions == f"Held fixed: f = a, t = {hours:g}. For a typical group, whose effects are zero."
