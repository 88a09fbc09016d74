"""`priorline.load`: an analysis as Python objects."""

import json
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import chdir, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from priorline.cli.trials import RUN, scratch_project
from priorline.errors import UserError, suggest
from priorline.plan.digests import digest
from priorline.plan.figures import drawing, gallery_path
from priorline.plan.loading import convert, load_config
from priorline.plan.paths import CONFIG, RESULTS, VERSIONS
from priorline.plan.project import Plan
from priorline.plan.report import analysis_path
from priorline.plan.schema.config import Config
from priorline.runtime.records import Record
from priorline.store.files import read_csv
from priorline.store.history import Version, find_version
from priorline.store.integrity import whole
from priorline.store.outputs import holds, output_sets
from priorline.store.survey import consistent, recorded

if TYPE_CHECKING:
    from priorline.figures.results import Results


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


@dataclass(frozen=True, repr=False)
class LoadedAnalysis:
    """One fit: `data`, `tables`, `checks` and `figures`. Nothing here samples or writes into the project."""

    version: Version
    project: Path

    def __repr__(self) -> str:
        state = " (outdated)" * bool(self.outdated)
        return f"<analysis {self.version.analysis}, version {self.version.id}{state}: data, tables, checks, figures>"

    @cached_property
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
        """The draws and the sampler's statistics, as `arviz.from_netcdf` gives them."""
        import arviz

        return arviz.from_netcdf(str(self.version.folder / "posterior.nc"))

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

        shown = {
            f"{name}: {view.response}" if view.response and self._results.views[1:] else name: (figure, view)
            for name, figure in FIGURES.items()
            for view in figure.shown(self._results)
        }
        return OnDemand(list(shown), lambda name: shown[name][0].plot(shown[name][1]))

    @cached_property
    def _records(self) -> dict[str, Record]:
        """Of the analysis's files, as far as they agree with each other."""
        with chdir(self.project):
            return consistent(recorded(Path(analysis_path(self.version.analysis, ""))), lambda fingerprint: True)

    @cached_property
    def _current(self) -> dict[str, Path]:
        """The files in results/analyses that are as they were written, provided that the draws there are these."""
        folder = analysis_path(self.version.analysis, "")
        files = {
            Path(file).name: self.project / file
            for file, record in self._records.items()
            if file.startswith(folder) and holds(self.project / file, record.sha256)
        }
        draws = self._records.get(f"{folder}posterior.nc")
        return files if draws and draws.sha256 == self.version.manifest.files["posterior.nc"] else {}

    @cached_property
    def _files(self) -> dict[str, Path]:
        """Never a mixture, since the stored set may hold a table that the config no longer asks for."""
        stored = {path.name: path for folder in output_sets(self.version.folder)[-1:] for path in folder.iterdir()}
        return dict(sorted((self._current or stored).items()))

    @cached_property
    def _plan(self) -> Plan:
        """The version's own model, with the project's present settings for intervals and figures."""
        from msgspec.structs import replace

        config, name = convert(self.version.config, Config), self.version.analysis
        if config.analyses[name].stan:  # The program decides which figures there are, and may have been edited since.
            config = convert(self.version.config_in(Path(self._copy.name, "data")), Config)
        with suppress(UserError, KeyError):  # The config may be gone, or may have dropped the analysis.
            now = load_config(self.project / CONFIG)
            own = replace(config.analyses[name], interval=now.analyses[name].interval)
            if self._current:  # These may name parameters that another version lacks.
                own = replace(own, figures=now.analyses[name].figures)
            config = replace(config, interval=now.interval, figures=now.figures, analyses={name: own})
        return Plan(config)

    @cached_property
    def _copy(self) -> tempfile.TemporaryDirectory:
        """A project with this version alone, for as long as this object lives."""
        scratch = tempfile.TemporaryDirectory(prefix="priorline-")
        scratch_project(self.version, Path(scratch.name), pinned=True)
        return scratch

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory:
        """That project, once it holds what the figures are drawn from."""
        scratch = self._copy
        command = [*RUN, gallery_path(self.version.analysis), "--omit-from", "draw_figures"]
        if (result := subprocess.run(command, cwd=scratch.name, capture_output=True, text=True)).returncode:
            raise UserError(f"the figures of version {self.version.id} cannot be drawn again:\n{result.stderr}")
        return scratch

    @cached_property
    def _results(self) -> "Results":
        from priorline.figures.results import Results

        name = self.version.analysis
        analysis = self._plan.analysis(name)
        sources = (self.project / file for file in self._records if file.startswith(f"results/work/{name}/"))
        drawn = "trace.png" in self._current  # Every analysis has it, and its record leads to all that figures read.
        drawn = drawn and all(path.exists() for path in sources)
        results = (self.project if drawn else Path(self._scratch.name)) / RESULTS
        work = results / "work" / name if analysis.formula else None
        return Results(results / "analyses" / name, work, drawing(self._plan, name))
