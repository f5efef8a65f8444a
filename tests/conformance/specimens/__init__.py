"""Providers that test the suite: broken ones that it must catch, and odd ones that it must pass.

A specimen is a subclass of `plain.Plain` (served as raw gRPC) or of `MemoryProvider` or `Store`
(called in process) that is made with no argument. Any module here named `broken_*` is loaded.
"""

import pkgutil
from contextlib import contextmanager
from importlib import import_module

from specimens.plain import Plain, serving

BROKEN = []


def breaks(requirement):
    """Files a class as a provider that breaks this requirement."""

    def file(specimen):
        BROKEN.append((requirement, specimen))
        return specimen

    return file


def all_broken():
    for module in pkgutil.iter_modules(__path__):
        if module.name.startswith("broken_"):
            import_module(f"{__name__}.{module.name}")
    return BROKEN


@contextmanager
def target_of(provider):
    if isinstance(provider, Plain):
        with serving(provider) as address:
            yield address
    elif hasattr(provider, "serving"):
        with provider.serving() as address:
            yield address
    else:
        yield lambda: provider


def certified(provider, **options):
    """The report on one provider."""
    # Not at the top, where each launch of a specimen would pay for it.
    from memory_conformance import certify

    with target_of(provider) as target:
        return certify(target, **{"seed": 1, **options})
