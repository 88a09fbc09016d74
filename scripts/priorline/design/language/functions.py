"""Every function and operator that an expression may use.

A function's Python signature is its R signature, with `_` for `.`. One that takes `keep` learns from the fitted table.
"""

import math
from collections.abc import Callable
from functools import reduce
from statistics import NormalDist
from typing import Any

import numpy as np

from priorline.design.language import bases, factors, operators
from priorline.design.language.factors import FALSE, finite_sample
from priorline.design.language.values import Keep, Misuse, Value, literal, logical, number
from priorline.design.rows import Floats

Function = Callable[..., Value]
ZERO = literal(0.0)


def _of_one(compute: Callable[[Floats], Any]) -> Function:
    return lambda x: number(compute(x.numbers))


def _of_two(compute: Callable[[Floats, Floats], Any]) -> Function:
    return lambda x, y: number(compute(x.numbers, y.numbers))


def _one_by_one(compute: Callable[[float], float]) -> Function:
    """For functions that numpy lacks."""

    def attempt(x: float) -> float:
        try:
            return compute(x)
        except (ValueError, OverflowError):
            return math.nan

    return _of_one(lambda data: [attempt(x) for x in data.tolist()])


def _summary(compute: Callable[[Floats], Any]) -> Function:
    def summarise(x: Value, *, na_rm: Value = FALSE, keep: Keep) -> Value:
        return number(keep(lambda: float(compute(finite_sample(x)))))

    return summarise


def _parallel(keeping_na: np.ufunc, skipping_na: np.ufunc) -> Function:
    def extreme(x: Value, *others: Value, na_rm: Value = FALSE) -> Value:
        return number(reduce(skipping_na if na_rm.single else keeping_na, (v.numbers for v in (x, *others))))

    return extreme


def _quantile(x: Value, probs: Value | None = None, na_rm: Value = FALSE, *, keep: Keep) -> Value:
    shares = probs.constants if probs else np.linspace(0, 1, 5)
    if ((shares < 0) | (shares > 1)).any():
        raise Misuse("`probs` must be from 0 to 1.")
    return number(keep(lambda: np.quantile(finite_sample(x), shares).tolist()))


def _minus(x: Value, y: Value | None = None) -> Value:
    if y and x.dated and y.dated:
        x, y = factors.on_one_clock(x, y, compared=False)
    return number(x.numbers - y.numbers if y else -x.numbers)


def _log(x: Value, base: Value | None = None) -> Value:
    if base and not base.per_row and base.single in (2, 10):  # Exact at the powers of the base.
        return number((np.log2 if base.single == 2 else np.log10)(x.numbers))
    return number(np.log(x.numbers) / (np.log(base.numbers) if base else 1))


def _round(x: Value, digits: Value = ZERO) -> Value:
    """To the nearer of the two candidates as doubles, and to the even one at a tie: R's rule."""
    unit = 10.0 ** digits.whole("digits", -15, 15)
    below = np.floor(x.numbers * unit)
    down, up = below / unit, np.ceil(x.numbers * unit) / unit
    under, over = x.numbers - down, up - x.numbers
    return number(np.where((under < over) | ((under == over) & (below % 2 == 0)), down, up))


SUMMARIES: dict[str, Function] = {
    "mean": _summary(np.mean),
    "median": _summary(np.median),
    "sd": _summary(lambda x: np.std(x, ddof=1) if len(x) > 1 else np.nan),
    "var": _summary(lambda x: np.var(x, ddof=1) if len(x) > 1 else np.nan),
    "min": _summary(np.min),
    "max": _summary(np.max),
    "sum": _summary(np.sum),
    "IQR": _summary(lambda x: np.ptp(np.quantile(x, [0.25, 0.75]))),
    "quantile": _quantile,
}

# These can make NaN or Inf of finite numbers, which is a fault and not a missing value.
ARITHMETIC: dict[str, Function] = {
    "+": lambda x, y=ZERO: number(x.numbers + y.numbers),
    "-": _minus,
    "*": _of_two(np.multiply),
    "/": _of_two(np.divide),
    "^": _of_two(np.power),
    "%%": _of_two(np.mod),
    "%/%": _of_two(np.floor_divide),
    **{word: _of_one(getattr(np, word)) for word in ("log2", "log10", "log1p", "exp", "expm1", "sqrt")},
    **{word: _of_one(getattr(np, word)) for word in ("abs", "sign", "floor", "trunc")},
    **{word: _of_one(getattr(np, word)) for word in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{word: _of_one(getattr(np, word)) for word in ("asin", "acos", "atan", "asinh", "acosh", "atanh")},
    "atan2": lambda y, x: number(np.atan2(y.numbers, x.numbers)),
    "log": _log,
    "ceiling": _of_one(np.ceil),
    "round": _round,
    "plogis": _of_one(lambda x: 1 / (1 + np.exp(-x))),
    "qlogis": _of_one(lambda p: np.log(p / (1 - p))),
    "pnorm": _one_by_one(lambda x: math.erfc(-x / math.sqrt(2)) / 2),
    "qnorm": _one_by_one(NormalDist().inv_cdf),
    "gamma": _one_by_one(math.gamma),
    "lgamma": _one_by_one(math.lgamma),
    "step": _of_one(lambda x: np.heaviside(x, 1)),
    "inv_cloglog": _of_one(lambda x: -np.expm1(-np.exp(x))),
    "log1p_exp": _of_one(lambda x: np.logaddexp(0, x)),
    "square": _of_one(np.square),
    "inv": _of_one(lambda x: 1 / x),
    "pmin": _parallel(np.minimum, np.fmin),
    "pmax": _parallel(np.maximum, np.fmax),
    "as.numeric": factors.as_numeric,
    "as.double": factors.as_numeric,
    "as.integer": factors.as_integer,
    "scale": bases.scale,
}
STAN_NAMES = {"inv_logit": "plogis", "logit": "qlogis", "Phi": "pnorm", "pow": "^", "fmin": "pmin", "fmax": "pmax"}
ARITHMETIC |= {name: ARITHMETIC[same] for name, same in STAN_NAMES.items()}

# These pair their arguments row by row.
PAIRING: dict[str, Function] = {
    **ARITHMETIC,
    "==": operators.comparison(np.equal),
    "!=": operators.comparison(np.not_equal),
    "<": operators.comparison(np.less),
    "<=": operators.comparison(np.less_equal),
    ">": operators.comparison(np.greater),
    ">=": operators.comparison(np.greater_equal),
    "&": operators.both,
    "|": operators.either,
    "xor": lambda x, y: logical((x.numbers != 0) != (y.numbers != 0), x.missing() | y.missing()),
    "ifelse": operators.ifelse,
    "interaction": factors.interaction,
}

FUNCTIONS: dict[str, Function] = {
    **PAIRING,
    **SUMMARIES,
    **dict.fromkeys(["I", "as.vector"], lambda x: x),
    "mi": lambda x: number(x.numbers),  # In a joint model, its gaps are unknowns.
    "!": operators.negate,
    "%in%": operators.among,
    ":": operators.sequence,
    "seq": operators.sequence,
    "c": operators.combine,
    "is.na": lambda x: logical(x.missing()),
    "is.finite": lambda x: logical(x.finite()),
    "factor": factors.factor,
    "as.factor": factors.as_factor,
    "ordered": factors.ordered,
    "as.ordered": factors.ordered,
    "C": factors.with_contrasts,
    "relevel": factors.relevel,
    "as.character": factors.as_character,
    "as.logical": factors.as_logical,
    "as.Date": factors.as_date,
    "droplevels": lambda x, *, keep: factors.factor(x, keep=keep),
    "cut": factors.cut,
    "poly": bases.poly,
    "ns": bases.ns,
    "bs": bases.bs,
}

# What people bring from other packages, and the way out.
REFUSED = {
    **dict.fromkeys(
        ["s", "t2", "gp"], 'a smooth is a term of its own. For a curve in each group, use by or bs = "fs".'
    ),
    **dict.fromkeys(["te", "ti"], "write t2() for a tensor product smooth, as in brms."),
    "mo": "mo() must be a population-level term, alone or in an interaction, as in y ~ mo(x) * z.",
    "cs": "cs() must be a term of its own, as in y ~ x + cs(z), with family sratio, cratio or acat.",
    "me": "write bf(y ~ mi(x)) + bf(x | mi(se) ~ 1), which is the same model.",
    **dict.fromkeys(
        ["ma", "arma", "cosy", "unstr", "car", "sar", "fcor"],
        "of the kinds of autocorrelation, only ar() is supported.",
    ),
    "ar": "ar() must be a term of its own, as in y ~ x + ar(time, gr = site).",
    "mmc": "a slope's column must be the same for all members, as in (1 + x | mm(a, b)).",
    **dict.fromkeys(["gr", "mm"], "it goes after the bar of a group term, as in (1 | gr(g, by = f))."),
    **dict.fromkeys(["mvbind", "cbind"], "mvbind(y, z) and cbind(successes, failures) go left of the ~."),
    **dict.fromkeys(["bf", "brmsformula"], "bf() goes around whole formulas, as in bf(y ~ x, sigma ~ x)."),
    **dict.fromkeys(["&&", "||"], "write & or | to combine conditions on columns."),
    "ln": "write log(x), which is the natural logarithm.",
    "strata": "for a baseline in each level of g, use `family: cox` and `Surv(time, status) | bhaz(gr = g) ~ g + x`.",
    **dict.fromkeys(["frailty", "cluster"], "let each group have an effect of its own, with (1 | g)."),
    "Surv": "Surv() must be the whole response, left of the ~.",
    "Error": "write a group term, such as (1 | subject).",
    "offset": "an offset must be a term of its own, as in y ~ x + offset(log(hours)).",
    "~": "a ~ belongs in a formula only.",
}
