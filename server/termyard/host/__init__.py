"""The PTY host: a detached process that owns the terminals and outlives the server."""
