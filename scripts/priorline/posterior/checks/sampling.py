"""Whether the sampler explored the whole posterior. These need only draws, and no model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from priorline.design.rows import Floats
from priorline.engine.diagnostics import MAX_DIVERGENT_SHARE, MAX_RHAT, MIN_ESS, convergence
from priorline.errors import listing
from priorline.posterior.checks.check import NO_EDIT, Check, Status, centred, counted, setting
from priorline.store.draws import Draws

HOPELESS_RHAT, HOPELESS_ESS = 1.05, 100
MANY_DIVERGENCES, MANY_CAPPED = 0.01, 0.01  # Shares of the draws.
MOST_DRAWS, DEEPEST = 10_000, 14  # More than these are never advised.
MIN_BFMI = 0.3
SECOND_MODE = 0.01  # The share from which a mean, an sd and the end of an interval mislead.


def read_diagnostics(summary: Path) -> pd.DataFrame:
    """From summary.csv, so that they are computed once."""
    return pd.read_csv(summary, index_col="parameter")


def sampling_checks(draws: Draws, summary: pd.DataFrame, analysis: str) -> list[Check]:
    """`summary` is indexed by parameter, and has rhat, ess_bulk and ess_tail."""
    if draws.attributes.get("adaptation") == "none":
        message = "The program has no parameters, so its draws are independent and nothing has to converge."
        return [Check("convergence", "pass", "largest R-hat", float(summary["rhat"].max()), message)]
    checks = [with_modes(check_convergence(draws, with_unlisted(summary, draws), analysis), draws, analysis)]
    wanted = {"diverging": check_divergences, "tree_depth": check_tree_depth, "energy": check_energy}
    return checks + [check(draws, analysis) for name, check in wanted.items() if name in draws.statistics]


def with_unlisted(summary: pd.DataFrame, draws: Draws) -> pd.DataFrame:
    """Also the diagnostics of what summary.csv leaves out, such as a smooth's coefficients."""
    unlisted = {name: variable for name, variable in draws.variables.items() if not variable.listed}
    return pd.concat([summary, convergence(Draws(unlisted))]) if unlisted else summary


def with_modes(check: Check, draws: Draws, analysis: str) -> Check:
    """Chains can agree on a posterior that no one estimate describes."""
    if "modes" not in draws.attributes:
        return check
    shares = sorted(
        (float(share.strip(" %")) / 100 for share in str(draws.attributes["modes"]).split(",")), reverse=True
    )
    named = [f"{100 * share:.3g}%" if share >= 0.001 else "under 0.1%" for share in shares]
    modes = f"The posterior has {len(shares)} modes, which hold {', '.join(named[:-1])} and {named[-1]} of the draws"
    choose = f'Narrower `priors` for "{analysis}" can rule out an answer that you know to be wrong.'
    if int(draws.attributes.get("unweighed_modes", 0)):
        message = f"{modes}, but the chains moved between them too seldom to weigh them. Do not use these estimates."
        advice = f"{check.advice or NO_EDIT} {choose}"
        return replace(
            check, status="fail", message=message, advice=advice, brief="the posterior's modes are unweighed"
        )
    if shares[1] < SECOND_MODE:
        return replace(
            check, message=f"{check.message} {modes}. The lesser can stretch a mean and an sd, so prefer the median."
        )
    message = f"{modes}: the data allow several answers, and a mean and an sd describe them badly. {check.message}"
    if check.status != "pass":
        return replace(check, message=message)
    advice = f"{NO_EDIT} Report each answer, from the figures of the posterior. {choose}"
    return replace(check, status="warn", message=message, advice=advice, brief="the posterior has several modes")


def advise_centring(checks: list[Check], slopes: dict[str, Floats], analysis: str) -> list[Check]:
    """The sampler's findings, where a slope varies by group in a column that lies far from zero.

    The groups' intercepts are then far outside the data, and all but decided by their slopes. No setting mends that.
    """
    edits = [f"`{name}` with `{edit}`" for name, values in slopes.items() if (edit := centred(name, values))]
    advice = (
        f'Replace {" and ".join(edits)} throughout the formula of "{analysis}". Centred so, the intercepts, and any '
        "terms that it interacts with, describe the middle of the data and not a far-off zero."
    )
    return [replace(check, advice=advice) if edits and check.status != "pass" else check for check in checks]


def convergence_status(summary: pd.DataFrame) -> Status:
    """Constants have no diagnostics, and do not count."""
    rhat, ess = summary["rhat"].max(), summary[["ess_bulk", "ess_tail"]].min(axis=None)
    if not (rhat <= HOPELESS_RHAT and ess >= HOPELESS_ESS):
        return "fail"
    return "warn" if rhat > MAX_RHAT or ess < MIN_ESS else "pass"


def check_convergence(draws: Draws, summary: pd.DataFrame, analysis: str) -> Check:
    rhat, ess = summary["rhat"], summary[["ess_bulk", "ess_tail"]].min(axis=1)
    status, number = convergence_status(summary), ("largest R-hat", float(rhat.max()))
    chains, count = next(iter(draws.variables.values())).values.shape[:2]
    if status == "pass":
        agreeing = "The chains" if chains > 1 else "The two halves of the only chain"
        message = f"{agreeing} agree: R-hat is at most {rhat.max():.3f}, and the effective sample size "
        message += f"at least {ess.min():,.0f}."
        return Check("convergence", status, *number, message)
    faults = []
    if len(apart := rhat[rhat > MAX_RHAT].sort_values(ascending=False, kind="stable")):
        faults.append(f"R-hat is up to {apart.max():.3f} for {listing(apart.index, 3)} (the limit is {MAX_RHAT})")
    if len(few := ess[ess < MIN_ESS].sort_values(kind="stable")):
        faults.append(
            f"the effective sample size is down to {few.min():.0f} for {listing(few.index, 3)} ({MIN_ESS} are needed)"
        )
    brief = "the chains have not converged" if status == "fail" else "the chains need more draws"
    result = "Do not use these estimates." if status == "fail" else "The ends of the intervals are imprecise."
    message = f"T{brief[1:]}: {', and '.join(faults) or 'they never moved'}. {result}"
    more = max(1000, count * (4 if status == "fail" else 2))
    edit = "chains: 4, " * (chains < 4) + f"draws: {more}"
    advice = f"Set {setting(f'sampler: {{{edit}}}', analysis)}."
    if status == "fail":
        advice += (
            " If the chains still disagree, the data allow several answers: tighten the priors or simplify the model."
        )
    if more > MOST_DRAWS:
        advice = f"{NO_EDIT} So many draws should have been enough: the model asks more than the data can tell."
    return Check("convergence", status, *number, message, advice, brief)


def check_divergences(draws: Draws, analysis: str) -> Check:
    diverging = draws.statistics["diverging"]
    count, share = int(diverging.sum()), diverging.mean()
    number, message = ("divergent draws", float(count)), f"{count:,} of {diverging.size:,} draws diverged"
    if share <= MAX_DIVERGENT_SHARE:
        return Check("divergences", "pass", *number, f"{message}, too few to matter." if count else "No draw diverged.")
    target = float(draws.attributes.get("adapt_delta", 0.8))
    advice = (
        f"{NO_EDIT} The data say too little about some spread. Give it a prior from what you know, "
        "simplify the model, or reparameterise a program of your own."
    )
    if target < 0.99:
        advice = f"Set {setting('sampler: {adapt_delta: 0.99}', analysis)}."
    status: Status = "fail" if share > MANY_DIVERGENCES else "warn"
    explained = f"{message}, so the sampler may have missed part of the posterior."
    return Check("divergences", status, *number, explained, advice, message)


def check_tree_depth(draws: Draws, analysis: str) -> Check:
    depth, cap = draws.statistics["tree_depth"], draws.attributes.get("max_treedepth")
    capped = 0 if cap is None else int((depth >= int(cap)).sum())
    number = "draws at the largest tree depth", float(capped)
    if cap is None or capped <= MANY_CAPPED * depth.size:
        return Check(
            "tree_depth", "pass", *number, f"The sampler had room: its trees were up to {depth.max():.0f} deep."
        )
    brief = f"{counted(capped, 'draw')} stopped at the tree depth limit"
    message = f"{brief} of {cap}. That slows the sampler, but does not bias it."
    advice = f"Set {setting(f'sampler: {{max_treedepth: {max(int(cap) + 2, 10)}}}', analysis)}."
    if int(cap) >= DEEPEST:
        advice = f"{NO_EDIT} If the chains have converged, the estimates stand."
    return Check("tree_depth", "warn", *number, message, advice, brief)


def check_energy(draws: Draws, analysis: str) -> Check:
    energy = draws.statistics["energy"]
    # Thinned draws lie further apart than one iteration's step, which is what E-BFMI measures.
    steps = draws.statistics.get("energy_change", np.diff(energy))
    bfmi = float(((steps**2).mean(axis=1) / np.maximum(energy.var(axis=1, ddof=1), 1e-300)).min())
    number = "smallest E-BFMI", bfmi
    if bfmi >= MIN_BFMI:
        return Check("energy", "pass", *number, f"Every chain reached the tails: E-BFMI is at least {bfmi:.2f}.")
    brief = "the sampler struggles to reach the tails"
    message = f"T{brief[1:]}: E-BFMI is {bfmi:.2f}, and {MIN_BFMI} is needed."
    advice = (
        f'Give the spreads of "{analysis}" lighter-tailed priors, as in `sd: normal(0, SCALE)`, '
        "where SCALE is a large but plausible spread in the units of your data."
    )
    return Check("energy", "warn", *number, message, advice, brief)
