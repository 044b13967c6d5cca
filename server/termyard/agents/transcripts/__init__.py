"""A conversation as people read it, from what its CLI has saved."""
