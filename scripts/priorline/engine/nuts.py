"""One run of CmdStan's NUTS, through cmdstanpy."""

import json
import logging
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from priorline.engine.progress import reporting, sampling_state
from priorline.errors import UserError
from priorline.runtime.step import MachineFault, full_disk

STATISTICS = {
    "lp__": ("lp", float),
    "accept_stat__": ("acceptance_rate", float),
    "stepsize__": ("step_size", float),
    "treedepth__": ("tree_depth", np.int64),
    "n_leapfrog__": ("n_steps", np.int64),
    "divergent__": ("diverging", bool),
    "energy__": ("energy", float),
}
WRONG_SIZE = re.compile(
    r"stage=(?P<stage>\w+).*variable name=(?P<name>[^;]+);"
    r".*dims declared=\((?P<declared>[\d,]*)\); dims found=\((?P<found>[\d,]*)\)(?P<line>.*)"
)
CONSTRUCTOR = "model_namespace::model: "  # Where Stan checks the data's constraints.


@dataclass(frozen=True)
class Settings:
    """How NUTS runs. The defaults are Stan's own."""

    chains: int
    draws: int
    warmup: int = 1000
    adapt_delta: float = 0.8
    max_treedepth: int = 10
    thin: int = 1
    metric: str = "diag_e"
    covariance: np.ndarray | None = None  # Of the unconstrained parameters: a dense metric that is not adapted.
    has_parameters: bool = True  # Without any, Stan only runs the generated quantities.


@dataclass(frozen=True)
class Output:
    """The columns that were asked for, under Stan's names."""

    names: list[str]
    values: np.ndarray  # chains × draws × names
    statistics: dict[str, np.ndarray]


def run_nuts(
    executable: Path,
    data: dict[str, Any] | Path,
    settings: Settings,
    seed: int,
    threads: int,
    inits: list[dict[str, Any]] | float | None = None,
    keep: Callable[[str], bool] = lambda variable: True,
    digits: int = 12,
    unconstrained: bool = False,
) -> Output:
    """`inits` has one entry for each chain, or is the half-width of random starts; `keep` chooses variables by name.

    With `unconstrained`, the output holds the parameters as the sampler sees them.
    """
    from cmdstanpy import CmdStanModel

    stan_log = logging.getLogger("cmdstanpy")
    stan_log.handlers, stan_log.level = [logging.NullHandler()], logging.ERROR
    with tempfile.TemporaryDirectory(prefix="priorline-") as scratch:
        folder = Path(scratch)
        starts: Any = inits
        if isinstance(inits, list):
            starts = [str(write_json(folder / f"start{i}.json", init)) for i, init in enumerate(inits)] or None
        method: dict[str, Any] = {"fixed_param": True, "adapt_engaged": False, "iter_warmup": 0}
        if settings.has_parameters:
            method = {name: getattr(settings, name) for name in ("adapt_delta", "max_treedepth", "metric")}
            method["iter_warmup"] = settings.warmup
        if settings.covariance is not None:  # With no window for the metric, the whole warm-up goes to the step size.
            method |= {"metric": "dense_e", "inv_metric": settings.covariance, "adapt_step_size": settings.warmup}
            method |= {"adapt_init_phase": 0, "adapt_metric_window": 0}
        iterations = settings.warmup + settings.draws * settings.thin
        try:
            with reporting(lambda _: sampling_state(folder, settings.chains * settings.draws * settings.thin), first=5):
                fit = CmdStanModel(exe_file=executable).sample(
                    data=data if isinstance(data, Path) else write_json(folder / "data.json", data),
                    chains=settings.chains,
                    parallel_chains=min(threads, settings.chains),
                    seed=seed,
                    inits=starts,
                    iter_sampling=settings.draws * settings.thin,
                    output_dir=folder,
                    sig_figs=digits,
                    refresh=iterations,
                    show_progress=False,
                    save_diagnostics=unconstrained,
                    force_one_process_per_chain=True,
                    **method,
                )
        except (RuntimeError, ValueError) as error:
            logging.error("%s", error)
            if full := full_disk(Path()):
                raise MachineFault(full) from None
            raise UserError(explain(folder, error)) from None
        if not unconstrained:
            return thinned(read_output(fit.csv_files, list(fit.column_names), keep), settings.thin)
        files = [str(file) for file in fit.diagnostic_files or ()]
        header = next(line for line in Path(files[0]).read_text().splitlines() if line.startswith("lp__")).split(",")
        size = (len(header) - len(STATISTICS)) // 3  # Momenta and gradients follow.
        return read_output(files, header[: len(STATISTICS) + size], keep)


def write_json(path: Path, data: dict[str, Any]) -> Path:
    path.write_bytes(stan_json(data))
    return path


def stan_json(data: dict[str, Any]) -> bytes:
    # cmdstanpy's writer is twenty times slower. orjson wants C order, and Stan wants a bare [] for an empty array.
    plain: dict[str, Any] = {
        name: (np.ascontiguousarray(value) if value.size else [])
        if isinstance(value, np.ndarray) and value.ndim
        else value
        for name, value in data.items()
    }
    text = orjson.dumps(plain, default=lambda value: value.tolist(), option=orjson.OPT_SERIALIZE_NUMPY)
    # orjson writes NaN and the infinities as null, which Stan refuses.
    return json.dumps(plain, default=lambda value: value.tolist()).encode() if b"null" in text else text


def read_output(files: list[str], columns: list[str], keep: Callable[[str], bool]) -> Output:
    """Parse only the wanted columns, which in a large model are half of what Stan wrote."""
    statistics = [i for i, name in enumerate(columns) if name in STATISTICS]
    wanted = [i for i, name in enumerate(columns) if not name.endswith("__") and keep(re.split(r"[\[.:]", name)[0])]
    chains = []
    for file in files:
        with Path(file).open() as lines:
            rows = (line for line in lines if not line.startswith(("#", "lp__")))
            chains.append(np.loadtxt(rows, delimiter=",", usecols=statistics + wanted, ndmin=2))
    table = np.stack(chains)
    kinds = [STATISTICS[columns[i]] for i in statistics]
    named = {name: table[..., i].astype(kind) for i, (name, kind) in enumerate(kinds)}
    return Output([columns[i] for i in wanted], table[..., len(statistics) :], named)


def thinned(output: Output, thin: int) -> Output:
    """The last of every `thin` iterations. The others would hide their divergences, and raise E-BFMI."""
    if thin == 1:
        return output
    every = {name: values.reshape(len(values), -1, thin) for name, values in output.statistics.items()}
    statistics = {name: values[..., -1] for name, values in every.items()}
    statistics["diverging"] = np.asarray(every["diverging"].any(axis=-1))
    statistics["energy_change"] = every["energy"][..., -1] - every["energy"][..., -2]
    return Output(output.names, output.values[:, thin - 1 :: thin], statistics)


def explain(folder: Path, error: Exception) -> str:
    """The one line of Stan's output that says what went wrong."""
    console = "\n".join(path.read_text(errors="replace") for path in sorted(folder.glob("*stdout*")))
    causes = re.findall(
        r"Exception: (?:Exception: )*(.+)|(Log probability evaluates to .+|Gradient evaluated .+)", console
    )
    cause = "".join(causes[-1]).strip() if causes else str(error).strip().splitlines()[0]
    if size := WRONG_SIZE.search(cause):
        place = "the data" if size["stage"] == "data" else "`inits`"
        found, declared = (size[key].replace(",", " × ") or "none" for key in ("found", "declared"))
        return f'in {place}, "{size["name"]}" has the size {found}, but the program declares {declared}{size["line"]}.'
    if cause.startswith(CONSTRUCTOR):
        return f"the data break a limit that the program declares: {cause.removeprefix(CONSTRUCTOR)}."
    if "Initialization" in console and "failed" in console:
        cause = cause.rstrip(".")
        return f"a chain could not start. Stan says: {cause}. Check the data, the bounds, the priors and any `inits`."
    return f"Stan stopped: {cause}"
