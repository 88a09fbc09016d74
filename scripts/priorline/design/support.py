"""The values that a family's response can take."""

from enum import Enum


class Support(Enum):
    """Each value ends the sentence "The response must be …"."""

    REAL = "a finite number"
    POSITIVE = "above zero"
    UNIT = "strictly between 0 and 1"
    COUNT = "a whole number, zero or more"
    BINARY = "0 or 1, or have two levels"
    SUCCESSES = "a whole number from zero to the number of trials"
    ORDINAL = "ordered categories: whole numbers, or a factor with its levels in order"

    @property
    def discrete(self) -> bool:
        return self in (Support.COUNT, Support.BINARY, Support.SUCCESSES, Support.ORDINAL)
