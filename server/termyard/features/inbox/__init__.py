"""The inbox: which sessions need the user, and the user's answers to their requests."""
