import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorline.design.formula import read_formula
from priorline.design.language.terms import label
from priorline.design.rewriting import with_response_term, with_terms


@pytest.mark.parametrize(
    ("formula", "parameter", "added", "removed", "expected"),
    [
        ("y | cens(c) ~ x", "sigma", ["x", "z"], [], "bf(y | cens(c) ~ x, sigma ~ x + z)"),
        ("bf(y ~ x, nu = 4)", "sigma", ["x"], [], "bf(y ~ x, nu = 4, sigma ~ x)"),
        ("bf(y ~ x, sigma ~ x)", "mu", ["ns(x, 4)"], ["x"], "bf(y ~ ns(x, 4), sigma ~ x)"),
        ("bf(y ~ x, sigma ~ 1)", "sigma", ["x"], [], "bf(y ~ x, sigma ~ x)"),
        ("bf(y ~ x) + lf(sigma ~ z)", "sigma", ["x"], [], "bf(y ~ x) + lf(sigma ~ z + x)"),
        ("bf(y ~ x, sigma + nu ~ z)", "sigma", ["x"], [], "bf(y ~ x, nu ~ z, sigma ~ z + x)"),
        ("y ~ (x + z) - 1", "mu", ["ns(x, 4)"], ["x"], "y ~ (x + z) - 1 - x + ns(x, 4)"),
    ],
)
def test_only_the_chosen_formula_changes(formula, parameter, added, removed, expected):
    assert with_terms(formula, parameter, added, removed) == expected


def test_a_response_term_joins_those_that_are_there():
    assert with_response_term("y ~ x", "trunc(lb = 1)") == "y | trunc(lb = 1) ~ x"
    assert with_response_term("bf(y | weights(w) ~ x, zi ~ x)", "cens(c)") == "bf(y | weights(w) + cens(c) ~ x, zi ~ x)"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["x", "`a b`", "z * w", "(x + w)", "0", "1", "-1", "(1 | g)"]), min_size=1, max_size=4),
    st.sampled_from(["mu", "sigma"]),
)
def test_an_edit_changes_the_named_terms_and_no_others(parts, parameter):
    right = " + ".join(parts)
    old = read_formula(formula := f"bf(y ~ {right}, sigma ~ {right})")
    new = read_formula(with_terms(formula, parameter, ["v"], ["x"]))
    for name, side in old.sides.items():
        before, after = (set(map(label, each.population.terms)) for each in (side, new.sides[name]))
        assert after == (before - {"x"} | {"v"} if name == parameter else before)
        assert new.sides[name].population.intercept == side.population.intercept
    assert new.groups.keys() == old.groups.keys()
