"""Simulated tables built to have several modes, each fitted and judged by quadrature. None may be wrong and pass.

python benchmarks/modes.py [--tables 75] [--seed 1] [KIND ...]
"""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from priorline.design.densities import log_kernel
from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import Model, build_model
from priorline.design.parameters import Named
from priorline.design.tables.dataset import from_frame
from priorline.engine.diagnostics import convergence, faults
from priorline.engine.regression import fit_model
from priorline.plan.schema.prior import parse_prior
from priorline.plan.schema.sampler import Sampler

PROBABILITIES = np.array([0.01, 0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975, 0.99])
MOST_Z, GRID_ERROR = 4.5, 0.003
WIDE = 100.0  # The sd of the normal priors that let coefficients be integrated in closed form.

Cdf = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Case:
    model: Model
    exact: dict[str, Cdf]  # Each parameter's posterior distribution function.


def model_of(formula: str, columns: dict, family: str = "gaussian", **priors: str) -> Model:
    design = build_design(formula, from_frame(pd.DataFrame(columns).astype(float)), FAMILIES[family])
    return build_model(design.recipe, design.rows, {key: parse_prior(text) for key, text in priors.items()})


def log_prior(model: Model, name: str, x: np.ndarray) -> np.ndarray:
    return log_kernel(next(parameter for parameter in model.parameters() if parameter.name == name), x)


def margin(mass: np.ndarray, axis: int, centres: np.ndarray, scale: Callable = np.asarray) -> Cdf:
    """Along an even grid of `centres`, which are on the given scale."""
    cells = np.moveaxis(mass, axis, 0).reshape(len(centres), -1).sum(axis=1)
    edges = np.r_[centres, 2 * centres[-1] - centres[-2]] - (centres[1] - centres[0]) / 2
    return lambda x: np.interp(scale(x), edges, np.r_[0, np.cumsum(cells)])


def normal_mixture(mass: np.ndarray, means: np.ndarray, sds: np.ndarray) -> Cdf:
    used = mass > 1e-10
    return lambda x: special.ndtr((x[:, None] - means[used]) / sds[used]) @ mass[used]


def within_between(rng: np.random.Generator) -> Case:
    """The slope within groups contradicts the one between them."""
    groups, size = rng.integers(8, 120), rng.integers(2, 7)
    g = np.repeat(np.arange(groups), size)
    level, inside = rng.normal(0, 10 ** rng.uniform(0.2, 1.3), groups)[g], rng.normal(size=len(g))
    between, noise = -rng.uniform(0.2, 1.5), 10 ** rng.uniform(-0.8, 0)
    y = between * level + rng.uniform(0.2, 1.5) * inside + rng.normal(0, 10 ** rng.uniform(-1.5, 0), groups)[g]
    y, x = y + rng.normal(0, noise, len(g)), level + inside
    model = model_of(
        "y ~ x + (1 | g)", {"y": y, "x": x, "g": g}, Intercept=f"normal(0, {WIDE})", b=f"normal(0, {WIDE})"
    )

    log_sds, log_sigmas = np.linspace(-11, 6, 1200), np.linspace(-4, 4, 900)
    sd, sigma = np.exp(log_sds)[:, None], np.exp(log_sigmas)
    table = np.c_[x - x.mean(), y].reshape(groups, size, 2)
    means = table.mean(axis=1)
    within = (deviations := (table - means[:, None]).reshape(-1, 2)).T @ deviations
    of_mean = sd**2 + sigma**2 / size  # The variance of a group's mean.
    xx, xy, yy = (within[i, j] / sigma**2 + means[:, i] @ means[:, j] / of_mean for i, j in ((0, 0), (0, 1), (1, 1)))
    slope, intercept = xx + WIDE**-2, groups / of_mean + WIDE**-2  # Their precisions; x is centred.
    log_mass = -0.5 * (yy - xy**2 / slope - (means[:, 1].sum() / of_mean) ** 2 / intercept + np.log(slope * intercept))
    log_mass += -0.5 * groups * np.log(of_mean) - groups * (size - 1) * np.log(sigma) + np.log(sd * sigma)
    mass = special.softmax(log_mass + log_prior(model, "sd_g__Intercept", sd) + log_prior(model, "sigma", sigma))
    exact = {"sd_g__Intercept": margin(mass, 0, log_sds, np.log), "sigma": margin(mass, 1, log_sigmas, np.log)}
    return Case(model, exact | {"b_x": normal_mixture(mass, xy / slope, slope**-0.5)})


def studies(rng: np.random.Generator) -> Case:
    """Precise studies agree, and less precise ones lie far from them."""
    clusters = [(rng.integers(2, 15), 10 ** rng.uniform(-3.5, -1), rng.uniform(0, 1.5))]
    clusters += [(rng.integers(1, 7), 10 ** rng.uniform(-1.5, 0), rng.uniform(2, 6)) for _ in range(rng.integers(1, 3))]
    se = np.concatenate([size * rng.uniform(0.7, 1.4, count) for count, size, _ in clusters])
    y = se * np.concatenate([rng.normal(0, excess, count) for count, _, excess in clusters])
    model = model_of(
        "y | se(s) ~ 1 + (1 | g)", {"y": y, "s": se, "g": np.arange(len(y))}, Intercept=f"normal(0, {WIDE})"
    )

    log_sds = np.linspace(-20, 7, 6000)
    weights = 1 / (se**2 + np.exp(2 * log_sds)[:, None])
    precision = weights.sum(axis=1) + WIDE**-2
    mean = weights @ y / precision
    log_mass = 0.5 * (np.log(weights).sum(axis=1) - weights @ y**2 + mean**2 * precision - np.log(precision))
    mass = special.softmax(log_mass + log_prior(model, "sd_g__Intercept", np.exp(log_sds)) + log_sds)
    exact = {"sd_g__Intercept": margin(mass, 0, log_sds, np.log)}
    return Case(model, exact | {"b_Intercept": normal_mixture(mass, mean, precision**-0.5)})


def zeros(rng: np.random.Generator) -> Case:
    """Zeros at one end of x are extra ones under a flat mean, or the foot of a steep one."""
    size = rng.integers(15, 70)
    x = np.sort(rng.normal(size=size))
    x -= x.mean()
    counted = (np.arange(size) > rng.uniform(0.4, 0.85) * size) & (rng.random(size) < rng.uniform(0.7, 1.3))
    y = rng.poisson(np.exp(rng.uniform(0.3, 1.8) + rng.uniform(-0.3, 0.7) * x)) * counted + (x == x.max())
    model = model_of("y ~ x", {"y": y, "x": x}, "zero_inflated_poisson")

    levels, slopes, log_odds = np.linspace(-9, 6, 300), np.linspace(-5, 8, 300), np.linspace(-11, 5, 192)
    eta, zi = levels[:, None, None] + slopes[:, None] * x, special.expit(log_odds)
    log_mass = (y * eta - np.exp(eta))[..., y > 0].sum(axis=2) + log_prior(model, "b_x", slopes)
    log_mass += log_prior(model, "Intercept", levels)[:, None]
    whole, near = np.full((*log_mass.shape, len(zi)), -np.inf), log_mass > log_mass.max() - 60
    whole[near] = log_mass[near, None] + ((y > 0).sum() + 1) * np.log1p(-zi) + np.log(zi)
    for column in np.exp(-np.exp(eta[near][:, y == 0])).T:
        whole[near] += np.log(zi + (1 - zi) * column[:, None])
    mass = special.softmax(whole)
    return Case(model, {"b_x": margin(mass, 1, slopes), "zi": margin(mass, 2, log_odds, special.logit)})


def clusters(rng: np.random.Generator) -> Case:
    """Heavy tails can follow one cluster, or cover them all."""
    counts = rng.integers(2, 14) + rng.integers(0, 3, rng.integers(2, 4))
    y = np.concatenate([rng.normal(rng.uniform(-10, 10), 10 ** rng.uniform(-1, 0), count) for count in counts])
    nu, rate = rng.choice([1, 1.5, 3]), 10 ** rng.uniform(-0.5, 1)
    model = model_of(f"bf(y ~ 1, nu = {nu})", {"y": y}, "student", sigma=f"exponential({rate})")

    means, log_sigmas = np.linspace(-30, 30, 6000), np.linspace(-4, 3.5, 100)
    sigma = np.exp(log_sigmas)
    rows = sum(stats.t.logpdf((value - means[:, None]) / sigma, nu) - log_sigmas for value in y)
    mass = special.softmax(rows + log_prior(model, "Intercept", means)[:, None] - rate * sigma + log_sigmas)
    return Case(model, {"b_Intercept": margin(mass, 0, means), "sigma": margin(mass, 1, log_sigmas, np.log)})


def curve_case(model: Model, grids: dict[str, np.ndarray]) -> Case:
    """y is normal with covariance σ² I + X S² Xᵀ. `grids` are of the logs of the term's own parameters."""
    term, log_sigmas = model.recipe.terms[1], np.linspace(-5, 2.5, 600)
    logs = np.stack(np.meshgrid(*grids.values(), indexing="ij"), axis=-1)
    values, sigma, y = Named.of(list(grids), np.exp(logs)), np.exp(log_sigmas), model.rows.y
    free = np.full((*logs.shape[:-1], model.rows.x.shape[1] - term.penalised), WIDE)
    log_mass = np.empty((*logs.shape[:-1], len(sigma)))
    scales = np.concatenate([free, term.scales(values)], axis=-1)
    for place in np.ndindex(*logs.shape[:-1]):
        axes, sizes, _ = np.linalg.svd(model.rows.x * scales[place], full_matrices=False)
        along, variances = y @ axes, sizes**2 + sigma[:, None] ** 2
        log_mass[place] = -0.5 * (along**2 / variances + np.log(variances)).sum(axis=1)
        log_mass[place] -= 0.5 * (y @ y - along @ along) / sigma**2 + (len(y) - len(sizes)) * log_sigmas
    log_mass += sum(log_prior(model, name, values[name]) + np.log(values[name]) for name in grids)
    mass = special.softmax(log_mass + log_prior(model, "sigma", sigma) + log_sigmas)
    pairs = enumerate((grids | {"sigma": log_sigmas}).items())
    return Case(model, {name: margin(mass, axis, grid, np.log) for axis, (name, grid) in pairs})


def ripples(rng: np.random.Generator) -> Case:
    """Fast ripples on a line are noise to a straight smooth, and signal to a wiggly one."""
    x = np.linspace(0, 1, size := rng.integers(60, 140))
    y = x + np.cos(rng.uniform(35, 50) * (x - 0.5)) + rng.normal(0, rng.uniform(0.06, 0.1) * np.sqrt(size), size)
    model = model_of("y ~ s(x, k = 20)", {"y": y, "x": x}, Intercept=f"normal(0, {WIDE})", b=f"normal(0, {WIDE})")
    return curve_case(model, {"sds_s(x)": np.linspace(-10, 9, 600)})


def two_lengths(rng: np.random.Generator) -> Case:
    """A short length scale follows the ripples on a slow wave, and a long one leaves them as noise."""
    x = np.sort(rng.random(rng.integers(25, 60)))
    y = rng.uniform(1, 3) * np.sin(4 * x) + 0.5 * np.sin(rng.uniform(20, 35) * x)
    y += rng.normal(0, rng.uniform(0.15, 0.4), len(x))
    model = model_of("y ~ gp(x, k = 40)", {"y": y, "x": x}, Intercept=f"normal(0, {WIDE})")
    return curve_case(model, {"sdgp_gp(x)": np.linspace(-2.5, 5, 90), "lscale_gp(x)": np.linspace(-6, 2, 160)})


KINDS = {kind.__name__: kind for kind in (within_between, studies, zeros, clusters, ripples, two_lengths)}


def judge(case: Case, seed: int) -> tuple[bool, bool, int]:
    """Whether the draws are right, whether the sampler's diagnostics pass them, and the number of modes."""
    draws = fit_model(case.model, Sampler(), seed, threads=2)
    sizes, right = convergence(draws)[["ess_bulk", "ess_tail"]].min(axis=1).clip(upper=4000), True
    for name, cdf in case.exact.items():
        allowed = MOST_Z * np.sqrt(PROBABILITIES * (1 - PROBABILITIES) / sizes[name]) + GRID_ERROR
        right &= (np.abs(cdf(np.quantile(draws.named[name], PROBABILITIES)) - PROBABILITIES) <= allowed).all()
    return bool(right), not faults(draws), len(str(draws.attributes.get("modes", "one")).split())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--tables", type=int, default=75, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    args, missed = parser.parse_args(), 0
    print(
        "| Kind | Tables | With several modes | Right | Diagnostics object | Wrong, and passed |"
        "\n|---|--:|--:|--:|--:|--:|"
    )
    for name in args.kinds:
        counts: Counter[str] = Counter()
        for number in range(args.tables):
            right, passed, modes = judge(KINDS[name](np.random.default_rng([args.seed, number])), number + 1)
            counts.update(several=modes > 1, right=right, objected=not passed, missed=passed and not right)
            if not (right and passed):
                print(f"{name} {number}: {right=}, {passed=}, {modes=}", file=sys.stderr, flush=True)
        cells = " | ".join(str(int(counts[key])) for key in ("several", "right", "objected", "missed"))
        print(f"| {name} | {args.tables} | {cells} |", flush=True)
        missed += counts["missed"]
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
