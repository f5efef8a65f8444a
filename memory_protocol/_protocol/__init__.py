"""The provider ABC, the table of operations and the one call path."""

from memory_protocol._protocol import provider as provider  # Its methods fill the table.
