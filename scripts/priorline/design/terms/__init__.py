"""One module for each kind of term, with a subclass of `Term`. Nothing else lists them."""

from importlib import import_module
from pkgutil import iter_modules

from priorline.design.term import Term

for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")


def kinds(parent: type[Term] = Term) -> list[type[Term]]:
    return [kind for child in parent.__subclasses__() for kind in (child, *kinds(child))]
