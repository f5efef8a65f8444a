"""What a program holds: `Memory`, and the resolver that opens one."""
