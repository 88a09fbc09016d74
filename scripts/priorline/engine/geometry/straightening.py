"""A slope whose column changes with the hyperparameters, as that of mo() does with its shares.

The data fix what the slope adds, so the posterior bends. With the column c = E h, for fixed cells E and heights h,
the slope is rescaled by how much of c the other columns leave, and those make up for the rest of its change.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector, product, total
from priorline.design.parameters import Named
from priorline.design.parts import main_part
from priorline.design.rows import Floats
from priorline.engine.geometry.curvature import row_derivatives
from priorline.engine.geometry.laplace import Integral, Laplace


@dataclass(frozen=True)
class Straightening:
    place: int  # Of the slope among the coefficients.
    heights: Callable[[Named], Vector]
    at_mode: Floats
    explained: Floats  # coefficients × cells: the regression of E on the other columns,
    left: Floats  # and a root of the precision that is left of E.
    prior: float  # The slope's precision a priori.

    def __call__(self, free: Vector, values: Named) -> tuple[Vector, Vector]:
        """With the log of the Jacobian."""
        heights, slope = self.heights(values), free[..., self.place : self.place + 1]
        before, now = (self.prior + total(np.square(product(self.left, own))) for own in (self.at_mode, heights))
        ratio, unit = np.sqrt(before / now), 1.0 * (np.arange(len(self.explained)) == self.place)
        change = unit * (ratio - 1) - product(self.explained, ratio * heights - self.at_mode)
        return free + slope * change, np.log(ratio)


def find_straightenings(laplace: Laplace, at: Integral) -> list[Straightening]:
    layout, values, found = laplace.layout, laplace.layout.named(at.hypers), []
    columns, unbounded = np.array([slope.column for slope in layout.slopes]), layout.coefficients.kind == "none"
    for p, predictor in enumerate(layout.model.recipe.predictors):
        rows, main = layout.model.rows.of(predictor.key), main_part(predictor)
        for term in predictor.terms:
            if (cells := term.cells(rows)) is None or not unbounded[columns == term.start].any():
                continue
            weights = row_derivatives(layout, laplace.predictors(at.around.point), values)[1][p, p]
            _, examples, cell = np.unique(cells, return_index=True, return_inverse=True)
            others = np.flatnonzero(unbounded & (main.start <= columns) & (columns < main.stop))
            x, place = rows.x[:, columns[others]] * np.sqrt(weights)[:, None], int(np.argmax(columns == term.start))
            e = (rows.x[:, term.start] * np.sqrt(weights))[:, None] * (cell[:, None] == np.arange(len(examples)))
            explained, priors = np.zeros((len(columns), len(examples))), np.diag(at.around.prior_root[others])
            x, e = np.vstack([x, priors]), np.pad(e, [(0, len(others)), (0, 0)])
            explained[others] = np.linalg.lstsq(x, e)[0]

            def heights(values: Named, term=term, some=rows[examples]) -> Vector:  # type: ignore[no-untyped-def]
                return term.contribution([np.ones(len(some))], values, some)

            left, prior = np.linalg.qr(e - x @ explained[others])[1], at.around.prior_root[place] ** 2
            found.append(Straightening(place, heights, heights(values), explained, left, prior))
    return found
