"""Finds out what each session is doing, from the PTY host, hooks, transcripts and the screen."""
