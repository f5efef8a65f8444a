"""Memory as text for a prompt: gather records, cut the long ones, fill a page, frame it."""
