"""What figures are called and how they are set. The drawing job decides which of them an analysis has."""

from msgspec import Struct, structs

from priorline.plan.project import Plan

# In reading order. `priorline.figures.registry` has the same names, but is too slow to import while planning.
NAMES = (
    *("data", "totals", "classical", "model", "priors", "prior_predictive", "prior_ranges", "posteriors", "intervals"),
    *("group_effects", "imputed", "questions", "forest", "interactions", "group_lines"),
    *("survival", "ratios", "marginal_effects", "curves", "parameter_curves"),
    *("smooths", "surfaces", "shrinkage", "monotonic", "variance_shares", "fitted_curves", "lines"),
    *("posterior_predictive", "distribution", "statistics", "calibration", "loo_pit", "autocorrelation", "pareto_k"),
    *("prior_sensitivity", "trace"),
)
ANIMATED = ("prior_predictive", "posterior_predictive")
FILES = {name: f"{name}.gif" if name in ANIMATED else f"{name}.png" for name in NAMES}  # Those drawn by default.
EXPORTS = [f"{name}.{suffix}" for name in NAMES for suffix in ("svg", "pdf")] + [f"{name}.png" for name in ANIMATED]


class Gallery(Struct, frozen=True):
    """What the drawing job made of an analysis."""

    drawn: dict[str, str]  # Each file's SHA-256, by its path.
    left_out: dict[str, str]  # Why, by the figure's name.


class Drawing(Struct, frozen=True, kw_only=True):
    """An analysis's figure settings, with every gap filled."""

    parameters: tuple[str, ...] = ()
    predictors: tuple[str, ...] = ()
    curves: tuple[str, ...] = ()
    width: float = 7.0
    dpi: int = 150
    points: int = 2000
    lines: int = 50
    frames: int = 10
    interval: float = 0.95
    seed: int = 0
    inherited: tuple[str, ...] = ()  # The lists that come from the top level, which serves other analyses too.


def drawing(plan: Plan, name: str) -> Drawing:
    shared, own = (
        {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in (structs.asdict(section) if section else {}).items()
            if value is not None
        }
        for section in (plan.config.figures, plan.config.analyses[name].figures)
    )
    inherited = tuple(key for key in ("parameters", "predictors", "curves") if key in shared and key not in own)
    interval = plan.analysis(name).interval or plan.config.interval
    return structs.replace(Drawing(interval=interval, seed=plan.seed(name), inherited=inherited), **shared | own)


def gallery_path(name: str) -> str:
    return f"results/work/{name}/figures.json"


def possible_figures(name: str) -> list[str]:
    return [f"results/analyses/{name}/figures/{file}" for file in FILES.values()]


def comparison_drawing(plan: Plan) -> dict[str, object]:
    shared, default = plan.config.figures, Drawing()
    return {"width": shared.width or default.width, "dpi": shared.dpi or default.dpi}
