"""Pi."""

from termyard.agents.backend import Backend
from termyard.agents.backends.pi.accounts import ACCOUNTS
from termyard.agents.backends.pi.hooks import HOOKS
from termyard.agents.backends.pi.input import INPUT
from termyard.agents.backends.pi.mcp import MCP
from termyard.agents.backends.pi.models import DISCOVERY, RARE_LEVELS, USUAL_LEVELS
from termyard.agents.backends.pi.reading import ARCHIVE
from termyard.agents.backends.pi.transcript import TRANSCRIPTS

# Any provider's key turns that provider on.
KEY_VARIABLES = (
    *(f"{provider}_API_KEY" for provider in ("ANTHROPIC", "OPENAI", "AZURE_OPENAI", "GEMINI", "XAI", "OPENROUTER")),
    "ANTHROPIC_AUTH_TOKEN",
)

BACKEND = Backend(
    id="pi",
    label="Pi",
    color="#e879a6",
    commands=("pi",),
    aliases=("pi-coding-agent",),
    install_hint="npm install -g @earendil-works/pi-coding-agent",
    is_verified=True,
    newline="\n",  # ESC CR would submit.
    session_markers=("PI_CODING_AGENT",),
    key_variables=KEY_VARIABLES,
    help_args=("--no-extensions", "--help"),  # It would run them, to list the flags that they add.
    continue_flags=("--continue", "--resume"),
    model_args=("--model", "{}"),
    effort_args=("--thinking", "{}"),
    prompt_args=("{}",),
    new_conversation_args=("--session-id", "{}"),
    resume_args=("--session", "{}"),  # With an id that it can't find, --session-id would start afresh.
    fork_args=("--fork", "{}"),
    names_forks=True,
    title_args=("--name", "{}"),
    login_args=(),
    efforts=(*USUAL_LEVELS, *RARE_LEVELS),
    discovery=DISCOVERY,
    hooks=HOOKS,
    input=INPUT,
    mcp=MCP,
    transcripts=TRANSCRIPTS,
    archive=ARCHIVE,
    report_name="pi",
    accounts=ACCOUNTS,
)
