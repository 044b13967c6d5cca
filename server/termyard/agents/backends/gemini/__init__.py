"""The Gemini CLI backend: its flags and model discovery."""

from termyard.agents.backend import Backend
from termyard.agents.backends.gemini.accounts import ACCOUNTS, KEY_VARIABLES
from termyard.agents.backends.gemini.extension import MCP
from termyard.agents.backends.gemini.hooks import HOOKS
from termyard.agents.backends.gemini.input import INPUT
from termyard.agents.backends.gemini.modes import MODES
from termyard.agents.backends.gemini.resuming import RESUMING
from termyard.agents.backends.gemini.terminal import SCREENS, TITLES
from termyard.agents.backends.gemini.transcript import PAGER, TRANSCRIPTS
from termyard.agents.discovery import Discovery, ModelListing, json_values
from termyard.agents.models import Model
from termyard.model.choices import Mode

NAMES = {Mode.MANUAL: "default", Mode.ACCEPT_EDITS: "auto_edit", Mode.PLAN: "plan", Mode.BYPASS: "yolo"}


def _parse(output: str) -> ModelListing:
    models = [
        Model(
            id=entry["id"],
            label=entry.get("displayName") or entry["id"],
            is_default=entry["id"] == "auto",
            context_tokens=entry.get("contextLimits", {}).get("inputTokens"),
        )
        for entries in json_values(output)
        if isinstance(entries, list)
        for entry in entries
    ]
    return ModelListing(models)


BACKEND = Backend(
    id="gemini",
    label="Gemini CLI",
    color="#4796e3",
    mark="sparkle",
    commands=("gemini",),
    aliases=("gemini-cli",),
    alternatives=("antigravity",),
    install_hint="npm install -g @google/gemini-cli",
    is_verified=True,
    submit_seconds=0.3,
    session_markers=("GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_SESSION_ID", "GEMINI_PROJECT_DIR", "GEMINI_CWD"),
    key_variables=KEY_VARIABLES,
    model_variables=("GEMINI_MODEL",),
    permission_args={mode: ("--approval-mode", name) for mode, name in NAMES.items()},
    other_permission_flags=("--yolo",),
    model_args=("--model", "{}"),
    prompt_args=("--prompt-interactive", "{}"),
    new_conversation_args=("--session-id", "{}"),
    resume_args=("--resume", "{}"),
    login_args=(),
    fallback_models=(Model(id="auto", label="Auto", is_default=True), Model(id="gemini-2.5-pro", label="2.5 Pro")),
    discovery=Discovery(args=("models", "list", "-o", "json"), needs=("models",), parse=_parse),
    resuming=RESUMING,
    hooks=HOOKS,
    input=INPUT,
    mcp=MCP,
    transcripts=TRANSCRIPTS,
    pager=PAGER,
    titles=TITLES,
    screens=SCREENS,
    modes=MODES,
    accounts=ACCOUNTS,
)
