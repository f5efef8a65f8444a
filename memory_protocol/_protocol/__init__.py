"""The provider ABC, the table of operations and the one call path."""
