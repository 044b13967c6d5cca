"""Turns a launch request into a command to exec. It has no web code."""
