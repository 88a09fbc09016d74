"""report.html: one analysis on one page."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec

from priorline.design.audit import Audit
from priorline.design.formula import read_formula
from priorline.design.model import Model
from priorline.engine.diagnostics import MAX_RHAT, MIN_ESS
from priorline.figures.registry import FIGURES
from priorline.plan.calibration import CALIBRATION_FIGURES
from priorline.plan.report import analysis_path
from priorline.posterior.effects.statements import UNIT
from priorline.report import answers, methods, provenance, selection
from priorline.report.doubts import Doubts
from priorline.report.equations import centring, equations, shared_priors
from priorline.report.material import Material
from priorline.report.numbers import as_float
from priorline.report.pages import Picture, render
from priorline.report.tables import Row, read_rows
from priorline.report.variables import variables

# A figure that is not named here is shown under "More figures".
PLACES = {
    "data": ("data", "totals"),
    "model": ("model", "priors", "prior_predictive", "prior_ranges"),
    "estimates": ("intervals", "shrinkage", "monotonic", "posteriors", "classical"),
    "groups": ("group_effects", "imputed"),
    "effects": (
        *("forest", "interactions", "group_lines"),
        *("survival", "ratios", "marginal_effects", "curves", "parameter_curves"),
        *("smooths", "surfaces", "variance_shares", "fitted_curves", "lines"),
    ),
    "sampler": ("trace",),
    "fit": (
        "posterior_predictive",
        "distribution",
        "statistics",
        "calibration",
        "loo_pit",
        "autocorrelation",
        "pareto_k",
    ),
    "priors": ("prior_sensitivity",),
    "calibration": tuple(CALIBRATION_FIGURES),
}


def analysis_page(material: Material) -> str:
    """A section is left out when the analysis lacks its files."""
    subject, model = material.subject, material.model
    summary = material.rows("summary.csv")
    shown = [row for row in summary if not (model and row["parameter"].startswith("r_"))]
    effects, checks = material.rows("effects.csv"), material.record("checks.json") or {}
    headlines = answers.headline_effects(effects)
    leading = answers.main_figures([path.stem for path in material.figures], headlines.rows)
    return render(
        "report.html",
        subject=subject,
        manifest=material.manifest,
        draws=(subject.sampler.chains or 1) * (subject.sampler.draws or 1),
        checks=checks,
        doubts=Doubts([check for check in checks["checks"] if check["status"] != "pass"], model),
        questions=answers.questions(effects),
        headlines=headlines,
        measure=answers.measure,
        own_unit=UNIT,
        files=[name for name in material.files if name.endswith((".csv", ".json"))] + ["posterior.nc"],
        loo=material.record("loo.json"),
        kfold=material.record("kfold.json"),
        calibration=material.record("calibration.json"),
        calibrated=selection.excerpt(material.rows("calibration.csv")),
        classical=material.record("frequentist.json"),
        parameters=selection.excerpt(shown),
        beside={row["parameter"]: row for row in material.rows("estimates.csv")},
        convergence=convergence(summary),
        pictures=pictures(material.figures, subject.name, leading),
        concerns=[methods.concern(check) for check in checks["checks"] if check["status"] != "pass"],
        software=provenance.software(material),
        hashes=provenance.hashes(material),
        config=provenance.config_text(material),
        program=provenance.program_sources(material),
        mapping=material.record("mapping.json"),
        model=model,
        **(about_formula(material, model, summary, effects) if model else {}),
    )


def about_formula(material: Material, model: Model, summary: list[Row], effects: list[Row]) -> dict[str, Any]:
    recipe = model.recipe
    audit = msgspec.convert(material.record("audit.json"), Audit)
    survival = any(read_formula(part.formula).survival for part in recipe.parts or [recipe])
    path = material.files.get("predictions.csv")
    predictions = selection.excerpt(read_rows(path), selection.MOST_PREDICTIONS) if path else None
    sensitivity = material.frame("prior_sensitivity.parquet").to_dict("records")
    return {
        "recipe": recipe,
        "audit": audit,
        "survival": survival,
        "variables": variables(recipe, material.frame("table.parquet"), survival),
        "equations": equations(model),
        "centring": centring(model),
        "priors": shared_priors(model),
        "family_words": methods.family_words(model),
        "design_words": methods.design_words(model, audit),
        "prior_words": methods.prior_words(model),
        "effect_words": methods.effect_words(effects),
        "groups": selection.group_effects(recipe, summary),
        "effects": selection.effects_by_kind(effects),
        "predictions": predictions,
        "prediction_columns": selection.prediction_columns(recipe, predictions.rows[0]) if predictions else [],
        "sensitivity": selection.excerpt(sorted(sensitivity, key=lambda row: -row["prior"]), 10),
    }


def convergence(summary: list[Row]) -> dict[str, Any]:
    """The worst diagnostics of all parameters. A constant has none."""

    def values(column: str) -> list[float]:
        return [as_float(row[column]) for row in summary if row[column]]

    return {
        "parameters": len(summary),
        "rhat": max(values("rhat"), default=None),
        "ess_bulk": min(values("ess_bulk"), default=None),
        "ess_tail": min(values("ess_tail"), default=None),
        "max_rhat": MAX_RHAT,
        "min_ess": MIN_ESS,
    }


def pictures(figures: list[Path], analysis: str, leading: list[str]) -> dict[str, list[Picture]]:
    """By their place in the report."""
    places = {name: place for place, names in PLACES.items() for name in names}
    places |= {name: "questions" if name == "questions" else "main" for name in leading}
    words = {name: (figure.title, figure.caption) for name, figure in FIGURES.items()} | CALIBRATION_FIGURES
    placed = defaultdict(list)
    for path in figures:
        target = analysis_path(analysis, f"figures/{path.stem}")
        title, caption = words[path.stem]
        placed[places.get(path.stem, "more")].append(Picture(path, title, caption, target))
    return placed
