"""Compares a `Store`, call by call, with one that has only the five plain methods."""
