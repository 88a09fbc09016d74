"""One comparison of analyses."""

from pathlib import Path

from priorline.design.model import load_model
from priorline.plan.schema.kfold import KFold
from priorline.plan.schema.program import PER_ROW
from priorline.posterior.checks.sampling import read_diagnostics, sampling_checks
from priorline.posterior.comparable import check_comparable
from priorline.posterior.comparison import Member, compare, conclude
from priorline.posterior.kfold import load_scores
from priorline.posterior.loo import load_loo
from priorline.posterior.observed import load_observed
from priorline.runtime.step import run, terminal
from priorline.store.draws import read_draws
from priorline.store.files import write_csv, write_json


def converged(name: str, posterior: Path, summary: Path) -> bool:
    checks = sampling_checks(read_draws(posterior, without=PER_ROW), read_diagnostics(summary), name)
    return all(check.status != "fail" for check in checks if check.name == "convergence")


def main(
    models: list[Path],
    posteriors: list[Path],
    summaries: list[Path],
    pointwise: list[Path],
    scores: list[Path],
    table: Path,
    conclusion: Path,
    analyses: list[str],
    kfold: KFold | None,
) -> None:
    """`scores` holds every fold of the first analysis, then those of the next."""
    fitted = [load_model(path) if path.stem == "model" else load_observed(path) for path in models]
    check_comparable(dict(zip(analyses, fitted, strict=True)))
    members = [
        Member(
            name,
            load_loo(pointwise[i]),
            converged(name, posteriors[i], summaries[i]),
            load_scores(scores[i * kfold.folds : (i + 1) * kfold.folds]) if kfold else None,
            refittable=models[i].stem == "model",
        )
        for i, name in enumerate(analyses)
    ]
    ranking = compare(members)
    words = conclude(ranking, members, kfold)
    write_csv(table, ranking)
    write_json(conclusion, words)
    terminal.info("%s", " ".join([words.conclusion, *words.cautions]))


if __name__ == "__main__":
    run(main)
