"""The commands, their options and their help."""

import argparse
import textwrap
from pathlib import Path
from typing import Any

from priorline.plan.paths import CONFIG, family_names

INTRODUCTION = """\
From a table, an R formula and priors to a finished Bayesian analysis.

With your own table:
  priorline fit survey.csv "count ~ site" --family poisson

With an example project:
  priorline init example && cd example && priorline run

Analyses are listed in config/config.yaml. Reports go to results/.
The first fit installs Stan (about 210 MB) and compiles a program, once."""
RUN = """\
Make everything in config/config.yaml that is not up to date, on all cores.

  priorline run                                    everything; then open results/index.html
  priorline run results/analyses/NAME/report.html  one file, and only what it needs
  priorline run --dry-run                          say what would run, and why
  priorline run --cores 2                          use fewer cores
  priorline run --configfile config/other.yaml     use another config

Any other option goes to Snakemake: see `snakemake --help`."""
FIT = """\
Add an analysis to config/config.yaml, run it, and print its summary and verdict.

  priorline fit plants.xlsx "height ~ scale(rain) + (1 | plot)"
  priorline fit survey.csv "count ~ site" --family poisson --prior "b=normal(0, 1)"
  priorline fit trial.csv "pain ~ age + arm" --ask "ten years = average(age = age + 10) - average()"

Fitting the same name again replaces its formula, family and priors, says so, and keeps a copy of the config.
Earlier fits stay in `priorline history`."""


def parse(words: list[str]) -> dict[str, Any]:
    """`action` names a function of this package, and the rest are its arguments."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "priorline", description=INTRODUCTION, epilog="`priorline COMMAND --help` says more.", formatter_class=layout
    )
    parser.add_argument("--version", action="store_true", dest="release", help="show the release and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, action: str, summary: str, more: str = "") -> argparse.ArgumentParser:
        description = more or textwrap.fill(f"{summary[0].upper()}{summary[1:]}.")
        own = commands.add_parser(name, help=summary, description=description, formatter_class=layout)
        own.set_defaults(action=action)
        return own

    init = command("init", "starting:init", "make a small project that runs as it is")
    init.add_argument("folder", metavar="FOLDER", nargs="?", type=Path, default=Path(), help="default: this one")

    run = command("run", "running:run", "run the analyses in config/config.yaml", RUN)
    run.add_argument("arguments", metavar="TARGET", nargs="*", help="a file under results/; default: all of them")

    fit = command("fit", "fitting:fit", "fit one formula to one table, and print the result", FIT)
    fit.add_argument("table", metavar="TABLE", type=Path, help="CSV, Excel, RDS, Parquet, Stata or SPSS")
    fit.add_argument("formula", metavar="FORMULA", help="as in R and brms, in quotes")
    fit.add_argument("--family", default="gaussian", help=f"{', '.join(family_names())}; default: gaussian")
    fit.add_argument("--link", help="default: the family's usual link")
    fit.add_argument(
        "--prior",
        dest="priors",
        metavar="KEY=PRIOR",
        action="append",
        default=[],
        help="for a class (b, Intercept, sigma, sd) or one parameter; may be repeated",
    )
    fit.add_argument(
        "--ask",
        dest="questions",
        metavar="[NAME=]EXPRESSION",
        action="append",
        default=[],
        help="a question in parameters, average() and survival(); may be repeated",
    )
    fit.add_argument("--name", help="of the analysis; default: that of the table")

    history = command("history", "versions:history", "list an analysis's fits, with what changed between them")
    diff = command("diff", "versions:diff", "compare two fits: config, data and estimates")
    restore = command("restore", "restoring:restore", "bring a stored fit back, without sampling")
    for own in (history, diff, restore):
        own.add_argument("name", metavar="NAME", help="of the analysis")
    diff.add_argument("old", metavar="ID", nargs="?", help="its first characters do; default: the previous fit")
    diff.add_argument("new", metavar="ID", nargs="?", help="default: the fit in use")
    diff.add_argument("--all", dest="everything", action="store_true", help="list every parameter")
    restore.add_argument("version", metavar="ID", help="from `priorline history`; its first characters do")

    verify = command("verify", "verifying:verify", "check every stored file against its manifest")
    verify.add_argument("name", metavar="NAME", nargs="?", help="default: every analysis")
    verify.add_argument("version", metavar="ID", nargs="?", help="default: every version")
    verify.add_argument("--refit", action="store_true", help="sample ID, or else the fit in use, again and compare")

    prune = command("prune", "pruning:prune", "list the stored fits that are not in use, or remove those named")
    prune.add_argument("name", metavar="NAME", nargs="?", help="default: every analysis")
    prune.add_argument("versions", metavar="ID", nargs="*", help="the versions to remove; without any, nothing is")

    for own in (fit, restore, prune):
        own.add_argument("--configfile", metavar="FILE", type=Path, default=CONFIG, help=f"default: {CONFIG}")
    for own in (fit, restore, verify):
        own.add_argument("--cores", "-c", metavar="N", type=cores, default="all", help="default: all")

    run_help = words[:1] == ["run"]  # Its other options are Snakemake's.
    known, extra = parser.parse_known_args(["run", "--help"] if run_help else one_prior_each(words))
    if extra:
        hint = " Put quotes around a formula or a prior." if words[0] == "fit" and extra[0][:1] != "-" else ""
        parser.error(f"unrecognized arguments: {' '.join(extra)}.{hint}")
    options = vars(known)
    if options.pop("release"):
        from importlib.metadata import version

        print(f"priorline {version('priorline')}")
        parser.exit()
    if "action" not in options:
        parser.print_help()
        parser.exit()
    return options


def one_prior_each(words: list[str]) -> list[str]:
    """`--prior A B` as `--prior A --prior B`. With `nargs` it would also swallow a table that comes after it."""
    spread: list[str] = []
    for word in words:
        if spread[-2:-1] == ["--prior"] and "=" in word and word.endswith(")") and "~" not in word and word[0] != "-":
            spread.append("--prior")
        spread.append(word)
    return spread


def cores(text: str) -> str:
    if text != "all" and not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("give a whole number above zero, or all")
    return text
