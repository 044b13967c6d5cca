"""Codex CLI."""

from typing import Any

from termyard import __version__
from termyard.agents.backend import AccountLayout, Backend, Discovery
from termyard.agents.models import Listing, Model
from termyard.agents.replies import json_lines, replies_by_id
from termyard.model.choices import Mode

EFFORTS = ("low", "medium", "high", "xhigh")
REQUESTS = json_lines(
    {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "termyard", "version": __version__}}},
    {"method": "initialized"},
    {"id": 2, "method": "config/read", "params": {}},
    {"id": 3, "method": "account/read", "params": {}},
    {"id": 4, "method": "model/list", "params": {}},
)


def _parse(output: str) -> Listing:
    results = {id: reply.get("result") or {} for id, reply in replies_by_id(output).items()}
    config, account = results.get("2", {}).get("config", {}), results.get("3", {})
    models = {entry["id"]: _model(entry) for entry in results["4"]["data"] if not entry.get("hidden")}
    if configured := config.get("model"):  # It may be a self-hosted provider's, which no list has.
        models.setdefault(configured, Model(id=configured, label=configured, efforts=list(EFFORTS)))
        models = {id: model.model_copy(update={"is_default": id == configured}) for id, model in models.items()}
    signed_in = bool(account.get("account")) or account.get("requiresOpenaiAuth") is False
    return Listing(list(models.values()), signed_in if account else None)


def _model(entry: dict[str, Any]) -> Model:
    return Model(
        id=entry["id"],
        label=entry.get("displayName", entry["id"]),
        is_default=entry.get("isDefault", False),
        legacy=bool(entry.get("upgrade")),
        efforts=[effort["reasoningEffort"] for effort in entry.get("supportedReasoningEfforts", [])],
        service_tiers=[tier["id"] for tier in entry.get("serviceTiers", [])],
    )


BACKEND = Backend(
    id="codex",
    label="Codex",
    color="#10a37f",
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
    model_args=("--model", "{}"),
    effort_args=("-c", 'model_reasoning_effort="{}"'),
    tier_args=("-c", 'service_tier="{}"'),
    prompt_args=("--", "{}"),
    # The usual flow calls back to localhost, which is another machine when the server is remote.
    login_args=("login", "--device-auth"),
    efforts=EFFORTS,
    fallback_models=(Model(id="gpt-6.3-astra", label="GPT-6.3-Astra"), Model(id="gpt-6.2-sol", label="GPT-6.2-Sol")),
    discovery=Discovery(
        args=("app-server",),
        needs=("app-server",),
        requests=REQUESTS,
        is_answered=lambda output: replies_by_id(output).keys() >= {"2", "3", "4"},
        parse=_parse,
    ),
    accounts=AccountLayout(
        variable="CODEX_HOME",
        usual_folder=".codex",
        overriding=("OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"),
        shared=("config.toml", "hooks.json", "AGENTS.md", "skills", "prompts", "rules"),
    ),
)
