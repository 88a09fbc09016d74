"""Install the pinned CmdStan, C++ compiler and make into the user's cache, and again if they are damaged."""

import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from priorline.plan.digests import file_digest
from priorline.plan.toolchain import Toolchain
from priorline.runtime.step import MachineFault, terminal
from priorline.store.locks import exclusive

# These add the prefix to each link command unquoted, which breaks on a space. compiling.py sets its own.
SPECS = "lib/gcc/*/*/specs"
SPACE = 2 * 10**9  # Bytes, with the downloads.
STALL = 120.0  # Seconds without progress. A limit on each request would cut off a slow line that works.


def provision(toolchain: Toolchain) -> None:
    """Install the toolchain unless it is there. An install that was cut short starts again."""
    if toolchain.own or receipt(toolchain).exists():
        return
    with exclusive(toolchain.prefix):
        if not receipt(toolchain).exists():
            terminal.info("installing CmdStan and a C++ compiler into %s (about 210 MB, once)", toolchain.prefix)
            install(toolchain)


def repair(toolchain: Toolchain, since: float) -> bool:
    """Install it again if any file has changed. Says whether this job or another has installed it since that time."""
    with exclusive(toolchain.prefix):
        if damaged := first_damaged(toolchain.prefix) if receipt(toolchain).exists() else receipt(toolchain):
            terminal.warning("%s is missing or damaged, so the toolchain is installed again", damaged)
            install(toolchain)
            return True
        return receipt(toolchain).stat().st_mtime > since


def receipt(toolchain: Toolchain) -> Path:
    return toolchain.prefix / "installed"


def first_damaged(prefix: Path) -> Path | None:
    """By the hashes that conda's packages record. Several packages may hold a file of the same name."""
    hashes: dict[Path, set[str | None]] = {}
    for record in list(prefix.glob("conda-meta/*.json")) or [prefix / "conda-meta"]:
        try:
            for file in json.loads(record.read_bytes())["paths_data"]["paths"]:
                if file["path_type"] == "hardlink" or (prefix / file["_path"]).parent.name in ("bin", "lib"):
                    content = file.get("sha256_in_prefix", file.get("sha256"))
                    hashes.setdefault(prefix / file["_path"], set()).add(content)
        except (OSError, ValueError, KeyError):
            return record
    return next((path for path, known in hashes.items() if not path.match(SPECS) and not holds(path, known)), None)


def holds(path: Path, hashes: set[str | None]) -> bool:
    try:
        return path.is_symlink() or file_digest(path) in hashes or None in hashes
    except OSError:
        return False


def install(toolchain: Toolchain) -> None:
    import asyncio

    import rattler

    prefix = toolchain.prefix
    downloads = prefix.with_name(f"{prefix.name}-downloads")

    async def solve_and_install() -> None:
        # Mirrors, proxies and certificates, from the files that pixi and other tools built on rattler share.
        config = rattler.Config.load_from_default_locations("pixi")
        client = rattler.Client.from_config(config)
        records = await rattler.solve(
            ["conda-forge"],
            toolchain.packages,
            gateway=rattler.Gateway.from_config(config, downloads, client, show_progress=sys.stderr.isatty()),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        empty(toolchain)  # Only now, as without a network a damaged toolchain is better than none.
        terminal.info("downloading %d packages", len(records))
        await rattler.install(records, prefix, cache_dir=downloads, client=client, show_progress=sys.stderr.isatty())

    async def while_it_grows() -> None:
        work, before = asyncio.ensure_future(solve_and_install()), 0
        while not (await asyncio.wait([work], timeout=STALL))[0]:
            if (size := folder_size(downloads) + folder_size(prefix)) == before:
                raise TimeoutError(f"nothing arrived for {STALL:g} seconds.")
            before = size
        work.result()

    shutil.rmtree(downloads, ignore_errors=True)
    try:
        asyncio.run(while_it_grows())
    except Exception as error:  # rattler's errors share no base class.
        raise MachineFault(explain(error, prefix.parent)) from error
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    for specs in prefix.glob(SPECS):
        specs.unlink()
    receipt(toolchain).touch()


def folder_size(folder: Path) -> int:
    size = 0
    for place, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # Files come and go meanwhile.
                size += Path(place, name).lstat().st_size
    return size


def empty(toolchain: Toolchain) -> None:
    """Compiled programs stay, since each has its own checksum."""
    receipt(toolchain).unlink(missing_ok=True)
    for path in set(toolchain.prefix.glob("*")) - {toolchain.prefix / "programs"}:
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def explain(error: Exception, cache: Path) -> str:
    cause = (str(error).strip() or repr(error)).splitlines()[0]
    advice = (
        f"The disk that holds {cache} is too full: it needs {SPACE // 10**9} GB. Free some space, or set "
        "PRIORLINE_CACHE to another folder."
        if shutil.disk_usage(cache).free < SPACE / 4
        else "Check the network and run again. With no network, set CMDSTAN to a CmdStan that you have, or run once "
        "on a connected machine with the same PRIORLINE_CACHE."
    )
    return f"CmdStan could not be installed from conda-forge: {cause}\n{advice}"
