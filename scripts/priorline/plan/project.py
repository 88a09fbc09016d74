"""What the Snakefile asks of the config: names and settings."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from msgspec import structs

from priorline.plan.digests import digest, file_digest, stan_digest
from priorline.plan.paths import PROGRAM, public_address, public_path
from priorline.plan.programs import program_name, program_path, readable_sources, stored_layout
from priorline.plan.schema.config import Analysis, Config
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.sampler import DEFAULT_SAMPLER
from priorline.plan.toolchain import chosen_toolchain

MODEL_KEYS = ("formula", "family", "link", "priors")


@dataclass(frozen=True)
class Plan:
    """A project's config, with the defaults of its top level passed down to each analysis."""

    config: Config
    embedded: bool = False  # A module of another workflow, whose rules may make the tables.

    def analysis(self, name: str) -> Analysis:
        own = self.config.analyses[name]
        return structs.replace(
            own,
            interval=own.interval or self.config.interval,
            sampler=own.sampler.over(self.config.sampler).over(DEFAULT_SAMPLER),
            figures=own.figures or self.config.figures,
        )

    def having(self, key: str) -> list[str]:
        """The analyses that set this key, such as `formula` or `stan`."""
        return [name for name, analysis in self.config.analyses.items() if getattr(analysis, key) is not None]

    @cached_property
    def programs(self) -> dict[str, Path]:
        """The user's own Stan programs, by their folders' names."""
        return {program_name(own): program_path(own) for own in map(self.analysis, self.having("stan"))}

    def seed(self, name: str) -> int:
        """Each analysis or lesson has its own seed, so that adding one changes no other."""
        return int(digest([self.given_seed(name), name]), 16) % 2**31

    def given_seed(self, name: str) -> int:
        """The `seed` of the config that applies to this name."""
        own = self.config.analyses.get(name)
        return self.config.seed if own is None or own.seed is None else own.seed

    def table(self, dataset: str) -> str:
        """The file behind a dataset: the user's own, or the download."""
        spec = self.config.datasets[dataset]
        if spec.path:
            return str(Path(spec.path).expanduser())
        suffix = "".join(PurePosixPath(urlsplit(spec.url or "").path).suffixes[-2:])
        return f"results/downloads/{(spec.sha256 or '').lower()}{suffix}"

    def table_input(self, dataset: str) -> list[str]:
        """A rule's input for a dataset. The user's own file is followed by its content instead, so that touching it
        reruns nothing, and its absence stops only the analyses that read it.
        """
        return [self.table(dataset)] if self.config.datasets[dataset].url or self.embedded else []

    def source(self, dataset: str) -> dict[str, object]:
        """A dataset as settings for a step."""
        spec, path = self.config.datasets[dataset], self.table(dataset)
        return {"path": path, "dataset": spec, "content": spec.sha256.lower() if spec.sha256 else content(path)}

    def download(self, file: str) -> dict[str, object]:
        spec = {Path(self.table(name)).name: spec for name, spec in self.config.datasets.items() if spec.url}[file]
        return {"url": spec.url, "sha256": spec.sha256}

    def model(self, name: str) -> dict[str, object]:
        """The settings of `prepare`."""
        analysis = self.analysis(name)
        if analysis.stan is not None:
            settings = {"given": analysis.given, "observed": analysis.observed, "files": self.files(name)}
            return settings | (self.source(analysis.data) if analysis.data else {})
        assert analysis.data
        own = {key: getattr(analysis, key) for key in MODEL_KEYS}
        return self.source(analysis.data) | own | {"matrices": self.matrices(name)}

    def matrices(self, name: str) -> dict[str, tuple[str, str, object]]:
        """For each: its name in a stored version, which has folders only if it needs them, its path and its hash."""
        analysis = self.analysis(name)
        paths = {key: Path(path).expanduser() for key, path in analysis.matrices.items()}
        taken = Counter(path.name for path in {*paths.values(), Path(self.table(analysis.data or ""))})
        return {
            key: (
                path.name if taken[path.name] == 1 else f"{path.resolve().parent.name}/{path.name}",
                str(path),
                content(str(path)),
            )
            for key, path in paths.items()
        }

    def program(self) -> dict[str, object]:
        """The settings of `compile`."""
        return {"sources": model_sources(), "toolchain": chosen_toolchain()}

    def own_program(self, program: str) -> dict[str, object]:
        """The settings of `describe_program`, and of `compile` for it."""
        path = self.programs[program]
        sources = {name: content(str(file)) for name, file in readable_sources(path).items()}
        return {"program": str(path), "sources": sources, "toolchain": chosen_toolchain()}

    def files(self, name: str) -> list[tuple[str, str, object]]:
        """A program, its includes and its data: each one's name in a stored version, its path and its hash."""
        analysis = self.analysis(name)
        files = stored_layout(program_path(analysis))
        if analysis.stan_data:
            files[Path(analysis.stan_data).name] = Path(analysis.stan_data).expanduser()
        found: list[tuple[str, str, object]] = [(key, str(file), content(str(file))) for key, file in files.items()]
        if analysis.data:
            path = self.table(analysis.data)
            found.append((Path(path).name, path, self.source(analysis.data)["content"]))
        return found

    def program_input(self, name: str) -> list[str]:
        """The input of `sample` that stands for its program. A pinned fit needs none, nor a toolchain."""
        analysis = self.analysis(name)
        receipt = "model" if analysis.formula else f"{program_name(analysis)}/compiled"
        return [] if analysis.version else [f"results/work/_programs/{receipt}.json"]

    def sampling(self, name: str) -> dict[str, object]:
        """The settings of `sample`. `config` is stored with the fit, and would make it again on its own."""
        analysis = self.analysis(name)
        asked = {key: getattr(analysis, key) for key in MODEL_KEYS} if analysis.formula else analysis.program_keys()
        own = asked | {"data": analysis.data, "sampler": analysis.sampler}
        own["priors"] = {key: prior.spelt() for key, prior in analysis.priors.items()}
        for key, folder in (("stan", "stan"), ("stan_data", "data")):
            if isinstance(path := own.get(key), str):
                stored = (stored for stored, file, _ in self.files(name) if Path(file) == Path(path).expanduser())
                own[key] = public_path(path, f"{folder}/{next(stored, Path(path).name)}")
        if analysis.matrices:
            stored_as = {key: f"data/{stored}" for key, (stored, *_) in self.matrices(name).items()}
            own["matrices"] = {key: public_path(path, stored_as[key]) for key, path in analysis.matrices.items()}
        config = {
            "seed": self.given_seed(name),
            "datasets": {analysis.data: public_dataset(self.config.datasets[analysis.data])} if analysis.data else {},
            "analyses": {name: own},
        }
        settings = {"name": name, "seed": self.seed(name), "sampler": analysis.sampler, "interval": analysis.interval}
        settings |= {"version": analysis.version, "config": config}
        if analysis.stan is not None:
            return settings | {"asked": asked, "files": self.files(name), "toolchain": chosen_toolchain()}
        assert analysis.data
        return settings | self.source(analysis.data) | self.program() | {"matrices": self.matrices(name)}


def public_dataset(dataset: Dataset) -> Dataset:
    if dataset.path:
        return structs.replace(dataset, path=public_path(dataset.path, f"data/{Path(dataset.path).name}"))
    return structs.replace(dataset, url=public_address(dataset.url or ""))


def content(path: str) -> str | None:
    """A file's hash, which catches an edit that comes with an old modification time."""
    file = Path(path)
    return _content(file, file.stat().st_ctime_ns) if file.is_file() and os.access(file, os.R_OK) else None


@cache
def _content(file: Path, changed: int) -> str:
    return file_digest(file)


@cache
def model_sources() -> dict[str, str]:
    return stan_digest(PROGRAM)


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint that admits these names alone."""
    return "|".join(map(re.escape, names)) or "(?!)"
