"""Restarts, parks, forks and reopens sessions, keeping their conversations."""
