import re
from pathlib import Path

import pytest

from priorline.errors import UserError
from priorline.plan.digests import digest, stan_sources
from priorline.plan.loading import convert
from priorline.plan.programs import per_row_outputs, stored_layout
from priorline.plan.project import Plan
from priorline.plan.schema.config import Analysis, Config


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def writing(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        return Path(name)

    return writing


def config_of(**own):
    return convert({"datasets": {"d": {"path": "d.csv"}}, "analyses": {"a": own}}, Config)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("family", "gaussian"),
        ("link", "log"),
        ("priors", {"b": "normal(0, 1)"}),
        ("calibration", {}),
        ("kfold", {}),
        ("predict", "d"),
        ("effects", {"rope": "1"}),
    ],
)
def test_a_key_of_formulas_is_refused_by_name(key, value):
    with pytest.raises(UserError, match=f"analyses.a: `{key}` goes with a formula"):
        config_of(stan="a.stan", **{key: value})


@pytest.mark.parametrize(("key", "value"), [("stan_data", "a.json"), ("inits", "0"), ("keep", "b"), ("observed", "y")])
def test_a_key_of_programs_is_refused_by_name(key, value):
    with pytest.raises(UserError, match=f"`{key}` goes with a `stan` program"):
        config_of(data="d", formula="y ~ x", **{key: value})


def test_a_dataset_is_never_silently_unused():
    with pytest.raises(UserError, match=re.escape("`data` would go unused")):
        config_of(stan="a.stan", data="d", stan_data="a.json")


def test_a_program_is_not_refitted_in_folds():
    analyses = {"a": {"stan": "a.stan"}, "b": {"data": "d", "formula": "y ~ x", "kfold": {}}}
    with pytest.raises(UserError, match='"a" is a Stan program'):
        convert({"datasets": {"d": {"path": "d.csv"}}, "analyses": analyses, "comparisons": {"c": ["a", "b"]}}, Config)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("generated quantities { vector[N] log_lik; array[N] int y_rep; }", {"log_lik", "y_rep"}),
        ("transformed parameters\n{ array[2] real log_lik = {1, 2}; }", {"log_lik"}),
        ("generated quantities { for (n in 1:2) { real a; } real b, y_rep; }", {"y_rep"}),
        ("generated quantities { { real log_lik; } real log_lik_sum; } // y_rep", set()),
        ('model { real log_lik; } generated quantities { /* y_rep } */ print("y_rep"); }', set()),
        ("functions { real log_lik(real y) { return y; } } generated quantities { real a = log_lik(1); }", set()),
        ("generated quantities { #include scores.stan\n}", {"log_lik"}),
        ("generated quantities {\n// #include scores.stan\n}", set()),
    ],
)
def test_outputs_are_found_in_the_text(write, code, expected):
    write("scores.stan", "vector[N] log_lik;")
    assert per_row_outputs(Analysis(stan=str(write("a.stan", code)))) == expected


def test_outputs_follow_what_is_stored(write):
    write("a.stan", "generated quantities { real log_lik, y_rep; }")
    assert per_row_outputs(Analysis(stan="a.stan", keep=["mu"])) == {"log_lik", "y_rep"}
    assert per_row_outputs(Analysis(stan="a.stan", omit=["y_rep"])) == {"log_lik"}


def test_includes_are_followed_wherever_they_stand(write):
    program = write("stan/models/a.stan", 'functions { #include "../shared/b.stan" }')
    write("stan/shared/b.stan", "#include <lib/b.stan>\n#include functions/normal.stan")
    write("stan/models/lib/b.stan", "#include a.stan")
    assert set(stan_sources(program)) == {"a.stan", "../shared/b.stan", "lib/b.stan", "functions/normal.stan"}
    layout = {"models/a.stan", "shared/b.stan", "models/lib/b.stan", "models/functions/normal.stan"}
    assert set(stored_layout(program)) == layout


def test_an_include_decides_compiling_and_the_data_do_not(write):
    write("a.stan", "#include b.stan"), write("b.stan", "#include c.stan"), write("c.stan", ""), write("a.json", "{}")
    plan = Plan(config_of(stan="a.stan", stan_data="a.json"))
    (program,) = plan.programs

    def state():
        return plan.own_program(program), digest(plan.sampling("a"))

    first = state()
    Path("a.json").unlink()
    second = state()
    write("b.stan", "#include d.stan"), write("d.stan", "real a;")
    assert first[0] == second[0] != state()[0]
    assert len({first[1], second[1], state()[1]}) == 3
