"""Normal priors that stand in for shrinking ones in the search, as in expectation propagation.

What the data and all other priors say of one coefficient is about normal. Its local scale is then integrated out on a
grid, and the stand-in gives the coefficient the same second moment.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.engine.layout import Layout

GRID = np.exp(np.arange(-10, 14, 0.4))[:, None]  # Of a local scale.


@dataclass(frozen=True)
class Sites:
    layout: Layout
    sds: Floats  # Of the stand-ins.
    # Without its own prior, a coefficient's log density is score · b − precision · b² / 2.
    precision: Floats
    score: Floats

    @cached_property
    def log_prior(self) -> Floats:
        return self.layout.local.log_prior(np.log(GRID) + 0 * self.sds)

    def log_evidence(self, sds: Floats) -> tuple[Floats, Floats]:
        """Under normal priors; and the share of each estimate that those leave."""
        ratio = self.precision * sds**2
        kept = ratio / (1 + ratio)
        return 0.5 * (self.score**2 / self.precision * kept - np.log1p(ratio)), kept

    def posteriors(self, values: Named) -> tuple[Floats, Floats, float]:
        """GRID × local scales: each value's probability, and what it leaves of the estimate. Then the log evidence."""
        shrinkages = self.layout.model.specification.shrinkages
        logs, kept = self.log_evidence(
            np.hstack([s.scales(values, GRID * np.ones(len(s.columns))) for s in shrinkages])
        )
        top = (logs := logs + self.log_prior).max(axis=0)
        sums = (chances := np.exp(logs - top)).sum(axis=0)
        return chances / sums, kept, (top + np.log(sums)).sum()

    def correction(self, values: Named) -> float:
        """What the true priors add to the log marginal likelihood that the stand-ins give."""
        return self.posteriors(values)[2] - self.log_evidence(self.sds)[0].sum()

    def seeing(self, means: Floats, variances: Floats) -> "Sites":
        """Given the coefficients' posterior under the stand-ins."""
        return replace(self, precision=(1 / variances - self.sds**-2.0).clip(1e-9 / variances), score=means / variances)

    def matched(self, values: Named) -> "Sites":
        """Part of the way, since correlated columns would each make up for the other."""
        chances, kept, _ = self.posteriors(values)
        # Keeping a share κ of an estimate that is t sds from zero leaves the second moment κ² t² + κ.
        squares = self.score**2 / self.precision
        moment = (chances * (kept**2 * squares + kept)).sum(axis=0)
        share = (2 * moment / (1 + np.sqrt(1 + 4 * squares * moment))).clip(1e-12, 1 - 1e-12)
        return replace(self, sds=self.sds**0.3 * (share / (1 - share) / self.precision) ** 0.35)
