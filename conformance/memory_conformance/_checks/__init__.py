"""Every check. Importing a module of this package files its checks."""

from importlib import import_module
from pkgutil import iter_modules

from memory_conformance._check import REGISTER
from memory_conformance._requirements import REQUIREMENTS

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

_POSITIONS = {id: position for position, id in enumerate(REQUIREMENTS)}
CHECKS = sorted(REGISTER, key=lambda check: _POSITIONS[check.requirement.id])
"""In the specification's order."""
