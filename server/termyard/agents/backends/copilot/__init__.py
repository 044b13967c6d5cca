"""The GitHub Copilot CLI backend: its flags, model discovery and MCP set-up."""

from typing import Any

from termyard.agents.arguments import Attachment
from termyard.agents.backend import Backend
from termyard.agents.backends.copilot.accounts import ACCOUNTS
from termyard.agents.backends.copilot.hooks import HOOKS
from termyard.agents.backends.copilot.input import INPUT
from termyard.agents.backends.copilot.modes import MODES
from termyard.agents.backends.copilot.resuming import RESUMING
from termyard.agents.backends.copilot.rpc import HEADLESS, request
from termyard.agents.backends.copilot.terminal import SCREENS
from termyard.agents.backends.copilot.transcript import PAGER, TRANSCRIPTS
from termyard.agents.discovery import Discovery, ModelListing, replies_by_id
from termyard.agents.mcp import Mcp, McpSite, common_entry, json_file
from termyard.agents.models import Model
from termyard.model.choices import Mode
from termyard.model.tools import CALL_SECONDS, OWN_SERVER

CONTEXT_WINDOWS = ("default", "long_context")


def _parse_models(output: str) -> ModelListing:
    replies = replies_by_id(output)
    signed_in = replies["1"].get("result", {}).get("isAuthenticated")
    if signed_in is False and "error" in replies["2"]:
        return ModelListing([], signed_in=False)
    entries = replies["2"]["result"]["models"]
    return ModelListing(
        [_model(each) for each in entries if (each.get("policy") or {}).get("state") != "disabled"], signed_in
    )


def _model(entry: dict[str, Any]) -> Model:
    return Model(
        id=entry["id"],
        label=entry.get("name", entry["id"]),
        efforts=entry.get("supportedReasoningEfforts") or [],
        context_windows=list(CONTEXT_WINDOWS),
        context_tokens=entry.get("capabilities", {}).get("limits", {}).get("max_context_window_tokens"),
    )


DISCOVERY = Discovery(
    args=HEADLESS,
    needs=("--no-auto-update",),  # Its help leaves the other two out.
    requests=request(1, "auth.getStatus") + request(2, "models.list"),
    is_answered=lambda output: replies_by_id(output).keys() >= {"1", "2"},
    parse=_parse_models,
)


def _attach_mcp(site: McpSite) -> Attachment:
    path = site.folder / "copilot-mcp.json"
    servers = {name: {"type": "local", "tools": ["*"], **common_entry(server)} for name, server in site.servers.items()}
    args = ["--additional-mcp-config", f"@{path}"]
    if OWN_SERVER in servers:
        servers[OWN_SERVER]["timeout"] = CALL_SECONDS * 1000
        args.append(f"--allow-tool={OWN_SERVER}")
    return Attachment(tuple(args), json_file(path, {"mcpServers": servers}))


MCP = Mcp(
    attach=_attach_mcp,
    needs=("--additional-mcp-config", "--allow-tool"),
    remedy="Type /mcp there to see why. Your organisation's policy may forbid MCP servers.",
)

BACKEND = Backend(
    id="copilot",
    label="Copilot CLI",
    color="#a371f7",
    mark="glasses",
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
    # By default it may call back to localhost, which is another machine when the server is remote.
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
    resuming=RESUMING,
    hooks=HOOKS,
    input=INPUT,
    mcp=MCP,
    transcripts=TRANSCRIPTS,
    pager=PAGER,
    screens=SCREENS,
    modes=MODES,
    accounts=ACCOUNTS,
)
