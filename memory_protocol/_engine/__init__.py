"""The protocol's rules, applied over any store."""
