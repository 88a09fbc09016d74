"""An analysis with `version: ID` uses those stored draws, whichever code made them, but only for their own model."""

import math
from pathlib import Path
from typing import Any

import msgspec

from priorline.errors import UserError, listing
from priorline.plan.loading import parse_yaml
from priorline.plan.schema.prior import parse_prior
from priorline.runtime.step import terminal
from priorline.store.history import Version
from priorline.store.versions import is_whole

# How the draws were made. They are draws of the same posterior whatever these are now.
MEANS = ("sampler", "seed", "code", "toolchain", "stan")


def check_pin(folder: Path, identity: dict[str, Any], config: bytes, inputs: dict[str, str]) -> None:
    """Refuse the version in `folder` unless it is whole, and a fit of the model that is asked for."""
    if not is_whole(folder):
        raise UserError(
            f"`version` pins {folder}, which is {'damaged' if folder.exists() else 'not stored'}. "
            "Put back a backup of it, or remove `version` to sample again."
        )
    version = Version(folder)
    old, new = version.manifest.identity, msgspec.to_builtins(identity)
    # The files are the user's own, or the copies that `restore` makes, whose config has no more to do to a table.
    own_files = contents(inputs) == contents(version.manifest.originals)
    same_files = own_files or contents(inputs) == contents(version.manifest.inputs)
    made_by, differing = version.config if own_files else version.config_in(Path()), differing_parts(old, new)
    if "data" in differing and same_files and recipe(made_by) == recipe(parse_yaml(config)):
        differing.remove("data")  # Another processor or release rounds `scale` and `poly` differently.
        terminal.warning("the pinned fit was made by a machine or release that got other numbers from the same table")
    if "family" not in old and not same_files:
        differing.append("program or data")
    if not differing and (priors := differing_priors(old.get("priors", {}), new.get("priors", {}))):
        differing.append(f"priors (for {listing(priors, 3)})")
    if differing:
        raise UserError(
            f"`version: {version.id}` pins the draws of a model with other {', '.join(differing)}. "
            f"Remove `version` to fit the model as it is now, or go back with "
            f"`priorline restore {version.analysis} {version.id}`."
        )
    if any(not equal(old.get(key), new.get(key)) for key in ("sampler", "seed")):
        terminal.warning("the pinned fit has another `sampler` or `seed`. The config's apply once you remove `version`")


def differing_parts(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Of two identities, as far as they describe the model and are not its priors."""
    return [key for key in old if key in new and key not in (*MEANS, "priors") and not equal(old[key], new[key])]


def equal(one: Any, other: Any) -> bool:
    """As JSON, in which tuples are lists."""
    return msgspec.json.encode(one, order="sorted") == msgspec.json.encode(other, order="sorted")


def contents(inputs: dict[str, str]) -> set[str]:
    return {stored.partition(".")[0] for stored in inputs.values()}


def recipe(config: dict[str, Any]) -> list[Any]:
    """All in a stored config that turns a file into a model's numbers."""
    (analysis,) = config["analyses"].values()
    dataset = config.get("datasets", {}).get(analysis.get("data"), {})
    return [analysis.get("formula"), {k: v for k, v in dataset.items() if k not in ("path", "url", "sha256")}]


def differing_priors(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """Default priors are computed from the data, so their last digits may vary."""

    def close(name: str) -> bool:
        if name not in old or name not in new:
            return False
        one, other = parse_prior(old[name]), parse_prior(new[name])
        floor = 1e-9 * max(map(abs, one.arguments))
        return one.distribution == other.distribution and all(
            math.isclose(a, b, rel_tol=1e-9, abs_tol=floor) for a, b in zip(one.arguments, other.arguments, strict=True)
        )

    return [name for name in old | new if not close(name)]
