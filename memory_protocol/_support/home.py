"""Where data and caches live. `MEMP_HOME` moves both."""

import os
import sys
from pathlib import Path

_APPLICATION = "memory-protocol"


def data_dir() -> Path:
    """The folder for what cannot be rebuilt."""
    if home := os.environ.get("MEMP_HOME"):
        return Path(home).expanduser().absolute()
    if sys.platform == "linux":
        return _xdg("XDG_DATA_HOME", "~/.local/share")
    from platformdirs import user_data_path

    return user_data_path(_APPLICATION, appauthor=False)


def cache_dir() -> Path:
    """The folder for what can be deleted at any time."""
    if os.environ.get("MEMP_HOME"):
        return data_dir() / "cache"
    if sys.platform == "linux":
        return _xdg("XDG_CACHE_HOME", "~/.cache")
    from platformdirs import user_cache_path

    return user_cache_path(_APPLICATION, appauthor=False)


def config_file() -> Path:
    """The user's settings, which need not exist."""
    if os.environ.get("MEMP_HOME"):
        return data_dir() / "config.toml"
    if sys.platform == "linux":
        return _xdg("XDG_CONFIG_HOME", "~/.config") / "config.toml"
    from platformdirs import user_config_path

    return user_config_path(_APPLICATION, appauthor=False) / "config.toml"


def default_store() -> Path:
    """The Markdown folder that is used when no store is named."""
    return data_dir() / "memory"


def _xdg(variable: str, default: str) -> Path:
    """What platformdirs would say. Importing it costs a hook a tenth of its time."""
    chosen = os.environ.get(variable, "").strip()
    return Path(chosen if os.path.isabs(chosen) else os.path.expanduser(default), _APPLICATION)
