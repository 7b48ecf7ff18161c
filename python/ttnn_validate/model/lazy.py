"""Names that a package exports, and imports only when they are first used."""

import importlib
from collections.abc import Callable


def lazy_exports(package: str, **homes: str) -> Callable[[str], object]:
    """A `__getattr__` for the package. `homes` gives, for each name, the module that defines it."""

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name], package), name)

    return load
