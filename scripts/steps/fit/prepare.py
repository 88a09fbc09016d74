"""Table and formula → model."""

from pathlib import Path

from priorline.design.audit import announce_censoring, announce_dropped
from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import load_dataset
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.prior import Prior
from priorline.runtime.step import run, terminal
from priorline.store.files import atomic, write_json


def main(
    model: Path,
    table: Path,
    audit: Path,
    extract: Path,
    path: Path,
    dataset: Dataset,
    formula: str,
    family: str,
    link: str | None,
    priors: dict[str, Prior],
    matrices: dict[str, tuple[str, Path, str | None]],
) -> None:
    source = load_dataset(path, dataset).watched()
    design = build_design(
        formula, source, FAMILIES[family], link, priors, {name: file for name, (_, file, _) in matrices.items()}
    )
    if dropped := announce_dropped(design.audit):
        terminal.warning("%s", dropped)
    if censored := announce_censoring(design.audit):
        terminal.info("%s", censored)
    build_model(design.recipe, design.rows, priors).save(model)
    with atomic(table) as temporary:
        factors = list(design.frame.select_dtypes("category"))  # Only a dictionary keeps their order of levels.
        design.frame.to_parquet(temporary, compression=None, use_dictionary=factors, write_statistics=False)
    source.save_extract(extract, design.frame.columns)
    write_json(audit, design.audit)


if __name__ == "__main__":
    run(main)
