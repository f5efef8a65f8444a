"""Memory that fades, strengthens, connects and consolidates, over any `Store`.

Each function takes a `Workspace` and a request. They load on first use: a hook only recalls.
"""

from typing import TYPE_CHECKING

from memory_protocol._lazy import lazy_attributes

if TYPE_CHECKING:
    from memory_protocol._cognition.archiving import purge
    from memory_protocol._cognition.markers import timeline
    from memory_protocol._cognition.settings import archive_project, get_policy, set_policy
    from memory_protocol._cognition.strength import adjust, explain, reinforce
else:
    __getattr__ = lazy_attributes(__name__, ".strength", ".settings", ".archiving", ".markers")

__all__ = [
    "adjust",
    "archive_project",
    "explain",
    "get_policy",
    "purge",
    "reinforce",
    "set_policy",
    "timeline",
]
