"""Edits the agents in the config file, for the settings page."""
