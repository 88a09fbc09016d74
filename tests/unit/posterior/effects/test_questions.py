import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from invented import invented_fit, typed
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError
from priorline.plan.schema.questions import Effects
from priorline.posterior.effects.averages import Averages
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.questions import answer, answers
from priorline.posterior.effects.record import effects_table

RNG = np.random.default_rng(3)
WHOLE = typed(
    pd.DataFrame(
        {
            "arm": RNG.choice(["a", "b"], 40),
            "site": RNG.choice(["n", "s", "r_w"], 40, p=[0.6, 0.2, 0.2]),
            "x": RNG.normal(size=40),
            "g": np.tile(list("ABCD"), 10),
            "event": RNG.integers(0, 2, 40),
            "grade": RNG.integers(1, 4, 40),
            "y": RNG.lognormal(size=40),
            "aside": np.arange(40),
        }
    )
)
FRAME, X = WHOLE.drop(columns="aside"), WHOLE.x.to_numpy()
CENSUS = pd.DataFrame({"g": ["A", "B", "new", "other"], "x": [0.0, 1, 2, 2], "n": [3.0, 1, 0, 0]})
DATASETS = {"": from_frame(WHOLE), "census": from_frame(CENSUS), "bare": from_frame(CENSUS[["x"]])}


def fitted(formula, family="gaussian", **priors):
    return invented_fit(formula, family, frame=FRAME, draws=50, **priors)


def ask(fit, text):
    return answer(text, fit.draws, Averages(fit, FRAME, DATASETS))


def column(fit, name):
    return fit[name][:, None]


TRIAL = fitted("event ~ arm + site + x", "bernoulli")


def risks(arm, site=FRAME.site, x=X):
    b = {name: column(TRIAL, f"b_{name}") for name in ("Intercept", "armb", "siter_w", "sites", "x")}
    site = np.asarray(site)
    return special.expit(
        b["Intercept"] + b["armb"] * arm + b["siter_w"] * (site == "r_w") + b["sites"] * (site == "s") + b["x"] * x
    )


ARM = (FRAME.arm == "b").to_numpy()


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ('average(arm = "b") / average(arm = "a")', risks(1).mean(1) / risks(0).mean(1)),
        ("average(x = x + 10) - average()", (risks(ARM, x=X + 10) - risks(ARM)).mean(1)),
        (
            "average(x = mean(x), .where = site == 'r_w')",
            risks(ARM, x=X[FRAME.site == "r_w"].mean())[:, FRAME.site == "r_w"].mean(1),
        ),
        ("average(.where = aside < 5, .weights = aside) * b_x", risks(ARM)[:, :5] @ np.arange(5) / 10 * TRIAL["b_x"]),
        ('average(arm = ifelse(x > 0, "b", "a"))', risks(X > 0).mean(1)),
        ('average(arm = "b", .balanced = TRUE)', risks(1, ["n", "s", "r_w"], X.mean()).mean(1)),
        ('average(arm = "a", site = "s", x = 1, .balanced = TRUE)', risks(0, ["s"], 1)[:, 0]),
        (
            'average(arm = "a", site = "n", .over = "census", .weights = n)',
            risks(0, ["n"], np.arange(2)) @ [0.75, 0.25],
        ),
    ],
)
def test_an_average_is_that_of_each_row_in_each_draw(text, truth):
    np.testing.assert_allclose(ask(TRIAL, text).draws, truth, 1e-10)


def test_the_table_has_a_row_for_each_question():
    difference = 'average(arm = "b") - average(arm = "a")'
    asked = Effects({"gain": difference, "enough": f"{difference} > 0.07", "ratio": "average(x = 1) / average(x = 0)"})
    table = effects_table(answers(asked, Averages(TRIAL, FRAME)), 0.9, 2).set_index("term")
    assert list(table.kind) == ["quantity", "statement", "quantity"]
    assert list(table.unit) == ["probability of event = 1"] * 2 + ["ratio"]
    assert table.probability["enough"] == np.mean((risks(1) - risks(0)).mean(1) > 0.07)
    assert table.p_increase["ratio"] == np.mean(TRIAL["b_x"] > 0)


def test_chains_that_disagree_show_in_a_derived_quantity():
    effect = ask(TRIAL, "b_x")
    effect.draws.sort()
    assert effects_table([effect], 0.9, 2).rhat[0] > 1.5


def test_groups_keep_their_effects_or_are_integrated_out():
    fit = fitted("grade ~ x + (1 | g)", "poisson")
    own = {level: fit[f"r_g[{level},Intercept]"] for level in "ABCD"}
    base, spread = np.exp(fit["b_Intercept"]), np.exp(fit["sd_g__Intercept"] ** 2 / 2)
    for text, truth in {
        "average(x = 0)": base * np.exp(list(own.values())).mean(0),
        'average(x = 0, g = "C")': base * np.exp(own["C"]),
        'average(x = 0, .groups = "typical")': base,
        'average(x = 0, .groups = "population")': base * spread,
        'average(x = 0, .over = "bare")': base * spread,
        'average(x = 0, .over = "census", .weights = n)': base * (3 * np.exp(own["A"]) + np.exp(own["B"])) / 4,
    }.items():
        np.testing.assert_allclose(ask(fit, text).draws, truth, 1e-9, err_msg=text)
    new, other = (ask(fit, f'average(.over = "census", .where = g == "{g}")').draws for g in ("new", "other"))
    assert (new != other).all()
    np.testing.assert_allclose(ask(fit, 'average(.over = "census", .where = x == 2)').draws, (new + other) / 2)


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ arm + (arm | g)", "gaussian"),
        ("event ~ arm + (1 | g)", "bernoulli"),
        ("event ~ arm + (arm | g)", "bernoulli"),
    ],
)
def test_a_question_agrees_with_the_default_contrast(formula, family):
    fit = fitted(formula, family)
    contrast = next(effect for effect in marginal_effects(fit, FRAME) if effect.kind == "contrast")
    np.testing.assert_allclose(ask(fit, 'average(arm = "b") - average(arm = "a")').draws, contrast.draws, atol=1e-6)


@pytest.mark.parametrize(
    ("response", "mean"),
    [
        ("log(y)", lambda mu, sd: np.exp(mu + sd**2 / 2)),
        ("log10(2 * y + 1)", lambda mu, sd: (10**mu * np.exp((np.log(10) * sd) ** 2 / 2) - 1) / 2),
        ("sqrt(y)", lambda mu, sd: mu**2 + sd**2),
        ("scale(y)", lambda mu, sd: FRAME.y.mean() + FRAME.y.std() * mu),
        ("I(-log(y, 2))", lambda mu, sd: 2**-mu * np.exp((np.log(2) * sd) ** 2 / 2)),
    ],
)
def test_a_transformed_response_is_answered_in_its_own_units(response, mean):
    fit = fitted(f"{response} ~ x")
    mu = column(fit, "b_Intercept") + column(fit, "b_x") * X
    np.testing.assert_allclose(ask(fit, "average(.response = y)").draws, mean(mu, column(fit, "sigma")).mean(1), 1e-6)
    np.testing.assert_allclose(ask(fit, "average()").draws, mu.mean(1))


@pytest.mark.parametrize(
    ("formula", "family", "sign"),
    [("y ~ x", "lognormal", 1), ("log(y) ~ x", "gaussian", 1), ("I(-log(y)) ~ x", "gaussian", -1)],
)
def test_survival_is_the_upper_tail(formula, family, sign):
    fit = fitted(formula, family)
    truth = stats.norm.sf(np.log(2), sign * (column(fit, "b_Intercept") + column(fit, "b_x") * X), column(fit, "sigma"))
    np.testing.assert_allclose(ask(fit, "survival(2, .response = y)").draws, truth.mean(1))


def test_survival_counts_from_time_zero_whenever_rows_entered():
    frame = FRAME.assign(entry=FRAME.y / 2)
    fit = invented_fit("Surv(entry, y, event) ~ x", "exponential", frame=frame, draws=50)
    found = answer("survival(2, x = 0)", fit.draws, Averages(fit, frame))
    np.testing.assert_allclose(found.draws, np.exp(-2 / np.exp(fit["b_Intercept"])))


def test_a_category_or_parameter_can_be_chosen():
    fit = fitted("grade ~ x", "cumulative")
    np.testing.assert_allclose(ask(fit, "average(x = 0, .category = 1)").draws, special.expit(fit["b_Intercept[1]"]))
    with pytest.raises(UserError, match="choose a category"):
        ask(fit, "average()")
    fit = fitted("bf(y ~ 1, sigma ~ x)", b=None)
    np.testing.assert_allclose(ask(fit, 'average(x = 0, .parameter = "sigma")').draws, np.exp(fit["b_sigma_Intercept"]))


def test_a_response_can_be_chosen():
    fit = fitted("bf(mvbind(y, grade) ~ x) + set_rescor(FALSE)")
    np.testing.assert_allclose(ask(fit, "average(x = 0, .response = grade)").draws, fit["b_grade_Intercept"])
    with pytest.raises(UserError, match="choose a response"):
        ask(fit, "average()")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('average(arm = "c")', 'arm has no level "c"'),
        ("average(arm = b)", "put the level in quotes"),
        ('average(ar = "b")', 'Did you mean "arm"'),
        ("average(event = 1)", "neither a predictor"),
        ("average(where = x > 0)", r"\.where"),
        ('average(x = "1")', "must be a number"),
        ("average(x = NA)", "a value is missing"),
        ("average(x = 1, x = 2)", "given twice"),
        ("average(x > 1)", "write it as in"),
        ("average(.where = x > 99)", "no row has"),
        ("average(.weights = x)", "negative"),
        ('average(.over = "bare")', "has no column arm"),
        ('average(.parameter = "sigma")', "cannot be"),
        ("survival(1)", "does not go with"),
        ("average() == 0.5", "probability zero"),
        ("b_x == b_armb", "probability zero"),
        ("b_x == 0 & b_armb > 0", "probability zero"),
    ],
)
def test_a_faulty_question_names_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        ask(TRIAL, text)
