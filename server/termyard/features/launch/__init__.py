"""Opens a session for the user or for an agent."""
