"""What the rules for calibration ask of the config."""

from msgspec import structs

from priorline.plan.figures import drawing
from priorline.plan.project import Plan

# Each figure's title and caption.
CALIBRATION_FIGURES = {
    "calibration_ranks": (
        "Calibration: ranks",
        "Where true values fall among the draws of refits to simulated data; a correct fit keeps within the bands.",
    ),
    "calibration_coverage": (
        "Calibration: coverage",
        "How often the 50% and 90% intervals of refits to simulated data hold the true value.",
    ),
    "calibration_recovery": (
        "Calibration: recovery",
        "Estimates from simulated data against the true values, which shows how much this design can tell.",
    ),
}


def calibrated(plan: Plan) -> list[str]:
    return [name for name, analysis in plan.config.analyses.items() if analysis.calibration and analysis.formula]


def calibration_figures(plan: Plan, name: str) -> dict[str, tuple[str, str]]:
    """The title and caption of each PNG, by its path. An analysis without calibration has none."""
    figures = CALIBRATION_FIGURES if name in calibrated(plan) else {}
    return {f"results/analyses/{name}/figures/{figure}.png": words for figure, words in figures.items()}


def calibration_targets(plan: Plan, name: str) -> list[str]:
    files = ("calibration.json", "calibration.csv") if name in calibrated(plan) else ()
    return [*(f"results/analyses/{name}/{file}" for file in files), *calibration_figures(plan, name)]


def batch_files(plan: Plan, name: str) -> list[str]:
    """Named for their first and last simulation, so that asking for more simulations keeps those already made."""
    own = plan.analysis(name).calibration
    assert own
    spans = [(done + 1, min(done + own.batch, own.simulations)) for done in range(0, own.simulations, own.batch)]
    return [f"results/work/{name}/calibration/{first}-{last}.parquet" for first, last in spans]


def batch_settings(plan: Plan, name: str, first: str, last: str) -> dict[str, object]:
    own = plan.analysis(name)
    sampler = structs.replace(own.sampler, chains=None, draws=None)  # Refits choose their own length.
    seed = plan.seed(f"{name}/calibration")
    return {"first": int(first), "last": int(last), "sampler": sampler, "seed": seed, **plan.program()}


def figure_settings(plan: Plan, name: str) -> dict[str, object]:
    settings = drawing(plan, name)
    return {"width": settings.width, "dpi": settings.dpi}
