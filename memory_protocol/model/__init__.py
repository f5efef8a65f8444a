"""The protocol's values, as frozen dataclasses: records, requests and results."""

from typing import TYPE_CHECKING

from memory_protocol._support.lazy import lazy_exports

if TYPE_CHECKING:
    from memory_protocol.model._cognition import *  # noqa: F403
    from memory_protocol.model._context import *  # noqa: F403
    from memory_protocol.model._extensions import *  # noqa: F403
    from memory_protocol.model._json import *  # noqa: F403
    from memory_protocol.model._policy import *  # noqa: F403
    from memory_protocol.model._reads import *  # noqa: F403
    from memory_protocol.model._record import *  # noqa: F403
    from memory_protocol.model._request import *  # noqa: F403
    from memory_protocol.model._setup import *  # noqa: F403
    from memory_protocol.model._taxonomy import *  # noqa: F403
    from memory_protocol.model._writes import *  # noqa: F403
else:
    __getattr__ = lazy_exports(
        __name__,
        "._taxonomy",
        "._record",
        "._request",
        "._reads",
        "._context",
        "._json",
        "._policy",
        "._writes",
        "._setup",
        "._extensions",
        "._cognition",
    )
