"""A baseline hazard as a mixture of cubic M-splines (Ramsay 1988), with the knots that brms chooses.

Each spline is a density between the outer knots and the shares sum to one, so the cumulative hazard is 1 at the last
knot. Past that knot, of which the data say nothing, the hazard stays as it is there.
"""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from msgspec import Struct

from priorline.algebra.vectors import Vector
from priorline.design.parameters import Named, Slot
from priorline.design.rows import Floats, Rows
from priorline.errors import UserError, listing
from priorline.plan.schema.prior import Prior

if TYPE_CHECKING:
    from priorline.design.language.syntax import Node
    from priorline.design.variables import Variables

ORDER = 4
USUAL_DF, MOST_DF, MOST_SHARES = 5, 20, 100
FLOOR = 1e-150  # Before the first knot there is no hazard. This keeps its logarithm, and gradients, finite.


class Baseline(Struct, frozen=True):
    name: str  # Of its simplex: "sbhaz".
    knots: tuple[float, ...]  # With the outer two.
    horizon: float  # The last time in the data.
    strata: list[str] = []  # Each has shares of its own.

    @property
    def df(self) -> int:
        return len(self.knots) + ORDER - 2

    def hazards(self, time: Floats) -> Floats:
        """times × splines"""
        inside = splines(self.knots)(np.clip(time, self.knots[0], self.knots[-1]))
        return np.maximum(inside * (time >= self.knots[0])[:, None], FLOOR)

    def cumulative_hazards(self, time: Floats) -> Floats:
        spline, (first, *_, last) = splines(self.knots), self.knots
        beyond = np.outer(np.clip(time - last, 0, 1e150), spline(last))
        return np.maximum(spline.antiderivative()(np.clip(time, first, last)) + beyond, FLOOR)

    def names(self, k: int) -> list[str]:
        """Of spline k's share in each stratum."""
        return [f"{self.name}[{stratum},{k + 1}]" for stratum in self.strata] or [f"{self.name}[{k + 1}]"]

    def shares(self, values: Named, rows: Rows) -> dict[str, Vector]:
        """As parameters of the family: each spline's share, in each row's stratum."""
        own = rows.given["stratum"] if self.strata else slice(None)
        return {f"share {k}": values[self.names(k)][..., own] for k in range(self.df)}

    def slots(self) -> list[Slot]:
        flat, keys = Prior("dirichlet", (1.0,) * self.df), tuple(dict.fromkeys([self.name, "sbhaz"]))
        by_stratum = zip(*map(self.names, range(self.df)), strict=True)
        return [Slot(name, "simplex", keys, flat, (0.0, 1.0)) for names in by_stratum for name in names]

    def level(self, rows: Rows) -> float:
        """log mu under a constant hazard: the events, over the time at risk as a share of the knots' span."""
        first, *_, last = self.knots
        at_risk = (rows.y - np.clip(rows.given.get("lb", first), first, rows.y)) / (last - first)
        return float(np.log((0.5 + rows.weights @ (rows.censoring != 1)) / (1e-3 + rows.weights @ at_risk)))


@lru_cache(maxsize=8)
def splines(knots: tuple[float, ...]) -> Any:
    """Mₖ = 4 Bₖ / (tₖ₊₄ − tₖ), for the B-splines on the knots t."""
    t = np.pad(knots, ORDER - 1, mode="edge")
    return scipy.interpolate.BSpline(t, np.diag(ORDER / (t[ORDER:] - t[:-ORDER])), ORDER - 1)


def learn_baseline(name: str, rows: Rows, terms: dict[str, "Node"], variables: "Variables") -> Baseline:
    """Inner knots lie at quantiles of the times, censored or not. The outer ones lie 2% of their range beyond."""
    df = USUAL_DF
    if (node := terms.get("bhaz df")) and not (node.text.isdigit() and ORDER <= (df := int(node.text)) <= MOST_DF):
        raise UserError(f"in bhaz(): df must be a whole number from {ORDER} to {MOST_DF}, and is {node}.")
    strata = variables[node].factor().present() if (node := terms.get("bhaz gr")) else []
    if len(strata) * df > MOST_SHARES:
        raise UserError(
            f"in bhaz(): {node} has {len(strata):,} values, and with df = {df} the limit is {MOST_SHARES // df}. "
            f"Merge some, or let each scale one baseline, with (1 | {node})."
        )
    times = np.r_[rows.y, rows.interval()[1][rows.censoring == 2]]
    margin = (np.ptp(times) or times.max()) / 50
    # A left-censored event may lie at any earlier time.
    first, last = 0.0 if (rows.censoring == -1).any() else max(times.min() - margin, 0), times.max() + margin
    knots = np.r_[first, np.quantile(times, np.linspace(0, 1, df - ORDER + 2)[1:-1]), last]
    knots = knots if np.diff(knots).all() else np.linspace(first, last, len(knots))
    return Baseline(name, tuple(knots.tolist()), float(times.max()), strata)


def with_strata(rows: Rows, baseline: Baseline | None, terms: dict[str, "Node"], variables: "Variables") -> Rows:
    if not (baseline and (node := terms.get("bhaz gr"))):
        return rows
    stratum = variables[node].with_levels(baseline.strata).data
    rule = f"in bhaz(), {node} must be one of {listing(baseline.strata, 8)}"
    variables.require(node, stratum < len(baseline.strata), rule)
    return replace(rows, given=rows.given | {"stratum": stratum.astype(np.int64)})
