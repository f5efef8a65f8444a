"""What every network door does before it serves: take its port, and check its certificate."""

import os
import socket
import ssl

from memory_protocol._support.address import join_address
from memory_protocol.errors import FailedPrecondition, InvalidArgument

PathLike = str | os.PathLike[str]


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise FailedPrecondition(
            f"cannot listen on {join_address(host, port)}: {cause}; choose another address"
        ) from None


def check_certificate(cert: PathLike | None, key: PathLike | None) -> None:
    """Refuse a pair that cannot serve TLS. Neither of the two is no TLS, and passes."""
    if not cert and not key:
        return
    if not (cert and key):
        raise InvalidArgument("TLS needs both a certificate and its key")
    try:
        # With no password, an encrypted key would prompt for one.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password=b"")
    except OSError as error:
        raise InvalidArgument(
            f"{cert} and {key} must be a PEM certificate and its unencrypted key ({error.strerror})"
        ) from None
