"""OpenCode."""

from termyard.agents.backend import Backend
from termyard.agents.backends.opencode.hooks import HOOKS
from termyard.agents.backends.opencode.input import INPUT
from termyard.agents.backends.opencode.mcp import MCP
from termyard.agents.backends.opencode.models import DISCOVERY
from termyard.agents.backends.opencode.modes import MODES
from termyard.agents.backends.opencode.reading import ARCHIVE
from termyard.model.choices import Mode

BACKEND = Backend(
    id="opencode",
    label="OpenCode",
    color="#e0a458",
    commands=("opencode",),
    aliases=("open-code",),
    install_hint="npm install -g opencode-ai",
    is_verified=True,
    session_markers=("OPENCODE", "OPENCODE_PID"),
    key_variables=("OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"),
    # No flag makes it ask. Only its own config does.
    permission_args={Mode.PLAN: ("--agent", "plan"), Mode.BYPASS: ("--auto",)},
    other_permission_flags=("--yolo", "--dangerously-skip-permissions"),
    model_args=("--model", "{}"),
    prompt_args=("--prompt", "{}"),
    continue_flags=("--continue", "-c"),
    resume_args=("--session", "{}"),
    fork_args=("--session", "{}", "--fork"),
    fork_prompt_args=("--", "{}"),  # Our plug-in submits it.
    login_args=("auth", "login"),
    discovery=DISCOVERY,
    hooks=HOOKS,
    input=INPUT,
    mcp=MCP,
    archive=ARCHIVE,
    modes=MODES,
)
