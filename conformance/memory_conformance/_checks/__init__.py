"""Every check. Importing a module files its checks, so a new module needs one line here."""

from memory_conformance._check import REGISTER
from memory_conformance._checks import (  # noqa: F401
    caller,
    concurrency,
    connections,
    content,
    context,
    crowds,
    details,
    durability,
    errors,
    history,
    ids,
    isolation,
    later_rulings,
    lessons,
    limits,
    links,
    listing,
    metadata,
    namespace,
    query,
    ratification,
    recall,
    rulings,
    safe_writes,
    search,
    semantic,
    sequences,
    setup,
    sleep,
    store,
    strength,
    taxonomy,
    times,
    tokens,
    transfer,
    users,
    whole_records,
    working_memory,
    writes,
)
from memory_conformance._requirements import REQUIREMENTS

_POSITIONS = {id: position for position, id in enumerate(REQUIREMENTS)}
CHECKS = sorted(REGISTER, key=lambda check: _POSITIONS[check.requirement.id])
"""In the specification's order."""
