"""Memory that fades, strengthens, connects and consolidates, over any `Store`."""
