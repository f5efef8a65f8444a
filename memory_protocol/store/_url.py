"""The one reading of a store's URL."""

import os
import re

# Two letters at least, so that C:\notes is a path.
_SCHEME = re.compile(r"([A-Za-z_][\w+.-]+):")


def scheme_of(url: str) -> str:
    """In lower case; "" for a bare path."""
    named = _SCHEME.match(url)
    return named[1].lower() if named else ""


def path_in(url: str) -> str:
    """The path that a bare path, a `file:` URL or a `sqlite:` URL names; "" for any other URL."""
    if not (scheme := scheme_of(url)):
        return url
    path = url.partition(":")[2]
    if scheme == "sqlite":
        return path.removeprefix("//")
    if scheme != "file":
        return ""
    if path.startswith(("///", "//localhost/")):
        from urllib.request import url2pathname

        return url2pathname(path[2:].removeprefix("localhost"))
    return path if os.name == "nt" else path.removeprefix("//")  # There, //host/share is a path.
