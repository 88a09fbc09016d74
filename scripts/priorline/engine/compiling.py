"""Compile each Stan program once per user, into a cache keyed by its sources, flags and toolchain."""

import logging
import os
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from priorline.engine.progress import reporting
from priorline.engine.provision import provision, repair
from priorline.errors import UserError
from priorline.plan.digests import digest, file_digest, include_folders, stan_digest
from priorline.plan.paths import PREBUILT, PROGRAM, cache_folder
from priorline.plan.toolchain import Toolchain, chosen_toolchain
from priorline.runtime.step import MachineFault, terminal
from priorline.store.files import TEMPORARY, atomic, write_bytes
from priorline.store.locks import exclusive


def program_key(program: Path) -> str:
    return digest([stan_digest(program), stanc_flags(program), chosen_toolchain()])[:20]


def stanc_flags(program: Path) -> list[str]:
    """stanc's optimiser is not its default, so only the program that is tested with it gets it."""
    return ["--O1"] if program.resolve() == PROGRAM else []


class ToolFailure(MachineFault):
    """A tool failed for a reason that does not lie in the Stan program."""


def compiled(program: Path) -> Path:
    """The program's executable, built now if it is missing or damaged. So is the toolchain."""
    toolchain = chosen_toolchain()
    executable = toolchain.prefix / "programs" / program_key(program)
    # The key covers the sources and the processor's instructions, so a wheel's program is found only where it suits.
    if intact(shipped := PREBUILT / "programs" / executable.name):
        with suppress(ToolFailure):
            check_starts(shipped)
            return shipped
    started = time.time()
    try:
        try:
            ensure(program, executable, toolchain)
        except ToolFailure:
            if toolchain.own or not repair(toolchain, since=started):
                raise
            ensure(program, executable, toolchain)
    except OSError as error:
        raise MachineFault(
            f"{program.name} could not be compiled into the cache {cache_folder()}: {error.strerror}. "
            "Set PRIORLINE_CACHE to a folder that you can write to, with 2 GB free."
        ) from error
    return executable


def ensure(program: Path, executable: Path, toolchain: Toolchain) -> None:
    if not intact(executable):
        provision(toolchain)
        with exclusive(executable):
            if not intact(executable):
                terminal.info("compiling %s (a minute or two, once)", program.name)
                with reporting(lambda seconds: f"still compiling, after {seconds:.0f} s", first=20):
                    build(program, executable, toolchain)
    check_starts(executable)


def intact(path: Path) -> bool:
    checksum = path.with_suffix(".sha256")
    whole = path.is_file() and checksum.is_file() and checksum.read_bytes() == file_digest(path).encode()
    return whole and (path.suffix == ".o" or bool(path.stat().st_mode & stat.S_IXUSR))


@cache
def check_starts(executable: Path) -> None:
    """A whole executable still needs the toolchain's libraries, and a processor that has its instructions."""
    status, output = call([str(executable), "info"])
    if status:
        raise ToolFailure(
            f"the compiled program {executable} does not start: {output.strip()[-300:] or f'status {status}'}\n"
            "The cache must be on a disk that allows programs to run, and PRIORLINE_MARCH must suit this processor."
        )


def call(command: list[str], **options: Any) -> tuple[int, str]:
    """A tool's exit status and all its output."""
    try:
        result = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace", **options
        )
    except OSError as error:
        return 127, f"{error.filename or command[0]}: {error.strerror}"
    return result.returncode, result.stdout


def install(built: Path, path: Path) -> None:
    with exclusive(path.with_name("installing")):
        for other in path.parent.iterdir():
            if TEMPORARY.fullmatch(other.name):  # Left by a killed build.
                other.unlink(missing_ok=True)
        with atomic(path) as temporary:
            shutil.copy(built, temporary)
        write_bytes(path.with_suffix(".sha256"), file_digest(path).encode())


def plain_folder() -> tempfile.TemporaryDirectory[str]:
    """make and stanc break on many characters, so they work in a plainly named temporary folder."""
    parent = None if re.fullmatch(r"[A-Za-z0-9_./-]+", tempfile.gettempdir()) else "/tmp"
    return tempfile.TemporaryDirectory(prefix="priorline-", dir=parent)


def build(program: Path, executable: Path, toolchain: Toolchain) -> None:
    with plain_folder() as scratch, ThreadPoolExecutor(1) as background:
        model = Path(scratch, "model")
        translate(program, model.with_suffix(".hpp"), toolchain)
        main = background.submit(main_object, Path(scratch), toolchain)
        make(toolchain, model.with_suffix(".o"))
        make(toolchain, model, *main.result())
        install(model, executable)


def translate(program: Path, header: Path, toolchain: Toolchain) -> None:
    options = [*stanc_flags(program), "--name=model", f"--filename-in-msg={program.name}", f"--o={header}"]
    output = stanc(program, options, toolchain)
    if not header.exists():
        raise ToolFailure(f"stanc could not translate {program}.\n{output.strip()}")


def stanc(program: Path, options: list[str], toolchain: Toolchain) -> str:
    """What stanc prints. It reads the user's own file, so that its errors name that file and line."""
    with plain_folder() as scratch:
        folders = ",".join(without_comma(folder, Path(scratch)) for folder in include_folders(program))
        command = [str(toolchain.cmdstan / "bin" / "stanc"), *options, f"--include-paths={folders}"]
        status, output = call([*command, "--", str(program)])
    logging.info("%s", output)
    if status == 1 and re.search("(Syntax|Semantic) error", output):
        raise UserError(f"{program} is not valid Stan.\n{output.strip()}")
    if status:
        raise ToolFailure(f"stanc could not translate {program} (status {status}).\n{output.strip()}")
    return output


def without_comma(folder: Path, scratch: Path) -> str:
    """stanc splits its list of folders at commas."""
    if "," not in (path := os.path.relpath(folder)):
        return path
    link = Path(tempfile.mkdtemp(dir=scratch), "include")
    link.symlink_to(folder.absolute())
    return str(link)


def main_object(scratch: Path, toolchain: Toolchain) -> list[str]:
    """make's setting for CmdStan's own main.o, which must be rebuilt to match the program's vector instructions."""
    if not toolchain.flags:
        return []
    cached = toolchain.prefix / "programs" / f"main-{digest(toolchain)[:12]}.o"
    with exclusive(cached):
        if not intact(cached):
            make(toolchain, scratch / "main.o", f"CMDSTAN_MAIN_O={scratch / 'main.o'}")
            install(scratch / "main.o", cached)
    return [f"CMDSTAN_MAIN_O={shutil.copy(cached, scratch / 'main.o')}"]


def make(toolchain: Toolchain, target: Path, *settings: str) -> None:
    environment = dict(os.environ)
    if not toolchain.own:
        # Relative paths keep the cache's own name, which may hold anything, out of the commands.
        origin = "@loader_path" if sys.platform == "darwin" else "$$ORIGIN"
        tags = "" if sys.platform == "darwin" else "-Wl,--disable-new-dtags"
        settings += (
            f"CXX={toolchain.compiler}",
            "O=2",  # As fast as CmdStan's 3 on these programs, and quicker to compile.
            f"CXXFLAGS_OPTIM={' '.join(toolchain.flags)}",
            "TBB_INC=../../include",
            "TBB_LIB=../../lib",
            f"LDFLAGS_TBB=-L../../lib -Wl,-rpath,'{origin}/../lib' {tags}",
        )
        kept = {name: os.environ[name] for name in ("HOME", "SDKROOT") if name in os.environ}
        environment = kept | {
            "TMPDIR": str(target.parent),
            "PATH": os.pathsep.join([str(toolchain.prefix / "bin"), os.environ["PATH"]]),
        }
    status, output = call(["make", *settings, str(target)], cwd=toolchain.cmdstan, env=environment)
    logging.info("%s", output)
    if "No space left on device" in output:
        raise MachineFault(
            "the disk for temporary files is full, and compiling needs 1 GB. "
            "Free some space, or set TMPDIR to another folder."
        )
    if status or not target.exists():
        cause = "\n".join(line[:300] for line in output.strip().splitlines()[-4:])
        advice = f"check that `make` builds a model in {toolchain.cmdstan}" if toolchain.own else "report this"
        raise ToolFailure(f"the C++ compiler failed. It needs about 3 GB of memory. If it has that, {advice}.\n{cause}")
