"""The values that a family's response can take."""

import math
from enum import Enum

import numpy as np


class Support(Enum):
    """Each value ends the sentence "The response must be …"."""

    REAL = "a finite number"
    POSITIVE = "above zero"
    NONNEGATIVE = "zero or more"
    UNIT = "strictly between 0 and 1"
    UNIT_WITH_ZERO = "at least 0 and below 1"
    CLOSED_UNIT = "from 0 to 1"
    COUNT = "a whole number, zero or more"
    BINARY = "0 or 1, or have two levels"
    SUCCESSES = "a whole number from zero to the number of trials"
    ORDINAL = "ordered categories: whole numbers, or a factor with its levels in order"
    NOMINAL = "categories: text, a factor or whole numbers"

    @property
    def categorical(self) -> bool:
        """Whether y is the number of a category, from 1."""
        return self in (Support.ORDINAL, Support.NOMINAL)

    @property
    def discrete(self) -> bool:
        return self.categorical or self in (Support.COUNT, Support.BINARY, Support.SUCCESSES)

    @property
    def bounds(self) -> tuple[float, float]:
        at_most_one = self in (Support.UNIT, Support.UNIT_WITH_ZERO, Support.CLOSED_UNIT, Support.BINARY)
        return -math.inf if self is Support.REAL else float(self.categorical), 1.0 if at_most_one else math.inf

    @property
    def atoms(self) -> tuple[float, ...]:
        """The bounds at which a response that is otherwise continuous can lie exactly."""
        return self.bounds[: {Support.NONNEGATIVE: 1, Support.UNIT_WITH_ZERO: 1, Support.CLOSED_UNIT: 2}.get(self, 0)]

    def below(self, y: np.ndarray) -> np.ndarray:
        """Where P(Y ≤ y) is zero."""
        return y < self.bounds[0] if self.discrete or self.atoms else y <= self.bounds[0]
