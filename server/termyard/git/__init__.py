"""Runs the user's own `git`, and reads what it says. Nothing here knows of sessions."""
