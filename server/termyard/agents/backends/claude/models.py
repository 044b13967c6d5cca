"""Claude Code's models, from its answer to the `initialize` control request."""

from typing import Any

from termyard.agents.backend import Discovery
from termyard.agents.models import Listing, Model
from termyard.agents.replies import json_lines, json_objects
from termyard.model.choices import Mode


def _answers(output: str) -> list[dict[str, Any]]:
    return [value for value in json_objects(output) if value.get("type") == "control_response"]


def _parse(output: str) -> Listing:
    answer = _answers(output)[0]["response"]["response"]
    # A model without auto mode lacks the key. So does every model of a version that doesn't tell.
    tells_auto = any("supportsAutoMode" in entry for entry in answer["models"])
    return Listing([_model(entry, tells_auto) for entry in answer["models"]], _is_signed_in(answer.get("account")))


def _model(entry: dict[str, Any], tells_auto: bool) -> Model:
    return Model(
        id=entry["value"],
        label=entry.get("displayName", entry["value"]),
        aliases=[entry["resolvedModel"]] if "resolvedModel" in entry else [],
        is_default=entry["value"] == "default",
        efforts=entry.get("supportedEffortLevels", []),
        refused_permission_modes=[Mode.AUTO] if tells_auto and not entry.get("supportsAutoMode") else [],
    )


def _is_signed_in(account: dict[str, Any] | None) -> bool | None:
    """Signed out, it lists the same models, and only this differs."""
    if not account:
        return None
    has_no_login = account.get("tokenSource") == "none" and "apiKeySource" not in account
    return not has_no_login or account.get("apiProvider", "firstParty") != "firstParty"


DISCOVERY = Discovery(
    args=(
        *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
        *("--no-session-persistence", "--strict-mcp-config", "--safe-mode"),
    ),
    needs=("--safe-mode",),  # Without it, the user's SessionStart hooks run.
    requests=json_lines({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}),
    is_answered=lambda output: bool(_answers(output)),
    parse=_parse,
)
