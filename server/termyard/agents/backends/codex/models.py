"""Lists Codex's models through its app server."""

from typing import Any

from termyard import __version__
from termyard.agents.discovery import Discovery, ModelListing, json_lines, replies_by_id
from termyard.agents.models import Model

EFFORTS = ("low", "medium", "high", "xhigh")
INITIALIZE = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "termyard", "version": __version__}}}
REQUESTS = json_lines(
    INITIALIZE,
    {"method": "initialized"},
    {"id": 2, "method": "config/read", "params": {}},
    {"id": 3, "method": "account/read", "params": {}},
    {"id": 4, "method": "model/list", "params": {}},
)


def _parse(output: str) -> ModelListing:
    results = {id: reply.get("result") or {} for id, reply in replies_by_id(output).items()}
    config, account = results.get("2", {}).get("config", {}), results.get("3", {})
    models = {entry["id"]: _model(entry) for entry in results["4"]["data"] if not entry.get("hidden")}
    if configured := config.get("model"):  # It may be an unlisted model of a self-hosted provider.
        models.setdefault(configured, Model(id=configured, label=configured, efforts=list(EFFORTS)))
        models = {id: model.replace(is_default=id == configured) for id, model in models.items()}
    signed_in = bool(account.get("account")) or account.get("requiresOpenaiAuth") is False
    return ModelListing(list(models.values()), signed_in if account else None)


def _model(entry: dict[str, Any]) -> Model:
    return Model(
        id=entry["id"],
        label=entry.get("displayName", entry["id"]),
        is_default=entry.get("isDefault", False),
        legacy=bool(entry.get("upgrade")),
        efforts=[effort["reasoningEffort"] for effort in entry.get("supportedReasoningEfforts", [])],
        service_tiers=[tier["id"] for tier in entry.get("serviceTiers", [])],
    )


DISCOVERY = Discovery(
    args=("app-server",),
    needs=("app-server",),
    requests=REQUESTS,
    is_answered=lambda output: replies_by_id(output).keys() >= {"2", "3", "4"},
    parse=_parse,
)
