"""Tools for agents: looking around the canvas, waiting for sessions, and reading guides."""
