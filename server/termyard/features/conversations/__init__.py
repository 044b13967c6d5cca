"""Restarts, parks and forks a session, so that its conversation carries on."""
