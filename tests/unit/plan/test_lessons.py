import re

import msgspec
import pytest

from priorline.errors import UserError
from priorline.plan.digests import canonical
from priorline.plan.lessons import lesson_figures, lesson_targets
from priorline.plan.loading import convert, load_config, parse_yaml
from priorline.plan.paths import WORKFLOW
from priorline.plan.schema.config import Config

COIN = "kind: discrete, heads: 2, flips: 10"
FLAT = 'priors: "beta(1, 1)"'
SEEN = "data: {heads: 2, flips: 10}"


def lessons(text):
    return convert(parse_yaml(f"lessons:\n  coin: {{{text}}}".encode()), Config).lessons


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("flips: [0]", "`kind` is missing"),
        ("kind: gird", 'Did you mean "grid"?'),
        ("kind: sequential, flips: [0, 2]", '"2" is not a choice'),
        ("kind: sequential, flips: 1011", "give `flips` as a list"),
        ("kind: sequential, flips: [1], chance: 0.5", "give `flips` as a list"),
        ("kind: sequential, flips: 1000001, chance: 0.5", "<= 1000000"),
        ('kind: sequential, flips: [1], prior: "normal(0, 1)"', "Write beta(a, b) or uniform(0, 1)"),
        ('kind: sequential, flips: [1], prior: "uniform(0, 2)"', "Write beta(a, b) or uniform(0, 1)"),
        ('kind: sequential, flips: [1], prior: "beta(1e-9, 1)"', "from 0.001 to 10,000,000"),
        ("kind: discrete, heads: 3, flips: 2, theta: [0.1, 0.5], priors: [[1, 1]]", "2 flips cannot give 3 heads"),
        (f"{COIN}, theta: [0.1, 0.5], priors: [0.5, 0.5]", "prior 1 needs 2 numbers"),
        (f"{COIN}, theta: [0.1, 0.5], priors: [[0.5, 0.6]]", "prior 1 adds up to 1.1"),
        (f"{COIN}, theta: [0.1, 0.5], priors: [[-1, 2]]", ">= 0"),
        (f"{COIN}, theta: [0.1, nan], priors: [[1, 1]]", '"nan" does not fit'),
        (f"{COIN}, theta: [0.5, 0.50], priors: [[1, 1]]", "0.5 is listed twice"),
        (f"{COIN}, theta: [0, 0.5, 1], priors: [[1, 1, 1], [1, 0, 1]]", "prior 2 has no weight"),
        (f"kind: grid, {FLAT}", "Give `priors` with `data` or `likelihoods`"),
        (f'kind: grid, {FLAT}, likelihoods: "beta(0.5, 2)"', "both must be at least 1"),
        (f"kind: grid, {FLAT}, {SEEN}, points: 1000000", "<= 10001"),
        (f"kind: grid, {FLAT}, data: {{flips: 10}}", "give either the `heads`"),
        (f"kind: grid, {FLAT}, data: {[{'heads': n, 'flips': 20} for n in range(13)]}", "13 cases"),
        (f"kind: metropolis, {FLAT}, {SEEN}, proposal_sd: 0", '"0" does not fit'),
        (f"kind: metropolis, {FLAT}, {SEEN}, iteration: 500", 'Did you mean "iterations"?'),
    ],
)
def test_a_faulty_lesson_is_refused_with_its_place_and_cause(text, message):
    with pytest.raises(UserError, match=rf"^lessons\.coin.*{re.escape(message)}"):
        lessons(text)


def test_rounded_thirds_are_a_prior():
    assert lessons(f"{COIN}, theta: [0.1, 0.5, 0.9], priors: [[0.33, 0.33, 0.33]]")["coin"].priors == [[0.33] * 3]


def test_the_default_lessons_reach_a_step_unchanged():
    for lesson in load_config(WORKFLOW / "config" / "config.yaml").lessons.values():
        assert msgspec.json.decode(canonical(lesson), type=type(lesson)) == lesson


def test_targets_depend_on_the_kind():
    assert lesson_targets(lessons(f"kind: grid, {FLAT}, {SEEN}")) == [
        f"results/lessons/coin/{file}" for file in ("grid.csv", "summary.csv", "grid.png")
    ]


def test_each_grid_lesson_says_what_changes():
    lessons = load_config(WORKFLOW / "config/config.yaml").lessons
    changes = {"prior": "The prior changes", "likelihood": "heads in 8 flips change", "sample_size": "from 8 to 98"}
    for name, words in changes.items():
        caption = lesson_figures(lessons[f"effect_of_{name}"])[0].caption
        assert [other for other in changes.values() if other in caption] == [words]
