"""Reads a PostgreSQL URL without ever repeating its password."""

import os
import re
from typing import Any

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from memory_protocol.errors import InvalidArgument

# libpq reads what follows a stray @ or / in a password as a host or a database, and says so in
# its errors. So an @ may only end the user's part, or stand in the query.
_URL = re.compile(r"(?i:postgres(?:ql)?)://(?P<rest>(?:[^@/]*@)?[^@?]*(?:\?[^@=]*=.*)?)")
_PORTS = re.compile(r"[\d,]*")

# With these, a server that has vanished without a word is given up on in about five seconds.
_CONNECT_SECONDS = 3
_DEFAULTS = {
    "keepalives_idle": 2,
    "keepalives_interval": 1,
    "keepalives_count": 3,
    "tcp_user_timeout": 5000,
    "fallback_application_name": "memory-protocol",
}


def parameters_in(url: str) -> dict[str, Any]:
    """libpq's connection parameters."""
    try:
        matched = _URL.fullmatch(url.strip())
        given = conninfo_to_dict(f"postgresql://{matched['rest']}") if matched else None
    except (ProgrammingError, UnicodeError):
        given = None
    if given is None or "\0" in url or not _PORTS.fullmatch(str(given.get("port", ""))):
        raise InvalidArgument(
            "the PostgreSQL URL cannot be read: write postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
            ", with only libpq's parameters after a ?, and with @, / and % in a password as "
            "%40, %2F and %25"
        )
    patience = os.environ.get("PGCONNECT_TIMEOUT") or _CONNECT_SECONDS
    return {**_DEFAULTS, "connect_timeout": patience, **given, "client_encoding": "UTF8"}


def place_of(parameters: dict[str, Any]) -> str:
    """The URL, less its password and its options."""
    variables = {"user": "PGUSER", "host": "PGHOST", "port": "PGPORT", "dbname": "PGDATABASE"}
    user, host, port, database = (
        parameters.get(name) or os.environ.get(variable, "") for name, variable in variables.items()
    )
    host = f"[{host}]" if ":" in host else host.replace("/", "%2F")
    return f"postgresql://{user and user + '@'}{host}{port and ':' + port}/{database}"


def attempts_for(parameters: dict[str, Any]) -> list[dict[str, Any]]:
    """Of several hosts, one that takes writes is tried for first, unless the URL says otherwise."""
    if count_hosts(parameters) == 1 or _setting(parameters, "target_session_attrs"):
        return [parameters]
    return [parameters | {"target_session_attrs": "read-write"}, parameters]


def count_hosts(parameters: dict[str, Any]) -> int:
    return 1 + max(_setting(parameters, name).count(",") for name in ("host", "hostaddr"))


def _setting(parameters: dict[str, Any], name: str) -> str:
    return str(parameters.get(name) or os.environ.get(f"PG{name.replace('_', '').upper()}", ""))
