"""Which of the formula's terms some residuals go with, so that another parameter's formula can take them up."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from priorline.design.family import Argument
from priorline.design.language.syntax import constant, quote_name
from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.posterior.checks.check import ALPHA
from priorline.posterior.checks.replicates import Replicates

CORRELATION = 0.1  # The weakest pattern that is worth a warning.
FEWEST_ROWS = 20
MOST_TERMS = 3  # In one edit.


@dataclass(frozen=True)
class Source:
    """A term, as it would be written in another formula."""

    text: str
    reads: list[str]
    columns: list[int]  # In Rows.x.
    prefix: str  # Of its predictor.


@dataclass(frozen=True)
class Trend:
    correlation: float
    clear: bool
    name: str  # Of what the residuals follow most clearly.
    directed: bool  # One column of a basis has no direction that a user knows.
    sources: list[Source]  # The strongest first.
    with_mean: float  # The correlation with the prediction.


def sources_of(model: Model) -> list[Source]:
    found = []
    for predictor in model.recipe.predictors:
        linear, prefix = predictor.linear, predictor.prefix
        found += [Source(p.label, p.reads, [linear.start + j for j in p.columns], prefix) for p in linear.parts]
        for term in (term for term in predictor.terms[1:] if term.reads):
            text = " + ".join(map(quote_name, term.reads)) if term.prefix or not term.penalised else term.call
            found.append(Source(text, term.reads, list(range(term.start, term.places.stop)), prefix))
    return found


def trend_of(residual: Floats, replicates: Replicates) -> Trend | None:
    """Against the prediction and each column. None where all rows are alike."""
    sources, x = sources_of(replicates.model), replicates.rows.x
    candidates = np.column_stack([x, replicates.population_predictor()])
    varying = np.ptp(candidates, axis=0) > 1e-6 * candidates.std(axis=0) + 1e-10 * np.abs(candidates).max(axis=0)
    if len(x) < FEWEST_ROWS or not varying.any():
        return None
    z, correlations = np.zeros((2, len(varying)))
    z[varying], correlations[varying] = scores(residual - residual.mean(), standardised(candidates[:, varying]))
    clear, j = beyond_chance(z, correlations, varying.sum()), int(np.abs(z).argmax())
    sources.sort(key=lambda source: -np.abs(z[source.columns]).max(initial=0))
    chosen = [source for source in sources if clear[source.columns].any()] or sources
    own = next((source for source in sources if j in source.columns), None)
    directed = own is None or not is_curve(column := [c for t in replicates.model.recipe.terms for c in t.columns][j])
    name = "the predicted value" if own is None else column if directed else " and ".join(own.reads)
    return Trend(float(correlations[j]), bool(clear[j]), name, directed, chosen, float(correlations[-1]))


def new_terms(trend: Trend, model: Model, argument: Argument) -> list[str]:
    """Those that the argument's formula lacks. Once it has them all, nothing more is advised."""
    own = [p for p in model.response.predictors if p.parameter == argument.name]
    taken = [set(s.reads) for s in sources_of(model) if own and s.prefix == own[0].prefix]
    sources = [source for source in trend.sources if set(source.reads) not in taken]
    if argument.fixed is None:
        return list(dict.fromkeys(source.text for source in sources))[:MOST_TERMS]
    labels = {part.label for part in model.response.mean.linear.parts}
    plain = [source for source in sources if len(source.reads) == 1 and source.text in labels][:MOST_TERMS]
    return list(dict.fromkeys(term for source in plain for term in anchored(source, model)))


def anchored(source: Source, model: Model) -> list[str]:
    """For a formula without an intercept: columns that are zero at the reference level, or at the mean."""
    if levels := model.recipe.levels.get(source.text):
        return [f"as.numeric(as.character({source.text}) == {constant(level).text})" for level in levels[1:]]
    single = len(source.columns) == 1 and not source.text.startswith("scale(")
    return [f"scale({source.text})" if single else source.text]


def is_curve(column: str) -> bool:
    """A power, an interaction, or one column of a basis."""
    return any(mark in column for mark in ("poly(", "s(", ")[", "^", ":")) or (")" in column and column[-1].isdigit())


def standardised(columns: Floats) -> Floats:
    return (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-300)


def scores(residual: Floats, patterns: Floats) -> tuple[Floats, Floats]:
    """The z and the correlation of the residuals with each centred column."""
    products = residual[:, None] * patterns
    pooled = (residual**2).mean() * (patterns**2).sum(axis=0)
    # Each row's own square allows for unequal spreads, and the pooled variance for a column that few rows decide.
    variance = np.maximum((products**2).sum(axis=0), pooled / 2) + 1e-300
    return products.sum(axis=0) / np.sqrt(variance), products.sum(axis=0) / np.sqrt(len(residual) * pooled + 1e-300)


def beyond_chance(z: Floats, correlations: Floats, tests: int) -> np.ndarray:
    return (2 * special.ndtr(-np.abs(z)) * tests < ALPHA) & (np.abs(correlations) > CORRELATION)
