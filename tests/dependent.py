"""Simulated tables of related rows, and models of them with their covariance written out by hand."""

import numpy as np
import pandas as pd
from scipy import linalg

from support import make_model

# Not ultrametric, with a fork of three, a branch of no length, and a tip that no row has.
TREE = "(((a:1,b:2):1,(c:0.5,d:0.5,e:1):0):1,(f:2,'g h':1.5):0.5,spare:3);"
SPECIES = ["a", "b", "c", "d", "e", "f", "g h"]
CLADE = [[3, 2, 1, 1, 1], [2, 4, 1, 1, 1], [1, 1, 1.5, 1, 1], [1, 1, 1, 1.5, 1], [1, 1, 1, 1, 2]]
SHARED = linalg.block_diag(CLADE, [[2.5, 0.5], [0.5, 2]])
RELATED = SHARED / np.sqrt(np.outer(np.diag(SHARED), np.diag(SHARED)))
ROWS = 36


def table():
    """Three series of twelve times, shuffled. `gappy` skips some."""
    rng, row = np.random.default_rng(5), np.arange(ROWS)
    columns = {"site": np.array(list("pqr"))[row // 12], "t": 2000 + 5.0 * (row % 12)}
    columns |= {"gappy": np.array([0.0, 1, 2, 5, 6, 7, 9, 10, 11, 12, 19, 20])[row % 12], "k": 1.0 + row * 7 % 4}
    columns |= {"species": np.array(SPECIES)[row % 7], "other": np.array(SPECIES)[rng.integers(7, size=ROWS)]}
    columns |= {"kind": np.where(row % 7 < 3, "u", "v"), "plot": 1.0 * (row * 5 % 9)}
    columns |= {name: rng.uniform(0.2, 2, ROWS) for name in ("x", "w1", "w2")}
    columns["y"] = np.exp(np.sin(row / 2) + 0.3 * (row % 7) + rng.normal(0, 0.4, ROWS))
    columns["n"] = 1.0 * rng.poisson(columns["y"])
    return pd.DataFrame(columns).sample(frac=1, random_state=1).reset_index(drop=True)


def matrices(formula, folder):
    """T is the tree, and A is twice its matrix, in another order."""
    (folder / "T").write_text(TREE)
    pd.DataFrame(2 * RELATED, SPECIES, SPECIES).iloc[::-1].to_csv(folder / "A")
    return {name: folder / name for name in "TA" if f"cov = {name})" in formula}


def model_of(formula, folder, family="gaussian", priors=None, frame=None):
    frame = table() if frame is None else frame
    return make_model(formula, frame, family, None, priors, matrices(formula, folder))


def same(column):
    return 1.0 * (column.to_numpy()[:, None] == column.to_numpy())


def species(column):
    """rows × species"""
    return 1.0 * (column.to_numpy()[:, None] == np.array(SPECIES))


def from_zero(phi, times):
    """The covariance of an autoregression that starts from zero, at some of its times, for innovations of 1."""
    size = int(max(times)) + 1
    response = np.linalg.inv(np.eye(size) - sum(own * np.eye(size, k=-lag) for lag, own in enumerate(phi, 1)))
    return (response @ response.T)[np.ix_(times, times)]


def stationary(phi, times):
    """One that started long before."""
    return from_zero(phi, np.asarray(times) + 400)
