import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorline.design.formula import expand_dot
from priorline.errors import UserError
from priorline.plan.loading import convert, load_config, parse_yaml
from priorline.plan.project import Plan
from priorline.plan.schema.config import Config
from priorline.plan.schema.prior import ARGUMENTS, Prior, parse_prior
from support import ROOT

DATA = "datasets: {d: {path: d.csv}}\n"
ANALYSIS = DATA + "analyses:\n  a:\n    data: d\n    formula: y ~ x\n"


def load(text):
    return convert(parse_yaml(text.encode()), Config)


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda path: path.name)
def test_the_shipped_configs_are_valid(path):
    assert load_config(path).analyses


def test_every_section_is_optional():
    assert load("") == load("analyses:\nsampler:\n") == Config()


def test_yaml_never_guesses():
    config = load("interval: 5e-1\ndatasets:\n  no: {path: 1.10, levels: {on: [no, 01, 1e3, null, 2020-01-01]}}")
    assert config.interval == 0.5
    assert config.datasets["no"].path == "1.10"
    assert config.datasets["no"].levels == {"on": ["no", "01", "1e3", "null", "2020-01-01"]}


@pytest.mark.parametrize(("text", "asked"), [("", True), ("true", True), ("{}", True), ("no", False)])
def test_a_bare_key_asks_for_a_section_with_its_defaults(text, asked):
    assert bool(load(ANALYSIS + f"    calibration: {text}").analyses["a"].calibration) == asked


@pytest.mark.parametrize("style", "|>")
def test_a_comment_in_a_formula_ends_with_its_line(style):
    config = load(ANALYSIS.replace("y ~ x", f"{style}\n      y ~ x # slope\n      + z"))
    assert expand_dot(config.analyses["a"].formula, []) == "y ~ x + z"


@pytest.mark.parametrize(
    ("formula", "message"),
    [('"y ~ x # slope\n      + z"', "Remove the comment"), ("f <- y ~ x", 'without "f <-"')],
)
def test_a_pasted_formula_is_never_read_as_another(formula, message):
    with pytest.raises(UserError, match=message):
        expand_dot(load(ANALYSIS.replace("y ~ x", formula)).analyses["a"].formula, [])


def test_anchors_and_merges_work():
    config = load(DATA + "analyses:\n  a: &a {data: d, formula: y ~ x}\n  b: {<<: *a, formula: y ~ 1}")
    assert (config.analyses["b"].data, config.analyses["b"].formula) == ("d", "y ~ 1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead: 1", 'no key is called "sead". Did you mean "seed"'),
        (ANALYSIS + "    famly: poisson", 'analyses.a: no key is called "famly". Did you mean "family"'),
        (ANALYSIS + "    family: poison", 'Did you mean "poisson"'),
        (ANALYSIS + "    link: logti", 'analyses.a.link: .*Did you mean "logit"'),
        (ANALYSIS + "    data: d", 'line 6: the key "data" is given twice'),
        (ANALYSIS + "    priors: {b: normal(0, 1)}", r'\{b: "normal\(0, 1\)"\}'),
        (ANALYSIS + "    priors: {b: student_t(3, 0, 1)}", r'\{b: "student_t\(3, 0, 1\)"\}'),
        (ANALYSIS + "    priors:\n      b: normal(0, -1)", "analyses.a.priors.b: .*scale .* above zero"),
        (ANALYSIS + "    priors:\n      b: normel(0, 1)", 'Did you mean "normal"'),
        (ANALYSIS + "    priors:\n      b: normal(0)", r"normal\(location, scale\)"),
        (ANALYSIS + "    priors:\n      b: uniform(1, 0)", "lower end"),
        (ANALYSIS + "    priors:\n      Intercept: normal(0, 1)\n      b_Intercept: normal(0, 1)", "Keep one"),
        (ANALYSIS.replace("data: d", "data: e"), 'analyses.a.data: no dataset is called "e"'),
        (ANALYSIS.replace("  a:", "  ../a:"), "not safe as a folder name"),
        (ANALYSIS + "  A: {data: d, formula: y ~ x}", "differ only in case"),
        (ANALYSIS + "comparisons: {c: [a, b]}", 'no analysis is called "b"'),
        ("interval: 95", "interval: .* < 1"),
        ("sampler: {draws: 1,000}", "sampler"),
        ("sampler: {chains: four}", "sampler.chains: .*not a number"),
        ("seed: 1\n\tinterval: 0.5", "line 2 is not valid YAML"),
        ("seed: !!python/object/apply:os.getpid []", "drop the !"),
        ("datasets:\n  d:\n    filter: !is.na(x)", "line 3: .*single quotes"),
        ("datasets:\n  d:\n    filter: ! (x > 0)", "line 3: .*single quotes"),
        (ANALYSIS + "    + z\n    family: beta", r"(?s)line 6 .*\+ z.*indent it further"),
        (ANALYSIS + "    family:beta\n", "(?s)line 6 .*a space after"),
        (ANALYSIS + "    family:\tbeta", "spaces in place of tabs"),
        (ANALYSIS + "    family: 'beta\nseed: 1\n", "(?s)line 6 .*Close its quotes"),
        (ANALYSIS + "\xa0\xa0family: beta", "line 6 .*non-breaking"),
        ("seed:\xa01", "line 1 .*non-breaking"),
        ('datasets:\n  d:\n    factors: c("year")', "factors: .*square brackets"),
        (ANALYSIS + "    family: normal", 'Did you mean "gaussian"'),
        (ANALYSIS + '    family: Gamma(link = "log")', 'Did you mean "gamma".*`link`'),
        ("seed: &a [*a]", "aliases"),
        ("datasets: {d: {url: a}}", "sha256"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(UserError, match=message):
        load(text)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*":-,{}[]&*\"'#~1a", "\n", "\n  ", ": ", "seed", "analyses", "sampler", "<<"])))
def test_any_text_gives_a_config_or_a_message(pieces):
    with contextlib.suppress(UserError):
        assert isinstance(load("".join(pieces)), Config)


@settings(derandomize=True, max_examples=100)
@given(
    st.sampled_from(sorted(set(ARGUMENTS) - {"uniform"})), st.lists(st.floats(1e-300, 1e300), min_size=3, max_size=3)
)
def test_priors_are_spelt_without_loss(name, numbers):
    prior = Prior(name, tuple(numbers[: len(ARGUMENTS[name])]))
    assert parse_prior(prior.spelt()) == prior


def test_an_analysis_inherits_what_it_does_not_set():
    plan = Plan(load("interval: 0.9\nsampler: {chains: 2, draws: 50}\n" + ANALYSIS + "    sampler: {draws: 70}"))
    analysis = plan.analysis("a")
    assert (analysis.interval, analysis.sampler.chains, analysis.sampler.draws) == (0.9, 2, 70)
    assert plan.seed("a") != plan.seed("b")
