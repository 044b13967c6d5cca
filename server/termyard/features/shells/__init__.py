"""Finds out what a shell is running, how its last command ended, and which folder it is in."""
