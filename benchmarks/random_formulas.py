"""Compare the model matrices of seeded random formulas with R's, on a simulated table.

Usage: python benchmarks/random_formulas.py [--count 600] [--seed 1] [--rscript Rscript]
"""

import argparse
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from priorline.design.families import FAMILIES
from priorline.design.matrix import apply_recipe, build_design
from priorline.design.tables.dataset import Table, from_frame, load_dataset
from priorline.errors import UserError
from priorline.plan.schema.dataset import Dataset

PLAIN = ["x", "z", "gaps", "`soil pH`", "lambda", "f", "g", "h", "ok"]
CALLS = [
    *["log( z )", "I(x^2)", "I(x**3/1e3)", "sqrt(z+.50)", "I(-x^2+z%%2)", "I(z%/%2)", "log(z,base=2)", "I(2^-x)"],
    *["scale(gaps)", "scale(x,scale=F)", "scale(z,FALSE)", "scale(z, 1, 2)", "I(z-mean(z))", "I(x/sd(x)/100000)"],
    *["poly(x,2)", "poly(z,deg=3)", "poly(x,2,raw=TRUE)", "poly(z,1)", "ns(x,3)", "ns(gaps,df=2)", "ns(z,1)"],
    *["splines::bs(z,df=4)", "bs(x,knots=c(0,.5),degree=1)", "ns(z,knots=3,Boundary.knots=c(2,4))", "bs(x)"],
    *["ns(pmax(x,0),3)", "bs(x,Boundary.knots=c(-1,1))", "factor(k)", "as.factor(k)", "factor(ok)", "I(x*1L)"],
    *["relevel(factor(f),'None')", "relevel(factor(k),ref=2)", "factor(k,levels=c(10,2))", "I(x>0)", "I(!ok|x>1)"],
    *["factor(k,labels=c('u','t','s'))", "ifelse(x>0,'hi','Lo')", "ifelse(x>0,log(x),0)", "ifelse(x>1,gaps,z)"],
    *["I(f%in%c('b','None'))", "is.na(gaps)", "I(gaps>0&ok)", "(z>=3)", "cut(z,3)", "cut(x,c(-Inf,0,.5,Inf))"],
    *["cut(z,quantile(z),include.lowest=T)", "cut(x,c(-1,0,1),right=F)", "interaction(g,h)", "round(x,1)"],
    *["as.numeric(factor(f))", "as.numeric(ok)", "I(f<'C')", "I(k%in%1:2)", "pnorm(x)", "sin(2*pi*z/0.0001e5)"],
]
R_SCRIPT = """
library(splines); options(warn = -1); icuSetCollate(locale = "en_US")
d <- read.csv("table.csv", check.names = FALSE); formulas <- readLines("formulas")
for (i in seq_along(formulas)) try(silent = TRUE, {
  frame <- model.frame(as.formula(formulas[i]), d, drop.unused.levels = TRUE)
  x <- model.matrix(attr(frame, "terms"), frame)
  offset <- if (is.null(model.offset(frame))) 0 else model.offset(frame)
  if (ncol(x) > 0 && qr(x)$rank == ncol(x)) {
    writeLines(sub("^[(]Intercept[)]$", "Intercept", colnames(x)), paste0(i, ".names"))
    writeBin(c(cbind(as.numeric(rownames(x)), offset, x)), paste0(i, ".numbers"))
  }
})
"""


def simulate(size: int = 400) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    numbers = {name: rng.normal(size=size).round(3) for name in ["y", "x", "gaps", "soil pH", "lambda"]}
    numbers["gaps"][rng.random(size) < 0.1] = np.nan
    choices = {"f": ["b", "None", "A", "a2"], "g": ["p", "Q"], "h": ["u 1", "u_2", "U3"], "ok": ["TRUE", "FALSE"]}
    labels = {name: rng.choice(levels, size) for name, levels in choices.items()}
    return pd.DataFrame({**numbers, **labels, "z": rng.uniform(1, 5, size).round(2), "k": rng.choice([1, 2, 10], size)})


def random_terms(rng: random.Random, variables: list[str], depth: int) -> str:
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(variables)
    left, right = (random_terms(rng, variables, depth - 1) for _ in range(2))
    operator = rng.choice(["+", " + ", "+", ":", ":", "*", " * ", "/", " %in% ", "-"])
    return rng.choice(["{}", "{}", "({})", "({})", "({})^2"]).format(left + operator + right)


def random_formula(rng: random.Random) -> str:
    variables = rng.sample(PLAIN, 3) + rng.sample(CALLS, rng.choice([0, 1, 2]))
    start = rng.choice(["", "", "", "0+", "-1+", "1+", "offset(log(z))+"])
    end = rng.choice(["", "", "", "", "-1", "+0", "+1", "-0", "+offset(x)"])
    return f"y~{start}{random_terms(rng, variables, rng.choice([1, 2, 2, 3]))}{end}"


def compare(formula: str, table: Table, answer: Path) -> str:
    fitted = answer.with_suffix(".names").exists()
    try:
        design = build_design(formula, table, FAMILIES["gaussian"])
    except UserError as error:
        if "both sides of" in str(error):
            return "refused, as an operator has no term on one side"
        return f"refused, though R fits it: {error}" if fitted else "refused, and R fails or has aliased columns"
    if not fitted:
        return "differs: R fails or has aliased columns"
    names, rows = answer.with_suffix(".names").read_text().splitlines(), design.rows
    if names != design.recipe.response.mean.linear.columns:
        return f"differs: {design.recipe.response.mean.linear.columns} against {names}"
    theirs = np.fromfile(answer.with_suffix(".numbers")).reshape(len(names) + 2, -1).T
    ours = np.column_stack([rows.number - table.frame.index[0] + 1, rows.offset, rows.x])
    if ours.shape != theirs.shape:
        return f"differs: {len(ours)} rows against {len(theirs)}"
    alone = apply_recipe(design.recipe, from_frame(design.frame.iloc[-1:])).x
    same = np.allclose(ours, theirs, rtol=1e-9, atol=1e-11) and np.allclose(alone, theirs[-1:, 2:], 1e-9, 1e-11)
    return "equal" if same else "differs: in its numbers"


def main(count: int, seed: int, rscript: str) -> None:
    rng = random.Random(seed)
    formulas = [f"y~{call}" for call in CALLS] + [random_formula(rng) for _ in range(count)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate().to_csv(folder / "table.csv", index=False, na_rep="NA")
        (folder / "formulas").write_text("\n".join(formulas) + "\n")
        (folder / "answer.R").write_text(R_SCRIPT)
        subprocess.run([rscript, "answer.R"], cwd=folder, check=True)
        table = load_dataset(folder / "table.csv", Dataset(path="table.csv"))
        outcomes = [compare(formula, table, folder / str(at)) for at, formula in enumerate(formulas, 1)]
    for formula, outcome in zip(formulas, outcomes, strict=True):
        if ":" in outcome:
            print(formula, outcome, sep="\n    ")
    print(dict(Counter(outcome.partition(":")[0] for outcome in outcomes)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rscript", default="Rscript")
    main(**vars(parser.parse_args()))
