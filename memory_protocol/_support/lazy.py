"""Package attributes that load their module on first use, so that a hook starts quickly."""

import sys
from collections.abc import Callable
from importlib import import_module


def lazy_attributes(package: str, *modules: str) -> Callable[[str], object]:
    """A module `__getattr__` that finds the names of `__all__` in `modules`, lightest first."""

    def find(name: str) -> object:
        namespace = vars(sys.modules[package])
        if name in namespace["__all__"]:
            for module in modules:
                members = vars(import_module(module, package))
                if name in members:
                    return namespace.setdefault(name, members[name])
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find


def lazy_exports(package: str, *modules: str) -> Callable[[str], object]:
    """The same for a package whose `__all__` is the sum of its `modules`' own."""

    def find(name: str) -> object:
        loaded = (import_module(module, package) for module in modules)
        if name == "__all__":
            return sorted(public for module in loaded for public in module.__all__)
        if not name.startswith("_"):
            for module in loaded:
                if name in module.__all__:
                    return vars(sys.modules[package]).setdefault(name, getattr(module, name))
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
