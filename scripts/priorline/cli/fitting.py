"""`priorline fit`: from a file to a summary and a verdict."""

import copy
import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from priorline.cli.editing import Plain, read_config, rewritten
from priorline.cli.printing import one_line, print_result
from priorline.cli.trials import keep_config, try_config
from priorline.errors import UserError
from priorline.plan.loading import convert
from priorline.plan.project import Plan
from priorline.plan.schema.config import Config
from priorline.plan.schema.questions import Effects
from priorline.store.changes import flattened

if TYPE_CHECKING:
    from priorline.design.model import Model

REPLACED = ("family", "link", "priors", "version")
PACKED = (".gz", ".bz2", ".xz", ".zip")


def fit(
    table: Path,
    formula: str,
    family: str,
    link: str | None,
    priors: list[str],
    name: str | None,
    configfile: Path,
    cores: str,
    questions: Sequence[str] = (),
) -> int:
    original, current = read_config(configfile)
    given = {"formula": formula, "family": family, "link": link, "priors": parse_priors(priors)}
    name, wanted = with_analysis(current, name, table.expanduser(), {key: v for key, v in given.items() if v})
    if asked := parse_questions(questions):
        effects = wanted["analyses"][name].get("effects") or {}
        wanted["analyses"][name]["effects"] = effects | {"questions": (effects.get("questions") or {}) | asked}
    plan = Plan(convert(wanted, Config))
    # Meet any mistake before the config is touched, and before minutes go into installing Stan.
    prepared(plan, name, asked)
    changed = rewritten(original, wanted)
    earlier = (current.get("analyses") or {}).get(name, {})
    if changed != original and (lost := replaced(earlier, wanted["analyses"][name])):
        print(f'This replaces, in the analysis "{name}":', *lost, sep="\n  ")
        keep_config(configfile, original, "fit")
    if not try_config(configfile, original, changed, name, "report.html", cores):
        return 1
    return int(print_result(plan, name) == "fail" and plan.config.strict)


def replaced(old: Plain, new: Plain) -> list[str]:
    """A line for each setting that someone typed, and that does not stay as it is."""
    before, after = flattened(old), flattened(new)
    return [
        one_line(f"{key}: {value} → {after.get(key, '(not set)')}")
        for key, value in before.items()
        if after.get(key) != value
    ]


def parse_priors(words: list[str]) -> dict[str, str]:
    priors: dict[str, str] = {}
    for word in words:
        # From the right, as a parameter may be called `b_I(x == 1)TRUE`.
        key, sign, prior = (part.strip() for part in word.rpartition("="))
        if not (key and sign and prior):
            raise UserError(f'--prior {word}: write KEY=PRIOR in quotes, such as --prior "b=normal(0, 1)".')
        if priors.setdefault(key, prior) != prior:
            raise UserError(f'--prior gives "{key}" twice. Keep one of them.')
    return priors


def parse_questions(words: Sequence[str]) -> dict[str, str]:
    """Each is `NAME = EXPRESSION` or `NAME: EXPRESSION`, or else is its own name."""
    questions: dict[str, str] = {}
    for word in map(str.strip, words):
        named = re.fullmatch(r"([^=<>!()`]+?)\s*(?:=(?!=)|:\s)\s*(.*[^\d\s.+-].*)", word, re.DOTALL)
        name, text = named.groups() if named else (word, word)
        if questions.setdefault(name, text) != text:
            raise UserError(f'--ask gives "{name}" twice. Keep one of them.')
    return questions


def with_analysis(current: Plain, name: str | None, table: Path, model: Plain) -> tuple[str, Plain]:
    """The analysis's name, and the config with it. An analysis of that name keeps the settings that `fit` lacks."""
    config = copy.deepcopy(current)
    datasets, analyses = (dict(config.get(section) or {}) for section in ("datasets", "analyses"))
    chosen = name or table_name(table)
    own = analyses.get(chosen, {})
    if own.get("stan"):
        raise UserError(f'the analysis "{chosen}" is a Stan program. Choose another --name.')
    reading = [key for key, dataset in datasets.items() if is_file(dataset.get("path"), table)]
    if own and not name and own["data"] not in reading and not own.get("version"):
        raise UserError(
            f'the analysis "{chosen}" fits another table. Give --name {chosen} to replace it, or a new name.'
        )
    # Another analysis's filter or levels would quietly change this one.
    suitable = [key for key in reading if key == own.get("data")] or [k for k in reading if len(datasets[k]) == 1]
    data = suitable[0] if suitable else unused(table_name(table), datasets)
    if not suitable:
        inside = Path(os.path.abspath(table)).is_relative_to(Path.cwd())  # noqa: PTH100 (A link stays a link.)
        datasets[data] = {"path": os.path.relpath(table) if inside else str(table)}
    kept = {key: value for key, value in own.items() if key not in REPLACED}
    analyses[chosen] = kept | {"data": data} | model
    return chosen, config | {"datasets": datasets, "analyses": analyses}


def is_file(path: str | None, table: Path) -> bool:
    return path is not None and Path(path).expanduser().resolve() == table.resolve()


def table_name(table: Path) -> str:
    stem = Path(table.stem).stem if table.suffix.lower() in PACKED else table.stem
    return re.sub(r"[^\w.-]+", "_", stem).strip("_.-")[:60] or "table"


def unused(name: str, taken: Plain) -> str:
    return next(found for number in count(1) if (found := name + f"_{number}" * (number > 1)) not in taken)


def prepared(plan: Plan, name: str, questions: dict[str, str] | None = None) -> "Model":
    from priorline.design.families import FAMILIES
    from priorline.design.matrix import build_design
    from priorline.design.model import build_model
    from priorline.design.tables.dataset import load_dataset

    analysis = plan.analysis(name)
    assert analysis.data and analysis.formula
    table = load_dataset(Path(plan.table(analysis.data)), plan.config.datasets[analysis.data])
    matrices = {key: Path(path).expanduser() for key, path in analysis.matrices.items()}
    design = build_design(analysis.formula, table, FAMILIES[analysis.family], analysis.link, analysis.priors, matrices)
    model = build_model(design.recipe, design.rows, analysis.priors)
    if questions:
        from priorline.posterior.effects.questions import check_questions

        asked = Effects(questions)
        tables = {own: load_dataset(Path(plan.table(own)), plan.config.datasets[own]) for own in asked.datasets()}
        check_questions(asked, model, design.frame, tables | {"": table})
    return model
