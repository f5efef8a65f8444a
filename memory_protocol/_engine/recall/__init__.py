"""Recall in five steps: candidates, fuse, spread, weigh, pack."""
