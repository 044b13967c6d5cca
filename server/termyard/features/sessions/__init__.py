"""Sessions: a program in a terminal of the PTY host, with its status."""
