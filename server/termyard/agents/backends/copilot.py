"""GitHub Copilot CLI."""

import json
from typing import Any

from termyard.agents.backend import AccountLayout, Backend, Discovery
from termyard.agents.models import Listing, Model
from termyard.agents.replies import replies_by_id
from termyard.model.choices import Mode

CONTEXT_WINDOWS = ("default", "long_context")


def _request(id: int, method: str) -> bytes:
    body = json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": {}}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def _parse(output: str) -> Listing:
    replies = replies_by_id(output)
    signed_in = replies["1"].get("result", {}).get("isAuthenticated")
    if signed_in is False and "error" in replies["2"]:
        return Listing([], signed_in=False)
    entries = replies["2"]["result"]["models"]
    return Listing(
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
    other_permission_flags=("--yolo", "--allow-all-tools"),
    model_args=("--model", "{}"),
    effort_args=("--reasoning-effort", "{}"),
    context_args=("--context", "{}"),
    prompt_args=("--interactive", "{}"),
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
    discovery=Discovery(
        args=("--headless", "--stdio", "--no-auto-update"),
        needs=("--no-auto-update",),  # Its help leaves the other two out.
        requests=_request(1, "auth.getStatus") + _request(2, "models.list"),
        is_answered=lambda output: replies_by_id(output).keys() >= {"1", "2"},
        parse=_parse,
    ),
    accounts=AccountLayout(
        variable="COPILOT_HOME",
        usual_folder=".copilot",
        overriding=("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_PROVIDER_*"),
        shared=("settings.json", "mcp-config.json", "copilot-instructions.md", "skills", "agents", "hooks"),
    ),
)
