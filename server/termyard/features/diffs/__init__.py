"""Shows a checkout's changes in a diff node, and sends the user's line comments to an agent."""
