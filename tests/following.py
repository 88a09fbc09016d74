"""A user who makes every edit that the checks advise, word for word."""

import re
from dataclasses import dataclass, field, replace

import yaml

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.plan.schema.prior import parse_prior
from priorline.plan.schema.sampler import DEFAULT_SAMPLER
from priorline.posterior.checks.analysis import check_analysis
from priorline.posterior.checks.check import SEVERITY
from priorline.posterior.loo import cross_validate
from priorline.posterior.summary import summarise
from support import make_fit


@dataclass(frozen=True)
class Analysis:
    formula: str
    family: str = "gaussian"
    link: str | None = None
    sampler: dict = field(default_factory=dict)
    priors: dict = field(default_factory=dict)


def findings(table, analysis):
    """The worst first."""
    family = FAMILIES[analysis.family]
    design = build_design(analysis.formula, table, family, analysis.link)
    model = build_model(design.recipe, design.rows, {key: parse_prior(text) for key, text in analysis.priors.items()})
    fit = make_fit(model, **{"draws": DEFAULT_SAMPLER.draws} | analysis.sampler)
    summary = summarise(fit.draws, 0.9).set_index("parameter")
    checks, _ = check_analysis(fit, summary, cross_validate(fit), table, design.audit, 1, "study")
    return sorted((check for check in checks if check.status != "pass"), key=lambda check: -SEVERITY[check.status])


def edited(analysis, advice):
    """With the first edit that the advice spells out, if any."""
    if (found := re.search(r"`((?:formula|family|link): .*?)`(?: for the|\.)", advice)) and "where id is" not in advice:
        void = re.findall(r"`(.*?)`", "".join(re.findall(r"[Rr]emove (`.*?`) from its `priors`", advice)))
        priors = {key: prior for key, prior in analysis.priors.items() if key not in void}
        also = re.findall(r"Also set `(family: .*?)`", advice)
        return replace(analysis, **yaml.safe_load("\n".join([found[1], *also])), priors=priors)
    if found := re.search(r"`sampler: \{(.*?)\}`", advice):
        settings = {key: float(v) if "." in v else int(v) for key, v in re.findall(r"(\w+): ([\d.]+)", found[1])}
        return replace(analysis, sampler=analysis.sampler | settings)
    if found := re.search(r"Replace `(.*?)` with `(.*?)`", advice):
        return replace(analysis, formula=analysis.formula.replace(found[1], found[2]))
    return None


def follow(table, analysis, most=8):
    """Each analysis on the way, with its findings, until none of them names an edit."""
    seen = []
    while analysis:
        assert analysis not in seen, f"the advice leads back to {analysis}"
        assert len(seen) < most, f"the advice does not end: {seen}"
        seen.append(analysis)
        found = findings(table, analysis)
        yield analysis, found
        analysis = next(filter(None, (edited(analysis, check.advice) for check in found)), None)
