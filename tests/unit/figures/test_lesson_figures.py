import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Text

from priorline.figures.lessons.sampling import plot_posteriors
from priorline.figures.lessons.updating import choose_flips, plot_probabilities, plot_updating, probability_label
from priorline.figures.saving import drawn
from priorline.lessons.coin import list_cases, tabulate_cases
from priorline.lessons.discrete import weigh_values
from priorline.lessons.metropolis import sample_posterior
from priorline.lessons.sequential import update_sequentially
from priorline.plan.schema.lessons import FLAT, Discrete, Flips, Metropolis, Sequential


def words(figure):
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def test_eight_flips_give_nine_panels_in_three_columns():
    table = update_sequentially(Sequential(flips=list("01101111")), seed=1, interval=0.95)
    with drawn(plot_updating(table, 12)) as figure:
        assert len(figure.axes) == 9
        assert len({round(axes.get_position().x0, 3) for axes in figure.axes}) == 3
        assert "Flip 8: heads\nbeta(7, 3)" in words(figure)
        theta, density = figure.axes[-1].lines[0].get_xydata().T
    assert density == pytest.approx(252 * theta**6 * (1 - theta) ** 2)


def test_many_flips_are_thinned_and_zoomed_and_the_figure_says_so():
    table = update_sequentially(Sequential(flips=10_000, chance=0.3), seed=1, interval=0.95)
    with drawn(plot_updating(table, 3)) as figure:
        low, high = figure.axes[-1].get_xlim()
        assert 0.25 < low < table["mean"].iloc[-1] < high < 0.35
        assert all(phrase in words(figure) for phrase in ("simulated", "2 of the 10,000", "zoomed"))


@settings(derandomize=True, deadline=None)
@given(total=st.integers(0, 40) | st.integers(0, 10**6), panels=st.integers(2, 30))
def test_the_chosen_flips_rise_from_the_prior_to_the_last(total, panels):
    chosen = choose_flips(total, panels)
    assert (chosen[0], chosen[-1], len(chosen)) == (0, total, min(panels, total + 1))
    assert (np.diff(chosen) > 0).all()


def test_bars_tell_a_tiny_probability_from_an_impossibility():
    table = weigh_values(Discrete(heads=5000, flips=10_000, theta=[0, 0.1, 0.5], priors=[[1, 1, 1]]))
    with drawn(plot_probabilities(table)) as figure:
        assert [text.get_text() for text in figure.axes[2].texts] == ["0", "< 1e-300", "1"]
    assert probability_label(0.999998) == "0.999998"


def test_each_histogram_has_its_own_exact_curve_and_observed_frequency():
    lesson = Metropolis(priors=[FLAT], data=[Flips(heads=9, flips=10), Flips(heads=2, flips=10)], iterations=200)
    cases = list_cases(lesson.priors, lesson.data, seed=1)
    draws = pd.concat(sample_posterior(case, lesson, seed=1) for case in cases)
    with drawn(plot_posteriors(tabulate_cases(cases), draws)) as figure:
        for axes, frequency in zip(figure.axes, [0.9, 0.2], strict=True):
            theta, density = axes.lines[0].get_xydata().T
            assert theta[density.argmax()] == pytest.approx(frequency, abs=0.005)  # The mode, under a flat prior.
            assert axes.collections[-1].get_segments()[0][0, 0] == pytest.approx(frequency)
