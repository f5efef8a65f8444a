"""`HOST:PORT`, as people type it."""

import re
from ipaddress import ip_address

from memory_protocol.errors import InvalidArgument

LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[^\]\s]+)\]|(?P<host>[\w.-]*))(?::(?P<port>[0-9]{1,5}))?")


def split_address(address: str, default_port: int) -> tuple[str, int]:
    """The host and the port. With no host, it is loopback."""
    address = address.strip()
    match = _ADDRESS.fullmatch(f":{address}" if address.isdigit() else address)
    if not match or (port := int(match["port"] or default_port)) > 65535:
        raise InvalidArgument(
            f"an address is HOST:PORT, such as {LOOPBACK}:{default_port} or [::1]:{default_port}"
        )
    host = match["ipv6"] or match["host"]
    # `localhost` is two addresses, and a server that got just one of them would not notice.
    return LOOPBACK if host.lower() in ("", "localhost") else host, port


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach `host`. No other name is looked up or trusted."""
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
