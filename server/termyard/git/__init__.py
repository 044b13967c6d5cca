"""Runs the user's own `git`, and parses its output. Nothing here knows about sessions."""
