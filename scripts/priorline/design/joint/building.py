"""The design of a joint model: each response is built alone, on rows that suit them all, and then they are joined."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from priorline.design.audit import Audit
from priorline.design.columns import Columns
from priorline.design.family import Family
from priorline.design.formula import read_formula
from priorline.design.joint.density import FREEING
from priorline.design.joint.joining import join_recipes, join_rows
from priorline.design.joint.splitting import Part, imputed_factors, split_formula
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node
from priorline.design.language.values import number
from priorline.design.matrix import Design, build_response, read_variables
from priorline.design.predictors import Frame, check_identified
from priorline.design.rows import Floats
from priorline.design.tables.dataset import Table
from priorline.design.variables import Scope, evaluate_variables
from priorline.errors import UserError, listing
from priorline.plan.schema.prior import Prior


def build_joint(text: str, table: Table, family: Family, link: str | None, priors: Mapping[str, Prior]) -> Design:
    parts, rescor = split_formula(parse(text), family, link)
    columns, names = Columns(table), [part.response for part in parts]
    subsets = [_subset(part, columns) for part in parts]
    cells = {p.response: _cells(p, columns, own) for p, own in zip(parts, subsets, strict=True) if p.imputed}
    # A stand-in sets only the scale of default priors, and where the search starts.
    filled = {node.text: np.where(np.isnan(y), np.nanmean(y), y) for node, (y, _) in cells.items()}
    scopes, dropped = [], dict[str, list[int]]()
    kept = np.any(subsets, axis=0)
    for part, subset in zip(parts, subsets, strict=True):
        factors = {node: imputed_factors(node) for node in read_formula(part.text).coded() if imputed_factors(node)}
        factors |= {part.response: [part.response.text]} if part.imputed else {}
        values = {node: number(np.prod([filled[name] for name in own], axis=0)) for node, own in factors.items()}
        scopes.append(Scope(subset, values, part.response.text if parts[1:] else ""))
        with _naming(part, parts):
            variables = read_variables(read_formula(part.text), table, scopes[-1])[1]
        kept &= variables.complete | ~subset
        dropped |= {cause: sorted({*rows, *dropped.get(cause, ())}) for cause, rows in variables.dropped.items()}
    outside = int((~np.any(subsets, axis=0)).sum())
    if not kept.any():
        raise UserError(f"no row is complete. Values are missing in {listing(dropped)}.")
    designs = []
    for part, scope in zip(parts, scopes, strict=True):
        scope = replace(scope, rows=scope.rows & kept)
        with _naming(part, parts):
            design = build_response(part.text, table, part.family, part.link, priors, scope)
            design = (
                _with_gaps(design, part, *(own[scope.rows] for own in cells[part.response])) if part.imputed else design
            )
            designs.append(_with_uses(design, part, table, scope) if part.uses else design)
    designs = [
        _with_sources(design, part, dict(zip(names, designs, strict=True)))
        for part, design in zip(parts, designs, strict=True)
    ]
    recipe = join_recipes(text, [design.recipe for design in designs], rescor)
    recipe.column_types.update(columns.types() | recipe.column_types)
    rows = join_rows(recipe, designs, columns.numbers[kept])
    typed = table.read_as(recipe.column_types)
    frame = pd.DataFrame({name: typed.column(name) for name in recipe.column_types})[kept]
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return Design(
        recipe,
        rows,
        frame,
        _audit({str(n): d.audit for n, d in zip(names, designs, strict=True)}, len(rows), outside, dropped),
    )


@contextmanager
def _naming(part: Part, parts: list[Part]) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"for the response {part.response}: {error}" if parts[1:] else str(error)) from None


def _column(node: Node, columns: Columns, role: str, rows: np.ndarray) -> Floats:
    """In all of the table's rows, with NaN where it is missing or not wanted."""
    variables = evaluate_variables([node], columns, columns.numbers, {}, scope=Scope(rows))
    values = np.full(len(rows), np.nan)
    values[variables.complete] = variables.numbers(node, role)
    return values


def _subset(part: Part, columns: Columns) -> np.ndarray:
    everywhere = np.ones(len(columns.numbers), bool)
    if not part.subset:
        return everywhere
    chosen = _column(part.subset, columns, "in subset(),", everywhere)
    if (unclear := ~np.isin(chosen, [0, 1])).any():
        rows = listing(columns.numbers[unclear])
        raise UserError(f"subset({part.subset}) must be TRUE or FALSE in every row, but is not in row {rows}.")
    if not chosen.any():
        raise UserError(f"subset({part.subset}) is FALSE in every row, which leaves none for {part.response}.")
    return chosen == 1


def _cells(part: Part, columns: Columns, subset: np.ndarray) -> tuple[Floats, Floats]:
    """An imputed response, and its standard errors, which are zero where it is exact or missing."""
    name, terms = part.response, read_formula(part.text).response_terms
    if part.family.support not in FREEING or (part.noise and part.family.name != "gaussian"):
        need = "family gaussian" if part.noise else "a continuous family, such as gaussian or lognormal"
        raise UserError(f"{name} | mi({part.noise or ''}) needs {need}, and not {part.family.name}.")
    if terms:
        raise UserError(f"for the response {name}: mi() does not go with {next(iter(terms))}(). Remove one of them.")
    y = _column(name, columns, "the response", subset)
    if np.isnan(y).all():
        raise UserError(f"{name} is missing in every row, so nothing says what its values are.")
    present = ~np.isnan(y)
    noise = _column(part.noise, columns, "in mi(), the standard error", present) if part.noise else np.zeros(len(y))
    if (faulty := present & ~(noise >= 0)).any():
        rows = listing(columns.numbers[faulty])
        raise UserError(f"the standard error {part.noise} of {name} is missing or negative in row {rows}.")
    return y, np.where(present, noise, 0)


def _with_gaps(design: Design, part: Part, y: Floats, noise: Floats) -> Design:
    missing = np.isnan(y)
    if missing.all() or np.ptp(y[~missing]) == 0:
        raise UserError(f"{part.response} needs at least two different values in the rows used.")
    given = {"missing": missing, "latent": design.rows.number * (missing | (noise > 0))}
    rows = replace(design.rows, given=design.rows.given | given | ({"noise": noise} if part.noise else {}))
    response = structs.replace(design.recipe.response, imputed=True)
    for predictor in response.predictors:
        check_identified(predictor, rows[~missing])
    return replace(design, rows=rows, recipe=structs.replace(design.recipe, responses=[response]))


def _with_uses(design: Design, part: Part, table: Table, scope: Scope) -> Design:
    """Notes which columns hold mi(), and what multiplies it there."""
    formula, response, given = read_formula(part.text), design.recipe.response, dict(design.rows.given)
    if any(predictor.curve for predictor in response.predictors):
        raise UserError(f"{part.uses[0]} is not supported in a non-linear formula. Use the plain column.")
    ones = dict.fromkeys(filter(imputed_factors, formula.coded()), number(np.ones(len(scope.rows))))
    variables = read_variables(formula, table, replace(scope, values=scope.values | ones))[1]
    codings, predictors = Frame(formula, variables, design.recipe.levels).codings[0], []
    for predictor in response.predictors:
        coding = codings[predictor.parameter]
        imputed = {
            column: [name for node in term for name in imputed_factors(node)]
            for term, own in zip(coding.widths(), predictor.linear.parts, strict=True)
            for column in own.columns * bool(ones.keys() & term)
        }
        given |= {f"beside mi {predictor.prefix}": coding.matrix()[:, list(imputed)]} if imputed else {}
        predictors.append(structs.replace(predictor, imputed=imputed))
    recipe = structs.replace(design.recipe, responses=[structs.replace(response, predictors=predictors)])
    return replace(design, recipe=recipe, rows=replace(design.rows, given=given))


def _with_sources(design: Design, part: Part, designs: dict[Node, Design]) -> Design:
    """A response carries what it reads through mi(), so that it can be looked at alone."""
    given, own = dict(design.rows.given), design.rows.number
    for call in part.uses:
        source = designs[name := call.children[0]].rows
        if len(outside := np.setdiff1d(own, source.number)):
            raise UserError(f"{part.response} reads {call} in row {listing(outside)}, outside of its subset().")
        source = source[np.isin(source.number, own)]
        given |= {f"mi {name}": source.y, f"latent {name}": source.given["latent"]}
    return replace(design, rows=replace(design.rows, given=given))


def _audit(audits: dict[str, Audit], used: int, outside: int, dropped: dict[str, list[int]]) -> Audit:
    """Rows in no response's subset count as filtered."""
    shared, own = ("reference_levels", "contrasts", "scaling"), ("censoring", "response_coding")
    merged = {
        field: {
            f"{key} in {name}" if field in own else key: value
            for name, audit in audits.items()
            for key, value in getattr(audit, field).items()
        }
        for field in shared + own
    }
    first = next(iter(audits.values()))
    return structs.replace(
        first, rows_filtered=first.rows_filtered + outside, rows_used=used, dropped=dropped, **merged
    )
