"""Where a loaded fit finds its files: among the current results, with its version, or in a scratch project."""

import subprocess
import tempfile
from contextlib import chdir, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from priorline.cli.trials import RUN, scratch_project
from priorline.errors import UserError
from priorline.plan.figures import drawing, gallery_path
from priorline.plan.loading import convert, load_config
from priorline.plan.paths import CONFIG, RESULTS
from priorline.plan.project import Plan
from priorline.plan.report import analysis_path
from priorline.plan.schema.config import Config
from priorline.runtime.records import Record
from priorline.store.history import Version
from priorline.store.outputs import holds, output_sets
from priorline.store.survey import consistent, recorded

if TYPE_CHECKING:
    from priorline.figures.results import Results
    from priorline.posterior.fit import Fit
    from priorline.posterior.pointwise import ProgramFit


@dataclass(frozen=True, repr=False)
class StoredFit:
    """A later run may replace the current results, so whether they are this fit's is asked at each use."""

    version: Version
    project: Path

    @property
    def _records(self) -> dict[str, Record]:
        """Of the analysis's files, as far as they agree with each other."""
        with chdir(self.project):
            return consistent(recorded(Path(analysis_path(self.version.analysis, ""))), lambda fingerprint: True)

    @property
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

    @property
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
        self._run(gallery_path(self.version.analysis), "--omit-from", "draw_figures")
        return self._copy

    @cached_property
    def _prepared(self) -> Path:
        """The folder with its model, in that project."""
        self._run(analysis_path(self.version.analysis, "posterior.nc"))
        return Path(self._copy.name) / RESULTS / "work" / self.version.analysis

    def _run(self, *arguments: str) -> None:
        result = subprocess.run([*RUN, *arguments], cwd=self._copy.name, capture_output=True, text=True)
        if result.returncode:
            raise UserError(f"the model of version {self.version.id} cannot be made again:\n{result.stderr}")

    @property
    def _work(self) -> Path:
        """The folder with its model and table: the project's own, while that holds this fit's."""
        folder = f"results/work/{self.version.analysis}"
        own = self._records
        names = ["observed.npz"] if self._plan.analysis(self.version.analysis).stan else ["model.npz", "table.parquet"]
        intact = all(
            (file := f"{folder}/{name}") in own and holds(self.project / file, own[file].sha256) for name in names
        )
        return self.project / folder if self._current and intact else self._prepared

    @cached_property
    def _fit(self) -> "Fit | ProgramFit":
        from priorline.posterior.pointwise import load_either

        name = self.version.analysis
        model = self._work / ("observed.npz" if self._plan.analysis(name).stan else "model.npz")
        return load_either(model, self.version.folder / "posterior.nc", self._plan.seed(name))

    @property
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
