"""From a table, an R formula and priors to a finished Bayesian analysis."""


def __getattr__(name: str) -> object:
    """`load` and `fit` are imported on first use, since every job imports this package."""
    if name == "load":
        from priorline.notebook.analysis import load

        return load
    if name == "fit":
        from priorline.notebook.fitting import fit

        return fit
    raise AttributeError(f"module 'priorline' has no attribute '{name}'")
