"""The ways in: the access gate, HTTP, the WebSocket and hooks."""
