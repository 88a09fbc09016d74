import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image, ImageSequence

from priorline.design.families import FAMILIES
from priorline.errors import UserError
from priorline.figures.registry import FIGURES
from priorline.figures.results import Results
from priorline.figures.saving import Animation, drawn
from priorline.plan.figures import ANIMATED, FILES, NAMES
from priorline.posterior.summary import summarise
from priorline.store.draws import Draws, Variable, write_draws
from priorline.store.files import write_csv

RESPONSES = {"REAL": "y", "POSITIVE": "time", "UNIT": "share", "COUNT": "count", "BINARY": "yes"}
RESPONSES |= {"SUCCESSES": "wins | trials(n)", "ORDINAL": "grade", "NOMINAL": "grade"}
RESPONSES |= {"NONNEGATIVE": "I(time * yes)", "UNIT_WITH_ZERO": "I(share * yes)", "CLOSED_UNIT": "I(wins / n)"}
OF_SOME = {"totals", "group_effects", "variance_shares", "ratios", "marginal_effects", "curves", "parameter_curves"}
OF_SOME |= {"fitted_curves", "smooths", "surfaces", "shrinkage", "monotonic", "autocorrelation"}
OF_SOME |= {"imputed", "distribution", "loo_pit", "statistics", "calibration"}
OF_SOME |= {"questions", "forest", "interactions", "group_lines", "survival", "classical"}


def names(results):
    return [name for name, figure in FIGURES.items() if not figure.lacks(results)]


def test_the_plan_and_the_registry_agree(assessed):
    assert tuple(FIGURES) == NAMES
    results = assessed("y ~ x")
    assert tuple(name for name in names(results) if isinstance(FIGURES[name].draw(results), Animation)) == ANIMATED


@pytest.mark.parametrize(
    ("formula", "family", "expected"),
    [
        ("y ~ x", "gaussian", "marginal_effects curves distribution loo_pit"),
        ("bf(y ~ 1, sigma ~ x)", "gaussian", "ratios marginal_effects parameter_curves distribution loo_pit"),
        ("y | se(hours) ~ (1 | g)", "gaussian", "forest group_effects variance_shares distribution loo_pit statistics"),
        ("count ~ 1 + offset(log(hours))", "poisson", "totals distribution loo_pit statistics"),
        ("yes ~ I(x > 0 | dose > 2)", "bernoulli", "interactions ratios marginal_effects curves calibration"),
        ("wins | trials(n) ~ 1", "binomial", "distribution loo_pit statistics calibration"),
    ],
)
def test_a_figure_with_nothing_to_show_is_left_out(assessed, formula, family, expected):
    results = assessed(formula, family)
    expected += " classical" * (results.classical_statistics["available"] and "bf(" not in formula)
    assert set(names(results)) == set(NAMES) - OF_SOME | set(expected.split())
    for name in OF_SOME.difference(expected.split()):
        with pytest.raises(UserError, match="does not apply to this analysis: it needs"):
            FIGURES[name].plot(results)


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("bf(count ~ x + offset(log(hours)), zi ~ site)", "zero_inflated_negbinomial"),
        ("time | cens(side) ~ 1", "weibull"),
        ("bf(grade ~ x + (x | p | g), disc ~ 0 + dose + (1 | p | g))", "cumulative"),
        ("y | se(hours) ~ 0 + (1 | g)", "gaussian"),
    ],
)
def test_every_figure_is_drawn(assessed, tmp_path, formula, family):
    results = assessed(formula, family)
    for name in names(results):
        FIGURES[name].save(results, tmp_path / FILES[name])
        with Image.open(tmp_path / FILES[name]) as image:
            assert image.width == 7 * 50
            assert np.ptp(np.asarray(image.convert("L"))) > 100


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_has_lines_and_predictions(analyse, layer, family):
    response = RESPONSES[FAMILIES[family].support.name]
    results = analyse(f"{response} ~ x + factor(dose)", family)
    if family == "categorical":
        assert "have an order" in FIGURES["lines"].lacks(results)
        return
    assert np.isfinite(layer(FIGURES["lines"].plot(results), "geom_curves")["y"]).all()
    assert np.isfinite(FIGURES["prior_predictive"].draw(results).moving().data["y"]).all()
    if results.classical_statistics["available"] and not results.model.response.baseline:
        band = layer(FIGURES["classical"].plot(results), "geom_ribbon")
        assert ((band["lower"] < band["y"]) & (band["y"] < band["upper"])).all()


@pytest.mark.parametrize("file", ["lines.png", "lines.svg", "lines.pdf", "prior_predictive.gif"])
def test_bytes_are_the_same_every_time(analyse, tmp_path, file):
    for folder in "ab":
        FIGURES[file.partition(".")[0]].save(analyse("y ~ site"), tmp_path / folder / file)
    assert (tmp_path / "a" / file).read_bytes() == (tmp_path / "b" / file).read_bytes()


def test_an_animation_moves_on_fixed_axes(analyse, tmp_path):
    FIGURES["posterior_predictive"].save(analyse("y ~ x", frames=4), tmp_path / "moving.gif")
    with Image.open(tmp_path / "moving.gif") as image:
        frames = np.array([frame.convert("RGB") for frame in ImageSequence.Iterator(image)])
    assert len({frame[30:].tobytes() for frame in frames}) == 4
    assert (frames[:, 30:, :20] == frames[0, 30:, :20]).all()
    assert (frames[:, 0, 0] == 255).all()


def test_dollars_stay_text(analyse, table):
    frame = table.assign(site=table["site"].map({"A": "$a_$", "B": r"$\frac{$", "C": "c"})).rename(columns={"y": "$_$"})
    with drawn(FIGURES["data"].plot(analyse("`$_$` ~ site", frame=frame))) as figure:
        texts = {text.get_text(): text.get_parse_math() for text in figure.findobj(Text)}
    assert not any(texts[label] for label in ("$a_$", r"$\frac{$", "$_$"))


def test_draws_alone_have_traces_and_intervals(tmp_path):
    values = np.random.default_rng(1).normal(size=(2, 50, 30))
    elements = [f"theta[{at}]" for at in range(1, 31)]
    draws = Draws(
        {
            "theta": Variable(values, {"school": list(range(30))}, elements),
            "tau": Variable(np.exp(values[..., 0]), {}, ["tau"]),
            "fixed": Variable(np.ones((2, 50)), {}, ["fixed"]),
        }
    )
    write_draws(tmp_path / "results/analyses/own/posterior.nc", draws)
    write_csv(tmp_path / "results/analyses/own/summary.csv", summarise(draws, 0.95))
    results = Results(tmp_path / "results/analyses/own", None)
    assert names(results) == ["intervals", "trace"]
    for name in names(results):
        with drawn(FIGURES[name].plot(results), 50) as figure:
            assert any(text.get_text().startswith("tau") for text in figure.findobj(Text))
    with pytest.raises(UserError, match="needs a formula"):
        FIGURES["priors"].plot(results)
