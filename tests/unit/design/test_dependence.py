"""Reading matrices, members and times, and what is refused."""

import numpy as np
import pandas as pd
import pytest

from dependent import RELATED, SPECIES, model_of, table
from priorline.design.dependence.matrices import read_matrix
from priorline.design.model import load_model
from priorline.errors import UserError
from priorline.plan.schema.prior import parse_prior

D = table()


def test_a_tree_gives_its_correlations_and_survives_saving(tmp_path):
    model_of("y ~ (1 | gr(species, cov = T))", tmp_path).save(tmp_path / "model.npz")
    np.testing.assert_allclose(
        load_model(tmp_path / "model.npz").recipe.groupings[0].structure.matrix(SPECIES), RELATED
    )


def test_a_ladder_is_not_too_deep(tmp_path):
    (tmp_path / "T").write_text("(" * 1500 + "t0:1" + "".join(f",t{k}:{k}):1" for k in range(1, 1501)) + ";")
    assert read_matrix("T", tmp_path / "T").matrix(["t0", "t1"])[0, 1] == pytest.approx(1499 / 1500)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(a:1,b);", "needs a length"),
        ("(a:1,a:1);", "occur twice: a"),
        ("((a:1,b:1);", "not valid Newick"),
        ("(a:1,b:1);\n(a:2,b:2);", "several trees"),
        (",a,b\na,1,0.5\nb,0.2,1", "symmetric"),
        (",a,b\na,1,0\nc,0,1", "only one side has b"),
        (",a,b\na,1,NA\nb,0,1", "only numbers"),
        ("1,0,0\n0,1,0\n0,0,1", "same names"),
        (",a,b\na,0,1\nb,1,0", "diagonal"),
    ],
)
def test_a_faulty_file_is_refused(text, words, tmp_path):
    (tmp_path / "A").write_text(text)
    with pytest.raises(UserError, match=words):
        read_matrix("A", tmp_path / "A")


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("(1 | gr(site, cov = T))", "lacks 3 of the 3 levels of site: p"),
        ("(1 | gr(species, cov = B))", 'no matrix is called "B"'),
        ("(1 | gr(species, cov = T)) + (1 | species)", r"factor\(species\)"),
        ("(1 | gr(species, by = site))", "must have one value of site"),
        ("(1 | mm(species, other, weights = cbind(w1, -w2)))", "not negative"),
        ("ar(t)", "same time twice"),
        ("ar(gappy, site, p = 2)", "only p = 1 can bridge"),
        ("ar(x, site)", "not whole steps apart"),
        ("ar(species)", "must be numbers"),
        ("mo(x)", "whole numbers"),
        ("mo(site)", "no order"),
        ("mo(t)", "limit is 30"),
    ],
)
def test_a_faulty_term_is_refused(right, words, tmp_path):
    with pytest.raises(UserError, match=words):
        model_of(f"y ~ {right}", tmp_path)


@pytest.mark.parametrize(
    "times",
    [pd.date_range("2001-01-31", periods=37, freq="ME"), (2001 + np.arange(37) / 12).round(2), 7.0 * np.arange(37)],
)
def test_a_missing_month_is_a_gap_of_two_steps(times, tmp_path):
    rows = model_of("y ~ ar(when)", tmp_path, frame=D.assign(when=np.delete(times, 20))).rows
    assert rows.given["ar  steps"].tolist() == [1] * 20 + [2] + [1] * 15


@pytest.mark.parametrize("text", ["2, 2", "c(2, 2)", "rep_vector(2, 2)"])
def test_a_dirichlet_is_read_as_brms_spells_it(text):
    assert parse_prior(f"dirichlet({text})").arguments == (2, 2)
