"""The whole of config.yaml, and its `analyses` section."""

import re
from typing import Literal

from msgspec import structs

from priorline.errors import UserError, suggest
from priorline.plan.paths import family_names
from priorline.plan.schema.base import Probability, Section
from priorline.plan.schema.calibration import Calibration
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.figures import Figures
from priorline.plan.schema.kfold import KFold, shared_kfold
from priorline.plan.schema.lessons import Lesson
from priorline.plan.schema.prior import Prior
from priorline.plan.schema.program import Program
from priorline.plan.schema.questions import Effects
from priorline.plan.schema.sampler import Sampler

NAME = r"[^\W_][\w.-]{0,99}"
FORMULA_KEYS = ("family", "link", "priors", "matrices", "effects", "predict", "kfold", "calibration")
# Where the nearest spelling would be another model, or there is none.
FAMILY_SYNONYMS = {
    "normal": "gaussian",
    "logistic": "bernoulli",
    "ordinal": "cumulative",
    "quasipoisson": "negbinomial",
    "nbinom2": "negbinomial",
    "quasibinomial": "beta_binomial",
    "ordbeta": "ordered_beta",
    "quantile": "asym_laplace",
}
# Those of brms that priorline lacks, each with the nearest way to go on.
ABSENT_FAMILIES = {
    "com_poisson": "For counts that vary more than a Poisson's, use `negbinomial`.",
    "discrete_weibull": "For counts, use `negbinomial`; for times known to whole units, `weibull` with cens().",
    "negbinomial2": "`negbinomial` is the same model, with shape = 1 / sigma.",
    "frechet": "For amounts with a long right tail, use `lognormal`.",
    "gen_extreme_value": "For a skewed response, use `skew_normal` or `exgaussian`.",
    "inverse.gaussian": "For amounts and times, use `gamma` or `lognormal`.",
    "wiener": "For the times alone, use `shifted_lognormal`.",
    "multinomial": "Give each category's count a row, and use `categorical` with weights().",
    "hurdle_cumulative": "Model the zeros with `bernoulli`, and the other rows with `cumulative`.",
    "xbeta": "For proportions that reach 0 or 1, use `ordered_beta`.",
    **dict.fromkeys(["dirichlet", "dirichlet_multinomial", "logistic_normal"], "For one share, use `beta`."),
    **dict.fromkeys(["von_mises", "mixture", "custom_family", "zero_inflated_asym_laplace"], ""),
}


class Analysis(Program, frozen=True):
    """One model of one table."""

    data: str | None = None
    formula: str | None = None
    family: str = ""  # For a formula, gaussian unless it is given.
    link: Literal["identity", "log", "sqrt", "softplus", "logit", "probit", "cloglog", "cauchit"] | None = None
    priors: dict[str, Prior] = {}
    matrices: dict[str, str] = {}  # For gr(g, cov = NAME): the file of a labelled square table, or of a Newick tree.
    by: str | None = None
    seed: int | None = None  # In place of the project's.
    version: str | None = None  # A stored fit, used in place of sampling.
    interval: Probability | None = None
    sampler: Sampler = Sampler()
    figures: Figures | None = None
    effects: Effects = Effects()
    predict: str | None = None
    kfold: KFold | None = None
    calibration: Calibration | None = None

    def __post_init__(self) -> None:
        if (self.formula is None) == (self.stan is None):
            raise UserError("give either a `formula` or a `stan` program.")
        self.check_program_keys(self.data)
        if self.stan is None:
            structs.force_setattr(self, "family", self.family or "gaussian")
        elif given := [key for key in FORMULA_KEYS if getattr(self, key) not in (None, "", {}, Effects())]:
            raise UserError(f"`{given[0]}` goes with a formula, and not with a `stan` program. Remove it.")
        if self.formula and not self.data:
            raise UserError("a formula needs `data`, the name of one of the datasets.")
        if self.version is not None and not re.fullmatch("[0-9a-f]{12}", self.version):
            raise UserError("`version` must be a whole ID of 12 characters, as `priorline history` lists them.")
        if self.family and self.family not in family_names():
            word, _, rest = self.family.casefold().partition("(")
            if word in ABSENT_FAMILIES:
                ways = f"{ABSENT_FAMILIES[word]} Any model can be run as a `stan` program.".strip()
                raise UserError(f"priorline does not have brms's family {word}. {ways}")
            nearest = suggest(FAMILY_SYNONYMS.get(word, word), family_names())
            link = " A link has its own key, `link`." if rest.strip(") ") else ""
            raise UserError(f'no family is called "{self.family}". {nearest}{link}')
        if {"Intercept", "b_Intercept"} <= set(self.priors):
            raise UserError(
                "the priors set both Intercept (predictors at their means) and b_Intercept (predictors at zero). "
                "Keep one of them."
            )


class Config(Section, frozen=True):
    """A priorline project."""

    seed: int = 1
    interval: Probability = 0.95
    sampler: Sampler = Sampler()
    strict: bool = False
    figures: Figures = Figures()
    datasets: dict[str, Dataset] = {}
    analyses: dict[str, Analysis] = {}
    comparisons: dict[str, list[str]] = {}
    lessons: dict[str, Lesson] = {}

    def __post_init__(self) -> None:
        for section in ("analyses", "comparisons", "lessons"):
            check_folder_names(section, list(getattr(self, section)))
        for name, analysis in self.analyses.items():
            for key in ("data", "predict"):
                if (dataset := getattr(analysis, key)) and dataset not in self.datasets:
                    raise UserError(
                        f'analyses.{name}.{key}: no dataset is called "{dataset}". {suggest(dataset, self.datasets)}'
                    )
            for dataset in (dataset for dataset in analysis.effects.datasets() if dataset not in self.datasets):
                advice = suggest(dataset, self.datasets)
                raise UserError(f'analyses.{name}.effects: `.over`: no dataset is called "{dataset}". {advice}')
        for name, members in self.comparisons.items():
            if len(members) < 2 or len(set(members)) < len(members):
                raise UserError(f"comparisons.{name}: list two or more analyses, each once.")
            for member in members:
                if member not in self.analyses:
                    raise UserError(
                        f'comparisons.{name}: no analysis is called "{member}". {suggest(member, self.analyses)}'
                    )
            kfold = shared_kfold(name, {member: self.analyses[member].kfold for member in members})
            if kfold and (programs := [member for member in members if self.analyses[member].stan]):
                raise UserError(
                    f'comparisons.{name}: `kfold` refits formulas, and "{programs[0]}" is a Stan program. '
                    "Remove `kfold` from the members, or the program from the comparison."
                )


def check_folder_names(section: str, names: list[str]) -> None:
    """Each name becomes a folder, also on file systems that ignore case."""
    seen: dict[str, str] = {}
    for name in names:
        if not re.fullmatch(NAME, name):
            raise UserError(
                f'{section}: "{name}" is not safe as a folder name. '
                "Start with a letter or digit, and use at most 100 letters, digits, dots, dashes and underscores."
            )
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise UserError(f'{section}: "{twin}" and "{name}" differ only in case, so they would share a folder.')
