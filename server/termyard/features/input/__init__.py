"""Delivers prompts and keys to sessions. Every prompt passes through here, whoever sends it."""
