"""Where data and caches live. `MEMP_HOME` moves both."""

import os
from pathlib import Path

_APPLICATION = "memory-protocol"


def data_dir() -> Path:
    """The folder for what cannot be rebuilt."""
    if home := os.environ.get("MEMP_HOME"):
        return Path(home).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path(_APPLICATION, appauthor=False)


def cache_dir() -> Path:
    """The folder for what can be deleted at any time."""
    if os.environ.get("MEMP_HOME"):
        return data_dir() / "cache"
    from platformdirs import user_cache_path

    return user_cache_path(_APPLICATION, appauthor=False)


def default_store() -> Path:
    """The Markdown folder that is used when no store is named."""
    return data_dir() / "memory"
