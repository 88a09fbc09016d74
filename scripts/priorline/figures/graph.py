"""The model as a graph: priors → parameters → linear predictor → likelihood → data."""

from dataclasses import dataclass, replace
from itertools import pairwise

import pandas as pd
from plotnine import (
    aes,
    coord_cartesian,
    geom_polygon,
    geom_rect,
    geom_segment,
    geom_text,
    ggplot,
    scale_fill_identity,
    theme,
)

from priorline.design.model import Model
from priorline.design.naming import group_effects_name
from priorline.design.parameters import Parameter
from priorline.figures.densities import prior_text
from priorline.figures.layout import without_axes
from priorline.figures.response import response_name
from priorline.figures.results import Results
from priorline.figures.theme import DATA, GUIDE, LIKELIHOOD, POSTERIOR, PRIOR, literal, literals, theme_priorline
from priorline.figures.wording import is_scaled_default, subject
from priorline.posterior.prior import restriction

# Lengths are in inches of a figure that is WIDTH wide; y runs downwards.
WIDTH = 7.0
PRIORS, PARAMETERS, SPINE = (0.05, 1.95), (2.25, 4.15), (4.75, 6.95)
LINE, PAD, GAP, HEAD = 0.135, 0.14, 0.1, 0.07
TEXT_SIZE, CHARACTER = 7.5, 0.066
MOST_ROWS = 8
REMARKS = {"cens": "censored", "weights": "weighted", "trunc": "truncated", "rate": "per unit of exposure"}
REMARKS |= {"se_sigma": "plus known errors"}
Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    text: str
    left: float
    right: float
    top: float
    bottom: float
    fill: str

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2


def box(paragraphs: list[str], column: tuple[float, float], top: float, fill: str) -> Box:
    text = "\n".join(literal(line, int((column[1] - column[0] - 0.08) / CHARACTER), 10) for line in paragraphs)
    return Box(text, *column, top, top + PAD + LINE * (text.count("\n") + 1), fill)


def model_graph(results: Results) -> ggplot:
    boxes, arrows = arrange(results.whole.model.of(results.response) if results.whole else results.model)
    width, height = results.settings.width, max(b.bottom for b in boxes) + 0.05
    size = TEXT_SIZE * width / WIDTH
    nodes = pd.DataFrame([vars(b) | {"x": b.x, "y": b.y} for b in boxes])
    headings = pd.DataFrame({"x": [sum(PRIORS) / 2, sum(PARAMETERS) / 2], "y": 0.12, "text": ["Priors", "Parameters"]})
    shafts = pd.DataFrame([(*a, *b) for path in arrows for a, b in pairwise(path)], columns=["x", "y", "x2", "y2"])
    tips = dict.fromkeys(tuple(arrowhead(*path[-2:])) for path in arrows)
    heads = pd.DataFrame([(at, *corner) for at, tip in enumerate(tips) for corner in tip], columns=["head", "x", "y"])
    return (
        ggplot(nodes, aes("x", "-y"))
        + geom_rect(aes(xmin="left", xmax="right", ymin="-bottom", ymax="-top", fill="fill"), alpha=0.18)
        + geom_segment(aes(xend="x2", yend="-y2"), shafts, color=DATA, size=0.4)
        + geom_polygon(aes(group="head"), heads, fill=DATA)
        + geom_text(aes(label="text"), size=size, lineheight=1.25)
        + geom_text(aes(label="text"), headings, size=size, color=DATA, fontweight="bold")
        + scale_fill_identity()
        + coord_cartesian(xlim=(0, WIDTH), ylim=(-height, 0), expand=False)
        + theme_priorline(width, (height + 0.1) * width / WIDTH)
        + without_axes()
        + theme(plot_margin=0.005)
    )


def arrange(model: Model) -> tuple[list[Box], list[list[Point]]]:
    """Boxes, and arrows as the corners that they pass."""
    boxes: list[Box] = []
    arrows: list[list[Point]] = []

    def bottom() -> float:
        return max((b.bottom for b in boxes if b.left < SPINE[0]), default=0.17)

    def row(priors: list[str], names: list[str], top: float) -> Box:
        pair = [box(priors, PRIORS, top, PRIOR), box(names, PARAMETERS, top, POSTERIOR)]
        prior, parameter = (replace(b, bottom=max(b.bottom for b in pair)) for b in pair)
        boxes.extend([prior, parameter])
        arrows.append([(prior.right, prior.y), (parameter.left, prior.y)])
        return parameter

    def join(sources: list[Box], target: Box, x: float) -> None:
        y = next((b.y for b in sources if abs(b.y - target.y) < GAP), target.y)
        arrows.extend([(b.right, b.y), (x, b.y), (x, y), (target.left, y)] for b in sources)

    hazards = {slot.name for r in model.recipe.responses if r.baseline for slot in r.baseline.slots()}
    shares = [p for p in model.parameters() if p.name in hazards]
    population = [p for p in model.stated() if p.role not in ("threshold", "auxiliary", "sd", "cor")]
    population = [p for p in population if p not in shares]
    terms = [row(*texts, bottom() + GAP) for texts in described(population)]
    sds, correlations = iter(model.parameters("sd")), iter(model.parameters("cor"))
    for grouping in model.recipe.groupings:
        spreads = [next(sds) for _ in grouping.coefficients]
        matrices = [next(correlations) for block in grouping.blocks if len(block) > 1]
        sources = [row(*texts, bottom() + GAP) for texts in described(spreads) + described(matrices)]
        top = bottom() + 2.5 * GAP
        law = "Normal(0, sd, cor)" if matrices else "Normal(0, sd)"
        law += ", correlated across levels" * bool(grouping.structure)
        variables = ", ".join(group_effects_name(grouping, prefix) for prefix in dict.fromkeys(grouping.prefixes))
        effects = box([variables, f"{len(grouping.levels):,} levels", f"from {law}"], PARAMETERS, top, POSTERIOR)
        boxes.append(effects)
        x = PARAMETERS[1] + 0.12
        turn = [(x, top - 1.5 * GAP), (effects.x, top - 1.5 * GAP), (effects.x, top)]
        arrows.extend([(b.right, b.y), (x, b.y), *turn] for b in sources)
        terms.append(effects)
    middle = (terms[0].y + terms[-1].y) / 2 if terms else 0
    predictor = box(predictor_text(model), SPINE, 0, GUIDE)
    predictor = box(predictor_text(model), SPINE, max(0.27, middle - predictor.y), GUIDE)
    first = max(bottom() + GAP, predictor.y + 0.1)
    others = described(model.parameters("threshold") + shares) + [
        t for p in model.parameters("auxiliary") for t in described([p])
    ]
    auxiliary = [row(*texts, max(first, bottom() + GAP)) for texts in others]
    likelihood = box(likelihood_text(model), SPINE, 0, LIKELIHOOD)
    level = (auxiliary[0].y + auxiliary[-1].y) / 2 - likelihood.y if auxiliary else 0
    likelihood = box(likelihood_text(model), SPINE, max(predictor.bottom + 0.25, level), LIKELIHOOD)
    data = box(["Data", f"{response_name(model)}, {len(model.rows):,} rows"], SPINE, likelihood.bottom + 0.25, DATA)
    join(terms, predictor, SPINE[0] - 0.2)
    join(auxiliary, likelihood, SPINE[0] - 0.34)
    arrows += [[(a.x, a.bottom), (a.x, b.top)] for a, b in pairwise([predictor, likelihood, data])]
    return [*boxes, predictor, likelihood, data], arrows


def described(parameters: list[Parameter]) -> list[tuple[list[str], list[str]]]:
    """The text of a prior and of the parameters that have it. Too many defaults become one entry."""
    crowded = len({(p.role, p.prior) for p in parameters}) > MOST_ROWS
    shared: dict[tuple[str, str, str], list[Parameter]] = {}
    for p in parameters:
        scaled = crowded and is_scaled_default(p)
        prior = "student_t(3, 0, s), with a default scale s for each" if scaled else prior_text(p)
        shared.setdefault((p.role, prior, restriction(p)), []).append(p)
    return [([text for text in prior if text], names(members)) for (_, *prior), members in shared.items()]


def names(parameters: list[Parameter]) -> list[str]:
    most = len(parameters) if len(parameters) <= MOST_ROWS else 5
    lines = [p.name for p in parameters] if most == 1 else literals([p.name for p in parameters], 27, 1)[:most]
    lines += [f"and {len(parameters) - most} more"] * (len(parameters) > most)
    return lines + ["(predictors at their means)"] * lines[0].startswith("Intercept")


def predictor_text(model: Model) -> list[str]:
    lines = []
    for response in model.recipe.responses:
        for predictor in response.predictors:
            (link, symbol), linear, prefix = subject(response, predictor), predictor.linear, predictor.prefix
            parts = [str(int(linear.intercept))] * (not linear.thresholds) + [part.label for part in linear.parts]
            parts += [term.summand() for term in predictor.terms[1:] if term.summand()]
            parts += [group_effects_name(g, prefix) for g in model.recipe.groupings if prefix in g.prefixes]
            parts += [f"offset({offset})" for offset in predictor.offsets]
            lines.append(f"{f'{link}({symbol})' if link else symbol} ~ {' + '.join(parts) or 0}")
    return ["Linear predictor" + "s" * (len(lines) > 1), *lines]


def likelihood_text(model: Model) -> list[str]:
    lines = ["Likelihood"]
    for response in model.recipe.responses:
        notation, terms = response.family.notation, response.terms
        remarks = [f"{response.mean.link_name} link"] * ("η" in notation)
        remarks += [f"{name} = {value:g}" for name, value in response.fixed.items() if name in notation]
        remarks += [word for term, word in REMARKS.items() if term in terms]
        lines.append(", ".join([notation.replace("sigma", "se") if "se" in terms else notation, *remarks]))
    return lines


def arrowhead(start: Point, tip: Point) -> list[Point]:
    """For an arrow that points right or down."""
    x, y = tip
    if start[1] == y:
        return [tip, (x - HEAD, y - HEAD / 2.5), (x - HEAD, y + HEAD / 2.5)]
    return [tip, (x - HEAD / 2.5, y - HEAD), (x + HEAD / 2.5, y - HEAD)]
