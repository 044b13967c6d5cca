"""Who needs you: signals in, one status per session out."""
