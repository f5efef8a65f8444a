"""Plumbing that knows nothing of memory."""
