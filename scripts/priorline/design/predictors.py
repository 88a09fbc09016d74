"""From the right sides of a formula to predictors and their columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from msgspec import structs

from priorline.design.aliasing import check_columns
from priorline.design.coding import MOST_CELLS, Coding, check_size, plan_coding, widest
from priorline.design.columns import Columns
from priorline.design.family import Family
from priorline.design.formula import Formula
from priorline.design.language.terms import MOST_COLUMNS, Term, label
from priorline.design.recipe import AnyTerm, Predictor
from priorline.design.rows import Floats, Rows
from priorline.design.shrinkage import is_shrunk
from priorline.design.terms.linear import Linear, Part
from priorline.design.variables import Variables, coded
from priorline.errors import UserError
from priorline.plan.schema.prior import Prior


@dataclass(frozen=True)
class Frame:
    """A formula's variables in one table, coded with the fitted levels."""

    formula: Formula
    variables: Variables
    levels: dict[str, list[str]]

    @cached_property
    def codings(self) -> tuple[dict[str, Coding], dict[Term, list[Coding]]]:
        """Of each parameter's population-level terms, and of each grouping's terms."""
        values = {node: coded(node, self.variables, self.levels.get(node.text)) for node in self.formula.coded()}
        size = len(self.variables.number)
        population = {name: plan_coding(side.population, values, size) for name, side in self.formula.sides.items()}
        slopes = {
            key: [plan_coding(t.terms, values, size) for t in terms] for key, terms in self.formula.groups.items()
        }
        check_size([*population.values(), *(coding for codings in slopes.values() for coding in codings)])
        return population, slopes

    def matrix(self, predictors: list[Predictor]) -> Floats:
        """Rows.x"""
        blocks = []
        for predictor in predictors:
            calls = {call.text: call for call in self.formula.sides[predictor.parameter].specials}
            blocks.append(self.codings[0][predictor.parameter].matrix())
            blocks += [term.basis(calls[term.call], self.variables) for term in predictor.terms[1:]]
        return np.hstack(blocks) if blocks[1:] else blocks[0]

    def given(self, predictors: list[Predictor]) -> dict[str, np.ndarray]:
        """Rows.given"""
        given = {
            f"offset {p.prefix}": self.offset(p.parameter) for p in predictors if p.offsets and p.parameter != "mu"
        }
        for predictor in predictors:
            calls = {call.text: call for call in self.formula.sides[predictor.parameter].specials}
            for term in predictor.terms[1:]:
                given |= term.given(calls[term.call], self.variables)
        return given

    def offset(self, parameter: str) -> Floats:
        side = self.formula.sides.get(parameter)
        offsets = (self.variables.numbers(node, "the offset") for node in (side.offsets if side else ()))
        return sum(offsets, np.zeros(len(self.variables.number)))


def learn_predictors(
    frame: Frame, columns: Columns, family: Family, link: str, thresholds: int, key: str, priors: Mapping[str, Prior]
) -> list[Predictor]:
    predictors, start = [], 0
    for parameter, side in frame.formula.sides.items():
        coding, is_mean = frame.codings[0][parameter], parameter in frame.formula.means
        inner, terms = parameter in frame.formula.inner, []
        words = [key, parameter] if inner else ["" if parameter == "mu" else parameter, key]
        prefix = "_".join(filter(None, words))
        if coding.width > coding.size and not is_shrunk(prefix, is_mean, priors):
            counts = f"{coding.width:,} coefficients and only {coding.size:,} complete rows"
            raise UserError(
                f"the model has {counts}. {widest([coding])} Or shrink them, with the prior `b: horseshoe()`."
            )
        widths = coding.widths()
        firsts = accumulate(widths.values(), initial=int(coding.intercept))
        linear = Linear(
            label="",
            columns=coding.names(),
            intercept=side.population.intercept and not (side.population.plain_intercept or inner),
            thresholds=thresholds * (parameter == "mu"),
            parts=[
                Part(label(term), list(range(first, first + width)), columns.behind(term))
                for (term, width), first in zip(widths.items(), firsts, strict=False)
            ],
        )
        learned = [(linear, "", side.population.variables)] + [
            (term, call.text, kind.variables(call))
            for call, kind in side.specials.items()
            for term in kind.learn(call, frame.variables)
        ]
        for term, call, variables in sorted(learned, key=lambda entry: bool(entry[0].apart())):
            placed = structs.replace(term, prefix=prefix, start=start, call=call, reads=columns.behind(variables))
            terms.append(placed.suited(frame.formula, parameter, family, link))
            start += len(term.columns)
        if inner and any(term.lags for term in terms):
            raise UserError(f"in the formula of {parameter}: autocorrelation does not go with a non-linear formula.")
        check_terms(terms, start, coding.size)
        predictors.append(
            Predictor(
                parameter=parameter,
                prefix=prefix,
                key=key,
                is_mean=is_mean,
                inner=inner,
                link_name=link if is_mean else "identity" if inner else family.argument(parameter).link,
                terms=terms,
                offsets=[offset.text for offset in side.offsets],
                reads=columns.behind(frame.formula.covariates(parameter)),
            )
        )
    return predictors


def check_terms(terms: list[AnyTerm], columns: int, rows: int) -> None:
    """`columns` counts those of all predictors so far."""
    labels = [term.label for term in terms]
    if twice := [own for own in labels if own and labels.count(own) > 1]:
        raise UserError(f"the formula has {twice[0]} twice. Keep one.")
    if terms[1:] and (columns > MOST_COLUMNS or columns * rows > MOST_CELLS):
        limits = f"the limits are {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells"
        raise UserError(f"the terms need {columns:,} columns of {rows:,} rows, and {limits}. Use a lower k.")


def check_identified(predictor: Predictor, rows: Rows, mean: Predictor | None = None) -> None:
    """Among the columns that no penalty holds apart. A threshold's own slopes add to those of the `mean`."""
    shared = mean.terms if mean and any(term.PER_THRESHOLD for term in predictor.terms) else []
    summed = [term for term in (*shared, *predictor.terms) if not (term.apart() or term is predictor.curve)]
    free = [(t.start + i, name) for t in summed for i, name in enumerate(t.columns[: len(t.columns) - t.penalised])]
    x = rows.x if len(free) == rows.x.shape[1] else rows.x[:, [place for place, _ in free]]
    where = "" if predictor.is_mean else f"in the formula of {predictor.parameter}, "
    check_columns(x if rows.weights.all() else x[rows.weights > 0], [name for _, name in free], where)
