"""Tasks: a prompt, and one attempt at it for each chosen agent, each in its own worktree."""
