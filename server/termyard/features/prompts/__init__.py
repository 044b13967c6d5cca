"""Sends one prompt to several sessions, and queues follow-ups for when an agent is done."""
