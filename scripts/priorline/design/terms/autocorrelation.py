"""ar(time, gr, p): rows that follow each other in time.

Where the family has residuals, they are the autoregression, as in brms. Elsewhere it is a latent process, which is a
grouping whose levels are the times.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from msgspec import structs

from priorline.algebra.vectors import Vector
from priorline.design.defaults import Setting
from priorline.design.dependence.autoregression import FURTHEST, Process, ahead, coefficients, numbered, partial_names
from priorline.design.dependence.clock import SLACK, Clock, learn_clock
from priorline.design.family import ANYWHERE, Family
from priorline.design.group_calls import group_factor, grouping_factors, switch
from priorline.design.language.evaluation import match_arguments
from priorline.design.language.syntax import Node
from priorline.design.language.values import Value, number
from priorline.design.parameters import Named, Slot
from priorline.design.rows import Floats, Grouping, Ints, Membership, Rows
from priorline.design.term import Term, prefixed
from priorline.design.variables import Variables
from priorline.errors import UserError, listing
from priorline.plan.schema.prior import Prior

if TYPE_CHECKING:
    from priorline.design.formula import Formula

MOST_ORDER, MOST_LATENT = 12, 20_000
WITHIN_ONE = (-1.0, 1.0)


def arguments(call: Node) -> dict[int | str, Node]:
    given = match_arguments(call, lambda time=None, gr=None, p=None, cov=None: time)
    return {key: node for key, node in given.items() if node.text != "NA"}


def time_and_group(call: Node, variables: Variables) -> tuple[Value, Value | None]:
    """Without a time, the rows of the table are its steps."""
    given = arguments(call)
    group = group_factor(grouping_factors(given["gr"], call), variables.values) if "gr" in given else None
    if "time" in given:
        return variables[given["time"]], group
    if group is None:
        return number(np.flatnonzero(variables.complete)), None
    series = np.unique(group.factor().data, return_inverse=True)[1]
    order = np.argsort(series, kind="stable")
    return number(np.argsort(order) - np.searchsorted(series[order], series)), group


class Autocorrelation(Term, frozen=True, kw_only=True):
    """It has no columns. Rows.given has each row's series and time."""

    CALLS: ClassVar[tuple[str, ...]] = ("ar",)

    order: int
    clock: Clock
    timed: bool  # The formula names a time.
    stationary: bool  # brms's cov = TRUE. Else a series of residuals starts from zero.
    latent: bool = False

    @classmethod
    def variables(cls, call: Node) -> list[Node]:
        return []

    @classmethod
    def indexes(cls, call: Node) -> tuple[list[Node], list[Node]]:
        given = arguments(call)
        return [given["time"]] if "time" in given else [], list(
            grouping_factors(given["gr"], call) if "gr" in given else ()
        )

    @classmethod
    def learn(cls, call: Node, variables: Variables) -> list[Term]:
        given = arguments(call)
        order = given["p"].value if "p" in given else 1
        if not isinstance(order, float | int) or order not in range(1, MOST_ORDER + 1):
            raise UserError(f"in {call}: `p` must be a whole number from 1 to {MOST_ORDER}.")
        if "time" not in given and "gr" in given and variables.dropped:
            raise UserError(f"in {call}: incomplete rows leave gaps, and only a time can place them. Add `time = …`.")
        clock, stationary = learn_clock(*time_and_group(call, variables), call.text), switch(call, given, "cov", False)
        if max(clock.lengths) <= int(order):
            raise UserError(f"in {call}: the longest series has {max(clock.lengths)} times, so `p` must be less.")
        return [
            cls(label="ar", columns=[], order=int(order), clock=clock, timed="time" in given, stationary=stationary)
        ]

    def suited(self, formula: "Formula", parameter: str, family: Family, link: str) -> Term:
        if sum(call.calls("ar") for call in formula.sides[parameter].specials) > 1:
            raise UserError("a formula can have one ar(). For longer memory, raise its `p`.")
        if not (family.residuals and parameter == "mu"):
            if sum(self.clock.lengths) > MOST_LATENT:
                raise UserError(
                    f"in {self.call}: the series have {sum(self.clock.lengths):,} times with their gaps, and the limit "
                    f"for a latent process is {MOST_LATENT:,}. Use a coarser time."
                )
            return structs.replace(self, latent=True)
        if others := [f"{term}()" for term in formula.response_terms if term != "weights"] + [f"the {link} link"] * (
            link != "identity"
        ):
            raise UserError(f"{self.call} needs each row's own residual, so it does not go with {others[0]}.")
        if self.stationary and (self.order > 1 or not family.normal):
            raise UserError(f"in {self.call}: `cov = TRUE` needs p = 1 and family gaussian. Remove it.")
        return self

    def basis(self, call: Node, variables: Variables) -> Floats:
        return np.zeros((len(variables.number), 0))

    def key(self, name: str) -> str:
        return f"ar {self.prefix} {name}"

    def given(self, call: Node, variables: Variables) -> dict[str, np.ndarray]:
        time, group = time_and_group(call, variables)
        series = self.clock.series_of(group, len(variables.number))
        steps = self.clock.steps_of(time, series)
        return {self.key("series"): series, self.key("time"): steps}

    def times(self, rows: Rows) -> tuple[Ints, Ints]:
        """Each row's series and step. The series is −1 where either is unknown, or the time is before its start."""
        series, time = rows.given[self.key("series")], np.nan_to_num(rows.given[self.key("time")].round(), nan=-1)
        return np.where(time < 0, -1, series), time.clip(0, 2**31).astype(np.int64)

    def grouping(self) -> Grouping | None:
        if not self.latent:
            return None
        pairs = zip(self.clock.series, self.clock.lengths, strict=True)
        levels = [f"{label}:{step + 1}".removeprefix(":") for label, length in pairs for step in range(length)]
        process = Process(prefix=self.prefix, order=self.order, lengths=self.clock.lengths)
        name, coefficient = "_".join(filter(None, ["err", self.prefix])), prefixed(self.prefix, "Intercept")
        return Grouping(name, levels, [coefficient], [[0]], [self.prefix], structure=process)

    def membership(self, rows: Rows) -> Membership:
        (series, time), lengths = self.times(rows), np.array(self.clock.lengths)
        later = (time - lengths[series] + 1).clip(max=FURTHEST)
        level = np.where(later > 0, lengths.sum() + FURTHEST * series + later, lengths.cumsum()[series] + later - 1)
        return Membership(np.where(series < 0, lengths.sum(), level), np.ones((len(rows), 1)))

    @property
    def lags(self) -> int:
        return 0 if self.latent else self.order

    def following(self, rows: Rows, history: Rows, anew: bool) -> Rows:
        if rows is not history:
            if not anew:
                self.check_new(rows)
            if anew or not self.timed:
                rows = replace(rows, given=rows.given | {self.key("series"): np.full(len(rows), -1)})
        if self.latent:
            return rows
        (series, time), (known_series, known_time) = self.times(rows), self.times(history)
        order = np.lexsort([known_time, known_series])
        last = np.searchsorted((known_series * 2**32 + known_time)[order], series * 2**32 + time) - 1
        before = last[:, None] - np.arange(self.order)
        places = order[before.clip(0)]
        known = (before >= 0) & (known_series[places] == series[:, None])
        # Nothing is known of a new series, so it is as unsure as the longest one would be without any of its rows.
        steps = np.where(known[:, 0], time - known_time[places[:, 0]], np.where(series < 0, max(self.clock.lengths), 1))
        if rows is history:
            self.check_fitted(rows, order, steps)
        places = np.where(known, places, (np.arange(len(rows)) if rows is history else 0 * series)[:, None])
        given = rows.given | {self.key("steps"): steps, self.key("known"): 1.0 * known}
        plain = replace(history, earlier=(), given={n: a for n, a in history.given.items() if not n.startswith("ar ")})
        return replace(rows, given=given, earlier=tuple(plain[own] for own in places.T))

    def check_fitted(self, rows: Rows, order: Ints, steps: Ints) -> None:
        series, time = (own[order] for own in self.times(rows))
        if len(twins := np.flatnonzero((np.diff(series) == 0) & (np.diff(time) == 0))):
            first, second = rows.number[order[twins[0] : twins[0] + 2]]
            raise UserError(
                f"in {self.call}: a series has the same time twice, in rows {first} and {second}"
                f"{f' and {len(twins) - 1:,} more' * (len(twins) > 1)}. Name what tells series apart with `gr`, "
                "as in gr = site or gr = site:plot, or keep one row for each time."
            )
        if self.order > 1 and (steps > 1).any():
            raise UserError(
                f"in {self.call}: times are missing before row {listing(rows.number[steps > 1])}, and only p = 1 can "
                "bridge gaps. Use p = 1, or start a new series after each gap with `gr`."
            )

    def check_new(self, rows: Rows) -> None:
        (series, time), exact = self.times(rows), rows.given[self.key("time")]
        if self.latent and not self.timed:
            raise UserError(f"{self.call} names no time, so new rows have no place in its series. Add `time = …`.")
        if (uneven := np.abs(exact - exact.round()) > SLACK).any():
            raise UserError(f"in {self.call}: the time of row {listing(rows.number[uneven])} lies between two steps.")
        if (far := (series >= 0) & (time >= np.array(self.clock.lengths)[series] + FURTHEST)).any():
            raise UserError(f"row {listing(rows.number[far])} lies beyond the limit of a forecast, {FURTHEST:,} steps.")

    def notes(self, rows: Rows) -> list[str]:
        series, time = self.times(rows)
        later, placed = time - np.array(self.clock.lengths)[series] + 1, (series >= 0) & self.timed
        forecasts = (f"A forecast, {steps:,} step{'s' * (steps > 1)} ahead. " * (steps > 0) for steps in later.tolist())
        return [note if own else "It is in no fitted series. " for note, own in zip(forecasts, placed, strict=True)]

    def carried_over(self, earlier: list[Vector], values: Named, rows: Rows) -> Vector:
        weights, _ = ahead(coefficients(self.prefix, self.order, values), rows.given[self.key("steps")])
        lags = zip(weights, rows.given[self.key("known")].T, rows.earlier, earlier, strict=True)
        return sum(weight * (known * (row.y - eta)) for weight, known, row, eta in lags)

    def widening(self, values: Named, rows: Rows) -> Vector | None:
        if not (self.lags and rows.earlier):
            return None
        phi, steps = coefficients(self.prefix, self.order, values), rows.given[self.key("steps")]
        if not self.stationary:
            return None if (steps == 1).all() else np.sqrt(ahead(phi, steps)[1])
        known = rows.given[self.key("known")][:, 0]
        return np.sqrt(known * ahead(phi, steps)[1] + (1 - known) / (1 - np.square(phi[0])))

    def slots(self, setting: Setting) -> list[Slot]:
        """By default every stationary series is possible. A prior on `ar` means what it does in brms."""
        names, flat = numbered("ar", self.prefix, self.order), Prior("uniform", WITHIN_ONE)
        own = setting.given & {key for name in names for key in setting.keys(name, "ar")}
        if own and self.latent and self.order > 1:
            raise UserError(
                f"priors.{min(own)}: a latent {self.call} takes priors on `pacf`, which keep it stationary."
            )
        names = names if own else partial_names(self.prefix, self.order)
        bounds = ANYWHERE if own and not (self.latent or self.stationary) else WITHIN_ONE
        default = flat if bounds == WITHIN_ONE else Prior("normal", (0, 1))
        keys = [setting.keys(name, "ar" if name.startswith("ar") else "pacf") for name in names]
        starts = [(0.3, -0.5, 0.95) if self.latent else (0.3,)] + [(0.0,)] * (self.order - 1)
        return [
            Slot(own[0], "term", own, default, bounds, starts=start) for own, start in zip(keys, starts, strict=True)
        ]

    def reported(self, values: Named) -> dict[str, Floats]:
        pairs = zip(numbered("ar", self.prefix, self.order), coefficients(self.prefix, self.order, values), strict=True)
        return {name: value[..., 0] for name, value in pairs}

    def summand(self) -> str:
        return "" if self.latent else self.call

    def explanation(self) -> str:
        if self.latent:
            return f"{self.call} is a latent, stationary autoregression of order {self.order}."
        return (
            f"{self.call} adds the residuals of the {self.order} earlier times, each times its `ar`, "
            "so sigma is the spread of what they leave unexplained."
        )
