"""The files of each lesson, and what its figures show."""

from dataclasses import dataclass, replace

from priorline.plan.schema.lessons import Discrete, Grid, Lesson, Metropolis, Sequential, beta_shapes


@dataclass(frozen=True)
class LessonFigure:
    """A figure, and the lesson's tables that it is drawn from."""

    name: str
    kind: type
    tables: tuple[str, ...]
    title: str
    caption: str


TABLES = {
    Sequential: ("updating",),
    Discrete: ("probabilities",),
    Grid: ("grid", "summary"),
    Metropolis: ("methods", "cases", "prior_draws", "metropolis_draws", "nuts_draws"),
}
LESSON_FIGURES = {
    figure.name: figure
    for figure in (
        LessonFigure(
            "updating",
            Sequential,
            ("updating",),
            "Sequential updating",
            "The distribution of the chance of heads as the flips come in: each posterior is the next prior. "
            "Heads move it up and tails down, and each flip moves it less than the early ones did.",
        ),
        LessonFigure(
            "probabilities",
            Discrete,
            ("probabilities",),
            "A discrete coin",
            "Prior times likelihood, scaled to add up to 1, is the posterior for each possible coin. "
            "The prior changes from row to row: the surer it is, the less the same flips can overturn it.",
        ),
        LessonFigure(
            "grid",
            Grid,
            ("grid",),
            "Grid approximation",
            "In each row, the prior and the likelihood at evenly spaced values multiply to give the posterior.",
        ),
        LessonFigure(
            "priors",
            Metropolis,
            ("cases", "prior_draws"),
            "Draws from the priors",
            "A histogram of independent draws from each prior, under its exact density. "
            "Notice that enough draws can stand in for a formula.",
        ),
        LessonFigure(
            "posteriors",
            Metropolis,
            ("cases", "metropolis_draws"),
            "Metropolis–Hastings posteriors",
            "A histogram of each chain, with the exact Beta posterior and a line at the observed frequency of heads. "
            "Notice that the histograms match the curves, and how far each prior pulls them from the line.",
        ),
        LessonFigure(
            "traces",
            Metropolis,
            ("metropolis_draws",),
            "The Metropolis–Hastings chains",
            "The first steps of each chain after its warm-up, where a flat stretch is a run of rejected proposals.",
        ),
        LessonFigure(
            "methods",
            Metropolis,
            ("methods",),
            "Four ways to one posterior",
            "The posterior mean and interval from the exact formula, a grid, Metropolis–Hastings and NUTS. "
            "Only the method changes, so the four should agree.",
        ),
    )
}


def lesson_figures(lesson: Lesson) -> list[LessonFigure]:
    figures = [figure for figure in LESSON_FIGURES.values() if isinstance(lesson, figure.kind)]
    if isinstance(lesson, Grid):
        return [replace(figure, caption=f"{figure.caption} {grid_moral(lesson)}") for figure in figures]
    return figures


def grid_moral(lesson: Grid) -> str:
    """What changes from row to row, and what to notice."""
    sizes = [data.flips for data in lesson.data] + [sum(beta_shapes(shape)) - 2 for shape in lesson.likelihoods]
    sentences = []
    if lesson.priors[1:]:
        sentences.append("The prior changes: the narrower it is, the further it pulls the posterior from the data.")
    if len(set(sizes)) > 1:
        sentences.append(
            f"The number of flips changes, from {min(sizes):,.10g} to {max(sizes):,.10g}: "
            "more flips narrow the likelihood, and the posterior follows it and leaves the prior."
        )
    elif sizes[1:]:
        sentences.append(
            f"The heads in {sizes[0]:,.10g} flips change: the posterior moves with them, "
            "but only part of the way from the prior."
        )
    return " ".join(sentences) or "Notice that the posterior lies between the two, nearer to the narrower."


def lesson_tables(name: str, lesson: Lesson) -> list[str]:
    return [lesson_path(name, table, "csv") for table in TABLES[type(lesson)]]


def lesson_targets(lessons: dict[str, Lesson]) -> list[str]:
    """What a full run makes: every table, and every figure as PNG."""
    return [
        path
        for name, lesson in lessons.items()
        for path in lesson_tables(name, lesson)
        + [lesson_path(name, figure.name, "png") for figure in lesson_figures(lesson)]
    ]


def lesson_path(lesson: str, file: str, suffix: str) -> str:
    return f"results/lessons/{lesson}/{file}.{suffix}"
