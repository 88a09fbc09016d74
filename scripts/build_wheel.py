"""Build a wheel that holds the compiled Stan program and its libraries: python scripts/build_wheel.py FOLDER"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from priorline.engine.compiling import compiled
from priorline.plan.paths import PROGRAM, WORKFLOW
from priorline.plan.toolchain import chosen_toolchain

# By system: the libraries that the program loads from ../lib, and the oldest platform that conda-forge builds for.
PLATFORMS = {
    "Linux": (("libtbb.so.12", "libstdc++.so.6", "libgcc_s.so.1"), "manylinux_2_17"),
    "Darwin": (("libtbb.12.dylib", "libc++.1.dylib"), "macosx_11_0"),
}
NOTICE = """\
programs/ holds stan/model.stan, compiled with CmdStan, Stan Math and SUNDIALS (each BSD 3-Clause), Eigen (MPL 2.0)
and Boost (BSL 1.0). lib/ holds conda-forge's builds of oneTBB (Apache 2.0) and of the C++ runtime: GCC's (GPL 3 with
the GCC Runtime Library Exception) or LLVM's (Apache 2.0 with LLVM Exceptions).
"""


def main(out: str) -> None:
    if (toolchain := chosen_toolchain()).own:
        sys.exit("A wheel needs the pinned toolchain. Unset CMDSTAN.")
    executable, (libraries, system) = compiled(PROGRAM), PLATFORMS[platform.system()]
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"programs": [executable, executable.with_suffix(".sha256")]}
        for name, files in (parts | {"lib": [toolchain.prefix / "lib" / name for name in libraries]}).items():
            Path(scratch, name).mkdir()
            for file in files:
                shutil.copy(file, Path(scratch, name))
        Path(scratch, "NOTICE").write_text(NOTICE)
        settings = {"PRIORLINE_PREBUILT": scratch, "PRIORLINE_PLATFORM": f"{system}_{platform.machine()}"}
        command = [sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "--out-dir", out, str(WORKFLOW)]
        subprocess.run(command, env=os.environ | settings, check=True)


if __name__ == "__main__":
    main(sys.argv[1])
