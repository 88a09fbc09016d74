"""`priorline.fit`: the command of that name, for a data frame."""

import hashlib
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from priorline.cli.trials import RUN
from priorline.design.tables.levels import value_labels
from priorline.errors import UserError
from priorline.notebook.analysis import LoadedAnalysis, load
from priorline.plan.digests import digest
from priorline.plan.paths import CONFIG
from priorline.store.files import write_bytes


def fit(
    frame: pd.DataFrame,
    formula: str,
    family: str = "gaussian",
    *,
    link: str | None = None,
    priors: Mapping[str, str] | None = None,
    questions: Mapping[str, str] | None = None,
    name: str | None = None,
    project: str | Path = ".",
    cores: int | None = None,
) -> LoadedAnalysis:
    """Save the frame under data/, add an analysis to the project's config, run it, and load it.

    Without a `name`, each model has its own, so that none replaces another.
    """
    folder, content = Path(project).expanduser().absolute(), as_parquet(frame)
    table = Path("data", f"frame-{hashlib.sha256(content).hexdigest()[:12]}.parquet")
    words = re.sub(r"[^A-Za-z0-9]+", "_", formula).strip("_")[:30] or "model"
    name = name or f"{words}-{digest([formula, family, link, dict(priors or {}), table.name])[:6]}"
    options = {"family": family, "link": link, "name": name, "cores": cores}
    arguments = [f"--{key}={value}" for key, value in options.items() if value]
    arguments += [f"--prior={key}={prior}" for key, prior in (priors or {}).items()]
    if odd := [key for key in questions or {} if re.search(r"[=<>!()`]|:\s", key)]:
        raise UserError(f'name the question "{odd[0]}" with plain words.')
    arguments += [f"--ask={key} = {text}" for key, text in (questions or {}).items()]
    if fresh := not (folder / table).exists():
        write_bytes(folder / table, content)
    command = [*RUN[:-1], "fit", *arguments, "--", str(table), formula]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        if fresh and not ((folder / CONFIG).exists() and table.name.encode() in (folder / CONFIG).read_bytes()):
            (folder / table).unlink()
        raise UserError((result.stderr + result.stdout).strip())
    print(result.stderr + result.stdout, end="")
    return load(name, project=folder)


def as_parquet(frame: pd.DataFrame) -> bytes:
    """An index that has a name becomes a column."""
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"a pandas DataFrame is needed, not {type(frame).__name__}. For a file, use `priorline fit`.")
    named = [name for name in frame.index.names if name is not None and name not in frame]
    try:
        table = (frame.reset_index(named) if named else frame).rename(columns=str)
        for name, column in table.select_dtypes("category").items():  # Parquet keeps the order of text alone.
            table[name] = column.cat.rename_categories(value_labels(column.cat.categories))
        return table.to_parquet(index=False)
    except (ValueError, pa.ArrowException) as error:
        raise UserError(f"the frame cannot be saved as a table: {error}") from None
