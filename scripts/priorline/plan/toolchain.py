"""Which CmdStan, compiler and flags build the Stan programs. Choosing them installs nothing."""

import os
import platform
import re
from functools import cache
from pathlib import Path

from msgspec import Struct

from priorline.errors import UserError
from priorline.plan.digests import digest, file_digest
from priorline.plan.paths import cache_folder

CMDSTAN = "cmdstan ==2.39.0"
OLDEST_CMDSTAN = (2, 37)
# The compiler's package and command, by system and machine.
COMPILERS = {
    ("Linux", "x86_64"): ("gxx_linux-64 14.4.*", "x86_64-conda-linux-gnu-g++"),
    ("Linux", "aarch64"): ("gxx_linux-aarch64 14.*", "aarch64-conda-linux-gnu-g++"),
    ("Darwin", "x86_64"): ("clangxx_osx-64 19.*", "x86_64-apple-darwin13.4.0-clang++"),
    ("Darwin", "arm64"): ("clangxx_osx-arm64 19.*", "arm64-apple-darwin20.0.0-clang++"),
}
X86_64_V3 = {"avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe", "xsave"}


class Toolchain(Struct, frozen=True):
    """All that decides the machine code of a program, apart from its sources. It holds no path."""

    packages: tuple[str, ...] = ()  # From conda-forge; none when CMDSTAN is set.
    compiler: str = ""
    flags: tuple[str, ...] = ()
    own: str = ""  # A digest of the user's CmdStan.

    @property
    def prefix(self) -> Path:
        """Its folder in the cache."""
        return cache_folder() / f"toolchain-{digest([self.packages, self.own])[:12]}"

    @property
    def cmdstan(self) -> Path:
        return Path(os.environ["CMDSTAN"]).absolute() if self.own else self.prefix / "bin" / "cmdstan"


@cache
def chosen_toolchain() -> Toolchain:
    """The user's CmdStan if CMDSTAN is set, and otherwise the pinned one."""
    if folder := os.environ.get("CMDSTAN"):
        return own_toolchain(Path(folder))
    return pinned_toolchain(platform.system(), platform.machine(), vector_flags())


def own_toolchain(folder: Path) -> Toolchain:
    if not (folder / "makefile").is_file() or not (folder / "bin" / "stanc").is_file():
        raise UserError(
            f"CMDSTAN is set to {folder}, which is not a built CmdStan. "
            "Run `make build` there, or unset CMDSTAN and priorline installs its own."
        )
    named = re.search(rb"(?m)^CMDSTAN_VERSION *:?= *((\d+)\.(\d+)\S*)", (folder / "makefile").read_bytes())
    if named and (int(named[2]), int(named[3])) < OLDEST_CMDSTAN:
        raise UserError(
            f"CMDSTAN is set to {folder}, which is CmdStan {named[1].decode()}, and priorline needs "
            f"{'.'.join(map(str, OLDEST_CMDSTAN))} or later. Upgrade, or unset CMDSTAN and priorline installs its own."
        )
    settings = [file_digest(path) for path in (folder / "makefile", folder / "make" / "local") if path.is_file()]
    return Toolchain(compiler=os.environ.get("CXX", ""), own=digest([str(folder.absolute()), settings])[:12])


def pinned_toolchain(system: str, machine: str, flags: tuple[str, ...]) -> Toolchain:
    if (system, machine) not in COMPILERS:
        raise UserError(
            f"priorline has no toolchain for {system} on {machine}. Set CMDSTAN to your own, or use WSL on Windows."
        )
    package, command = COMPILERS[system, machine]
    return Toolchain((CMDSTAN, package, "make 4.4.*", "tbb-devel 2022.3.*"), command, flags)


def vector_flags() -> tuple[str, ...]:
    """AVX2 where this CPU has it. PRIORLINE_MARCH names another target, for clusters with older nodes."""
    if target := os.environ.get("PRIORLINE_MARCH"):
        return (f"-march={target}",)
    if not (info := Path("/proc/cpuinfo")).exists():
        return ()
    with info.open() as lines:
        features = next((line.split() for line in lines if line.startswith("flags")), [])
    return ("-march=x86-64-v3",) if X86_64_V3.issubset(features) else ()
