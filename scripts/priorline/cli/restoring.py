"""`priorline restore`: write a version's settings back into the config, and pin the analysis to its draws."""

from pathlib import Path

from priorline.cli.editing import Plain, read_config, rewritten
from priorline.cli.fitting import prepared, unused
from priorline.cli.trials import keep_config, try_config
from priorline.engine.pinning import differing_priors
from priorline.plan.loading import convert
from priorline.plan.programs import stored_layout
from priorline.plan.project import Plan
from priorline.plan.schema.config import FORMULA_KEYS, Config
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.sampler import DEFAULT_SAMPLER, Sampler
from priorline.store.files import first_free
from priorline.store.history import FILE_KEYS, Version, find_version
from priorline.store.integrity import whole
from priorline.store.outputs import holds, output_sets

# What decides the draws. An analysis keeps its other keys, such as `figures`.
DECISIVE = ("data", "formula", "family", "link", "priors", "sampler", "seed", "inits", "keep", "omit", *FILE_KEYS)


def restore(name: str, version: str, configfile: Path, cores: str) -> int:
    stored = whole(find_version(name, version))
    original, current = read_config(configfile)
    wanted, folder = with_version(current, stored)
    if folder:
        stored.copy_inputs(folder)
        print(f"The files that it was fitted to are copied to {folder}. Your own are untouched.")
    changed = rewritten(original, with_stored_defaults(wanted, stored))
    if original and changed != original:
        keep_config(configfile, original, "restore")
    # A report with K-fold scores would sample each fold.
    target = "summary.csv" if wanted["analyses"][name].get("kfold") else "report.html"
    if not try_config(configfile, original, changed, name, target, cores):
        sets = output_sets(stored.folder)
        print(
            f"The version's own {'report and tables are' if sets else 'draws are'} in {(sets or [stored.folder])[-1]}."
        )
        return 1
    print(
        f"\n{name} is back at {stored.id}: results/analyses/{name}/{target}\n"
        f"`priorline run` keeps these draws until you remove `version: {stored.id}` from {configfile}."
    )
    return 0


def with_version(current: Plain, version: Version) -> tuple[Plain, Path | None]:
    """The config with this version pinned, and where its inputs must go if the user's own files have changed."""
    datasets, analyses = (dict(current.get(section) or {}) for section in ("datasets", "analyses"))
    config, folder = version.config, None
    if not inputs_in_place(version):
        start = Path("data/restored") / f"{version.analysis}-{version.id}"
        folder = first_free(
            start, lambda path: all(is_copy(path / name, file) for name, file in version.inputs.items())
        )
        config = version.config_in(folder)
    own = config["analyses"][version.analysis]
    if data := own.get("data"):
        dataset = config["datasets"][data]
        same = [key for key in datasets if convert(datasets[key], Dataset) == convert(dataset, Dataset)]
        # Other analyses may read the dataset of that name, so it is never changed.
        own["data"] = data if data in same else same[0] if same else unused(data, datasets)
        datasets.setdefault(own["data"], dataset)
    inherited = convert(current, Config)
    if convert(own.get("sampler"), Sampler) == inherited.sampler.over(DEFAULT_SAMPLER):
        del own["sampler"]
    if int(config["seed"]) != inherited.seed:
        own["seed"] = config["seed"]
    replaced = (*DECISIVE, *(FORMULA_KEYS if "stan" in own else ()), "observed")
    kept = {key: value for key, value in analyses.get(version.analysis, {}).items() if key not in replaced}
    analyses[version.analysis] = kept | own | {"version": version.id}
    return current | ({"datasets": datasets} if datasets else {}) | {"analyses": analyses}, folder


def with_stored_defaults(config: Plain, version: Version) -> Plain:
    """Where this release has another default prior than the one that made the version, the old one is spelt out."""
    own, stored = config["analyses"][version.analysis], version.manifest.identity.get("priors", {})
    if "formula" not in own:
        return config
    model = prepared(Plan(convert(config, Config)), version.analysis)
    now = {parameter.name: parameter.prior.spelt() for parameter in model.parameters()}
    priors = own.get("priors", {}) | {name: stored[name] for name in differing_priors(stored, now) if name in stored}
    return (
        config | {"analyses": config["analyses"] | {version.analysis: own | {"priors": priors}}} if priors else config
    )


def inputs_in_place(version: Version) -> bool:
    """Whether every input is still where the version's config says, with the same content."""
    config = version.config
    own = config["analyses"][version.analysis]
    places = stored_layout(Path(own["stan"]).expanduser()) if "stan" in own else {}
    places |= {
        version.input_name(section, key) or "": Path(section[key]).expanduser()
        for section in (*config.get("datasets", {}).values(), *config["analyses"].values())
        for key in FILE_KEYS
        if isinstance(section.get(key), str)
    }
    return all(name in places and is_copy(places[name], stored) for name, stored in version.inputs.items())


def is_copy(path: Path, stored: Path) -> bool:
    return holds(path, stored.name.partition(".")[0])
