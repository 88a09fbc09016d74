"""A baseline hazard's level, taken out of its shares and sampled with the coefficients.

The data fix mu · Σ exposureₖ · shareₖ closely, and the late shares hardly at all, which bends the posterior. So the
likelihood sees shares divided by that sum, and coefficients that are higher by its logarithm. The shear has Jacobian 1.
"""

from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector, product
from priorline.design.model import Model
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats

FEWEST_EVENTS = 100  # With fewer, the bend is lost in the posterior's width.
NARROWEST_PRIOR = 0.5  # The search takes the priors for those of the sheared coefficients, so they must matter little.


@dataclass(frozen=True)
class Levelling:
    exposures: Floats  # levels × all of the model's shares
    shifts: Floats  # coefficients × levels

    def logs(self, shares: Vector) -> Vector:
        return np.log(product(self.exposures, shares))

    def scaled(self, shares: Vector) -> Vector:
        return shares * np.exp(product(-1.0 * (self.exposures.T > 0), self.logs(shares)))

    def restored(self, coefficients: Vector, shares: Vector) -> Vector:
        return coefficients - product(self.shifts, self.logs(shares))


def find_levelling(model: Model, slopes: list[Parameter], names: list[str]) -> Levelling | None:
    """One level for each stratum if the coefficients can give each its own, and else one for all."""
    baseline, rows = model.response.baseline, model.rows
    if not baseline or model.recipe.parts or rows.weights @ (rows.censoring != 1) < FEWEST_EVENTS:
        return None
    wide = [
        place
        for place, p in enumerate(slopes)
        if p.lower is None and p.upper is None and p.prior.arguments[-1] >= NARROWEST_PRIOR
    ]
    summed = model.response.mean.linear.places
    wide = [place for place in wide if summed.start <= (slopes[place].column or 0) < summed.stop]
    x = rows.x[:, np.array([slopes[place].column for place in wide], int)]
    member = np.eye(max(len(baseline.strata), 1))[rows.given.get("stratum", np.zeros(len(rows), int))]
    at_risk = baseline.cumulative_hazards(rows.y) - baseline.cumulative_hazards(rows.given.get("lb", 0 * rows.y))
    by_share = (member.T * rows.weights) @ at_risk + 1e-9
    exposures = np.zeros((member.shape[1], len(names)))
    for k in range(baseline.df):
        exposures[np.arange(len(exposures)), [names.index(name) for name in baseline.names(k)]] = by_share[:, k]
    for wanted, own in ((member, exposures), (np.ones((len(rows), 1)), exposures.sum(axis=0, keepdims=True))):
        shifts = np.zeros((len(slopes), len(own)))
        shifts[wide] = np.linalg.lstsq(x, wanted)[0]
        if np.abs(x @ shifts[wide] - wanted).max() < 1e-10:
            return Levelling(own * baseline.df / own.sum(axis=1, keepdims=True), shifts)
    return None
