"""Where the workflow's own files, the user's cache and the results are."""

import os
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; a checkout has it at the top.
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1]
STEPS = WORKFLOW / "scripts" / "steps"
STAN = WORKFLOW / "stan"
PROGRAM = STAN / "model.stan"  # Behind every formula.
PREBUILT = WORKFLOW / "prebuilt"  # In a platform's wheel: that program compiled, and its libraries.
FAMILIES = PACKAGE / "design" / "families"

CONFIG = Path("config/config.yaml")
CONFIG_KEY = "config_file"  # Under Snakemake's --config, names another file.
RESTORED = Path("data/restored")
RESULTS = Path("results")
VERSIONS = RESULTS / "versions"
DOWNLOADS = RESULTS / "downloads"
RECORDS = RESULTS / "provenance"
OUTDATED = RESULTS / "outdated"  # The latest of each result that is no longer current.
SET_ASIDE = RESULTS / "set_aside"  # Files that priorline may not have written. Nothing here is ever replaced.


def cache_folder() -> Path:
    """Holds the toolchain and the compiled programs, for all of the user's projects."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("PRIORLINE_CACHE") or user_cache_path("priorline")).expanduser().absolute()


def public_address(url: str) -> str:
    """Without the password or the access token that an address may carry."""
    scheme, _, rest = url.partition("?")[0].partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


def public_path(path: str, stand_in: str) -> str:
    """A path that leads out of the project may tell who its user is, and means nothing on another machine."""
    return stand_in if path.startswith(("/", "~")) or ".." in Path(path).parts else path


@cache
def family_names() -> list[str]:
    """A family is a module, so that planning knows the names and imports none."""
    return sorted(path.stem for path in FAMILIES.glob("[!_]*.py"))
