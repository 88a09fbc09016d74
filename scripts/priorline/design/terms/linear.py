"""The columns of R's model matrix: an intercept or thresholds, and slopes."""

import numpy as np
from msgspec import Struct

from priorline.design.defaults import Setting, column_scales, weak
from priorline.design.parameters import Slot
from priorline.design.term import Term, prefixed


class Part(Struct, frozen=True):
    """One of R's terms, such as `scale(rain):feed`."""

    label: str
    columns: list[int]  # Its places in Linear.columns.
    reads: list[str]


class Linear(Term, frozen=True, kw_only=True):
    """Its predictor codes it, since R's coding of one factor depends on all the other terms."""

    intercept: bool  # It is the first column. False for `0 + x`, and for `0 + Intercept`, which is an ordinary column.
    thresholds: int = 0  # In an ordinal model, so many take the intercept's place.
    parts: list[Part] = []

    @property
    def coefficients(self) -> list[str]:
        names = [f"b_{prefixed(self.prefix, name)}" for name in self.columns]
        return ["", *names[1:]] if self.thresholds else names

    @property
    def intercepts(self) -> list[str]:
        """The names of the reported intercept or thresholds."""
        suffixes = [f"[{k + 1}]" for k in range(self.thresholds)] or [""] * self.intercept
        return [f"b_{prefixed(self.prefix, 'Intercept')}{suffix}" for suffix in suffixes]

    def slots(self, setting: Setting) -> list[Slot]:
        x, weights = setting.rows.x[:, self.places], setting.rows.weights
        centres = np.zeros(len(self.columns))
        if not (self.intercept or setting.is_mean) and x.size:  # The columns must reach the parameter's usual level.
            root = np.sqrt(weights)
            centres = np.linalg.lstsq(x * root[:, None], setting.location * root)[0].round(12) + 0.0
        spreads = np.ones(len(self.columns)) if setting.shrunk else column_scales(x, weights)
        slopes = [
            Slot(name, "coefficient", setting.keys(name, "b"), weak(centre, setting.scale / spread), column=column)
            for column, (name, centre, spread) in enumerate(
                zip(self.coefficients, centres, spreads, strict=True), self.start
            )
        ]
        return self.intercept_slots(setting) + slopes[self.intercept :]

    def intercept_slots(self, setting: Setting) -> list[Slot]:
        """With the predictors at their means, unless a prior names the reported intercept."""
        reported = f"b_{prefixed(self.prefix, 'Intercept')}"
        raw = bool(setting.given & {reported, *self.intercepts})
        stem = reported if raw else "_".join(filter(None, ["Intercept", self.prefix]))
        wider = (stem,) if raw else setting.keys(stem, "Intercept")
        default = setting.intercept or weak(setting.location, setting.scale)
        names = [name.replace(reported, stem) for name in self.intercepts]
        return [
            Slot(name, "threshold" if self.thresholds else "intercept", (name, *wider), default, column=self.start)
            for name in names
        ]
