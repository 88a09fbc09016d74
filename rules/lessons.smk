from priorline.plan.digests import stan_digest
from priorline.plan.lessons import LESSON_FIGURES, lesson_path
from priorline.plan.paths import STAN
from priorline.plan.schema.lessons import Discrete, Grid, Metropolis, Sequential
from priorline.plan.schema.sampler import DEFAULT_SAMPLER
from priorline.plan.toolchain import chosen_toolchain


def lessons_of(kind):
    return one_of([name for name, lesson in plan.config.lessons.items() if isinstance(lesson, kind)])


def lesson_settings(w):
    return {"lesson": plan.config.lessons[w.lesson], "seed": plan.seed(w.lesson), "interval": plan.config.interval}


def nuts_settings(w):
    """Only what Stan sees, so that tuning the Metropolis chain does not sample again."""
    lesson = plan.config.lessons[w.lesson]
    return {
        "priors": lesson.priors,
        "data": lesson.data,
        "sampler": plan.config.sampler.over(DEFAULT_SAMPLER),
        "seed": plan.seed(w.lesson),
        "sources": stan_digest(STAN / "examples" / "coin.stan"),
        "toolchain": chosen_toolchain(),
    }


def lesson_figure_settings(w):
    return {
        "most_panels": getattr(plan.config.lessons[w.lesson], "panels", 0),
        "interval": plan.config.interval,
        "dpi": plan.config.figures.dpi,
    }


rule update_sequentially:
    """The Beta distribution after each flip."""
    output:
        updating="results/lessons/{lesson}/updating.csv",
    log:
        "results/logs/lessons/{lesson}/update_sequentially.log",
    wildcard_constraints:
        lesson=lessons_of(Sequential),
    params:
        step=step("lessons/sequential", lesson_settings),
    shell:
        "{params.step} --updating {output.updating:q} --log {log:q}"


rule weigh_values:
    """Bayes' rule on a few values of θ."""
    output:
        probabilities="results/lessons/{lesson}/probabilities.csv",
    log:
        "results/logs/lessons/{lesson}/weigh_values.log",
    wildcard_constraints:
        lesson=lessons_of(Discrete),
    params:
        step=step("lessons/discrete", lambda w: {"lesson": plan.config.lessons[w.lesson]}),
    shell:
        "{params.step} --probabilities {output.probabilities:q} --log {log:q}"


rule approximate_on_grid:
    """Bayes' rule on evenly spaced values of θ, and how near it comes to the exact answer."""
    output:
        grid="results/lessons/{lesson}/grid.csv",
        summary="results/lessons/{lesson}/summary.csv",
    log:
        "results/logs/lessons/{lesson}/approximate_on_grid.log",
    wildcard_constraints:
        lesson=lessons_of(Grid),
    params:
        step=step("lessons/grid", lesson_settings),
    shell:
        "{params.step} --grid {output.grid:q} --summary {output.summary:q} --log {log:q}"


rule sample_coin_by_hand:
    """Draws from the priors, and from the posteriors by Metropolis–Hastings. It needs no Stan."""
    output:
        cases="results/lessons/{lesson}/cases.csv",
        prior_draws="results/lessons/{lesson}/prior_draws.csv",
        draws="results/lessons/{lesson}/metropolis_draws.csv",
    log:
        "results/logs/lessons/{lesson}/sample_coin_by_hand.log",
    wildcard_constraints:
        lesson=lessons_of(Metropolis),
    params:
        step=step(
            "lessons/metropolis", lambda w: {"lesson": plan.config.lessons[w.lesson], "seed": plan.seed(w.lesson)}
        ),
    shell:
        "{params.step} --cases {output.cases:q} --prior-draws {output.prior_draws:q}"
        " --draws {output.draws:q} --log {log:q}"


rule sample_coin_with_stan:
    """The same posteriors by NUTS, from stan/examples/coin.stan."""
    output:
        draws="results/lessons/{lesson}/nuts_draws.csv",
    log:
        "results/logs/lessons/{lesson}/sample_coin_with_stan.log",
    wildcard_constraints:
        lesson=lessons_of(Metropolis),
    params:
        step=step("lessons/nuts", nuts_settings),
    shell:
        "{params.step} --draws {output.draws:q} --log {log:q}"


rule compare_methods:
    """The exact posterior beside a grid, Metropolis–Hastings and NUTS."""
    input:
        metropolis=rules.sample_coin_by_hand.output.draws,
        nuts=rules.sample_coin_with_stan.output.draws,
    output:
        methods="results/lessons/{lesson}/methods.csv",
    log:
        "results/logs/lessons/{lesson}/compare_methods.log",
    wildcard_constraints:
        lesson=lessons_of(Metropolis),
    params:
        step=step("lessons/methods", lesson_settings),
    shell:
        "{params.step} --metropolis {input.metropolis:q} --nuts {input.nuts:q} --methods {output.methods:q}"
        " --log {log:q}"


rule draw_lesson:
    """One figure of a lesson, as PNG, SVG or PDF."""
    input:
        tables=lambda w: [lesson_path(w.lesson, table, "csv") for table in LESSON_FIGURES[w.picture].tables],
    output:
        figure="results/lessons/{lesson}/{picture}.{suffix}",
    log:
        "results/logs/lessons/{lesson}/{picture}.{suffix}.log",
    wildcard_constraints:
        picture=one_of(LESSON_FIGURES),
        suffix="png|svg|pdf",
    params:
        step=step("lessons/figure", lesson_figure_settings),
    shell:
        "{params.step} --tables {input.tables:q} --figure {output.figure:q} --log {log:q}"
