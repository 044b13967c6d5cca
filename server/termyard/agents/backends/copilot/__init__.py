"""GitHub Copilot CLI."""

from termyard.agents.backend import Backend
from termyard.agents.backends.copilot.accounts import ACCOUNTS
from termyard.agents.backends.copilot.hooks import HOOKS
from termyard.agents.backends.copilot.input import INPUT
from termyard.agents.backends.copilot.mcp import MCP
from termyard.agents.backends.copilot.models import CONTEXT_WINDOWS, DISCOVERY
from termyard.agents.backends.copilot.modes import MODES
from termyard.agents.backends.copilot.reading import ARCHIVE
from termyard.agents.backends.copilot.terminal import SCREENS
from termyard.agents.backends.copilot.transcript import TRANSCRIPTS
from termyard.agents.models import Model
from termyard.model.choices import Mode

BACKEND = Backend(
    id="copilot",
    label="Copilot CLI",
    color="#a371f7",
    commands=("copilot",),
    aliases=("github-copilot",),
    install_hint="npm install -g @github/copilot",
    is_verified=True,
    session_markers=("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
    key_variables=("COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"),
    model_variables=("COPILOT_MODEL",),
    permission_args={
        Mode.MANUAL: ("--mode", "interactive"),
        Mode.ACCEPT_EDITS: ("--allow-tool=write",),
        Mode.PLAN: ("--mode", "plan"),
        Mode.BYPASS: ("--allow-all",),
    },
    other_permission_flags=("--yolo", "--allow-all-tools", "--assisted-approval"),
    model_args=("--model", "{}"),
    effort_args=("--reasoning-effort", "{}"),
    context_args=("--context", "{}"),
    prompt_args=("--interactive", "{}"),
    continue_flags=("--continue", "--connect"),
    new_conversation_args=("--session-id", "{}"),
    # --session-id would resume too, but it starts afresh where it can't find the id.
    resume_args=("--resume", "{}"),
    title_args=("--name", "{}"),
    titles_resumed=False,
    # Left to choose, it may call back to localhost, which is another machine when the server is remote.
    login_args=("login", "--device-code"),
    efforts=("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    context_windows=CONTEXT_WINDOWS,
    fallback_models=(
        Model(id="auto", label="Auto"),
        Model(id="claude-sonnet-5.5", label="Claude Sonnet 5.5"),
        Model(id="claude-opus-5.5", label="Claude Opus 5.5"),
        Model(id="gpt-6.1-sol", label="GPT-6.1 Sol"),
    ),
    discovery=DISCOVERY,
    hooks=HOOKS,
    input=INPUT,
    mcp=MCP,
    transcripts=TRANSCRIPTS,
    archive=ARCHIVE,
    screens=SCREENS,
    modes=MODES,
    accounts=ACCOUNTS,
)
