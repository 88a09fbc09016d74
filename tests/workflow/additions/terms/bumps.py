"""bumps(x): bell curves along x, whose heights share an unknown sd."""

import numpy as np

from priorline.design.defaults import spread_starts
from priorline.design.family import POSITIVE
from priorline.design.parameters import Slot
from priorline.design.term import Term, prefixed
from priorline.plan.schema.prior import Prior

COUNT = 6


class Bumps(Term, frozen=True, kw_only=True):
    CALLS = ("bumps",)

    centres: list[float]

    @classmethod
    def learn(cls, call, variables):
        x = variables.numbers(call.children[0], "in bumps(),")
        columns, centres = [f"{call.text}[{k + 1}]" for k in range(COUNT)], np.linspace(x.min(), x.max(), COUNT)
        return [cls(label=call.text, columns=columns, penalised=COUNT, centres=centres.tolist())]

    def basis(self, call, variables):
        x, width = variables.numbers(call.children[0], "in bumps(),"), self.centres[1] - self.centres[0]
        return np.exp(-(((x[:, None] - self.centres) / width) ** 2))

    @property
    def height(self):
        return "height_" + prefixed(self.prefix, self.label)

    def slots(self, setting):
        keys, prior = setting.keys(self.height, "height"), Prior("normal", (0, setting.scale))
        return [Slot(self.height, "term", keys, prior, POSITIVE, starts=spread_starts(setting.scale))]

    def scales(self, values):
        return values[self.height]

    def explanation(self):
        return f"{self.label} is a sum of bell curves."
