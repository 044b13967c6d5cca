"""Claude Code."""

from termyard.agents.backend import Backend
from termyard.agents.backends.claude.accounts import ACCOUNTS, KEY_VARIABLES
from termyard.agents.backends.claude.hooks import HOOKS
from termyard.agents.backends.claude.input import INPUT
from termyard.agents.backends.claude.mcp import MCP
from termyard.agents.backends.claude.models import DISCOVERY
from termyard.agents.backends.claude.modes import MODES, NAMES
from termyard.agents.backends.claude.reading import ARCHIVE
from termyard.agents.backends.claude.terminal import SCREENS, TITLES, restate_report
from termyard.agents.backends.claude.transcript import TRANSCRIPTS
from termyard.agents.models import Model
from termyard.model.choices import Mode

BACKEND = Backend(
    id="claude",
    label="Claude Code",
    color="#d97757",
    commands=("claude",),
    aliases=("claude-code",),
    install_hint="npm install -g @anthropic-ai/claude-code",
    is_verified=True,
    # With these inherited, it refuses to start or saves no transcript.
    session_markers=("CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT"),
    key_variables=KEY_VARIABLES,
    model_variables=("ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_*_MODEL"),
    permission_args={mode: ("--permission-mode", name) for mode, name in NAMES.items()},
    older_permission_args={Mode.MANUAL: ("--permission-mode", "default")},
    other_permission_flags=("--dangerously-skip-permissions",),
    continue_flags=("--continue", "-c"),
    model_args=("--model", "{}"),
    effort_args=("--effort", "{}"),
    prompt_args=("--", "{}"),
    new_conversation_args=("--session-id", "{}"),
    resume_args=("--resume", "{}"),
    fork_args=("--resume", "{}", "--fork-session"),
    names_forks=True,
    title_args=("--name", "{}"),
    instruction_args=("--append-system-prompt", "{}"),
    login_args=("auth", "login"),
    efforts=("low", "medium", "high", "xhigh", "max"),
    fallback_models=tuple(Model(id=alias, label=alias.title()) for alias in ("opus", "sonnet", "haiku")),
    discovery=DISCOVERY,
    hooks=HOOKS,
    input=INPUT,
    mcp=MCP,
    transcripts=TRANSCRIPTS,
    archive=ARCHIVE,
    titles=TITLES,
    screens=SCREENS,
    modes=MODES,
    report_name="claude-code",
    restate_report=restate_report,
    accounts=ACCOUNTS,
)
