"""Predictive scores compare only when they are of the same observations, on the same scale."""

import re

import numpy as np

from priorline.design.model import Model
from priorline.errors import UserError, listing
from priorline.posterior.observed import Observed, of_model


def check_comparable(members: dict[str, Model | Observed]) -> None:
    if any(isinstance(own, Model) and own.recipe.parts for own in members.values()):
        check_jointly(members)
        return
    observed = {name: of_model(own) if isinstance(own, Model) else own for name, own in members.items()}
    for name in (name for name, own in observed.items() if not len(own.y)):
        raise UserError(
            f'"{name}" cannot be compared, since its program has no data called y. '
            "Under `observed`, name the data that its log_lik describes."
        )
    # A formula says most about its rows, so the others are held against one.
    first, *others = sorted(observed, key=lambda name: (not observed[name].family, not len(observed[name].number)))
    for other in others:
        pair = {name: observed[name] for name in (first, other)}
        check_same_rows(pair)
        check_same_response(pair)


def check_jointly(members: dict[str, Model | Observed]) -> None:
    """A joint score is of all responses together, so each must be comparable."""
    names = {
        name: sorted(response.name for response in own.recipe.responses) if isinstance(own, Model) else [own.response]
        for name, own in members.items()
    }
    (a, first), *others = names.items()
    for b, second in (pair for pair in others if pair[1] != first):
        raise UserError(
            f'"{a}" and "{b}" cannot be compared: one predicts ({listing(first)}), and the other ({listing(second)}). '
            "Give both a formula for each of these responses."
        )
    for response in first:
        check_comparable({name: own.of(response) if isinstance(own, Model) else own for name, own in members.items()})


def check_same_rows(pair: dict[str, Observed]) -> None:
    (a, one), (b, two) = pair.items()
    refusal = (
        f'"{a}" and "{b}" were fitted to different rows ({len(one.y):,} and {len(two.y):,}), so they cannot be compared'
    )
    if not (len(one.number) and len(two.number)):  # Data that come from no table are matched by their order.
        if len(one.y) != len(two.y):
            raise UserError(f"{refusal}. Give both the same observations.")
        return
    only = {a: np.setdiff1d(one.number, two.number), b: np.setdiff1d(two.number, one.number)}
    extras = [f'only "{name}" has row{"s" * (len(r) > 1)} {listing(r, 10)}' for name, r in only.items() if len(r)]
    if extras:
        raise UserError(
            f"{refusal}: {', and '.join(extras)}. Give both the same dataset. If values are missing in a column that "
            "only one uses, add `filter: '!is.na(COLUMN)'` to that dataset."
        )


def check_same_response(pair: dict[str, Observed]) -> None:
    (a, one), (b, two) = pair.items()
    refusal, numbers = f'"{a}" and "{b}" cannot be compared:', one.numbers(len(one.y))
    if len(differing := numbers[~np.isclose(one.y, two.y, rtol=1e-12, atol=0, equal_nan=True)]):
        first, second = one.response, two.response
        if first == second or not len(two.number):
            raise UserError(f"{refusal} {first} differs in rows {listing(differing, 10)}. Give both the same dataset.")
        advice = "Give both the same response."
        for plain, logged in ((first, second), (second, first)):
            if re.fullmatch(rf"log(2|10)?\({re.escape(plain)}\)", logged):
                advice = f"Write `{plain} ~ …` with `family: lognormal` in place of {logged}: it is the same model."
        raise UserError(
            f"{refusal} one predicts {first} and the other {second}, which are on different scales. {advice}"
        )
    if one.discrete != two.discrete:
        raise UserError(
            f"{refusal} {scale(one)} and {scale(two)}, which are on different scales. "
            "Compare families that are both discrete, or both continuous."
        )
    for term in (term for term in one.terms if term in two.terms):
        if len(differing := numbers[one.terms[term] != two.terms[term]]):
            raise UserError(f"{refusal} {term} differs in rows {listing(differing, 10)}. Give both the same {term}.")


def scale(observed: Observed) -> str:
    source = observed.family or f"a program with {'int' if observed.discrete else 'real'} observations"
    return f"{source} gives {'probabilities' if observed.discrete else 'densities'}"
