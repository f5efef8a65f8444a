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
_DEFAULTS = {
    "connect_timeout": 3,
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
    return {**_DEFAULTS, **given, "client_encoding": "UTF8"}


def place_of(parameters: dict[str, Any]) -> str:
    """The URL, less its password and its options."""
    variables = {"user": "PGUSER", "host": "PGHOST", "port": "PGPORT", "dbname": "PGDATABASE"}
    user, host, port, database = (
        parameters.get(name) or os.environ.get(variable, "") for name, variable in variables.items()
    )
    host = f"[{host}]" if ":" in host else host.replace("/", "%2F")
    return f"postgresql://{user and user + '@'}{host}{port and ':' + port}/{database}"
