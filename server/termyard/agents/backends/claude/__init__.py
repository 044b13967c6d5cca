"""Claude Code."""

from termyard.agents.backend import Backend, Hooks
from termyard.agents.backends.claude.hooks import attach_hooks, translate_hook
from termyard.model.choices import Mode

MODES = {
    Mode.MANUAL: "manual",
    Mode.ACCEPT_EDITS: "acceptEdits",
    Mode.AUTO: "auto",
    Mode.PLAN: "plan",
    Mode.BYPASS: "bypassPermissions",
}

BACKEND = Backend(
    id="claude",
    label="Claude Code",
    color="#d97757",
    commands=("claude",),
    install_hint="npm install -g @anthropic-ai/claude-code",
    # With these inherited, it refuses to start or saves no transcript.
    session_markers=("CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT"),
    permission_args={mode: ("--permission-mode", name) for mode, name in MODES.items()},
    model_args=lambda model: ("--model", model),
    effort_args=lambda effort: ("--effort", effort),
    prompt_args=lambda prompt: ("--", prompt),
    new_conversation_args=lambda id: ("--session-id", id),
    resume_args=lambda id: ("--resume", id),
    hooks=Hooks(attach_hooks, translate_hook),
)
