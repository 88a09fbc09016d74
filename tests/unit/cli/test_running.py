import os
import sys

import pytest
from snakemake.cli import parse_args

from priorline.cli.running import snakemake_options
from support import ROOT

SHARED = ("keep_going", "rerun_incomplete", "nolock", "scheduler", "logger", "cores")


@pytest.fixture(params=["priorline run", "snakemake"])
def options(request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)

    def parse(*words):
        monkeypatch.setattr(sys, "argv", [request.param, *words])
        if request.param == "snakemake":
            return parse_args([*words, "--snakefile", str(ROOT / "Snakefile")])[1]
        return snakemake_options(list(words))[1]

    return parse


def test_both_commands_have_the_same_defaults(options):
    *settings, cores = (getattr(options(), key) for key in SHARED)
    assert settings == [True, True, True, "greedy", ["priorline"]] and 1 <= cores <= os.cpu_count()


@pytest.mark.parametrize(("site", "cores"), [("cores: 77", 77), ("executor: dryrun\njobs: 50", None)])
def test_a_sites_profile_decides_the_cores(options, tmp_path, site, cores):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/config.yaml").write_text(site)
    chosen = options("--profile", "site")
    assert chosen.cores == cores and chosen.keep_going
