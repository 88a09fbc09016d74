"""ArviZ's groups for each observation, whose draws × rows are computed only as far as they are read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from xarray.core import indexing

from priorline.design.rows import Floats, Ints
from priorline.plan.schema.program import PER_ROW
from priorline.posterior.fit import BLOCK_CELLS, Fit
from priorline.posterior.pointwise import Pointwise, ProgramFit

Blocks = Callable[[Ints], Iterator[Floats]]  # draws × rows, for the rows at some rising places


@dataclass
class Computed(xr.backends.BackendArray):
    """chains × draws × rows. A run of rows is always computed whole, so random values are the same in every slice."""

    blocks: Blocks
    shape: tuple[int, int, int]
    dtype: np.dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self.read)

    def read(self, key: tuple[int | slice, ...]) -> np.ndarray:
        (chains, draws, size), within = self.shape, key[:2]
        wanted, run = np.arange(size)[key[2]], max(1, BLOCK_CELLS // (chains * draws))
        places = np.atleast_1d(wanted)
        values = np.empty((*np.empty((chains, draws))[within].shape, len(places)), self.dtype)
        for start in np.unique(places // run) * run:
            block = np.hstack(list(self.blocks(np.arange(start, min(start + run, size)))))
            here = slice(*np.searchsorted(places, [start, start + run]))
            values[..., here] = block.reshape(chains, draws, -1)[within][..., places[here] - start]
        return values if np.ndim(wanted) else values[..., 0]


def lazy(blocks: Blocks, sizes: tuple[int, int], numbers: Ints, dimension: str) -> xr.DataArray:
    values = indexing.LazilyIndexedArray(Computed(blocks, (*sizes, len(numbers)), np.dtype(float)))
    coordinates = {"chain": np.arange(sizes[0]), "draw": np.arange(sizes[1]), dimension: numbers}
    return xr.DataArray(xr.Variable(list(coordinates), values), coordinates)


def replicates_of(fit: Pointwise) -> Blocks:
    return lambda places: fit.replicates(places, np.random.default_rng([0, places[0]]))


def observations(y: Floats, numbers: Ints, dimension: str, discrete: bool) -> xr.DataArray:
    """ArviZ draws whole numbers as bars."""
    return xr.DataArray(y.astype(int) if discrete else y, {dimension: numbers})


def pointwise_groups(fit: Fit | ProgramFit, sizes: tuple[int, int]) -> dict[str, xr.Dataset]:
    """`sizes` are the numbers of chains and of draws. Rows have their numbers in the user's table."""
    groups: dict[str, dict] = {"log_likelihood": {}, "posterior_predictive": {}, "observed_data": {}}
    if isinstance(fit, ProgramFit):
        seen, name = fit.observed, plain(fit.observed.response or "y")
        made = (
            ("log_lik", "log_likelihood", fit.log_likelihoods),
            ("y_rep", "posterior_predictive", replicates_of(fit)),
        )
        for variable, group, blocks in made:
            if variable in fit.sizes:
                groups[group][name] = lazy(blocks, sizes, seen.numbers(fit.sizes[variable]), row_axis(name))
        if len(seen.y):
            groups["observed_data"][name] = observations(
                seen.y, seen.numbers(len(seen.y)), row_axis(name), seen.discrete
            )
    else:
        views = {plain(view.model.response.name): view for view in fit.views()}
        whole = "all responses" if len(views) > 1 else next(iter(views))
        groups["log_likelihood"][whole] = lazy(fit.log_likelihoods, sizes, fit.model.rows.number, row_axis(whole))
        for name, view in views.items():
            rows, axis = view.model.rows, f"{name} row" if len(views) > 1 else row_axis(name)
            groups["posterior_predictive"][name] = lazy(replicates_of(view), sizes, rows.number, axis)
            groups["observed_data"][name] = observations(rows.y, rows.number, axis, view.model.family.discrete)
    return {title: xr.Dataset(variables) for title, variables in groups.items() if variables}


def add_groups(data: Any, fit: Fit | ProgramFit) -> None:
    """To ArviZ 1's DataTree, or to ArviZ 0.23's InferenceData. A program's own variables move to their groups."""
    tree = isinstance(data, xr.DataTree)
    posterior = data.posterior.to_dataset() if tree else data.posterior
    kept = posterior.drop_vars(PER_ROW, errors="ignore")
    kept = kept.drop_dims(set(kept.dims) - {"chain", "draw", *(axis for own in kept.values() for axis in own.dims)})
    groups = pointwise_groups(fit, (posterior.sizes["chain"], posterior.sizes["draw"]))
    if not tree:
        del data.posterior
    for title, group in ({"posterior": kept} | groups).items():
        data[title] = group


def row_axis(name: str) -> str:
    return "row number" if name == "row" else "row"


def plain(name: str) -> str:
    """A DataTree takes a slash for a path."""
    return name.replace("/", "_")
