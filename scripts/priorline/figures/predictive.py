"""Data sets simulated from the prior or the posterior, over the observed one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from plotnine import aes, ggplot, labs

from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.figures.geoms import geom_cloud
from priorline.figures.layout import stack
from priorline.figures.predictors import chosen_predictors
from priorline.figures.response import ResponseAxis, jittered, shown
from priorline.figures.results import Results
from priorline.figures.scatter import Scatter
from priorline.figures.theme import POSTERIOR, PRIOR
from priorline.posterior.fit import Fit
from priorline.posterior.prior import draw_prior

MOST_PANELS = 4
REACH = 100  # How many times the data's range an axis may span on either side.
FACTOR = 1e4  # The same for a log axis, as a factor.


def prior_predictive(results: Results) -> "Predictive":
    fit = draw_prior(results.model, results.settings.frames, results.settings.seed)
    return Predictive(results, fit, "prior", PRIOR)


def posterior_predictive(results: Results) -> "Predictive":
    return Predictive(results, results.fit.thinned(results.settings.frames), "posterior", POSTERIOR)


@dataclass(frozen=True)
class Predictive:
    """One simulated data set for each of the fit's draws: a `saving.Animation`."""

    results: Results
    fit: Fit
    source: str
    colour: str

    @cached_property
    def scatter(self) -> Scatter:
        return Scatter(self.results, chosen_predictors(self.results, MOST_PANELS)[0], sparse=True)

    @cached_property
    def simulated(self) -> Floats:
        """draws × the rows that are drawn"""
        rows, rng = self.results.model.rows[self.scatter.kept], self.results.rng(self.source)
        with np.errstate(all="ignore"):
            return jittered(shown(self.fit.likelihood(rows).simulate(rng), rows), self.results.model, rng, (0.1, 1))

    @property
    def titles(self) -> list[str]:
        return [f"{self.source.title()} predictive draw {at + 1} of {len(self.fit)}" for at in range(len(self.fit))]

    def moving(self) -> ggplot:
        points = stack(self.points(x, np.arange(len(self.fit))) for x in self.scatter.x)
        note = chosen_predictors(self.results, MOST_PANELS)[1]
        return self.plot(self.scatter, points, note) + labs(title=self.titles[0])

    def still(self) -> ggplot:
        """For paper: a panel for each draw, against the first predictor."""
        first = self.scatter.predictors[0]
        scatter = Scatter(
            self.results, [first] * len(self.fit), True, [f"Draw {at + 1}" for at in range(len(self.fit))]
        )
        return self.plot(scatter, stack(self.points(scatter.x[0], np.array([at])) for at in range(len(self.fit))))

    def points(self, x: Floats, frames: np.ndarray) -> pd.DataFrame:
        table = {"x": np.tile(x, len(frames)), "y": self.simulated[frames].ravel(), "frame": np.repeat(frames, len(x))}
        return pd.DataFrame(table).dropna()

    def plot(self, scatter: Scatter, points: pd.DataFrame, note: str = "") -> ggplot:
        axis = scatter.axis(self.within_reach())
        inside = points["y"].between(axis.low, axis.high)
        points = points.assign(y=points["y"].clip(axis.low, axis.high))
        clouds = [
            geom_cloud(
                aes(frame="frame"), part, color=self.colour, shape=shape, size=size * scatter.point_size, alpha=0.7
            )
            for part, shape, size in ((points[inside], "o", 1), (points[~inside], "*", 1.8))
            if len(part)
        ]
        what = f"Grey points are observed, and coloured ones are simulated from the {self.source}"
        what += " without censoring." if self.results.model.rows.censoring.any() else "."
        return scatter.plot(axis, [*clouds, *scatter.observed()], what, self.beyond(axis), note, legend=True)

    def within_reach(self) -> Floats:
        """The simulated values, pulled in to where the observed ones can still be made out beside them."""
        model = self.results.model
        y, simulated = model.rows.y, self.simulated[~np.isnan(self.simulated)]
        if model.family.support is Support.REAL:
            # A few draws from a heavy tail should not decide the axis.
            low, high = np.quantile(simulated, [0.005, 0.995], method="nearest")
            reach = REACH * (np.ptp(y) or 1)
            low, high = low - (high - low) / 2, high + (high - low) / 2
            return np.clip(np.clip(simulated, low, high), y.min() - reach, y.max() + reach)
        if model.family.support in (Support.COUNT, Support.NONNEGATIVE):
            return np.minimum(simulated, (y.max() + 1) * FACTOR)
        if model.family.support is Support.POSITIVE:
            return np.clip(simulated, y.min() / FACTOR, y.max() * FACTOR)
        return simulated

    def beyond(self, axis: ResponseAxis) -> str:
        outside = (self.simulated < axis.low) | (self.simulated > axis.high)
        if not outside.any():
            return ""
        return f"{outside.sum():,} of {outside.size:,} simulated values lie beyond the axis; stars mark them."
