"""`priorline restore`: write a version's settings back into the config, and pin the analysis to its draws."""

from pathlib import Path

from priorline.cli.editing import Plain, read_config, rewritten
from priorline.cli.fitting import prepared, unused
from priorline.cli.trials import keep_config, try_config
from priorline.cli.verifying import misfit
from priorline.engine.pinning import differing_priors
from priorline.errors import UserError
from priorline.plan.loading import convert
from priorline.plan.paths import RESTORED
from priorline.plan.programs import stored_layout
from priorline.plan.project import Plan, content
from priorline.plan.schema.config import FORMULA_KEYS, Config
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.sampler import DEFAULT_SAMPLER, Sampler
from priorline.store.files import first_free
from priorline.store.history import FILE_KEYS, Version, find_version
from priorline.store.integrity import whole
from priorline.store.outputs import holds, output_sets

# What decides the draws. An analysis keeps its other keys, such as `figures`.
DECISIVE = (
    "data",
    "formula",
    "family",
    "link",
    "priors",
    "matrices",
    "sampler",
    "seed",
    "inits",
    "keep",
    "omit",
    *FILE_KEYS,
)


def restore(name: str, version: str, configfile: Path, cores: str) -> int:
    stored = whole(find_version(name, version))
    # Writing the stored defaults into the config would hide that they come from other data.
    if fault := misfit(stored, cores, lambda found: found.numbers and found.defaults):
        raise UserError(f"{fault} It is not restored. Its files are in {stored.folder}.")
    original, current = read_config(configfile)
    wanted, folder = with_version(current, stored)
    if folder:
        stored.copy_inputs(folder)
        print(f"What it was fitted to is copied to {folder}. Your own are untouched.")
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
    config, folder = relocated(version, current), None
    if not inputs_in_place(version, config):
        copies = {version.copy_name(name): file.name.partition(".")[0] for name, file in version.inputs.items()}
        folder = first_free(
            RESTORED / f"{version.analysis}-{version.id}",
            lambda path: all(holds(path / name, held) for name, held in copies.items()),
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
    now = model.spelt_priors()
    priors = own.get("priors", {}) | {name: stored[name] for name in differing_priors(stored, now) if name in stored}
    return (
        config | {"analyses": config["analyses"] | {version.analysis: own | {"priors": priors}}} if priors else config
    )


def relocated(version: Version, current: Plain) -> Plain:
    """The version's config, with the present config's paths for the same files, since it keeps none from outside."""
    config, originals = version.config, version.manifest.originals
    for section, key in file_entries(config):
        wanted = originals.get(version.input_name(section, key) or "", "")
        paths = [section[key], *(other[key] for other, same in file_entries(current) if same == key)]
        section[key] = next((path for path in paths if holds(Path(path).expanduser(), wanted)), section[key])
    return config


def file_entries(config: Plain) -> list[tuple[Plain, str]]:
    sections = [section for part in ("datasets", "analyses") for section in (config.get(part) or {}).values()]
    matrices = [(section["matrices"], key) for section in sections for key in section.get("matrices") or {}]
    return [(section, key) for section in sections for key in FILE_KEYS if isinstance(section.get(key), str)] + matrices


def inputs_in_place(version: Version, config: Plain) -> bool:
    """Whether each of the user's files is where `config` says, with the content that was fitted."""
    own = config["analyses"][version.analysis]
    paths = [Path(section[key]).expanduser() for section, key in file_entries(config)]
    paths += stored_layout(Path(own["stan"]).expanduser()).values() if "stan" in own else []
    return sorted(version.manifest.originals.values()) == sorted(content(str(path)) or "" for path in set(paths))
