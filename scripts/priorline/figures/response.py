"""The response as figures show it, and the axis that it stands on."""

from dataclasses import dataclass

import numpy as np
from plotnine import coord_cartesian, scale_y_continuous

from priorline.design.links import Curve
from priorline.design.model import Model
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.figures.layout import Ticks
from priorline.figures.theme import literal
from priorline.figures.ticks import linear_ticks, log_breaks, number_labels

CATEGORIES = (Support.BINARY, Support.ORDINAL, Support.NOMINAL)
TRANSFORMS: dict[str, tuple[Curve, Curve]] = {
    "identity": (np.asarray, np.asarray),
    "log1p": (np.log1p, np.expm1),
    "log": (np.log, np.exp),
}


def response_name(model: Model) -> str:
    """Without the backticks that a formula needs around a name with spaces."""
    return model.response.name.replace("`", "")


def is_ordinal(model: Model) -> bool:
    return model.family.support is Support.ORDINAL


def shown(y: Floats, rows: Rows) -> Floats:
    """A response as it is plotted: successes become proportions, and all else has one trial."""
    return y / np.where(rows.trials > 0, rows.trials, np.nan)


def jittered(y: Floats, model: Model, rng: np.random.Generator, band: tuple[float, float] = (-1, 1)) -> Floats:
    """Categories are spread over a band, or their points would hide each other."""
    if model.family.support not in CATEGORIES:
        return y
    return y + (0.2 if model.family.support.categorical else 0.05) * rng.uniform(*band, y.shape)


@dataclass(frozen=True)
class ResponseAxis:
    title: str
    low: float
    high: float
    ticks: Ticks
    transform: str = "identity"

    def extended(self, share: float) -> tuple[float, float]:
        forward, back = TRANSFORMS[self.transform]
        low, high = forward(np.array([self.low, self.high]))
        return float(back(low - share * (high - low))), float(back(high + share * (high - low)))

    def tamed(self, y: Floats) -> Floats:
        """Curves may leave the panel, but not for infinity."""
        return np.clip(y, *self.extended(0.5))

    def parts(self) -> list:
        """What to add to a plot."""
        labels = list(self.ticks.values())
        return [
            scale_y_continuous(name=self.title, trans=self.transform, breaks=list(self.ticks), labels=labels),
            coord_cartesian(ylim=(self.low, self.high)),
        ]


def response_axis(model: Model, inches: float, others: Floats | None = None) -> ResponseAxis:
    """An axis for the observed response and for `others`. It is logarithmic where a few values dwarf the rest."""
    support = model.family.support
    characters = int(inches / 0.08)
    if support in CATEGORIES:
        levels = model.response.levels or ["0", "1"]
        first, margin = (1, 0.25) if support.categorical else (0, 0.05)
        step = -(-len(levels) // 12)
        ticks: Ticks = {first + at: literal(levels[at], 16, 2) for at in range(0, len(levels), step)}
        if not support.categorical:
            ticks |= {share: f"{share:g}" for share in (0.25, 0.5, 0.75)}
        return ResponseAxis(
            literal(response_name(model), characters), first - margin, first + len(levels) - 1 + margin, ticks
        )
    y = shown(model.rows.y, model.rows)
    values = np.concatenate([y, [] if others is None else np.ravel(others)])
    values = values[np.isfinite(values)]
    low, median, high = np.quantile(values, [0, 0.5, 1])
    title = "Proportion " * (support is Support.SUCCESSES) + response_name(model)
    if support in (Support.COUNT, Support.NONNEGATIVE) and high > 10 * (median + 1):
        breaks = [0, *log_breaks(1 if high < 1000 else 10, high)]
        ticks = dict(zip(breaks, number_labels(breaks), strict=True))
        return ResponseAxis(literal(f"{title} (log axis)", characters), 0, high, ticks, "log1p")
    if support is Support.POSITIVE and high > 10 * min(median, np.median(y)):
        breaks = log_breaks(low, high)
        ticks = dict(zip(breaks, number_labels(breaks), strict=True))
        return ResponseAxis(literal(f"{title} (log axis)", characters), low, high, ticks, "log")
    high = high if high > low else low + 1
    ticks = linear_ticks(low, high, 7)
    if support is Support.COUNT:
        ticks = {value: label for value, label in ticks.items() if value == round(value)}
    return ResponseAxis(literal(title, characters), low, high, ticks)
