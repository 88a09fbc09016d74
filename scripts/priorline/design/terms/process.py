"""gp(): a Gaussian process, on brms's scales."""

import numpy as np

from priorline.algebra.vectors import Vector, total
from priorline.design.curves import waves
from priorline.design.curves.calls import By, Call, check_size, choice, points_of
from priorline.design.curves.curve import Curve
from priorline.design.curves.waves import KERNELS, Waves
from priorline.design.defaults import Setting, spread_starts, weak
from priorline.design.family import POSITIVE
from priorline.design.language.syntax import Node
from priorline.design.language.values import Misuse
from priorline.design.parameters import Named, Slot
from priorline.design.rows import Floats
from priorline.design.term import Term
from priorline.design.variables import Variables, cite
from priorline.errors import UserError
from priorline.plan.schema.prior import Prior

MOST_K = {1: 1000, 2: 44}  # By the number of variables.
USUAL_WAVES = {1: 80, 2: 300}  # Without k.
STRAINED = 0.05  # The fastest waves matter if the data decide this share of them.
FAINTEST = 0.15  # Where the data see less of the process, its prior and not they bound its sd.
SPARE = 0.1  # Without k, the basis holds so far past the data on each side, as a share of their range.


class Process(Curve, frozen=True, kw_only=True):
    """Lengths are in `unit`s from the `centre`."""

    CALLS = ("gp", "brms::gp")

    kernel: str
    waves: Waves
    variances: list[float]  # Of each wave in the fitted rows, around what an intercept can take up.
    centre: list[float]
    unit: float  # The greatest distance between two points, unless scale = FALSE.
    ranges: list[tuple[float, float]]  # Of each variable in the fit,
    reach: list[tuple[float, float]]  # and where the basis still holds.
    spacings: list[tuple[float, float]]  # For each length scale, the shortest and longest that the data can show.

    @classmethod
    def learn(cls, call: Node, variables: Variables) -> list[Term]:
        own = Call.of(call)
        with own.checked(("k", "c", "by", "cov", "iso", "scale", "gr")):
            if len(own.inputs) > 2:
                raise Misuse("a Gaussian process takes one or two variables.")
            if "c" in own.settings and "k" not in own.settings:
                raise Misuse("`c` goes with `k`. Without both, the basis is chosen for you.")
            multipliers, terms = own.multipliers(variables), list[Term]()
            for by in multipliers:
                terms.append(process(own, by, variables))
                check_size(terms[0].penalised * len(multipliers), len(variables.number))
            return terms

    def basis(self, call: Node, variables: Variables) -> Floats:
        own = Call.of(call)
        by, points = self.by.values(own, variables), (points_of(own.inputs, variables) - self.centre) / self.unit
        for node, values, centre, (low, high) in zip(own.inputs, points.T, self.centre, self.reach, strict=True):
            if (outside := (by != 0) & ((values < low) | (values > high))).any():
                raise UserError(
                    f"the basis of {self.label} holds for {node} from {centre + low * self.unit:.6g} to "
                    f"{centre + high * self.unit:.6g}, but it is {cite(variables[node], outside, variables.number)}. "
                    f"To reach so far, fit it with c = {np.ceil(20 * np.abs(values).max()) / 10:g} and a k to match."
                )
        x = np.zeros((len(by), self.penalised))
        x[by != 0] = self.waves.columns(points[by != 0]) * by[by != 0, None]
        return x

    @property
    def sd(self) -> str:
        return f"sdgp_{self.name}"

    @property
    def lengths(self) -> list[str]:
        """The name of each variable's length scale."""
        stem = f"lscale_{self.name}"
        return [f"{stem}[{i + 1}]" if self.spacings[1:] else stem for i in range(len(self.centre))]

    @property
    def hyperparameters(self) -> list[str]:
        return [self.sd, *dict.fromkeys(self.lengths)]

    def slots(self, setting: Setting) -> list[Slot]:
        def keys(name: str, kind: str) -> tuple[str, ...]:
            return self.keys(name, kind) + setting.keys("", kind)[1:]

        unit = setting.scale / self.by.size
        return [Slot(self.sd, "term", keys(self.sd, "sdgp"), weak(0, unit), POSITIVE, starts=spread_starts(unit))] + [
            Slot(
                name,
                "term",
                keys(name, "lscale"),
                Prior("inv_gamma", waves.inverse_gamma_between(short, long)),
                POSITIVE,
                starts=(np.sqrt(short * long).item(), short, long),
            )
            for name, (short, long) in zip(self.lengths, self.spacings, strict=False)
        ]

    def scales(self, values: Named) -> Vector:
        root = KERNELS[self.kernel].spectral_root(values[self.lengths], np.array(self.waves.frequencies))
        return values[self.sd] * root

    def log_visibility(self, values: Named) -> dict[str, Vector]:
        root = KERNELS[self.kernel].spectral_root(values[self.lengths], np.array(self.waves.frequencies))
        return {self.sd: 0.5 * np.log(FAINTEST**2 + total(np.square(root) * np.array(self.variances)))}

    def shortfall(self, values: Named, informed: Floats) -> tuple[str, Node | None] | None:
        """The rules are like those of Riutort-Mayol et al. (2023), and count only where the data can tell."""
        kernel, frequencies, call = KERNELS[self.kernel], np.array(self.waves.frequencies), self.parsed
        short, usual, long = np.quantile(values[self.lengths], [0.25, 0.5, 0.9], axis=0)
        edges, fastest = np.abs(self.ranges).max(axis=1), np.argsort(-np.linalg.norm(frequencies * usual, axis=1))
        if (frequencies.max(axis=0) * usual < kernel.highest).any() and informed[
            fastest[: 1 + len(fastest) // 4]
        ].mean() > STRAINED:
            reason = f"its waves are too slow for a length scale of {usual.min():.2g}"
        elif (np.max(self.waves.boxes, axis=0) < edges + kernel.clearance * usual).any() and informed.sum() > 2:
            reason = f"its box is too narrow for a length scale of {usual.max():.2g}"
        else:
            return None
        span, count = max(self.spacings, key=max)[1], len(edges)
        graded = waves.graded_waves(USUAL_WAVES[count], np.inf, edges * (1 + 2 * SPARE), span)
        if "k" in call.settings and (np.max(graded.frequencies, axis=0) * usual > kernel.highest).all():
            return reason, call.with_settings(k=None, c=None)
        box = (edges + np.maximum(2 * kernel.clearance * long, 2 * SPARE * edges)).max()
        k = min(int(np.ceil(2 * box / np.pi * kernel.highest / short.min())), MOST_K[count])
        c = np.ceil(100 * box / max(1, np.ptp(self.ranges))) / 100
        gains = k * np.pi / 2 / box > 1.1 * frequencies.max() or "box" in reason
        return reason, call.with_settings(k=k, c=f"{c:g}") if gains else None

    def explanation(self) -> str:
        return (
            f"{self.label} is a Gaussian process with a {KERNELS[self.kernel].name} kernel, as a sum of "
            f"{self.penalised} waves. Its sd is {self.sd}, and its length scale is {self.unit:.4g} times "
            f"{' or '.join(dict.fromkeys(self.lengths))}."
        )


def process(call: Call, by: By, variables: Variables) -> Process:
    """For a factor, each level has its own centre and unit."""
    every, count = points_of(call.inputs, variables), len(call.inputs)
    points = every[by.values(call, variables) != 0] if by.levels else every
    distinct = np.unique(points, axis=0) if count > 1 else np.unique(points)[:, None]
    for node, column in zip(call.inputs, distinct.T, strict=True):
        if len(np.unique(column)) < 3:
            where = f" where {by.name} is {by.levels[by.level]}" if by.levels else ""
            raise Misuse(f"{node} has fewer than 3 different values{where}. Use a plain term or a factor.")
    shortest, span = waves.distances(distinct)
    unit = span if call.setting("scale", True).single else 1.0
    centre = (distinct if call.setting("gr", True).single else points).mean(axis=0)
    apart = (
        [(shortest, span)] if call.setting("iso", True).single else [waves.distances(c[:, None]) for c in distinct.T]
    )
    spacings = [(max(short, long / 100) / unit, long / unit) for short, long in apart]
    low, high = (distinct.min(axis=0) - centre) / unit, (distinct.max(axis=0) - centre) / unit
    kernel = choice(call.setting("cov", "exp_quad"), "cov", tuple(KERNELS))
    if "k" in call.settings:
        boxes = np.array([c.single for c in call.each("c", 1.25, count)]) * max(1, high.max() - low.min())
        if (boxes <= np.maximum(high, -low)).any():
            raise Misuse("`c` is so small that the box does not hold the data. Use 1.25 or more.")
        basis = waves.boxed_waves(call.setting("k").whole("k", 1, MOST_K[count]), boxes)
        reach = (low - boxes) / 2, (high + boxes) / 2
    else:
        # Contrasts ask for one level's curve in the other levels' rows, so it reaches to those that are near.
        near = ((every - centre) / unit).clip(1.5 * low - high / 2, 1.5 * high - low / 2)
        low, high = near.min(axis=0), near.max(axis=0)
        # The waves need no particular centre, and are fewest around the middle.
        centre, low, high = centre + unit * (low + high) / 2, (low - high) / 2, (high - low) / 2
        reach = low * (1 + 2 * SPARE), high * (1 + 2 * SPARE)
        highest = 1.5 * KERNELS[kernel].highest / min(spacings)[0]
        basis = waves.graded_waves(USUAL_WAVES[count], highest, reach[1], span / unit)
    sample = basis.columns((distinct[:: 1 + len(distinct) // 500] - centre) / unit)
    variances = sample.var(axis=0) + sample.mean(axis=0) ** 2 * bool(by.name and not by.levels)
    label = call.label + by.suffix
    return Process(
        label=label,
        columns=[f"{label}[{i + 1}]" for i in range(len(basis.numbers))],
        penalised=len(basis.numbers),
        kernel=kernel,
        waves=basis,
        variances=variances.tolist(),
        centre=centre.tolist(),
        unit=unit,
        ranges=list(zip(low.tolist(), high.tolist(), strict=True)),
        reach=list(zip(reach[0].tolist(), reach[1].tolist(), strict=True)),
        spacings=spacings,
        by=by,
    )
