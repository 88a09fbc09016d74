"""What it takes to make a fit again, without any path or address of the user's."""

from pathlib import Path
from typing import Any

from priorline.engine.archiving import as_yaml
from priorline.plan.digests import digest, library_version, stan_sources
from priorline.report.material import Material


def software(material: Material) -> dict[str, str]:
    """Versions, by name. Those of the sampler are the stored fit's own."""
    manifest = material.manifest
    toolchain = manifest.identity.get("toolchain", {})
    pinned = [package.partition("==")[2] for package in toolchain.get("packages", []) if package.startswith("cmdstan")]
    later = ["plotnine", *["statsmodels"] * ("frequentist.json" in material.files)]
    found = {"CmdStan": next(iter(pinned), None)} | manifest.software | {name: library_version(name) for name in later}
    return {name: version for name, version in found.items() if version}


def hashes(material: Material) -> dict[str, str]:
    """SHA-256, by what it is of."""
    source, manifest = material.subject.source, material.manifest
    inputs = manifest.originals
    # The stored fit may have come from another file that gave the same rows.
    files = {source.path.name: source.content} if source and material.model else inputs
    identity = manifest.identity
    found = files | {
        "The numbers that were fitted": identity.get("data"),
        "The Stan sources": digest(identity["stan"]) if "stan" in identity else None,
        "The sampling code": identity.get("code", {}).get("sources"),
        "posterior.nc": manifest.files.get("posterior.nc"),
    }
    return {name: value for name, value in found.items() if isinstance(value, str)}


def config_text(material: Material) -> str:
    """A config that reads the table from data/, since its own path or address may hold a name or a password."""
    subject = material.subject
    if not subject.config:
        return ""
    local: dict[str, Any] = {"path": subject.source and f"data/{subject.source.path.name}", "url": None, "sha256": None}
    datasets = {name: dataset | local for name, dataset in subject.config["datasets"].items()}
    own = dict(subject.config["analyses"][subject.name])
    for key, folder in (("stan", "stan"), ("stan_data", "data")):
        if isinstance(own.get(key), str):
            own[key] = f"{folder}/{Path(own[key]).name}"
    if matrices := own.get("matrices"):
        own["matrices"] = {name: f"data/{Path(path).name}" for name, path in matrices.items()}
    changed = {"datasets": datasets, "analyses": {subject.name: own}, "interval": subject.interval}
    return as_yaml(subject.config | changed).decode()


def program_sources(material: Material) -> dict[str, str]:
    """The user's own Stan program and what it includes, by name."""
    program = material.subject.program
    files = stan_sources(program.expanduser()) if program else {}
    return {name: path.read_text(encoding="utf-8", errors="replace") for name, path in files.items()}
