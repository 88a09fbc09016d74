"""Simulation-based calibration of families, links, group terms and distributional models, and of two planted faults.

    OPENBLAS_NUM_THREADS=1 python benchmarks/calibration.py FOLDER [CASE ...] [--simulations 200] [--seed 1]

Prints a table of the cases. Finished cases are kept in FOLDER, so a stopped run goes on where it was.
"""

import argparse
import resource
import sys
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from priorline.design.families import FAMILIES
from priorline.design.family import Family
from priorline.design.matrix import build_design
from priorline.design.model import Model, build_model
from priorline.design.support import Support
from priorline.design.tables.dataset import from_frame
from priorline.engine import regression
from priorline.engine.scalars import Scalars
from priorline.plan.schema.prior import parse_prior
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.calibration.design import unweighted
from priorline.posterior.calibration.simulation import Engine, simulate
from priorline.posterior.calibration.tables import calibration_table
from priorline.store.draws import Draws

ROWS = 30
RESPONSES = {
    Support.REAL: "real",
    Support.POSITIVE: "time",
    Support.UNIT: "share",
    Support.COUNT: "count",
    Support.BINARY: "yes",
    Support.SUCCESSES: "count | trials(n)",
    Support.ORDINAL: "grade",
    Support.NOMINAL: "grade",
    Support.NONNEGATIVE: "I(time * (w > 0))",
    Support.UNIT_WITH_ZERO: "I(share * (w > 0))",
    Support.CLOSED_UNIT: "pmin(1.2 * share * (w > 0), 1)",
}
MODEST = {"Intercept": "normal(0, 1)", "b": "normal(0, 1)"}
# Under the default priors most simulated proportions round to 1.
PRIORS = {"beta": {"Intercept": "normal(-0.5, 0.7)", "b": "normal(0, 0.4)", "phi": "gamma(3, 0.2)"}}
PRIORS |= dict.fromkeys(["zero_inflated_beta", "zero_one_inflated_beta", "ordered_beta"], PRIORS["beta"])
PRIORS["shifted_lognormal"] = MODEST | {"sigma": "gamma(4, 6)"}  # Else the shift is lost in rounding.
# For links that need a linear predictor above zero.
RISING = {"b_Intercept": "gamma(20, 5)", "b": "uniform(0, 0.5)"}


def priors_of(family: Family, link: str) -> dict[str, str]:
    return RISING if family.discrete and link in ("identity", "sqrt") else PRIORS.get(family.name, {})


def invented_table() -> pd.DataFrame:
    """Its responses serve only to resolve the default priors and the censoring limits."""
    rng, row = np.random.default_rng(1), np.arange(ROWS)
    real, time, count = rng.normal(size=ROWS), rng.exponential(size=ROWS), rng.poisson(3, ROWS)
    group = np.repeat(list("abcdef"), [2, 3, 4, 6, 7, 8])
    columns = {"x": rng.normal(1, 1, ROWS), "g": group, "h": np.resize(list("vwxyz"), ROWS), "part": row % 2}
    columns |= {"n": 10 + row % 5, "w": row % 4, "error": rng.uniform(0.3, 2, ROWS)}
    columns |= {"real": real, "time": time, "share": rng.random(ROWS), "count": count}
    columns |= {"yes": row % 2, "grade": 1 + row % 4}
    columns |= {"clipped": real.clip(-1, 1), "side": np.trunc(real).clip(-1, 1), "stopped": rng.random(ROWS) < 0.3}
    columns |= {"gappy": np.where(row % 3, rng.normal(size=ROWS), np.nan), "rating": 1 + row % 3}
    columns |= {"dose": np.where(row % 4, rng.lognormal(size=ROWS), np.nan)}
    columns |= {"day": row, "visit": row + row // 7}
    return pd.DataFrame(columns | {"capped": count.clip(max=4), "over": count > 4})


@dataclass(frozen=True)
class Case:
    family: str
    formula: str
    link: str | None = None
    priors: dict[str, str] = field(default_factory=dict)
    rows: int = ROWS

    def model(self) -> Model:
        family, priors = FAMILIES[self.family], {key: parse_prior(text) for key, text in self.priors.items()}
        table, matrices = from_frame(invented_table().head(self.rows)), {"A": TREE} if "cov = A" in self.formula else {}
        design = build_design(self.formula, table, family, self.link, priors, matrices)
        return unweighted(build_model(design.recipe, design.rows, priors))


GROUP_TERMS = {
    "intercepts": ("(1 | g)", "poisson"),
    "correlated": ("(x | g)", "binomial"),
    "uncorrelated": ("(x || g)", "poisson"),
    "slope_only": ("(0 + x | g)", "negbinomial"),
    "nested": ("(1 | g / part)", "binomial"),
    "crossed": ("(1 | g) + (1 | h)", "bernoulli"),
}
CASES = {
    f"{family.name}_{link}": Case(family.name, f"{RESPONSES[family.support]} ~ x", link, priors_of(family, link))
    for family in FAMILIES.values()
    for link in family.links
}
for kind, (term, other) in GROUP_TERMS.items():
    CASES[f"gaussian_{kind}"] = Case("gaussian", f"real ~ x + {term}")
    formula = f"{RESPONSES[FAMILIES[other].support]} ~ x + {term}"
    CASES[f"{other}_{kind}"] = Case(other, formula, priors=MODEST | {"sd": "normal(0, 1)"})


TREE = Path(__file__).with_name("invented.nwk")  # Of the levels of g.
DEPENDENT = {
    "monotonic": "mo(grade)",
    "tree": "(1 | gr(g, cov = A))",
    "tree_slopes": "(x | gr(g, cov = A))",
    "strata": "(1 | gr(h:part, by = part))",
    "members": "(1 | mm(g, h, weights = cbind(error, share)))",
    "series": "ar(visit)",
    "panel": "ar(day, gr = g, p = 2)",
}
for kind, term in DEPENDENT.items():
    CASES[f"gaussian_{kind}"] = Case("gaussian", f"real ~ x + {term}")
    spread = {} if kind == "monotonic" else {"sderr" if term.startswith("ar") else "sd": "normal(0, 0.5)"}
    CASES[f"poisson_{kind}"] = Case("poisson", f"count ~ x + {term}", priors=MODEST | spread)


def narrow(parameter: str, level: float = 0) -> dict[str, str]:
    """Modest priors for the mean, and for `parameter ~ x`."""
    return MODEST | {f"Intercept_{parameter}": f"normal({level}, 0.5)", f"b_{parameter}_x": "normal(0, 0.3)"}


CASES |= {
    "sigma_formula": Case("gaussian", "bf(real ~ x, sigma ~ x)", priors=narrow("sigma")),
    "sigma_groups": Case(
        "gaussian",
        "bf(real ~ x + (1 | p | g), sigma ~ x + (1 | p | g))",
        priors=narrow("sigma") | {"sd": "normal(0, 1)", "sd_g__sigma_Intercept": "normal(0, 0.5)"},
    ),
    "nu_formula": Case("student", "bf(real ~ x, nu ~ x)", priors=narrow("nu", 1.5)),
    "nu_fixed": Case("student", "bf(real ~ x, sigma ~ x, nu = 4)", priors=narrow("sigma")),
    "zi_formula": Case("zero_inflated_poisson", "bf(count ~ x, zi ~ x)", priors=narrow("zi", -1)),
    "shape_formula": Case("negbinomial", "bf(count ~ x, shape ~ x)", priors=narrow("shape", 1)),
    "phi_formula": Case(
        "beta", "bf(share ~ x, phi ~ x)", priors=narrow("phi", 2.5) | {k: PRIORS["beta"][k] for k in MODEST}
    ),
    "disc_formula": Case("cumulative", "bf(grade ~ x, disc ~ 0 + x)", priors=MODEST | {"b_disc_x": "normal(0, 0.3)"}),
}
JOINT = MODEST | {"sigma": "lognormal(0, 0.4)"}
CASES |= {
    "rescor": Case("gaussian", "mvbind(real, time, share) ~ x", priors=JOINT),
    "rescor_student": Case("student", "mvbind(real, time) ~ x", priors=JOINT),
    "rescor_missing": Case("gaussian", "bf(mvbind(real, gappy) | mi() ~ x) + set_rescor(TRUE)", priors=JOINT),
    "responses_groups": Case(
        "gaussian",
        "bf(real | subset(part) ~ x + (1 | p | g)) + bf(count ~ x + (1 | p | g), family = poisson)",
        priors=JOINT | {"sd": "normal(0, 1)"},
    ),
    "responses_ordinal": Case("cumulative", "mvbind(grade, rating) ~ x", priors=MODEST),
    "missing": Case("gaussian", "bf(real ~ mi(gappy) * part) + bf(gappy | mi() ~ x)", priors=JOINT),
    "missing_logistic": Case(
        "gaussian", "bf(yes ~ mi(gappy), family = bernoulli) + bf(gappy | mi() ~ x)", priors=JOINT
    ),
    "missing_lognormal": Case(
        "gaussian",
        "bf(real ~ mi(dose)) + bf(dose | mi() ~ 1, family = lognormal)",
        priors=JOINT | {"sigma_dose": "lognormal(-1, 0.3)"},
    ),
    "noisy": Case("gaussian", "bf(real ~ mi(x)) + bf(x | mi(error) ~ 1)", priors=JOINT),
}
HILL = {"b_top": "normal(3, 1)", "b_half": "lognormal(0.5, 0.5)", "sigma": "lognormal(-1, 0.3)"}
CASES |= {
    "nonlinear": Case(
        "gaussian",
        "bf(real ~ top / (1 + (half / w)^h), top + half + h ~ 1, nl = TRUE)",
        priors=HILL | {"b_h": "lognormal(0, 0.5)"},
    ),
    "nonlinear_groups": Case(
        "gaussian",
        "bf(real ~ top * w / (half + w), top ~ (1 | g), half ~ 1, nl = TRUE)",
        priors=HILL | {"sd_top": "normal(0, 1)"},
    ),
}
CURVED = {"Intercept": "normal(0, 1)", "b": "normal(0, 2)", "sds": "normal(0, 2)"}
PROCESS = {"Intercept": "normal(0, 1)", "sdgp": "normal(0, 1)"}
CASES |= {
    "smooth": Case("gaussian", "real ~ s(x)"),
    "smooth_by": Case("poisson", 'count ~ s(x, by = factor(part), bs = "cr", k = 5)', priors=CURVED),
    "smooth_tensor": Case("gaussian", "real ~ t2(x, error, k = 4)"),
    "smooth_levels": Case("gaussian", 'real ~ s(x, h, bs = "fs", k = 4)'),
    "smooth_sigma": Case(
        "gaussian",
        "bf(real ~ 1, sigma ~ s(x, k = 5))",
        priors={"Intercept_sigma": "normal(0, 0.5)", "b_sigma": "normal(0, 1)", "sds_sigma": "normal(0, 1)"},
    ),
    "process": Case("gaussian", "real ~ gp(x, k = 15)"),
    "process_matern": Case("poisson", 'count ~ gp(x, k = 15, cov = "matern32")', priors=PROCESS),
    "horseshoe": Case("gaussian", "real ~ x + error + h", priors={"b": "horseshoe(3)"}),
    "r2d2": Case("bernoulli", "yes ~ x + error + h", priors={"b": "R2D2(0.3, 6)", "Intercept": "normal(0, 1)"}),
}
CASES |= {
    "hu_formula": Case(
        "hurdle_poisson", "bf(count ~ x + (1 | g), hu ~ x)", priors=narrow("hu", -1) | {"sd": "normal(0, 1)"}
    ),
    "ndt_formula": Case("shifted_lognormal", "bf(time ~ x, ndt ~ x)", priors=narrow("ndt") | {"sigma": "gamma(4, 6)"}),
    "quantile_fixed": Case("asym_laplace", "bf(real ~ x + (1 | g), quantile = 0.2)"),
    "categorical_groups": Case("categorical", "grade ~ x + (1 | p | g)", priors=MODEST | {"sd": "normal(0, 1)"}),
    "category_specific": Case("acat", "grade ~ part + cs(x)", priors=MODEST),
    "gaussian_trunc": Case("gaussian", "clipped | trunc(-1.5, 2) ~ x", priors=MODEST | {"sigma": "gamma(4, 4)"}),
    "poisson_trunc": Case("poisson", "I(count + 1) | trunc(lb = 1) ~ x", priors=MODEST),
    "weibull_interval": Case(
        "weibull", "time | cens(2 * part, time + error) ~ x", priors=MODEST | {"shape": "gamma(4, 2)"}
    ),
    "negbinomial_rate": Case("negbinomial", "count | rate(error) ~ x", priors=MODEST),
    "gaussian_se_sigma": Case("gaussian", "real | se(error, sigma = TRUE) ~ x"),
}
BOUNDED = {"Intercept": "uniform(-1, 2)", "b": "exponential(2)", "sigma": "uniform(1, 4)"}
CASES |= {
    "gaussian_se": Case("gaussian", "real | se(error) ~ x + (1 | g)"),
    "gaussian_cens": Case("gaussian", "clipped | cens(side) ~ x", priors=MODEST),
    "weibull_cens": Case("weibull", "time | cens(stopped) ~ x", priors=MODEST | {"shape": "gamma(4, 2)"}),
    "exponential_cens": Case("exponential", "time | cens(stopped) ~ x", priors=MODEST),
    "cox_cens": Case("cox", "time | cens(stopped) ~ x", priors=MODEST),
    "cox_strata": Case(
        "cox",
        "Surv(x^2 / 1000, time, !stopped) | bhaz(gr = part) ~ part + (1 | g)",
        priors=MODEST | {"sd": "normal(0, 1)"},
    ),
    "poisson_cens": Case("poisson", "capped | cens(over) ~ x", priors=MODEST),
    "poisson_weights": Case("poisson", "count | weights(w) ~ part + offset(log(n))"),
    "bounded_priors": Case("gaussian", "real ~ x", priors=BOUNDED),
    "raw_intercept": Case("bernoulli", "yes ~ x", priors={"b_Intercept": "normal(1, 0.5)"}),
    "no_fault": Case("gaussian", "real ~ x", priors=MODEST | {"sigma": "lognormal(0, 1)"}, rows=5),
}


def wrong_prior_scale() -> Engine:
    """The refits take the slope's prior to be half as wide as it is."""
    sound = CASES["no_fault"]
    wrong = replace(sound, priors=sound.priors | {"b": "normal(0, 0.5)"}).model()
    return lambda model, sampler, seed: regression.fit_model(replace(wrong, rows=model.rows), sampler, seed)


def wrong_jacobian() -> Engine:
    """The density lacks the Jacobian of bounded parameters."""

    def engine(model: Model, sampler: Sampler, seed: int) -> Draws:
        with mock.patch.object(Scalars, "log_slope", lambda self, x: 0 * x):
            return regression.fit_model(model, sampler, seed)

    return engine


PLANTED = {"wrong_prior_scale": wrong_prior_scale, "wrong_jacobian": wrong_jacobian}


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def simulations_of(name: str, folder: Path, count: int, seed: int) -> pd.DataFrame:
    path, case = folder / f"{name}-{count}-{seed}.parquet", "no_fault" if name in PLANTED else name
    if not path.exists():
        started, own_seed = cpu_seconds(), zlib.crc32(f"{case} {seed}".encode())
        engine = PLANTED[name]() if name in PLANTED else regression.fit_model
        model, batches, done, fitted = CASES[case].model(), [], 0, 0
        while fitted < count:  # More are added for those that overflow.
            batch = simulate(model, range(done + 1, done + 1 + count - fitted), Sampler(), own_seed, engine)
            done += count - fitted
            fitted += batch.loc[batch["outcome"] != "overflowed", "simulation"].nunique()
            batches.append(batch)
        pd.concat(batches, ignore_index=True).to_parquet(path)
        print(f"{name}: {cpu_seconds() - started:.0f} s of CPU", file=sys.stderr)
    return pd.read_parquet(path)


def report(simulations: dict[str, pd.DataFrame]) -> None:
    """A Markdown table, with Holm's correction over all its cases and quantities."""
    tests = pd.concat({name: calibration_table(own) for name, own in simulations.items()})
    tests["overall"] = multipletests(tests["p_value"], method="holm")[1]
    print("| Case | Formula | Ranked | Overflowed | Failed | Unconverged | 50% | 90% | Smallest p | Adjusted |")
    print("|---|---|" + "--:|" * 8)
    for name, own in simulations.items():
        outcomes, table = own.drop_duplicates("simulation")["outcome"], tests.loc[name]
        formula = CASES.get(name, CASES["no_fault"]).formula.replace("|", "\\|")
        cells = [name, f"`{formula}`", table["simulations"].iloc[0]]
        cells += [(outcomes == outcome).sum() for outcome in ("overflowed", "failed", "unconverged")]
        cells += [f"{100 * table[f'coverage_{percent}'].mean():.0f}" for percent in (50, 90)]
        cells += [f"{table[column].min():.2g}" for column in ("p_value", "overall")]
        print("| " + " | ".join(map(str, cells)) + " |")
    p, expected = tests["p_value"], 0.05 * len(tests)
    print(f"\n{len(p)} tests; {(p < 0.05).sum()} have p < 0.05, where chance gives {expected:.0f}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=[*CASES, *PLANTED])
    parser.add_argument("--simulations", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for group in (CASES, PLANTED):
        if names := [name for name in options.cases if name in group]:
            report({name: simulations_of(name, options.folder, options.simulations, options.seed) for name in names})


if __name__ == "__main__":
    main()
