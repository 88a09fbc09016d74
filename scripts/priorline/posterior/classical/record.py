"""A classical fit, as the table and the statistics that R prints."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import special

from priorline.design.rows import Floats
from priorline.design.triangular import triangular_factor

COLUMNS = ["parameter", "estimate", "se", "statistic", "p_value", "lower", "upper", "note"]
UNCONVERGED = "The search for the maximum likelihood did not converge."
SEPARATION = "separation: there is no finite estimate, and these numbers are only where the search stopped"


class NoClassicalFit(Exception):
    """Its message says why, as a sentence for the report."""


@dataclass(frozen=True)
class ClassicalFit:
    """Estimates of the intercept or thresholds, and of the slopes."""

    method: str
    estimates: Floats
    covariance: Floats
    statistics: dict[str, float]
    df: int | None = None  # Of the t statistics; None where they are z statistics.
    auxiliary: dict[str, float] = field(default_factory=dict)  # By their names in summary.csv.
    notes: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # Of the estimates, if the model has coefficients that it lacks.


def coefficient_table(fit: ClassicalFit, names: list[str], separated: list[str], interval: float) -> pd.DataFrame:
    """frequentist.csv, with Wald tests and intervals."""
    se, lost = np.sqrt(np.diag(fit.covariance)), np.isin(names, separated)
    with np.errstate(all="ignore"):
        statistic = fit.estimates / se
    if fit.df is None:
        tail, reach = special.ndtr(-np.abs(statistic)), special.ndtri((1 + interval) / 2)
    else:
        tail, reach = special.stdtr(fit.df, -np.abs(statistic)), special.stdtrit(fit.df, (1 + interval) / 2)
    margin = np.where(lost, np.nan, reach * se)
    values = [names, fit.estimates, se, statistic, 2 * tail, fit.estimates - margin, fit.estimates + margin]
    return pd.DataFrame(dict(zip(COLUMNS, [*values, np.where(lost, SEPARATION, "")], strict=True)))


def check_converged(score: Floats, information: Floats) -> None:
    """A search has ended if the likelihood bends down all round, and Newton's step is under 3% of a standard error.

    Solvers also stop on plateaus and at overflows, so their own word is not taken.
    """
    finite = np.isfinite(score).all() and np.isfinite(information).all()
    curved = finite and (np.linalg.eigvalsh(information) > 0).all()
    if not (curved and score @ np.linalg.solve(information, score) < 1e-3):
        raise NoClassicalFit(UNCONVERGED)


def whitening(x: Floats) -> Floats:
    """W such that the columns of x W are orthogonal, with a mean square of one. On those, every solver is exact."""
    return np.linalg.inv(triangular_factor(x)) * np.sqrt(len(x)) if x.size else np.zeros((0, 0))


def inverse_information(x: Floats, weights: Floats) -> Floats:
    """(x' diag(weights) x)⁻¹, without forming the product, which would square its condition number."""
    root = whitening(x * np.sqrt(weights)[:, None])
    return root @ root.T / len(x)
