"""The Grok CLI backend: its flags."""

from termyard.agents.backend import Backend
from termyard.agents.backends.grok.hooks import HOOKS
from termyard.agents.backends.grok.input import INPUT
from termyard.agents.backends.grok.models import DISCOVERY, EFFORTS, model_environment
from termyard.agents.backends.grok.modes import MODES, PERMISSION_ARGS
from termyard.agents.backends.grok.resuming import RESUMING
from termyard.agents.backends.grok.terminal import SCREENS, TITLES
from termyard.agents.backends.grok.transcript import PAGER, TRANSCRIPTS
from termyard.agents.models import Model

BACKEND = Backend(
    id="grok",
    label="Grok CLI",
    color="#9ca3af",
    mark="orbit",
    commands=("grok",),
    aliases=("grok-cli",),
    install_hint="npm install -g @xai-official/grok",
    is_verified=True,
    session_markers=("GROK_SESSION_ID",),
    key_variables=("XAI_API_KEY", "GROK_CODE_XAI_API_KEY"),
    permission_args=PERMISSION_ARGS,
    other_permission_flags=("--always-approve", "--yolo"),
    continue_flags=("--continue",),
    model_args=("--model", "{}"),
    effort_args=("--reasoning-effort", "{}"),
    model_environment=model_environment,
    prompt_args=("--", "{}"),
    new_conversation_args=("--session-id", "{}"),
    resume_args=("--resume", "{}"),
    fork_args=("--resume", "{}", "--fork-session"),
    names_forks=True,
    instruction_args=("--rules", "{}"),
    login_args=("login", "--device-auth"),
    efforts=EFFORTS,
    fallback_models=(Model(id="grok-4.6", label="grok-4.6"), Model(id="grok-4.5", label="grok-4.5")),
    discovery=DISCOVERY,
    resuming=RESUMING,
    hooks=HOOKS,
    input=INPUT,
    transcripts=TRANSCRIPTS,
    pager=PAGER,
    titles=TITLES,
    screens=SCREENS,
    modes=MODES,
)
