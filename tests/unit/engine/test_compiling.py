"""The cache, with a stand-in for CmdStan whose "compiler" writes a shell script."""

import os
import subprocess
import sys

import pytest

from interruption import NOT_ROOT, allowed

MAKEFILE = """
%.o:
\ttouch $@
%/model:
\tsleep 0.3; echo built >> builds; printf '#!/bin/sh\\ncat "$(CURDIR)/library"\\n' > $@; chmod +x $@
"""
STANC = """#!/bin/bash
for word; do
    case $word in
        --o=*) touch "${word#--o=}" ;;
        --include-paths=*) IFS=, read -ra folders <<< "${word#*=}"; ls "${folders[@]}" > /dev/null || exit 2 ;;
    esac
done
"""
COMPILE = """
import pathlib, sys
from priorline.engine.compiling import compiled
from priorline.runtime.step import MachineFault
try:
    print(compiled(pathlib.Path(sys.argv[1])), end="")
except MachineFault as error:
    sys.exit(str(error))
"""


class Bench:
    def __init__(self, folder):
        odd = folder / "é (a, b) [c]"
        self.cmdstan, self.cache, self.program = folder / "cmdstan", odd / "cache", odd / "my model.stan"
        (self.cmdstan / "bin").mkdir(parents=True)
        (self.cmdstan / "makefile").write_text(MAKEFILE)
        (self.cmdstan / "library").touch()
        (self.cmdstan / "bin/stanc").write_text(STANC)
        (self.cmdstan / "bin/stanc").chmod(0o755)
        self.cache.mkdir(parents=True)
        self.program.write_text("model {}")
        self.env = os.environ | {"CMDSTAN": str(self.cmdstan), "PRIORLINE_CACHE": str(self.cache), "TMPDIR": str(odd)}

    def start(self, through=()):
        command = [*through, sys.executable, "-c", COMPILE, self.program]
        return subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def compile(self, through=()):
        """The executable's path, or the error."""
        return self.start(through).communicate()[0]

    @property
    def builds(self):
        return len((self.cmdstan / "builds").read_text().split())


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_projects_that_share_a_cold_cache_compile_once(bench):
    first, second = [process.communicate()[0] for process in [bench.start(), bench.start()]]
    assert first == second and os.access(first, os.X_OK)
    assert bench.builds == 1


@pytest.mark.parametrize(
    "damage", ["truncate -s 3 {}", "chmod -x {}", "rm {}", "rm {}.sha256", "echo wrong > {}.sha256"]
)
def test_a_damaged_executable_is_built_again(bench, damage):
    executable = bench.compile()
    subprocess.run(["sh", "-c", damage.format('"$0"'), executable], check=True)
    leftover = next(bench.cache.glob("*/programs")) / f".{'0' * 32}"
    leftover.touch()
    assert bench.compile() == executable
    assert bench.builds == 2 and not leftover.exists()


def test_a_program_that_cannot_start_and_a_damaged_stanc_are_not_blamed_on_the_model(bench):
    bench.compile()
    (bench.cmdstan / "library").unlink()
    assert "does not start" in bench.compile()
    bench.program.write_text("model { }")
    (bench.cmdstan / "bin/stanc").write_bytes(b"\0\0")
    assert "stanc could not translate" in bench.compile()


@pytest.mark.skipif(not allowed(NOT_ROOT), reason="this machine allows root no other identity")
def test_a_read_only_cache_serves_what_it_has_and_names_itself_otherwise(bench):
    executable = bench.compile()
    subprocess.run(["chmod", "-R", "a-w", bench.cache], check=True)
    assert bench.compile(NOT_ROOT) == executable
    bench.program.write_text("model { }")
    said = bench.compile(NOT_ROOT)
    subprocess.run(["chmod", "-R", "u+w", bench.cache], check=True)
    assert f"{bench.cache}: Permission denied. Set PRIORLINE_CACHE" in said
