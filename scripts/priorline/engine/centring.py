"""Correlated group effects whose columns are nearly parallel, as an intercept and a slope in calendar years are.

Their correlation is then all but ±1, and their sds lie on a thin, bent ridge. So the sampler takes the sds and
correlations of the effects u′ of orthogonal columns, with u = B u′. The model and its priors stay those of u.
"""

from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector
from priorline.design.densities import Triangle, log_kernel
from priorline.design.family import POSITIVE
from priorline.design.model import Model
from priorline.design.parameters import Named, Parameter
from priorline.design.rows import Floats
from priorline.design.triangular import triangular_factor

PARALLEL = 0.15  # A column counts as such if less of its length is left beside the earlier ones.


@dataclass(frozen=True)
class Centring:
    shear: Floats  # B, with ones on the diagonal.
    left: Floats  # The share of each column's length that is left.
    sds: list[Parameter]
    powers: Floats  # For each sd, M + 2 η − 2, if it is one of M in a block with the prior LKJ(η).

    def root(self, centred: Triangle) -> Triangle:
        """Of the covariance of u, from that of u′. It is no longer triangular."""
        root: Triangle = {}
        for (k, j), entry in centred.items():
            for i in np.flatnonzero(self.shear[:, k]).tolist():
                root[i, j] = root.get((i, j), 0) + self.shear[i, k] * entry
        return root

    def log_prior(self, root: Triangle, values: Named) -> Vector:
        """What turns the priors of u′, which are taken to be those of u, into the true ones.

        As a density of the covariance matrix Σ, such priors are |Σ|^(η − 1) Π p(sd) / sd^power. B changes neither
        |Σ| nor volumes, so only the sds' factors differ.
        """
        change: Vector = np.zeros(1)
        for i in np.flatnonzero(np.count_nonzero(self.shear, axis=1) > 1):
            sd, own = np.sqrt(sum(np.square(e) for (row, _), e in root.items() if row == i)), values[self.sds[i].name]
            change = change + log_kernel(self.sds[i], sd) - log_kernel(self.sds[i], own)
            change = change + self.powers[i] * (np.log(own) - np.log(sd))
        return change


def find_centring(model: Model, g: int) -> Centring | None:
    grouping, rows, named = model.recipe.groupings[g], model.rows, {p.name: p for p in model.parameters("sd", "cor")}
    sds = [named[name] for name in grouping.sds]
    shear, left, powers = np.eye(len(sds)), np.ones(len(sds)), np.zeros(len(sds))
    for block in (block for block in grouping.blocks if block[1:] and all(sds[i].bounds == POSITIVE for i in block)):
        powers[block] = len(block) + 2 * named[f"cor_{grouping.name}"].prior.arguments[0] - 2
        for own in ([i for i in block if grouping.prefixes[i] == prefix] for prefix in set(grouping.prefixes)):
            r = triangular_factor(rows.groups[g].z[:, own] * np.sqrt(rows.weights)[:, None]) if own[1:] else np.eye(0)
            shares = np.abs(np.diag(r)) / (np.linalg.norm(r, axis=0)[: len(r)] + 1e-300)
            if len(r) == len(own) > 1 and 1e-9 < shares.min() < PARALLEL:
                shear[np.ix_(own, own)], left[own] = np.triu(np.linalg.inv(r / np.diag(r)[:, None])), shares
    return Centring(shear, left, sds, powers) if (left < 1).any() else None
