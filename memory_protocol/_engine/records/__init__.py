"""What each request does, written once above `Store`."""
