"""What a report leads with: the user's questions, or else the effects that a statistician would quote."""

from priorline.report.selection import Excerpt, in_turns, pair
from priorline.report.tables import Row

MOST_HEADLINES = 8
ASKED = ("quantity", "statement")
OF_STUDIES = ("pooled", "heterogeneity", "variance_share", "prediction_interval")
OF_A_CURVE = ("swing", "peak", "trough")
DIFFERENCES = ("marginal_effect", "contrast")
MAIN_FIGURES = ("survival", "forest", "fitted_curves", "interactions", "group_lines")  # The first present leads.
MEASURES = {
    "pooled": "pooled effect",
    "heterogeneity": "heterogeneity: the sd of the true effects",
    "variance_share": "I²: heterogeneity's share of all variance",
    "prediction_interval": "prediction: the true effect in a new study",
    "swing": "highest minus lowest {}",
    "peak": "where the curve peaks",
    "trough": "where the curve is lowest",
    "median_survival": "median survival time",
    "average": "average {}",
    "ratio": "{}",
}


def questions(effects: list[Row]) -> list[Row]:
    return [row for row in effects if row["kind"] in ASKED]


def headline_effects(effects: list[Row]) -> Excerpt:
    """A meta-analysis's summary, then each predictor's effect. A risk difference stands beside its ratio."""
    meta = any(row["kind"] in ("pooled", "heterogeneity") for row in effects)
    first = [
        row for kind in OF_STUDIES for row in effects if meta and row["kind"] == kind and row["term"] != "residual"
    ]
    terms: dict[tuple[str, str], list[Row]] = {}
    for row in effects:
        if row["kind"] in ("ratio", *DIFFERENCES, *OF_A_CURVE):
            terms.setdefault(pair(row), []).append(row)
    chosen = in_turns([row for rows in terms.values() for row in telling(rows)], MOST_HEADLINES)
    risks = {place(row): row for row in effects if row["kind"] in DIFFERENCES and is_risk(row)}
    rows = first
    for row in chosen.rows:
        beside = row["kind"] == "ratio" and place(row) in risks and (" vs " in row["change"] or not row["within"])
        rows += [row, risks[place(row)]] if beside else [row]
    medians = [row for row in effects if row["kind"] == "median_survival"]
    first_term = next((row["term"] for row in medians if row["term"]), "")
    rows += [row for row in medians if row["term"] == first_term][:MOST_HEADLINES]
    rows = rows or [row for row in effects if row["kind"] == "average" and not row["term"]][:MOST_HEADLINES]
    return Excerpt(rows, len(rows) + chosen.total - len(chosen.rows))


def telling(rows: list[Row]) -> list[Row]:
    """Of one predictor's effects: a curve's shape, or else those against the reference, as ratios if there are any."""
    if shape := [row for row in rows if row["kind"] in OF_A_CURVE]:
        return shape
    rows = [row for row in rows if row["change"].startswith("per doubling")] or rows
    rows = [row for row in rows if row["kind"] == "ratio"] or rows
    rows = [row for row in rows if row["unit"] == rows[0]["unit"]]
    reference = rows[0]["change"].rpartition(" vs ")[2]
    rows = [row for row in rows if row["change"].rpartition(" vs ")[2] == reference]
    overall = [row for row in rows if not row["within"]]
    return rows if len(overall) == 1 else overall  # One effect has room to say how it depends on another predictor.


def place(row: Row) -> tuple[str, ...]:
    return *pair(row), row["change"], row["within"], row["category"]


def is_risk(row: Row) -> bool:
    return row["unit"].startswith("probability of") and not row["category"]


def measure(row: Row) -> str:
    """What the row's number is."""
    if row["kind"] in DIFFERENCES and is_risk(row) and " vs " in row["change"]:
        return f"risk difference: change in {row['unit']}"
    return MEASURES.get(row["kind"], "change in {}").format(row["unit"])


def main_figures(drawn: list[str], headlines: list[Row]) -> list[str]:
    """By name: that of the questions, and the one that shows most of the fit."""
    curved = any(row["kind"] == "swing" for row in headlines)
    single = len({row["term"] for row in headlines}) == 1
    order = (*MAIN_FIGURES, *["lines"] * single, *["curves"] * curved, "ratios", "marginal_effects", "intervals")
    return ["questions"] * ("questions" in drawn) + [name for name in order if name in drawn][:1]
