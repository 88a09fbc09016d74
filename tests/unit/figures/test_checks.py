from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from priorline.errors import UserError
from priorline.figures import influence, misfit
from priorline.figures.comparison import comparison, read_comparison
from priorline.figures.sharing import save_all
from priorline.plan.figures import Drawing


def holding(table):
    return SimpleNamespace(check=lambda name: pd.DataFrame(table), settings=Drawing(), has_model=True)


def test_a_rootogram_takes_roots_and_marks_misfit():
    table = pd.DataFrame({"label": ["0", "1"], "observed": [25.0, 4], "lower": 1.0, "median": 4.0, "upper": 9.0})
    data = misfit.rootogram(table, 7, True, "").data
    assert data["observed"].tolist() == [5, 2]
    assert data["kind"].tolist() == [misfit.OUTSIDE, misfit.INSIDE]


def test_a_histogram_of_counts_has_one_bar_for_each():
    bars = misfit.histogram(np.array([3.0, 3, 5]), whole=True)
    assert (bars["left"].tolist(), bars["count"].tolist()) == ([2.5, 3.5, 4.5], [2, 0, 1])


def test_influential_rows_are_named_however_many_are_thinned(words):
    k = np.zeros(9000)
    k[[1232, 7775]] = np.inf, 0.9
    text = words(influence.pareto_k(holding({"row": np.arange(2, 9002), "pareto_k": k, "threshold": 0.7})))
    assert all(part in text for part in ("1234", "7777", "2 of 9,000", "drawn at 3"))


def test_a_comparison_marks_what_is_unreliable(tmp_path, words):
    (tmp_path / "comparison.csv").write_text(
        "analysis,elpd_diff,se_diff,weight,reliable,method\n"
        "None,0,0,0.75,True,loo\n007,-3,2,0.25,False,loo\nhopeless,-inf,,0,True,loo\n"
    )
    text = words(comparison(read_comparison(tmp_path / "comparison.csv"), 7))
    assert all(part in text for part in ("None", "007 (unreliable)", "hopeless", "75%"))
    assert "None (unreliable)" not in text


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_cores_change_neither_bytes_nor_errors(analyse, tmp_path):
    files = ["priors.png", "prior_predictive.gif", "lines.png"]
    for threads in (1, 2):
        save_all(analyse("y ~ x"), [tmp_path / str(threads) / file for file in files], threads)
    assert all((tmp_path / "1" / file).read_bytes() == (tmp_path / "2" / file).read_bytes() for file in files)
    with pytest.raises(UserError, match="no parameter is called"):
        save_all(analyse("y ~ x", parameters=("b_z",)), [tmp_path / "priors.png", tmp_path / "trace.png"], 2)
