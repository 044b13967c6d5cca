"""What Copilot needs to go on with a conversation, which remembers its folder, model, effort and context window."""

from termyard.agents.resuming import ResumeSpec

RESUMING = ResumeSpec(folder_args=("-C", "{}"))
