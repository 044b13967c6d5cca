"""Shows each checkout's branch and changes, and creates and removes worktrees, with the user's own `git`."""
