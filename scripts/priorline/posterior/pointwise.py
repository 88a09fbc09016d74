"""What a fit says of each observation, whether a formula computes it or the user's own program wrote it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from priorline.design.rows import Floats, Ints
from priorline.plan.schema.program import PER_ROW
from priorline.posterior.fit import BLOCK_CELLS, Fit, load_fit
from priorline.posterior.observed import Observed, load_observed
from priorline.store.draws import Draws, read_blocks, read_draws, stored_sizes

READ_CELLS = 8 * BLOCK_CELLS  # A block lies scattered over the file, so that small ones are slow.


class Pointwise(Protocol):
    """Blocks of draws × rows, for the rows at these rising places."""

    def log_likelihoods(self, places: Ints) -> Iterator[Floats]: ...

    def replicates(self, places: Ints, rng: np.random.Generator) -> Iterator[Floats]: ...


@dataclass(frozen=True)
class ProgramFit:
    """Its `log_lik` and `y_rep` stay in the file. Whatever their shape, each element is a row."""

    posterior: Path
    observed: Observed
    draws: Draws  # All its other variables.
    sizes: dict[str, int]  # Of every variable.

    def log_likelihoods(self, places: Ints) -> Iterator[Floats]:
        return self.blocks("log_lik", places)

    def replicates(self, places: Ints, rng: np.random.Generator) -> Iterator[Floats]:
        return self.blocks("y_rep", places)

    def blocks(self, variable: str, places: Ints) -> Iterator[Floats]:
        start, left = 0, places
        for block in read_blocks(self.posterior, variable, READ_CELLS) if len(places) else ():
            here, left = np.split(left, [np.searchsorted(left, start + block.shape[1])])
            step = max(1, BLOCK_CELLS // len(block))
            yield from (block[:, here[first : first + step] - start] for first in range(0, len(here), step))
            start += block.shape[1]


def program_fit(posterior: Path, observed: Observed) -> ProgramFit:
    return ProgramFit(posterior, observed, read_draws(posterior, without=PER_ROW), stored_sizes(posterior))


def load_either(model: Path, posterior: Path, seed: int = 0) -> Fit | ProgramFit:
    """`model` is a formula's model.npz, or a program's observed.npz."""
    return load_fit(model, posterior, seed) if model.stem == "model" else program_fit(posterior, load_observed(model))


def sways(fit: Pointwise, places: Ints) -> Floats:
    """The posterior variance of each of these rows' log-likelihood."""
    variances = [np.maximum(block, -1e100).var(axis=0) for block in fit.log_likelihoods(np.sort(places))]
    return np.concatenate([np.zeros(0), *variances])[places.argsort().argsort()]
