"""Reduces signals to one status per session."""
