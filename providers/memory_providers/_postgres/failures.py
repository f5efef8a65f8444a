"""Says what a driver's error means for the caller."""

import re

import psycopg

from memory_protocol import errors

# A failure to connect carries no SQLSTATE, only the server's or libpq's words.
_BAD_LOGIN = re.compile(
    r'authentication failed|no password supplied|role ".*" (does not exist|is not permitted)'
    r"|pg_hba\.conf|permission denied for database"
)
_NO_DATABASE = re.compile(r'database ".*" does not exist')
_BAD_OPTION = re.compile(r"invalid \w+ value|bad value for|certificate|does not support SSL")
# Classes of SQLSTATE: connection, rollback, resources, lock not available, operator, system.
_PASSING = ("08", "40", "53", "55P03", "57", "58")


def refusal(error: psycopg.Error, place: str) -> errors.MemoryProtocolError:
    """For a connection that could not be made."""
    reason = _first_line(error).rpartition("failed: ")[2].removeprefix("FATAL:").strip()
    if _BAD_LOGIN.search(str(error)):
        return errors.FailedPrecondition(f"{place} refused the user or the password: {reason}")
    if _NO_DATABASE.search(str(error)):
        return errors.FailedPrecondition(f"{place}: {reason}; create it with `createdb`")
    if _BAD_OPTION.search(str(error)):
        return errors.FailedPrecondition(f"{place} cannot be opened with these options: {reason}")
    return errors.SourceUnavailable(f"{place} cannot be reached: {reason}")


def failure(error: psycopg.Error, place: str) -> errors.MemoryProtocolError:
    """For a statement that failed. The server's details can quote a record, so they stay out."""
    state, reason = error.sqlstate or "", error.diag.message_primary or _first_line(error)
    if state.startswith(_PASSING) or (not state and isinstance(error, psycopg.OperationalError)):
        return errors.SourceUnavailable(f"{place} is unavailable: {reason}")
    if state == "25006":
        return errors.FailedPrecondition(f"{place} is read-only: write to the primary server")
    if state == "42501":
        return errors.FailedPrecondition(f"the user of {place} lacks a privilege: {reason}")
    if state.startswith("54"):
        return errors.InvalidArgument(f"a key or a value is too large for PostgreSQL: {reason}")
    if state in ("XX001", "XX002", "3F000", "42P01", "42703"):
        return errors.StoreDamaged(f"{place} is damaged ({reason}); restore it from a backup")
    return errors.MemoryProtocolError(f"{place} failed with {type(error).__name__} ({state})")


def _first_line(error: psycopg.Error) -> str:
    return str(error).partition("\n")[0]
