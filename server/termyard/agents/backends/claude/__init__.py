"""The Claude Code backend: its flags, model discovery and MCP set-up."""

from typing import Any

from termyard.agents.arguments import Attachment
from termyard.agents.backend import Backend
from termyard.agents.backends.claude.accounts import ACCOUNTS, KEY_VARIABLES
from termyard.agents.backends.claude.hooks import HOOKS
from termyard.agents.backends.claude.input import INPUT
from termyard.agents.backends.claude.modes import MODES, NAMES
from termyard.agents.backends.claude.policy import forbids_mcp_config
from termyard.agents.backends.claude.resuming import RESUMING
from termyard.agents.backends.claude.terminal import SCREENS, TITLES, adjust_report
from termyard.agents.backends.claude.transcript import PAGER, TRANSCRIPTS
from termyard.agents.discovery import Discovery, ModelListing, json_lines, json_objects
from termyard.agents.mcp import Mcp, McpSite, NotSetUp, common_entry, json_file
from termyard.agents.models import Model
from termyard.model.choices import Mode
from termyard.model.tools import OWN_SERVER


def _responses(output: str) -> list[dict[str, Any]]:
    return [value for value in json_objects(output) if value.get("type") == "control_response"]


def _parse_models(output: str) -> ModelListing:
    answer = _responses(output)[0]["response"]["response"]
    # A model without auto mode lacks the key, but so do all models in a version that doesn't report it.
    reports_auto = any("supportsAutoMode" in entry for entry in answer["models"])
    return ModelListing(
        [_model(entry, reports_auto) for entry in answer["models"]], _is_signed_in(answer.get("account"))
    )


def _model(entry: dict[str, Any], reports_auto: bool) -> Model:
    return Model(
        id=entry["value"],
        label=entry.get("displayName", entry["value"]),
        aliases=[entry["resolvedModel"]] if "resolvedModel" in entry else [],
        is_default=entry["value"] == "default",
        efforts=entry.get("supportedEffortLevels", []),
        refused_permission_modes=[Mode.AUTO] if reports_auto and not entry.get("supportsAutoMode") else [],
    )


def _is_signed_in(account: dict[str, Any] | None) -> bool | None:
    """Read the login from `account`, since the models are listed either way."""
    if not account:
        return None
    has_no_login = account.get("tokenSource") == "none" and "apiKeySource" not in account
    return not has_no_login or account.get("apiProvider", "firstParty") != "firstParty"


DISCOVERY = Discovery(
    args=(
        *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
        *("--no-session-persistence", "--safe-mode"),
    ),
    # Without it, the user's hooks and MCP servers run. A managed machine refuses `--strict-mcp-config`.
    needs=("--safe-mode",),
    requests=json_lines({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}),
    is_answered=lambda output: bool(_responses(output)),
    parse=_parse_models,
)


def _attach_mcp(site: McpSite) -> Attachment:
    """Pass the servers in a file. Both flags take a list, and need `=` not to swallow the next word."""
    if forbids_mcp_config(site.env):
        raise NotSetUp("Your organisation's policy for Claude Code allows no extra MCP servers.")
    path = site.folder / "claude-mcp.json"
    servers = {name: common_entry(server) for name, server in site.servers.items()}
    allowed = (f"--allowedTools=mcp__{OWN_SERVER}",) if OWN_SERVER in servers else ()
    return Attachment((f"--mcp-config={path}", *allowed), json_file(path, {"mcpServers": servers}))


MCP = Mcp(attach=_attach_mcp, needs=("--mcp-config", "--allowedTools"), remedy="Type /mcp there to see why.")

BACKEND = Backend(
    id="claude",
    label="Claude Code",
    color="#d97757",
    mark="asterisk",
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
    pager=PAGER,
    titles=TITLES,
    screens=SCREENS,
    modes=MODES,
    resuming=RESUMING,
    report_name="claude-code",
    adjust_report=adjust_report,
    accounts=ACCOUNTS,
)
