"""Every figure of an analysis, by name, and what it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
from plotnine import ggplot, labs, theme

from priorline.errors import UserError
from priorline.figures import (
    answers,
    conditional,
    data,
    densities,
    effects,
    graph,
    imputed,
    influence,
    intervals,
    lines,
    misfit,
    needs,
    nonlinear,
    ordered,
    predictive,
    smooths,
    strata,
    survival,
    trace,
)
from priorline.figures.results import Results
from priorline.figures.saving import Animation, save_animation, save_figure
from priorline.figures.stacking import save_pages, save_stacked
from priorline.figures.theme import DPI, literal


@dataclass(frozen=True)
class Figure:
    draw: Callable[[Results], ggplot | Animation]
    title: str
    caption: str  # What holds for every analysis; the figure itself says what depends on the data.
    need: needs.Need = needs.FORMULA
    joint: bool = False  # It shows all responses in one plot, and not a plot for each.
    each: Callable[[Results], list[Results]] = lambda results: [results]  # Where one response has several plots.

    def shown(self, results: Results) -> list[Results]:
        """The analysis, or those of its responses that have the figure."""
        views = [results] if self.joint else results.views
        return [plot for own in views if self.need.met(own) for plot in self.each(own)]

    def lacks(self, results: Results) -> str:
        """Why the analysis has no such figure, if it has none."""
        reason = f'the figure "{self.title}" does not apply to this analysis: it needs {self.need.what}.'
        return "" if self.shown(results) else reason

    def plot(self, results: Results) -> ggplot:
        """The figure as a ggplot object, for one response. An animation has a panel for each frame."""
        if reason := self.lacks(results):
            raise UserError(reason)
        drawn = self.draw(own := self.shown(results)[0])
        plot = (drawn.still() if isinstance(drawn, Animation) else drawn) + theme(dpi=results.settings.dpi)
        return titled(plot, own.response) if own.whole and own.whole.views[1:] else plot

    def save(self, results: Results, path: Path) -> None:
        views = self.shown(results)
        if views[1:] and path.suffix == ".pdf":
            save_pages(list(map(self.plot, views)), path)
        elif views[1:]:
            save_stacked([partial(self.save, view) for view in views], path)
        elif views and path.suffix == ".gif" and isinstance(animation := self.draw(views[0]), Animation):
            save_animation(animation, path, min(results.settings.dpi, DPI))  # A GIF is for screens.
        else:
            save_figure(self.plot(results), path)


def titled(plot: ggplot, response: str) -> ggplot:
    width, height = plot.theme.getp("figure_size")
    return plot + labs(title=literal(response, 80, 1)) + theme(figure_size=(width, height + 0.25))


def of_effects(
    draw: Callable[[pd.DataFrame, float, float], ggplot], curves: bool = False
) -> Callable[[Results], ggplot]:
    def drawing(results: Results) -> ggplot:
        return draw(results.curves if curves else results.effects, results.settings.width, results.settings.interval)

    return drawing


FIGURES = {
    "data": Figure(data.data, "The data", "The response against each predictor, before any model."),
    "totals": Figure(
        data.totals,
        "Totals by category",
        "The counts added up by category, which shows any that has none.",
        needs.COUNTS,
    ),
    "classical": Figure(
        lines.classical,
        "The classical fit",
        "The line fitted without priors, with its confidence band.",
        needs.CLASSICAL_LINE,
    ),
    "model": Figure(
        graph.model_graph, "The model", "How the priors lead, through the parameters and the likelihood, to the data."
    ),
    "priors": Figure(
        densities.priors,
        "The priors",
        "What the model assumes about each parameter before it sees the data.",
        joint=True,
    ),
    "prior_predictive": Figure(
        predictive.prior_predictive,
        "What the priors predict",
        "Data sets simulated from the priors alone, over the observed one.",
    ),
    "prior_ranges": Figure(
        influence.prior_ranges,
        "The range of the priors",
        "What the priors alone expect, in the response's units. Good priors cover the data with room to spare, "
        "and stop short of the impossible.",
        needs.PRIOR_RANGES,
    ),
    "posteriors": Figure(
        densities.posteriors,
        "The posteriors",
        "Each parameter's posterior density, with its prior behind it.",
        joint=True,
    ),
    "intervals": Figure(
        intervals.intervals,
        "Intervals",
        "Each parameter's credible interval, beside its classical confidence interval where there is one.",
        needs.DRAWS,
        joint=True,
    ),
    "group_effects": Figure(
        intervals.group_effects,
        "Group effects",
        "How far each group lies from the typical one, with credible intervals.",
        needs.GROUPS,
        joint=True,
    ),
    "imputed": Figure(
        imputed.imputed,
        "Imputed values",
        "Where the fit puts the missing or noisy values, among the observed ones.",
        needs.IMPUTED,
    ),
    "questions": Figure(
        answers.questions,
        "Your questions",
        "The answer to each, with its credible interval.",
        needs.of_formula("a question under `effects`", lambda results: not answers.asked(results).empty),
        joint=True,
    ),
    "forest": Figure(
        answers.forest,
        "Forest plot",
        "Each study's own estimate, beside what the fit makes of them together.",
        needs.of_formula("a response with se()", lambda results: answers.standard_errors(results) is not None),
    ),
    "interactions": Figure(
        conditional.conditional,
        "Predictors together",
        "What the fit expects along one predictor, for each value of another, over the data.",
        needs.of_formula("an interaction, or predictors named under `figures: {curves: […]}`", needs.ORDERED.met),
        each=strata.interactions,
    ),
    "group_lines": Figure(
        conditional.conditional,
        "A line for each group",
        "Each group's data and its own fitted line, which the other groups pull towards the typical one.",
        needs.of_formula("a slope that varies by group", needs.ORDERED.met),
        each=strata.group_slopes,
    ),
    "survival": Figure(
        survival.survival,
        "Survival",
        "The share still without the event, in the fit and in the data alone. The dotted line marks the medians.",
        needs.TIMES,
    ),
    "ratios": Figure(
        of_effects(effects.ratios),
        "Effects as ratios",
        "The factor that goes with a change in each predictor. A ratio of 1 means no difference.",
        needs.RATIOS,
    ),
    "marginal_effects": Figure(
        of_effects(effects.marginal_effects),
        "Average effects",
        "The average change that goes with a change in each predictor, in the units of the data.",
        needs.CHANGES,
    ),
    "curves": Figure(
        of_effects(effects.curves, curves=True),
        "The expected response",
        "What the fit expects as one predictor varies. Single observations scatter more widely than these intervals.",
        needs.CURVES,
    ),
    "parameter_curves": Figure(
        of_effects(effects.parameter_curves, curves=True),
        "The other parameters",
        "Each part of the response, or further parameter with a formula, in its own units, as one predictor varies.",
        needs.PARAMETER_CURVES,
    ),
    "smooths": Figure(
        smooths.smooths,
        "Smooth terms",
        "What each curve adds to its linear predictor, around its mean. "
        "The more effective degrees of freedom (edf), the more it bends.",
        needs.of_formula("s() or gp() of one variable", lambda results: bool(smooths.with_axes(results, 1))),
    ),
    "surfaces": Figure(
        smooths.surfaces,
        "Smooth surfaces",
        "What each smooth of two variables adds to its linear predictor.",
        needs.of_formula("s(), t2() or gp() of two variables", lambda results: bool(smooths.with_axes(results, 2))),
    ),
    "shrinkage": Figure(
        smooths.shrinkage,
        "Shrunken coefficients",
        "The prior pulls weak slopes towards zero, and leaves those that the data insist on.",
        needs.of_formula("a horseshoe() or R2D2() prior", lambda results: bool(results.model.specification.shrinkages)),
    ),
    "monotonic": Figure(
        ordered.monotonic,
        "Monotonic effects",
        "How much of each effect comes with each step from one ordered category to the next.",
        needs.STEPS,
    ),
    "variance_shares": Figure(
        of_effects(effects.variance_shares),
        "Shares of variance",
        "How the variation that the predictors leave divides between the groupings and the single rows.",
        needs.SHARES,
    ),
    "fitted_curves": Figure(
        nonlinear.fitted_curves,
        "Fitted curves",
        "The curve of the non-linear formula over the data, in each group.",
        needs.of_formula("a non-linear formula along a number", lambda results: bool(nonlinear.dose_of(results))),
    ),
    "lines": Figure(
        lines.lines,
        "Posterior lines",
        "Lines drawn from the posterior over the data; their spread is the uncertainty of the fit.",
        needs.ORDERED,
    ),
    "posterior_predictive": Figure(
        predictive.posterior_predictive,
        "What the fit predicts",
        "Data sets simulated from the posterior, which should resemble the observed one.",
    ),
    "distribution": Figure(
        misfit.distribution,
        "The response's distribution",
        "In a good fit the data stay within the blue range of the simulations, apart from about 1 value in 20.",
        needs.DISTRIBUTION,
    ),
    "statistics": Figure(
        misfit.statistics,
        "Spread and zeros",
        "In a good fit each dark line falls within its histogram. Far to the right, the data vary more, "
        "or have more zeros, than the family allows.",
        needs.STATISTICS,
    ),
    "calibration": Figure(
        misfit.calibration,
        "Calibration",
        "In a good fit events happen as often as predicted: the points follow the diagonal, "
        "and about 19 in 20 lie within their bars.",
        needs.EVENTS,
    ),
    "loo_pit": Figure(
        misfit.loo_pit,
        "Rows within their predictions (LOO-PIT)",
        "Each row is ranked within what the other rows predict for it. A line that leaves the band shows a misfit. "
        "One that stays inside can still hide a few extreme rows, which the check tests apart.",
        needs.PIT,
    ),
    "autocorrelation": Figure(
        ordered.autocorrelation,
        "Residuals along time",
        "How alike the residuals of nearby times are. In a good fit little of that is left on the right.",
        needs.SERIES,
    ),
    "pareto_k": Figure(
        influence.pareto_k,
        "Influential rows",
        "Rows above the dashed line make the leave-one-out score unreliable, and carry their number in your file. "
        "The check says which of them sway the fit.",
        needs.PARETO_K,
        joint=True,
    ),
    "prior_sensitivity": Figure(
        influence.prior_sensitivity,
        "Sensitivity to the priors",
        "How far each estimate moves when the priors or the data get more weight. "
        "Where the data decide, the orange circle lies left of the dashed line.",
        needs.SENSITIVITY,
        joint=True,
    ),
    "trace": Figure(
        trace.trace,
        "Traces",
        "Each chain's path and density; chains that have converged lie on top of each other.",
        needs.DRAWS,
        joint=True,
    ),
}
