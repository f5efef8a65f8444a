"""A connection that runs each statement under our settings, directly or through a pooler."""

import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, Self

import psycopg

from memory_providers._postgres.address import attempts_for

STATEMENT_SECONDS = 30

# Statistics over all tenants say little about any one, and nothing about a new one. So each
# query is written for its index and has a single plan, whoever asks.
_SETTINGS = {
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "default_transaction_isolation": "read committed",
    "statement_timeout": f"{STATEMENT_SECONDS}s",
    "lock_timeout": "10s",
    "idle_in_transaction_session_timeout": "10s",
    "memp.format": "2",
}
_SET = """
    SELECT set_config(name, value, $3) FROM unnest($1::text[], $2::text[]) given(name, value)
    UNION ALL SELECT set_config('synchronous_commit', 'on', $3)
        WHERE current_setting('synchronous_commit') = 'off'"""


class Connection(psycopg.Connection[tuple[Any, ...]]):
    made_at: float
    is_pooled: bool
    """Whether a pooler may give each transaction another session, which others use as well."""

    @classmethod
    def connect(cls, conninfo: str = "", **parameters: Any) -> Self:
        began = time.monotonic()
        parameters |= {"autocommit": True, "cursor_factory": psycopg.RawCursor}
        *preferred, last = attempts_for(parameters)
        connection = None
        for attempt in preferred:
            with suppress(psycopg.OperationalError):
                connection = super().connect(conninfo, **attempt)
        connection = connection or super().connect(conninfo, **last)
        connection.made_at = began
        try:
            # A pooler makes up the process id that it announces.
            [(process,)] = connection.execute("SELECT pg_backend_pid()")
        except BaseException:
            connection.close()
            raise
        connection.is_pooled = process != connection.info.backend_pid
        if connection.is_pooled:
            connection.prepare_threshold = None
        return connection

    def configure(self) -> None:
        if not self.is_pooled:
            self._set(_SETTINGS, is_local=False)

    def run(
        self, sql: str, values: Sequence[object], settings: Mapping[str, str]
    ) -> list[tuple[Any, ...]]:
        """One transaction; with no pooler, one round trip, so no lock waits on this process."""
        if self.is_pooled:
            settings = {**_SETTINGS, **settings}
        if not settings:
            return self.execute(sql, values or None, binary=True).fetchall()
        try:
            # PgBouncer 1.18 can lose track of a pipeline's end, and the call then never returns.
            with nullcontext() if self.is_pooled else self.pipeline():
                self.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
                self._set(settings, is_local=True)
                cursor = self.execute(sql, values or None, binary=True)
                self.execute("COMMIT")
        except psycopg.Error:
            with suppress(psycopg.Error):
                self.rollback()
            raise
        return cursor.fetchall()

    def _set(self, settings: Mapping[str, str], *, is_local: bool) -> None:
        self.execute(_SET, (list(settings), list(settings.values()), is_local))
