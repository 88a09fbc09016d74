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
# Priors for all of a formula's slopes at once, with brms's defaults. A par_ratio of 0 stands for none.
SHRINKING: dict[str, dict[str, float]] = {
    "horseshoe": dict(df=1, scale_global=1, df_global=1, scale_slab=2, df_slab=4, par_ratio=0, autoscale=1),  # noqa: C408
    "R2D2": {"mean_R2": 0.5, "prec_R2": 2, "cons_D2": 0.5, "autoscale": 1},
}
SWITCHES = {"TRUE": 1.0, "T": 1.0, "FALSE": 0.0, "F": 0.0}


class Prior(Struct, frozen=True):
    """A distribution and its arguments, in Stan's order."""

    distribution: str
    arguments: tuple[float, ...]

    def __str__(self) -> str:
        return self.spelt(6)

    def spelt(self, digits: int = 17) -> str:
        """As in a config; by default with every digit that counts."""

        def spell(*values: float) -> str:
            return ", ".join(repr(float(f"{value:.{digits}g}")).removesuffix(".0") for value in values)

        if self.distribution not in SHRINKING:
            return f"{self.distribution}({spell(*self.arguments)})"
        words = {name: f"c({spell(*own)})" if own[1:] else spell(*own) for name, own in self.settings.items() if own[0]}
        words["autoscale"] = "TRUE" if "autoscale" in words else "FALSE"
        return f"{self.distribution}({', '.join(f'{name} = {word}' for name, word in words.items())})"

    @property
    def settings(self) -> dict[str, tuple[float, ...]]:
        """Of a shrinking prior, by name. The one before autoscale may have several values."""
        *names, several, last = SHRINKING[self.distribution]
        single = {name: (value,) for name, value in zip(names, self.arguments, strict=False)}
        return single | {several: self.arguments[len(names) : -1], last: self.arguments[-1:]}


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
    if call := re.fullmatch(rf"({'|'.join(SHRINKING)})\s*\((.*)\)", text.strip(), re.DOTALL):
        return parse_shrinking(call[1], call[2])
    call = re.fullmatch(r"(\w+)\s*\(([^()]*)\)", text.strip())
    if not call:
        raise UserError(f'"{text}" is not a prior. Write a distribution with numbers, such as normal(0, 1).')
    name = call[1]
    if name not in ARGUMENTS:
        raise UserError(f'no distribution is called "{name}". {suggest(name, [*ARGUMENTS, *SHRINKING])}')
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


def parse_shrinking(name: str, text: str) -> Prior:
    """Its arguments are matched as in R: by name, and then in order."""
    pieces = re.findall(r"(?:[^,(]|\([^)]*\)?)+", text.strip())
    known, pairs = SHRINKING[name], [[word.strip() for word in piece.rpartition("=")[::2]] for piece in pieces]
    tags = [tag for tag, _ in pairs if tag]
    free, given = (key for key in known if key not in tags), {key: [value] for key, value in known.items()}
    for tag, word in pairs:
        if (key := tag or next(free, "")) not in known or tags.count(key) > 1:
            fault = "too many arguments" if not key else f"`{key}` twice" if key in known else f"no argument `{key}`"
            raise UserError(f"{name}() has {fault}. It takes: {', '.join(known)}.")
        if (key, word) != ("par_ratio", "NULL"):
            given[key] = setting_values(name, key, word)
    return Prior(name, tuple(float(value) for values in given.values() for value in values))


def setting_values(name: str, key: str, word: str) -> list[float]:
    if key == "autoscale":
        if word not in SWITCHES:
            raise UserError(f"in {name}(), autoscale must be TRUE or FALSE.")
        return [SWITCHES[word]]
    several = re.fullmatch(r"c\((.*)\)", word, re.DOTALL) if key == "cons_D2" else None
    try:
        values = [float(part) for part in (several[1].split(",") if several else [word])]
    except ValueError:
        values = [math.nan]
    if not all(0 < value < (1 if key == "mean_R2" else math.inf) for value in values):
        raise UserError(f"in {name}(), {key} must be a plain number above zero{' and below 1' * (key == 'mean_R2')}.")
    return values
