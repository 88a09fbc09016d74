"""Which numbers each finding puts in doubt."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from priorline.design.model import Model
from priorline.errors import listing
from priorline.posterior.effects.covariates import pieces
from priorline.report.tables import Row

Finding = dict[str, Any]  # A check that did not pass, as in checks.json.
SAMPLER = "The draws may not be the posterior's, so every number here is in doubt."
WIDTHS = "The estimates may stand, but their intervals and probabilities are in doubt."
FORM = "The effects average over a pattern that the model misses, so they are in doubt."
# What a finding means for the answers. One that is not named here puts them in doubt.
BEARINGS = {
    **dict.fromkeys(("convergence", "divergences", "energy", "calibration"), SAMPLER),
    **dict.fromkeys(("overdispersion", "dependence", "spread", "quantile_intervals"), WIDTHS),
    **dict.fromkeys(("curvature", "proportional_odds", "probability_calibration", "basis"), FORM),
    "proportional_hazards": "That hazard ratio is only an average over time, and survival at a given time is in doubt.",
    "hazard_shape": "Survival at a given time and the medians are in doubt, and the ratios less so.",
    "tree_depth": "This costs time, and does not put the answers in doubt.",
    "loo_pit": "This puts predictions of single rows in doubt, and averages less so. See whether an edit moves them.",
    "influential_rows": "The answers may rest on these rows, so they are in doubt until you have checked them.",
    "dropped_rows": "The answers are for the complete rows, and in doubt for the others.",
    "prior_predictive": "This puts the answers in doubt only if they are also sensitive to the priors.",
}
UNQUOTABLE, LEANING = "do not quote", "leans on the prior"


@dataclass(frozen=True)
class Doubts:
    findings: list[Finding]
    model: Model | None

    def bearing(self, finding: Finding, answers: list[Row]) -> str:
        """A sentence on whether it puts these answers in doubt."""
        if not finding.get("parameters"):
            sentence = BEARINGS.get(finding["name"], "This puts the answers in doubt.")
            return sentence + " Do not quote them." * (finding["status"] == "fail")
        touched = dict.fromkeys(row["term"] or "the average" for row in answers if self.touches(finding, row))
        if not touched:
            return "None of the answers above is an estimate of these parameters."
        return f"This puts in doubt the answers that are marked, on {listing(touched, len(touched))}."

    def of_parameter(self, name: str) -> str:
        """The mark that its estimate carries, if any."""
        return self.mark([finding for finding in self.findings if name in finding.get("parameters", ())])

    def of_effect(self, row: Row) -> str:
        return self.mark([finding for finding in self.findings if self.touches(finding, row)], row.get("response", ""))

    def mark(self, own: list[Finding], response: str = "") -> str:
        """A failed check spoils every number. Under separation a number's size is the prior's alone."""
        failed = (finding for finding in self.findings if finding["status"] == "fail")
        if any(not response or finding.get("response", "") in ("", response) for finding in failed):
            return UNQUOTABLE
        return UNQUOTABLE if any(finding["name"] == "separation" for finding in own) else LEANING * bool(own)

    def touches(self, finding: Finding, row: Row) -> bool:
        # A probability or a count is bounded by the data even where its logit or logarithm is not.
        if finding["name"] == "separation" and row["kind"] in ("average", "contrast", "marginal_effect"):
            return False
        return any(self.rests_on(row, name) for name in finding.get("parameters", ()))

    def rests_on(self, row: Row, parameter: str) -> bool:
        reads = self.reads.get(parameter, [])
        if row["kind"] in ("quantity", "statement", "rope"):
            written = row.get("expression") or row["term"]
            named = any(re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", written) for name in [parameter, *reads])
            return named or (row["kind"] == "rope" and row["term"] in reads)
        if row["kind"] in ("heterogeneity", "variance_share"):
            return parameter.startswith(f"sd_{row['term']}__")
        if row["kind"] in ("pooled", "prediction_interval") or not row["term"]:
            return parameter.startswith("b_Intercept")
        if self.model and self.model.recipe.curved:  # A non-linear formula mixes its parameters in every effect.
            return parameter.startswith("b_")
        if row["term"] not in reads or not self.model:
            return False
        # A coefficient that is named after a level concerns the comparisons with that level alone.
        levels = [level for level in self.levels(row["term"]) if names_level(parameter, row["term"], level)]
        return not levels or any(level in row["change"].split(" vs ") for level in levels)

    def levels(self, column: str) -> list[str]:
        return self.model.recipe.levels.get(column, []) if self.model else []

    @cached_property
    def reads(self) -> dict[str, list[str]]:
        """The table's columns behind each coefficient."""
        if not self.model:
            return {}
        names = self.model.coefficients
        return {names[column]: part.reads for part in pieces(self.model.recipe.predictors) for column in part.columns}


def names_level(coefficient: str, column: str, level: str) -> bool:
    return bool(re.search(rf"[_:]`?{re.escape(column)}`?{re.escape(level)}(:|$)", coefficient))
