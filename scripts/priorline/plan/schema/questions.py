"""The `effects` section of an analysis: what is asked of a finished fit."""

import math
import re

from priorline.errors import UserError
from priorline.plan.schema.base import Section

OVER = re.compile(r"""(?<![\w.])\.over`?\s*=\s*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([\w.]+))""")


class Effects(Section, frozen=True):
    """What effects.csv holds beyond its defaults."""

    questions: dict[str, str] = {}  # By name, such as `risk ratio: average(arm = "b") / average(arm = "a")`.
    statements: list[str] = []  # Such as `b_siteGB2 > b_siteGB7`.
    # Regions of practical equivalence: one for all slopes, or one for each parameter, expression or predictor.
    rope: list[float] | dict[str, list[float]] = []

    def __post_init__(self) -> None:
        self.regions()
        if any(not name.strip() or not text.strip() for name, text in self.questions.items()):
            raise UserError("each of the `questions` needs a name and an expression.")

    def datasets(self) -> list[str]:
        """Those that `.over` names. They are found by a pattern, since planning does not load the parser."""
        texts = [*self.questions.values(), *self.statements]
        return list(dict.fromkeys("".join(found) for text in texts for found in OVER.findall(text)))

    def regions(self) -> dict[str, tuple[float, float]]:
        """Both ends of each region. The key `b` stands for the slopes."""
        given = self.rope if isinstance(self.rope, dict) else {"b": self.rope} if self.rope else {}
        regions = {}
        for key, numbers in given.items():
            ends = [-numbers[0], numbers[0]] if len(numbers) == 1 else numbers
            if not (len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf):
                raise UserError(
                    f"the rope of {key} must be two rising numbers, such as [-0.1, 0.1], "
                    "or one positive number for a region around zero."
                )
            regions[key] = ends[0], ends[1]
        return regions
