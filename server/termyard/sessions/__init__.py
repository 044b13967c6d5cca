"""Sessions: the registry of them, their life cycle, and the connection to the PTY host that runs them."""
