"""Keyset page tokens: a token names the last key seen, so writes never shift a page."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

from memory_protocol.errors import InvalidArgument
from memory_protocol.rules._derive import digest


def page_token(position: str) -> str:
    return urlsafe_b64encode(f"{digest(position)[:6]}{position}".encode()).decode().rstrip("=")


def position_in(token: str) -> str:
    """The position that `page_token` encoded; "" for the first page."""
    if not token:
        return ""
    try:
        position = urlsafe_b64decode(token + "==").decode()[6:]
    except ValueError:
        position = ""
    if not position or "\0" in position or page_token(position) != token:
        raise InvalidArgument("page_token is not one that this provider gave out")
    return position


def after(key: str) -> tuple[float, str] | None:
    """A `Selection.after` for a scan by key."""
    return (0.0, key) if key else None
