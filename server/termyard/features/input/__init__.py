"""The one way by which a prompt reaches a session, whoever sends it."""
