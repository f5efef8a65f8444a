"""Several stores as one memory: a person's own, their agent's, their team's, and their history."""
