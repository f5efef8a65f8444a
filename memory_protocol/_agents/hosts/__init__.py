"""`memp install`: adds our entries to an agent's settings, and takes them out again."""
