"""What a fit says of its smooths and Gaussian processes."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy import special

from priorline.design.columns import Columns
from priorline.design.curves.curve import Curve
from priorline.design.model import Model
from priorline.design.parameters import Named
from priorline.design.rows import Floats, Rows
from priorline.design.tables.dataset import Table
from priorline.design.variables import Variables, evaluate_variables
from priorline.posterior.fit import Fit

DEGREE = 4
DRAWS = 200
SIMULATIONS = 30


def curves_of(model: Model) -> list[Curve]:
    return [term for term in model.recipe.terms if isinstance(term, Curve)]


def informed_shares(fit: Fit, curve: Curve) -> Floats:
    """For each column, how far the data and not the penalty decide it. The sum is the effective degrees of freedom.

    That is the diagonal of (XᵀWX + P)⁻¹ XᵀWX, or 1 − var(coefficient / its prior sd) given the hyperparameters.
    A regression on those takes out what they add to the variance.
    """
    standard = fit.values[curve.coefficients[-curve.penalised :]] / curve.scales(fit.values)
    ranks = fit.values[curve.hyperparameters].argsort(axis=0).argsort(axis=0)
    scores = np.column_stack([np.ones(len(fit)), special.ndtri((ranks + 0.5) / len(fit))])
    powers = np.column_stack([np.prod(own, axis=0) for own in combinations_with_replacement(scores.T, DEGREE)])
    residuals = standard - powers @ np.linalg.lstsq(powers, standard)[0]
    variances = (residuals**2).sum(axis=0) / max(len(fit) - powers.shape[1], 1)
    return np.r_[np.ones(len(curve.columns) - curve.penalised), 1 - variances]


def degrees_of_freedom(fit: Fit, curve: Curve) -> float:
    return float(max(informed_shares(fit, curve).sum(), len(curve.columns) - curve.penalised))


def variables_in(rows: Rows, curve: Curve, model: Model, table: Table) -> Variables:
    """The curve's variables in some of the fitted rows."""
    columns = Columns(table, model.recipe)
    every = evaluate_variables(curve.parsed.variables, columns, columns.numbers, dict(model.recipe.constants))
    return picked(every, pd.Index(every.number).get_indexer(pd.Index(rows.number)))


def picked(variables: Variables, places: np.ndarray) -> Variables:
    values = {node: value[places] for node, value in variables.values.items()}
    return replace(variables, values=values, number=variables.number[places])


class Scores:
    """The slope of each row's log-likelihood in one linear predictor, at the posterior means."""

    def __init__(self, fit: Fit, rows: Rows, prefix: str) -> None:
        few = fit.thinned(DRAWS)
        etas = few.linear_predictors(rows)
        self.model, self.rows, self.prefix = fit.model, replace(rows, weights=np.ones(len(rows))), prefix
        self.etas = {name: eta.mean(axis=0, keepdims=True) for name, eta in etas.items()}
        self.values = Named(np.median(few.values.vector, axis=0, keepdims=True), few.values.places)
        self.step = np.median(etas[prefix].std(axis=0))  # Long enough to see past a kink.

    @np.errstate(all="ignore")
    def differences(self, rows: Rows) -> tuple[Floats, Floats]:
        """The slope, and minus the curvature."""
        moved = self.etas | {self.prefix: self.etas[self.prefix] + self.step * np.array([[-1], [0], [1]])}
        down, here, up = self.model.likelihood(moved, self.values, rows).pointwise()
        return (up - down) / (2 * self.step), (2 * here - up - down) / self.step**2

    @np.errstate(all="ignore")
    def simulated(self, rng: np.random.Generator) -> Floats:
        """2 × simulations × rows: the same for responses that the fit would give."""
        whole = replace(self.rows, censoring=0 * self.rows.censoring)
        at = self.model.likelihood(self.etas, self.values, whole)
        replicates = (replace(whole, y=at.simulate(rng)[0].astype(float)) for _ in range(SIMULATIONS))
        return np.stack([self.differences(rows) for rows in replicates], axis=1)

    def ranks(self, rng: np.random.Generator) -> Floats:
        """Of each slope among the simulated ones, from −1 to 1. The slopes themselves have heavy tails."""
        return np.nan_to_num(np.sign(self.differences(self.rows)[0] - self.simulated(rng)[0])).mean(axis=0)

    def working_residuals(self, rng: np.random.Generator) -> Floats:
        """The slope over the expected curvature: how far each row would move its predictor."""
        information = self.simulated(rng)[1].mean(axis=0)
        return self.differences(self.rows)[0] / np.where(information > 0, information, np.nan)
