"""Memory that fades, strengthens, connects and consolidates, over any `Store`.

Each function takes a `Workspace` and a request. They load on first use: a hook only recalls.
"""

from typing import TYPE_CHECKING

from memory_protocol._support.lazy import lazy_attributes

if TYPE_CHECKING:
    from memory_protocol._engine.cognition.archiving import purge
    from memory_protocol._engine.cognition.clusters import crystallize, list_clusters
    from memory_protocol._engine.cognition.markers import timeline
    from memory_protocol._engine.cognition.settings import archive_project, get_policy, set_policy
    from memory_protocol._engine.cognition.sleeping import sleep
    from memory_protocol._engine.cognition.strength import adjust, explain, reinforce
else:
    __getattr__ = lazy_attributes(
        __name__, ".strength", ".settings", ".archiving", ".markers", ".sleeping", ".clusters"
    )

__all__ = [
    "adjust",
    "archive_project",
    "crystallize",
    "explain",
    "get_policy",
    "list_clusters",
    "purge",
    "reinforce",
    "set_policy",
    "sleep",
    "timeline",
]
