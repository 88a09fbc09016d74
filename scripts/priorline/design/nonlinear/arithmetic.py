"""The functions of a non-linear formula, on any kind of vector, with gradients that stay finite.

A dose of zero makes `(dose / e)^h` zero whatever e is, but the chain rule meets 0 × ∞ on the way. So each quantity
also carries what the data alone decide about it, and such rows go around the singularity to the exact limit.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from priorline.algebra.vectors import Vector, log1m_exp, positive_part, softplus
from priorline.design.rows import Floats

FAR = 1e10  # −log(0) is this, and 1 / 0 its tenth power. They are finite, so that zero times them is zero.
MOST_EXPONENT = 340.0  # exp() levels off here, where its square is still finite.
TINY = 1e-300

# In postfix order: ("number", 2.0), ("column", 0), ("parameter", "Vm"), or a function and how many arguments it takes.
Step = tuple[str, float | str]


@dataclass(frozen=True)
class Quantity:
    value: Vector
    known: Floats  # In the rows where no parameter can change it, its value, which may be infinite. NaN elsewhere.


def exp(x: Vector) -> Vector:
    return np.exp(MOST_EXPONENT - positive_part(MOST_EXPONENT - x))


def expit(x: Vector) -> Vector:
    return np.exp(-softplus(-x))


def step(x: Vector) -> Vector:
    """1 from zero upwards, and 0 below."""
    return 0.5 + 0.5 * (x + 1e-100) / np.abs(x + 1e-100)


def larger(a: Vector, b: Vector) -> Vector:
    return b + positive_part(a - b)


# These need no care at zero.
PLAIN: dict[str, Callable[..., Vector]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "exp": exp,
    "expm1": lambda x: np.expm1(x - positive_part(x - MOST_EXPONENT)),
    "inv_logit": expit,
    "log_inv_logit": lambda x: -softplus(-x),
    "log1m_inv_logit": lambda x: -softplus(x),
    "log1p": np.log1p,
    "log1p_exp": softplus,
    "log1m_exp": log1m_exp,
    "log_sum_exp": lambda a, b: a + softplus(b - a),
    "Phi": lambda x: scipy.special.ndtr(x),
    "lgamma": lambda x: scipy.special.gammaln(x),
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "atan": np.arctan,
    "tanh": np.tanh,
    "fmax": larger,
    "fmin": lambda a, b: -larger(-a, -b),
    "step": step,
}


def multiply(a: Quantity, b: Quantity, far: float) -> Quantity:
    return Quantity(a.value * b.value, np.where((a.known == 0) | (b.known == 0), 0.0, endless(a.known, b.known)))


def endless(a: Floats, b: Floats) -> Floats:
    """Their product. An infinity that a parameter multiplies has no known sign, and counts as positive."""
    return np.where((np.isinf(a) & np.isnan(b)) | (np.isnan(a) & np.isinf(b)), np.inf, a * b)


def divide(a: Quantity, b: Quantity, far: float) -> Quantity:
    zero = b.known == 0
    known = np.where(a.known == 0, np.where(zero, np.nan, 0.0), endless(a.known, 1 / b.known))
    if not zero.any():
        return Quantity(a.value / b.value, known)
    factor = np.select([zero & (a.known == 0), zero], [np.nan, far**10], 1)
    return Quantity(a.value / (b.value + 1.0 * zero) * factor, known)


def logarithm(x: Quantity, far: float) -> Quantity:
    zero, infinite = x.known == 0, np.isinf(x.known)
    inside = x.value * np.where(infinite, 0.0, 1.0) if infinite.any() else x.value
    value = np.log(inside + np.where(zero | infinite, 1, TINY)) + far * (1.0 * infinite - zero)
    return Quantity(value, np.where(zero | infinite, np.nan, np.log(x.known)))


def power(base: Quantity, exponent: Quantity, far: float) -> Quantity:
    p = exponent.known
    known = np.where(np.isnan(base.known) | np.isnan(p), np.nan, base.known**p)
    if np.isfinite(known).all():
        return number(known)
    if p.size == 1 and p[0] % 1 == 0 and 0 < abs(p[0]) <= 16 and not np.isinf(base.known).any():  # Any sign will do.
        whole = Quantity(base.value ** abs(float(p[0])), base.known ** abs(p))
        return whole if p[0] > 0 else divide(number(1.0), whole, far)
    return Quantity(exp(exponent.value * logarithm(base, far).value), known)


CAREFUL: dict[str, Callable[..., Quantity]] = {"*": multiply, "/": divide, "^": power, "log": logarithm}


def number(value: float | Floats) -> Quantity:
    return Quantity(array := np.atleast_1d(np.asarray(value, float)), array)


@np.errstate(all="ignore")
def evaluate(steps: Sequence[Step], columns: Floats, parameters: Mapping[str, Vector], far: float = FAR) -> Vector:
    stack: list[Quantity] = []
    for kind, detail in steps:
        if kind == "parameter":
            stack.append(Quantity(parameters[str(detail)], np.full(1, np.nan)))
        elif kind in ("number", "column"):
            stack.append(number(float(detail) if kind == "number" else columns[:, int(detail)]))
        else:
            arguments = [stack.pop() for _ in range(int(detail))][::-1]
            if kind in CAREFUL:
                stack.append(CAREFUL[kind](*arguments, far))
            else:
                value, known = PLAIN[kind](*(a.value for a in arguments)), PLAIN[kind](*(a.known for a in arguments))
                stack.append(Quantity(value, np.where(np.isinf(known), np.nan, known)))
    return stack[0].value
