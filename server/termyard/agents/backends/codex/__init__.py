"""The Codex backend."""

from termyard.agents.backend import Backend
from termyard.agents.backends.codex.accounts import ACCOUNTS
from termyard.agents.backends.codex.attach import MCP
from termyard.agents.backends.codex.hooks import HOOKS
from termyard.agents.backends.codex.input import INPUT
from termyard.agents.backends.codex.models import DISCOVERY, EFFORTS
from termyard.agents.backends.codex.modes import MODES
from termyard.agents.backends.codex.resuming import RESUMING
from termyard.agents.backends.codex.terminal import SCREENS, TITLES
from termyard.agents.backends.codex.transcript import PAGER, TRANSCRIPTS
from termyard.agents.models import Model
from termyard.model.choices import Mode

BACKEND = Backend(
    id="codex",
    label="Codex",
    color="#10a37f",
    mark="hexagon",
    commands=("codex",),
    aliases=("codex-cli",),
    install_hint="npm install -g @openai/codex",
    is_verified=True,
    session_markers=("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
    # Its interactive mode ignores OPENAI_API_KEY and CODEX_API_KEY.
    key_variables=("CODEX_ACCESS_TOKEN",),
    # The shared daemon would run every session in the environment of the first, and outlive them all.
    args=("--no-daemon",),
    permission_args={
        Mode.MANUAL: ("--ask-for-approval", "on-request", "--sandbox", "read-only"),
        Mode.ACCEPT_EDITS: ("--ask-for-approval", "on-request", "--sandbox", "workspace-write"),
        Mode.AUTO: ("--approve-for-me",),
        Mode.BYPASS: ("--dangerously-bypass-approvals-and-sandbox",),
    },
    other_permission_flags=("--yolo",),
    continue_flags=("--last",),
    model_args=("--model", "{}"),
    effort_args=("-c", 'model_reasoning_effort="{}"'),
    tier_args=("-c", 'service_tier="{}"'),
    prompt_args=("--", "{}"),
    # These subcommands inherit the options before them.
    resume_args=("resume", "{}"),
    fork_args=("fork", "{}"),
    # The usual flow calls back to localhost, which is another machine when the server is remote.
    login_args=("login", "--device-auth"),
    efforts=EFFORTS,
    fallback_models=(Model(id="gpt-6.3-astra", label="GPT-6.3-Astra"), Model(id="gpt-6.2-sol", label="GPT-6.2-Sol")),
    discovery=DISCOVERY,
    resuming=RESUMING,
    hooks=HOOKS,
    input=INPUT,
    mcp=MCP,
    transcripts=TRANSCRIPTS,
    pager=PAGER,
    titles=TITLES,
    screens=SCREENS,
    modes=MODES,
    report_name="codex",
    accounts=ACCOUNTS,
)
