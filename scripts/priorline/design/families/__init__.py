"""One module for each family, named after it, that holds its `FAMILY`. Nothing else lists them."""

from importlib import import_module

from priorline.design.family import Family
from priorline.plan.paths import family_names

FAMILIES: dict[str, Family] = {name: import_module(f"{__name__}.{name}").FAMILY for name in family_names()}
