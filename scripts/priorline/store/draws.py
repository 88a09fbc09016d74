"""Posterior draws in memory, and as the NetCDF file that ArviZ opens."""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from priorline.store.files import atomic

MANY = 1000  # numbers in one draw of a variable


@dataclass(frozen=True)
class Variable:
    """Draws of one number or array."""

    values: np.ndarray  # chains × draws × its own shape
    coordinates: dict[str, list[str] | list[int]]  # One entry for each axis of its own.
    names: list[str]  # Of its elements, as in summary.csv, with the last index moving fastest.
    listed: bool = True  # In summary.csv. The others are checked for convergence all the same.


@dataclass(frozen=True, eq=False)
class Draws:
    """A fit's variables, and the sampler's statistics (chains × draws) under ArviZ's names."""

    variables: dict[str, Variable]
    statistics: dict[str, np.ndarray] = field(default_factory=dict)
    # `adaptation` is "short" or "full"; `max_treedepth` is the cap, if reaching it counts as a finding.
    attributes: dict[str, str | int | float] = field(default_factory=dict)

    @cached_property
    def named(self) -> dict[str, np.ndarray]:
        """Each single number's draws (chains × draws), by its name in summary.csv."""
        return {
            name: column
            for variable in self.variables.values()
            for name, column in zip(
                variable.names,
                np.moveaxis(variable.values.reshape(*variable.values.shape[:2], len(variable.names)), 2, 0),
                strict=True,
            )
        }

    @property
    def chains(self) -> int:
        return len(next(iter(self.variables.values())).values)

    def pooled(self, variable: str) -> np.ndarray:
        """A variable with its chains laid end to end."""
        values = self.variables[variable].values
        return values.reshape(values.shape[0] * values.shape[1], *values.shape[2:])


def write_draws(path: Path, draws: Draws) -> None:
    """Written without xarray, whose import takes longer than a small fit."""
    import h5netcdf
    import h5py

    statistics = {name: Variable(values, {}, [name]) for name, values in draws.statistics.items()}
    with atomic(path) as temporary, h5netcdf.File(temporary, "w") as file:
        for title, variables in (("posterior", draws.variables), ("sample_stats", statistics)):
            if not variables:
                continue
            group = file.create_group(title)
            group.attrs.update({"inference_library": "priorline"} | draws.attributes)
            chains, count = next(iter(variables.values())).values.shape[:2]
            axes: dict[str, list] = {"chain": list(range(chains)), "draw": list(range(count))}
            for variable in variables.values():
                axes |= variable.coordinates
            group.dimensions = {axis: len(labels) for axis, labels in axes.items()}
            for axis, labels in axes.items():
                kind = h5py.string_dtype() if labels and isinstance(labels[0], str) else np.int64
                group.create_variable(axis, (axis,), kind, data=np.array(labels, dtype=kind))
            for name, variable in variables.items():
                flags = variable.values.dtype == bool  # NetCDF has no such type; xarray reads this attribute.
                values = variable.values.astype(np.int8) if flags else compact(variable.values)
                stored = group.create_variable(name, ("chain", "draw", *variable.coordinates), data=values)
                stored.attrs.update({"names": json.dumps(variable.names)} | ({"dtype": "bool"} if flags else {}))
                stored.attrs.update({} if variable.listed else {"unlisted": 1})


def compact(values: np.ndarray) -> np.ndarray:
    """Many draws in single precision, if they lose no digit by it."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32) if values.dtype == float and values[0, 0].size >= MANY else values
    return single if single is values or np.array_equal(single, values) else values


def widened(values: np.ndarray) -> np.ndarray:
    return values.astype(float) if values.dtype == np.float32 else values


def read_draws(path: Path, without: Collection[str] = ()) -> Draws:
    import h5netcdf

    with h5netcdf.File(path, "r", decode_vlen_strings=True) as file:
        groups = {
            title: {
                name: Variable(
                    stored[...].astype(bool) if "dtype" in stored.attrs else widened(stored[...]),
                    {axis: group[axis][...].tolist() for axis in stored.dimensions[2:]},
                    json.loads(stored.attrs["names"]),
                    "unlisted" not in stored.attrs,
                )
                for name, stored in group.variables.items()
                if name not in without and "names" in stored.attrs
            }
            for title, group in file.groups.items()
        }
        attributes = {key: np.asarray(value).item() for key, value in file["posterior"].attrs.items()}
    del attributes["inference_library"]
    statistics = {name: variable.values for name, variable in groups.get("sample_stats", {}).items()}
    return Draws(groups["posterior"], statistics, attributes)


def stored_sizes(path: Path) -> dict[str, int]:
    """How many numbers each variable has in one draw."""
    import h5py

    with h5py.File(path) as file:
        return {name: math.prod(v.shape[2:]) for name, v in file["posterior"].items() if "names" in v.attrs}


def read_blocks(path: Path, variable: str, cells: int) -> Iterator[np.ndarray]:
    """draws × some of its elements, in the order of their names, and at most so many cells at a time."""
    import h5py

    with h5py.File(path) as file:
        stored = file["posterior"][variable]
        draws, shape = math.prod(stored.shape[:2]), stored.shape[2:]
        step = max(1, cells // draws)
        # The last axes are read whole, as far as they fit. The one before them is read in runs.
        whole = next(axis for axis in range(len(shape) + 1) if math.prod(shape[axis:]) <= step)
        if not whole:
            yield widened(stored[...]).reshape(draws, -1)
            return
        run = step // math.prod(shape[whole:])
        for index in np.ndindex(*shape[: whole - 1]):
            for start in range(0, shape[whole - 1], run):
                yield widened(stored[:, :, *index, start : start + run]).reshape(draws, -1)
