"""The PostgreSQL store, which any number of servers can share."""

from memory_providers._postgres.store import PostgresStore

__all__ = ["PostgresStore"]
