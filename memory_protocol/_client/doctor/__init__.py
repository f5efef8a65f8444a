"""Finds what in a memory needs a person, and mends it when asked. It works over any provider."""

from memory_protocol._client.doctor.examining import examine
from memory_protocol._client.doctor.findings import Action, Finding, Mend, Problem
from memory_protocol._client.doctor.mending import apply

__all__ = ["Action", "Finding", "Mend", "Problem", "apply", "examine"]
