"""What differs between two stored versions, apart from the cells of their tables."""

from typing import Any

from priorline.store.history import Version

# The parts of an identity that no config or input explains.
MACHINERY = {"stan": "the Stan program", "code": "the sampling code or its libraries", "toolchain": "the toolchain"}


def settings(version: Version) -> dict[str, str]:
    """A version's config on one level. What the dataset is called does not count."""
    config = version.config
    own = config["analyses"][version.analysis]
    dataset = config.get("datasets", {}).get(own.pop("data", None), {})
    return flattened(own | {"seed": config.get("seed"), "dataset": dataset})


def flattened(mapping: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in mapping.items():
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = spelt(value)
    return flat


def spelt(value: Any) -> str:
    return f"[{', '.join(map(spelt, value))}]" if isinstance(value, list) else str(value)


def config_changes(old: Version, new: Version) -> list[str]:
    before, after = settings(old), settings(new)
    return [
        f"{key}: {before.get(key, '(not set)')} → {after.get(key, '(not set)')}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def changed_inputs(old: Version, new: Version) -> list[str]:
    """The names of the files whose content only one of the two has."""
    before, after = old.manifest.originals, new.manifest.originals
    changed = [name for name, content in after.items() if content not in before.values()]
    return changed or [name for name, content in before.items() if content not in after.values()]


def machinery_changes(old: Version, new: Version) -> list[str]:
    before, after = old.manifest, new.manifest
    same_family = before.identity.get("family") == after.identity.get("family")
    parts = [
        f"{part} changed"
        for key, part in MACHINERY.items()
        if before.identity.get(key) != after.identity.get(key) and (key != "stan" or same_family)
    ]
    shared = [name for name in before.software if name in after.software]
    return parts + [
        f"{name}: {before.software[name]} → {after.software[name]}"
        for name in shared
        if before.software[name] != after.software[name]
    ]
