"""`priorline.load`: an analysis as Python objects."""

import html
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import chdir, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from priorline.errors import UserError, suggest
from priorline.notebook.stored import StoredFit
from priorline.plan.digests import digest
from priorline.plan.loading import load_config
from priorline.plan.paths import CONFIG, VERSIONS
from priorline.plan.project import Plan
from priorline.plan.schema.questions import Effects
from priorline.store.files import read_csv
from priorline.store.history import find_version
from priorline.store.integrity import whole

if TYPE_CHECKING:
    import xarray as xr

    from priorline.design.tables.dataset import Table


def load(name: str, version: str | None = None, project: str | Path | None = None) -> "LoadedAnalysis":
    """The fit of `name` that is in use, or the stored one whose ID starts with `version`.

    `project` defaults to the nearest folder with results, from the working directory upwards.
    """
    nearest = (folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / VERSIONS).is_dir())
    folder = Path(project).expanduser().absolute() if project else next(nearest, Path.cwd())
    loaded = LoadedAnalysis(whole(find_version(name, version, folder)), folder)
    if version is None and loaded.outdated:
        warnings.warn(
            f'the last fit of "{name}" is outdated: {loaded.outdated}. Use `priorline run`, '
            f'or ask for this fit with version="{loaded.version.id}".',
            stacklevel=2,
        )
    return loaded


class OnDemand(Mapping[str, Any]):
    """Named things that are made when they are asked for."""

    def __init__(self, names: Iterable[str], make: Callable[[str], Any]) -> None:
        self.names, self.make = list(names), make

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f'nothing is called "{name}". {suggest(str(name), self.names)}')
        return self.make(name)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<{', '.join(self.names)}>"


class LoadedAnalysis(StoredFit):
    """One fit: `data`, `tables`, `checks` and `figures`. Nothing here samples or writes into the project."""

    def __repr__(self) -> str:
        state = " (outdated)" * bool(self.outdated)
        return f"<analysis {self.version.analysis}, version {self.version.id}{state}: data, tables, checks, figures>"

    @property
    def outdated(self) -> str | None:
        """Why this is not the fit of the project's config, if it is not."""
        if "posterior.nc" not in self._current:
            return "it is not among the current results"
        name = self.version.analysis
        made = next(record for record in self._records.values() if "/prepare" in record.fingerprint.step)
        with suppress(UserError, KeyError), chdir(self.project):  # Another config or workflow may have made it.
            if digest(Plan(load_config(CONFIG)).model(name)) != made.fingerprint.settings:
                return f"{CONFIG} now asks for another model, or its data have changed"
        return None

    @cached_property
    def data(self) -> Any:
        """The draws, the sampler's statistics and ArviZ's groups for each observation, which are made when read."""
        import arviz

        from priorline.notebook.groups import add_groups

        data = arviz.from_netcdf(str(self.version.folder / "posterior.nc"))
        try:
            add_groups(data, self._fit)
        except UserError as error:
            warnings.warn(f"there are only the draws, since {error}", stacklevel=3)
        return data

    def ask(self, expression: str, **datasets: pd.DataFrame) -> "xr.DataArray":
        """The draws of a question, as under `effects`. Its `.over` names one of these frames, or a dataset."""
        from priorline.notebook.drawing import as_table, asked_draws
        from priorline.posterior.effects.averages import Averages
        from priorline.posterior.fit import Fit

        if not isinstance(fit := self._fit, Fit):
            return asked_draws(expression, fit.draws, None)
        tables = {name: as_table(frame) for name, frame in datasets.items()}
        tables |= self._datasets([name for name in Effects(statements=[expression]).datasets() if name not in tables])
        return asked_draws(expression, fit.draws, Averages(fit, pd.read_parquet(self._work / "table.parquet"), tables))

    def _datasets(self, names: list[str]) -> dict[str, "Table"]:
        """Those of the config that exist, and under "" the fitted one, if it is still what was fitted."""
        from priorline.design.tables.dataset import load_dataset

        if not (self.project / CONFIG).exists() or ((outdated := self.outdated) and not names):
            return {}
        plan, wanted = Plan(load_config(self.project / CONFIG)), {name: name for name in names}
        if not outdated and (own := plan.config.analyses.get(self.version.analysis)):
            wanted[""] = own.data or ""
        known = {key: name for key, name in wanted.items() if name in plan.config.datasets}
        return {
            key: load_dataset(self.project / plan.table(name), plan.config.datasets[name])
            for key, name in known.items()
        }

    def predict(self, frame: pd.DataFrame, response: str | None = None, groups: str = "fitted") -> "xr.Dataset":
        """Draws of the `expected` response, and of one `predicted` observation, for each row."""
        from priorline.notebook.drawing import predicted_draws
        from priorline.posterior.fit import Fit

        if not isinstance(self._fit, Fit):
            raise UserError(
                "predict() needs an analysis with a formula. A program predicts in its generated quantities."
            )
        return predicted_draws(self._fit, frame, response, groups)

    def _repr_html_(self) -> str | None:
        """The report, in a frame of its own so that its style stays there. Without one, Jupyter shows the repr."""
        if not (report := self._files.get("report.html")):
            return None
        page = report.read_text(encoding="utf-8").replace("<head>", '<head><base href="about:srcdoc">', 1)
        frame = (
            f'<iframe sandbox title="Report" style="width: 100%; height: 80vh; border: 0" srcdoc="{html.escape(page)}">'
        )
        return f"<p>{html.escape(repr(self))}</p>{frame}</iframe>"

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each CSV file of the fit by its name, such as "summary"."""
        tables = {
            name.removesuffix(".csv"): read_csv(path) for name, path in self._files.items() if name.endswith(".csv")
        }
        if "summary" not in tables:
            from priorline.engine.programs import estimates
            from priorline.plan.schema.program import PER_ROW
            from priorline.posterior.summary import summarise
            from priorline.store.draws import read_draws

            interval = self._plan.analysis(self.version.analysis).interval or self._plan.config.interval
            tables["summary"] = summarise(
                estimates(read_draws(self.version.folder / "posterior.nc", PER_ROW)), interval
            )
        return tables

    @cached_property
    def checks(self) -> dict[str, Any] | None:
        """The verdict and the findings, if the fit was checked."""
        return json.loads(self._files["checks.json"].read_bytes()) if "checks.json" in self._files else None

    @cached_property
    def figures(self) -> Mapping[str, Any]:
        """Each figure by its name, as a plotnine ggplot. With several responses, most are named as "data: depth"."""
        from priorline.figures.registry import FIGURES

        def shown() -> dict[str, tuple[Any, Any]]:
            results = self._results
            return {
                f"{name}: {view.response}" if view.response and results.views[1:] else name: (figure, view)
                for name, figure in FIGURES.items()
                for view in figure.shown(results)
            }

        def plot(name: str) -> Any:
            figure, view = shown()[name]
            return figure.plot(view)

        return OnDemand(shown(), plot)
