"""Priors as they are written: `normal(0, 1)`."""

import math
import re

from msgspec import Struct

from priorline.errors import UserError, suggest

# The position of a distribution here is its number in stan/functions/priors.stan.
ARGUMENTS = {
    "normal": ("location", "scale"),
    "student_t": ("df", "location", "scale"),
    "cauchy": ("location", "scale"),
    "double_exponential": ("location", "scale"),
    "logistic": ("location", "scale"),
    "exponential": ("rate",),
    "gamma": ("shape", "rate"),
    "inv_gamma": ("shape", "scale"),
    "lognormal": ("location", "scale"),
    "beta": ("alpha", "beta"),
    "uniform": ("lower", "upper"),
    "lkj": ("eta",),
    "dirichlet": ("concentration",),
}
SIGNED = {"location", "lower", "upper"}


class Prior(Struct, frozen=True):
    """A distribution and its arguments, in Stan's order."""

    distribution: str
    arguments: tuple[float, ...]

    def __str__(self) -> str:
        return self.spelt(6)

    def spelt(self, digits: int = 17) -> str:
        """As in a config; by default with every digit that counts."""
        numbers = (repr(float(f"{value:.{digits}g}")).removesuffix(".0") for value in self.arguments)
        return f"{self.distribution}({', '.join(numbers)})"


def concentrations(text: str) -> tuple[float, ...]:
    """Of `dirichlet(2)`, `dirichlet(2, 1, 1)`, or with brms's `c(2, 1, 1)`, `rep(2, 3)` or `rep_vector(2, 3)`."""
    call = re.fullmatch(r"(c|rep|rep_vector)\s*\((.*)\)", text)
    try:
        values = [float(word) for word in (call[2] if call else text).split(",")]
        if call and call[1] != "c":
            value, count = values
            values = [value] * int(min(count, 1000)) * count.is_integer()
    except ValueError:
        values = []
    if not (values and all(0 < value < math.inf for value in values)):
        raise UserError(f'"dirichlet({text})" needs numbers above zero: one for all steps, or one for each.')
    return tuple(values)


def parse_prior(text: str) -> Prior:
    """The prior that `text` spells, if it is a proper one."""
    if shares := re.fullmatch(r"dirichlet\s*\((.*)\)", text.strip()):
        return Prior("dirichlet", concentrations(shares[1].strip()))
    call = re.fullmatch(r"(\w+)\s*\(([^()]*)\)", text.strip())
    if not call:
        raise UserError(f'"{text}" is not a prior. Write a distribution with numbers, such as normal(0, 1).')
    name = call[1]
    if name not in ARGUMENTS:
        raise UserError(f'no distribution is called "{name}". {suggest(name, ARGUMENTS)}')
    usage = f"{name}({', '.join(ARGUMENTS[name])})"
    try:
        values = dict(zip(ARGUMENTS[name], map(float, call[2].replace("−", "-").split(",")), strict=True))
    except ValueError:
        raise UserError(f'"{text}" must be {usage}, with a plain number in each place.') from None
    for argument, value in values.items():
        if not math.isfinite(value) or (value <= 0 and argument not in SIGNED):
            needed = "finite" if argument in SIGNED else "finite and above zero"
            raise UserError(f'in "{text}", the {argument} of {usage} must be {needed}.')
    if name == "uniform" and values["lower"] >= values["upper"]:
        raise UserError(f'in "{text}", the lower end must be below the upper end.')
    return Prior(name, tuple(values.values()))
