"""Memory for agent frameworks: a module for each, which needs the extra of the same name."""
