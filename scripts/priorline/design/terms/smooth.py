"""s() and t2(): penalised splines, as mgcv builds them and brms fits them."""

from collections.abc import Iterator
from math import prod

import numpy as np

from priorline.algebra.vectors import Vector
from priorline.design.curves import penalties, splines
from priorline.design.curves.calls import By, Call, check_size, choice, constant, points_of
from priorline.design.curves.curve import Curve
from priorline.design.curves.penalties import Split, row_products
from priorline.design.curves.splines import Cubic, Margin, ThinPlate
from priorline.design.defaults import Setting, spread_starts, weak
from priorline.design.family import POSITIVE
from priorline.design.language.syntax import Node
from priorline.design.language.values import Misuse, Value
from priorline.design.parameters import Named, Slot
from priorline.design.rows import Floats
from priorline.design.term import Term, prefixed
from priorline.design.variables import Variables, coded

SPLINES = ("tp", "cr", "cc")
MOST_K = {1: 200, 2: 500}  # By the number of variables.
NAMES = {"tp": "thin plate", "cr": "cubic", "cc": "cyclic cubic"}


class Smooth(Curve, frozen=True, kw_only=True):
    """Its columns are (the products of its margins' columns) @ transform, for each level of its factors, times `by`."""

    CALLS = ("s", "t2", "mgcv::s", "mgcv::t2")

    margins: list[Cubic | ThinPlate]  # Without any, the numbers among its variables are multiplied.
    transform: list[list[float]]
    factors: dict[str, list[str]]
    blocks: list[int]  # How many penalised columns share each sd.
    k: list[int]  # Of each margin.

    @classmethod
    def learn(cls, call: Node, variables: Variables) -> list[Term]:
        own = Call.of(call)
        with own.checked(("k", "bs", "by", "knots")):
            plan = Plan(own, variables)
            return [plan.smooth(by) for by in plan.multipliers]

    def basis(self, call: Node, variables: Variables) -> Floats:
        own = Call.of(call)
        by = self.by.values(own, variables)
        used, x = by != 0, np.zeros((len(by), len(self.columns)))
        numbers = [points_of([node], variables)[used] for node in own.inputs if node.text not in self.factors]
        if self.margins:
            points = numbers if self.margins[1:] else [np.hstack(numbers)]
            numbers = [margin.columns(at) for margin, at in zip(self.margins, points, strict=True)]
        levels = [
            coded(node, variables, known).data[used, None] == np.arange(len(known))
            for node in own.inputs
            if (known := self.factors.get(node.text))
        ]
        x[used] = row_products([row_products([by[used, None], *numbers]) @ np.array(self.transform), *levels])
        return x

    @property
    def coefficients(self) -> list[str]:
        free = len(self.columns) - self.penalised
        return [("bs_" if i < free else "s_") + prefixed(self.prefix, name) for i, name in enumerate(self.columns)]

    @property
    def hyperparameters(self) -> list[str]:
        stem = f"sds_{self.name}"
        return [f"{stem}[{i + 1}]" for i in range(len(self.blocks))] if self.blocks[1:] else [stem]

    def slots(self, setting: Setting) -> list[Slot]:
        """By default, each free column and each block may move the predictor as far as a slope may."""
        x, free = setting.rows.x[:, self.places], len(self.columns) - self.penalised
        squares = np.average(x**2, axis=0, weights=setting.rows.weights * x.any(axis=1) + 1e-300)
        units = setting.scale / np.sqrt(np.add.reduceat(squares, np.cumsum([0, *[1] * free, *self.blocks[:-1]])))
        slopes = [
            Slot(name, "coefficient", setting.keys(name, "b"), weak(0, unit), column=column)
            for column, (name, unit) in enumerate(zip(self.coefficients[:free], units, strict=False), self.start)
        ]
        # The finest wiggle needs a far larger sd than the block as a whole, and can make a mode of its own there.
        faintest = np.minimum.reduceat(squares[free:], np.cumsum([0, *self.blocks[:-1]]))
        reaches = np.minimum(setting.scale / np.sqrt(faintest + 1e-300), 1e4 * units[free:]).tolist()
        wider = setting.keys("", "sds")[1:]
        return slopes + [
            Slot(
                name,
                "term",
                self.keys(name, "sds") + wider,
                weak(0, unit),
                POSITIVE,
                starts=(*spread_starts(unit), reach),
            )
            for name, unit, reach in zip(self.hyperparameters, units[free:], reaches, strict=True)
        ]

    def scales(self, values: Named) -> Vector:
        return values[
            [name for name, count in zip(self.hyperparameters, self.blocks, strict=True) for _ in range(count)]
        ]

    @property
    def axes(self) -> list[Node]:
        return [node for node in self.parsed.inputs if self.margins and node.text not in self.factors]

    def finer(self, variables: Variables) -> Iterator[Node]:
        """With twice and four times the columns, as far as the distinct values allow."""
        if not self.margins:
            return
        points, knots, before = points_of(self.axes, variables), self.parsed.settings.get("knots"), self.k
        groups = np.hsplit(points, len(self.margins))
        most = [min(len(np.unique(own, axis=0)), MOST_K[own.shape[1]]) for own in groups]
        for factor in (2, 4):
            k = [
                max(old, min(limit, round(old * factor ** (1 / len(groups)))))
                for old, limit in zip(self.k, most, strict=True)
            ]
            if k != before:
                sizes = f"c({', '.join(map(str, k))})" if k[1:] else k[0]
                yield self.parsed.with_settings(k=sizes, knots=self.periods() if knots else None)
            before = k

    def periods(self) -> str | None:
        """The ends of each cyclic margin's knots, which a larger basis must keep."""
        pairs = zip(self.axes, self.margins, strict=False)
        ends = [
            f"{node} = c({m.knots[0]!r}, {m.knots[-1]!r})" for node, m in pairs if isinstance(m, Cubic) and m.cyclic
        ]
        return (
            f"list({', '.join(ends)})" if ends and self.margins[1:] else ends[0].rpartition(" = ")[2] if ends else None
        )

    def explanation(self) -> str:
        kinds = [NAMES["tp" if isinstance(m, ThinPlate) else "cc" if m.cyclic else "cr"] for m in self.margins]
        what = f"a {' by '.join(kinds)} spline" if kinds else "an effect"
        return (
            f"{self.label} is {what}{' for each level' * bool(self.factors)}, with {len(self.columns)} coefficients. "
            f"The {self.penalised} penalised ones are normal around zero, with sd {' or '.join(self.hyperparameters)}."
        )


class Plan:
    """One call, checked and built up to its `by`."""

    def __init__(self, call: Call, variables: Variables) -> None:
        self.call, self.variables, self.tensor = call, variables, call.label.startswith("t2")
        self.factors = {n.text: variables[n].factor().present() for n in call.inputs if variables[n].categorical}
        self.numbers = [node for node in call.inputs if node.text not in self.factors]
        self.multipliers = call.multipliers(variables)
        if self.multipliers[1:] and variables[call.settings["by"]].ordered:
            del self.multipliers[0]  # The others are differences from it.
        groups = [[node] for node in self.numbers] if self.tensor else [self.numbers]
        known = SPLINES if self.tensor else (*SPLINES, "re", "fs")
        bases = [choice(v, "bs", known) for v in call.each("bs", "cr" if self.tensor else "tp", len(groups) or 1)]
        self.kind = bases[0]
        self.check_variables()
        self.k = [] if self.kind == "re" else list(map(self.size, groups, bases, call.each("k", -1.0, len(groups))))
        self.levels = prod(map(len, self.factors.values()))
        check_size(prod(self.k) * self.levels * len(self.multipliers), len(variables.number))
        self.margins = list(map(self.margin, groups, bases, self.k))
        self.x = row_products([m.x for m in self.margins] or [self.product()])
        self.split = self.mixed_form()

    def check_variables(self) -> None:
        if self.kind in ("re", "fs") and not self.factors:
            raise Misuse(
                f'bs = "{self.kind}" needs a factor. If {self.numbers[-1]} names groups, write factor() around it.'
            )
        if self.kind == "fs" and (len(self.factors) > 1 or not self.numbers):
            raise Misuse('bs = "fs" takes a number and one factor, as in s(x, g, bs = "fs").')
        if self.kind in SPLINES and self.factors:
            name = next(iter(self.factors))
            raise Misuse(f"{name} is not a number. For a curve in each of its levels, write by = {name}.")
        if self.kind != "re" and len(self.numbers) > 2:
            raise Misuse("a smooth takes one or two numbers. Add smooths of pairs.")
        if self.kind in ("cr", "cc") and len(self.numbers) > 1 and not self.tensor:
            raise Misuse(f'bs = "{self.kind}" takes one variable. For a surface, use t2().')
        knots = self.call.settings.get("knots")
        names = set(knots.tags) if knots and knots.calls("list") else set()
        if knots and (names - {node.text for node in self.numbers} or (len(self.numbers) != 1 and not names)):
            raise Misuse("`knots` must name the smooth's variables, as in knots = list(month = c(0.5, 12.5)).")

    def knots(self, node: Node) -> Floats | None:
        given = self.call.settings.get("knots")
        if given and given.calls("list"):
            given = dict(zip(given.tags, given.children, strict=True)).get(node.text)
        return np.unique(constant(given, "knots").constants) if given else None

    def size(self, nodes: list[Node], basis: str, k: Value) -> int:
        if k.single != -1:
            return k.whole("k", 4 if basis == "cc" else len(nodes) + 2, MOST_K[len(nodes)])
        if (knots := self.knots(nodes[0])) is not None and len(knots) > 3:
            return len(knots)
        return 5 if self.tensor else 10 if len(nodes) == 1 else 30

    def margin(self, nodes: list[Node], basis: str, k: int) -> Margin:
        points, knots = points_of(nodes, self.variables), self.knots(nodes[0])
        distinct = np.unique(points, axis=0) if nodes[1:] else np.unique(points)[:, None]
        if len(distinct) < k:
            least = 4 if basis == "cc" else len(nodes) + 2
            advice = f"Set k = {len(distinct)} or lower" if len(distinct) >= least else "Use a plain term or a factor"
            raise Misuse(
                f"{' with '.join(map(str, nodes))} has {len(distinct)} different values, and k is {k}. {advice}."
            )
        if basis not in ("cr", "cc"):
            if any(self.knots(node) is not None for node in nodes):
                raise Misuse('`knots` go with bs = "cr" or "cc".')
            if (
                nodes[1:]
                and np.linalg.matrix_rank(np.cov(distinct.T / (np.ptp(distinct, axis=0)[:, None] + 1e-300)), 1e-12) < 2
            ):
                raise Misuse("the points lie on one line, so they give no surface. Use one of the variables.")
            return splines.thin_plate(points, distinct, k)
        if knots is None or (basis == "cc" and len(knots) == 2):
            if knots is not None and (distinct[0, 0] < knots[0] or distinct[-1, 0] > knots[1]):
                raise Misuse(f"{nodes[0]} runs from {distinct[0, 0]:g} to {distinct[-1, 0]:g}, beyond the `knots`.")
            knots = np.quantile(np.union1d(distinct, [] if knots is None else knots), np.linspace(0, 1, k))
        if len(knots) != k:
            raise Misuse(f"there are {len(knots)} different `knots`, and k is {k}. Give as many as k.")
        return splines.cubic(points, knots, cyclic=basis == "cc")

    def product(self) -> Floats:
        return row_products(
            [np.ones((len(self.variables.number), 1)), *(points_of([n], self.variables) for n in self.numbers)]
        )

    def mixed_form(self) -> Split:
        first = self.multipliers[0]
        by = first.values(self.call, self.variables)
        if not (by[:, None] * self.x).any():
            raise Misuse("it is zero in every row. Remove it.")
        centred = bool(first.levels) or np.ptp(by) == 0  # Times a number, a curve's level is that number's slope.
        if self.kind == "re":
            return Split(np.zeros((1, 0)), [np.ones((1, 1)) / penalties.widest_row(self.x)])
        if self.kind == "fs":
            return penalties.split_by_level(self.margins[0])
        if self.tensor:
            return penalties.split_tensor(self.margins, centred)
        return penalties.split_single(self.margins[0], centred, by)

    def smooth(self, by: By) -> Smooth:
        values, label = by.values(self.call, self.variables), self.call.label + by.suffix
        x = self.x[values != 0] * values[values != 0, None]
        transform = np.hstack([self.split.free, *(penalties.uncorrelated(block, x) for block in self.split.blocks)])
        blocks = [block.shape[1] * self.levels for block in self.split.blocks]
        free = [f"{label}_{i + 1}" for i in range(self.split.free.shape[1])]
        return Smooth(
            label=label,
            columns=free + [f"{label}[{i + 1}]" for i in range(sum(blocks))],
            penalised=sum(blocks),
            margins=[margin.spline for margin in self.margins],
            transform=transform.tolist(),
            factors=self.factors,
            by=by,
            blocks=blocks,
            k=self.k,
        )
