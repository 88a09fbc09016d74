import arviz
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from invented import TABLE, invented_fit
from priorline.errors import UserError
from priorline.notebook import groups
from priorline.notebook.drawing import asked_draws, predicted_draws
from priorline.notebook.fitting import as_parquet
from priorline.posterior.observed import Observed
from priorline.store.draws import Draws, Variable, write_draws
from support import stored_fit

FIT = invented_fit("real ~ x + (1 | g)", draws=200)


def opened(path, fit):
    groups.add_groups(data := arviz.from_netcdf(str(path)), fit)
    return data


def test_pointwise_groups_are_the_same_in_any_slice(tmp_path, monkeypatch):
    monkeypatch.setattr(groups, "BLOCK_CELLS", 200 * 7)
    write_draws(tmp_path / "posterior.nc", FIT.draws)
    data, mu = opened(tmp_path / "posterior.nc", FIT), FIT.linear_predictor(FIT.model.rows)
    exact = stats.norm.logpdf(TABLE.real, mu, FIT["sigma"][:, None])
    np.testing.assert_allclose(data.log_likelihood["real"][0], exact)
    replicates = data.posterior_predictive["real"]
    np.testing.assert_array_equal(replicates[0, 5:9, [20, 3, 8]], replicates.values[0, 5:9][:, [20, 3, 8]])
    assert replicates[0, 1, 9] == replicates.values[0, 1, 9]
    assert np.std((replicates.values[0] - mu) / FIT["sigma"][:, None]) == pytest.approx(1, abs=0.03)
    np.testing.assert_array_equal(data.observed_data["real"], TABLE.real)


def test_a_programs_own_variables_are_in_their_groups(tmp_path):
    values, axis = np.random.default_rng(0).normal(-1, 0.1, (2, 200, 3)), {"log_lik_dim_0": [1, 2, 3]}
    variables = {"mu": Variable(values[..., 0], {}, ["mu"]), "log_lik": Variable(values, axis, list("abc"))}
    fit = stored_fit(tmp_path, Draws(variables), Observed(np.zeros(3), np.zeros(0, int), "y", False))
    data = opened(fit.posterior, fit)
    assert set(data.posterior.variables) == {"chain", "draw", "mu"}
    np.testing.assert_array_equal(data.log_likelihood["y"], values)
    assert arviz.compare({"a": data, "b": data}).elpd_diff.abs().max() == 0


def test_predictions_are_draws_for_the_frames_own_rows():
    frame = pd.DataFrame({"x": [1, None, 2], "g": ["B", "B", "A"]}, index=["p", "q", "r"])
    line, found = FIT["b_Intercept"] + FIT["b_x"], predicted_draws(FIT, frame, None, "fitted")
    np.testing.assert_allclose(found.expected.sel(row="p")[0], line + FIT["r_g[B,Intercept]"])
    assert found.predicted.sel(row="q").isnull().all()
    for scope in ("population", "typical"):
        np.testing.assert_allclose(predicted_draws(FIT, frame, None, scope).expected.sel(row="p")[0], line)
    with pytest.raises(UserError, match="choose a `response`"):
        predicted_draws(FIT, frame, "y", "fitted")


def test_a_condition_gives_its_truth_in_each_draw():
    np.testing.assert_array_equal(asked_draws("b_x > 0.3", FIT.draws, None)[0], FIT["b_x"] > 0.3)


def test_a_saved_frame_keeps_its_order_of_levels_and_its_named_index(tmp_path):
    frame = pd.DataFrame({"dose": pd.Categorical([1, 10], [10, 1])}, pd.Index(["a", "b"], name="id"))
    (tmp_path / "frame").write_bytes(as_parquet(frame))
    saved = pd.read_parquet(tmp_path / "frame")
    assert list(saved.dose.cat.categories) == ["10", "1"] and list(saved.id) == ["a", "b"]
    assert list(frame.dose) == [1, 10]
