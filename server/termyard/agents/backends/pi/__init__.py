"""The Pi backend: its flags, model discovery and MCP set-up, which needs an extension."""

import json
from typing import Any

from termyard.agents.arguments import Attachment
from termyard.agents.backend import Backend
from termyard.agents.backends.pi.accounts import ACCOUNTS
from termyard.agents.backends.pi.hooks import HOOKS
from termyard.agents.backends.pi.input import INPUT
from termyard.agents.backends.pi.resuming import RESUMING
from termyard.agents.backends.pi.transcript import PAGER, TRANSCRIPTS
from termyard.agents.discovery import Discovery, ModelListing, json_lines, json_objects
from termyard.agents.mcp import Mcp, McpSite, common_entry
from termyard.agents.models import Model
from termyard.model.tools import CALL_SECONDS, OWN_SERVER

DEFAULT_LEVELS = ("off", "minimal", "low", "medium", "high")
EXTRA_LEVELS = ("xhigh", "max")

MCP_EXTENSION = """export default function termyard(pi) {{
  for (const [name, server] of Object.entries({servers})) pi.registerMcpServer?.(name, server);
}}
"""

# Any provider's key turns that provider on.
KEY_VARIABLES = (
    *(f"{provider}_API_KEY" for provider in ("ANTHROPIC", "OPENAI", "AZURE_OPENAI", "GEMINI", "XAI", "OPENROUTER")),
    "ANTHROPIC_AUTH_TOKEN",
)


def _responses(output: str) -> list[dict[str, Any]]:
    return [value for value in json_objects(output) if value.get("command") == "get_available_models"]


def _parse_models(output: str) -> ModelListing:
    models = [_model(entry) for entry in _responses(output)[0]["data"]["models"]]
    return ModelListing(models, signed_in=bool(models))  # It lists only the providers that have credentials.


def _model(entry: dict[str, Any]) -> Model:
    # Null turns a default level off, and an extra one needs an entry.
    levels = {level: level for level in DEFAULT_LEVELS} | entry.get("thinkingLevelMap", {})
    return Model(
        id=f"{entry['provider']}/{entry['id']}",
        label=f"{entry.get('name', entry['id'])} ({entry['provider']})",
        efforts=[level for level in (*DEFAULT_LEVELS, *EXTRA_LEVELS) if entry.get("reasoning") and levels.get(level)],
        context_tokens=entry.get("contextWindow"),
    )


DISCOVERY = Discovery(
    args=("--mode", "rpc", "--no-session", "--no-extensions"),
    needs=("--mode", "rpc", "--no-extensions"),
    requests=json_lines({"type": "get_available_models"}),
    is_answered=lambda output: bool(_responses(output)),
    parse=_parse_models,
)


def _attach_mcp(site: McpSite) -> Attachment:
    path = site.folder / "termyard-mcp.js"
    servers = {name: common_entry(server) for name, server in site.servers.items()}
    if OWN_SERVER in servers:
        # Any other exposure switches on a tool of Pi's that the user has not asked for.
        servers[OWN_SERVER] |= {"timeout": CALL_SECONDS, "exposure": "direct"}
    return Attachment(("--extension", str(path)), {path: MCP_EXTENSION.format(servers=json.dumps(servers))})


MCP = Mcp(attach=_attach_mcp, needs=("--extension", "mcp"), remedy="Type /mcp there to see why.")

BACKEND = Backend(
    id="pi",
    label="Pi",
    color="#e879a6",
    mark="pi",
    commands=("pi",),
    aliases=("pi-coding-agent",),
    install_hint="npm install -g @earendil-works/pi-coding-agent",
    is_verified=True,
    newline="\n",  # ESC CR would submit.
    session_markers=("PI_CODING_AGENT",),
    key_variables=KEY_VARIABLES,
    help_args=("--no-extensions", "--help"),  # It would run extensions, to list their flags.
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
    efforts=(*DEFAULT_LEVELS, *EXTRA_LEVELS),
    discovery=DISCOVERY,
    resuming=RESUMING,
    hooks=HOOKS,
    input=INPUT,
    mcp=MCP,
    transcripts=TRANSCRIPTS,
    pager=PAGER,
    report_name="pi",
    accounts=ACCOUNTS,
)
