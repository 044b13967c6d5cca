"""Copilot's accounts."""

from termyard.agents.accounts import AccountContext, AccountLayout
from termyard.model.base import Json

# This setting overrides COPILOT_API_URL, and no flag overrides it.
ENDPOINT = "copilotUrl"


def _filter_settings(context: AccountContext, settings: Json) -> Json | None:
    return {key: value for key, value in settings.items() if key != ENDPOINT} if ENDPOINT in settings else None


ACCOUNTS = AccountLayout(
    variable="COPILOT_HOME",
    default_folder=".copilot",
    dropped_variables=(
        *("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "GITHUB_COPILOT_*_TOKEN"),
        *("COPILOT_PROVIDER_*", "COPILOT_PROVIDERS_CONFIG", "COPILOT_API_URL", "COPILOT_DEBUG_*_URL"),
        "COPILOT_OFFLINE",  # It would neither sign in, nor start without a provider of the user's.
    ),
    shared=("settings.json", "mcp-config.json", "copilot-instructions.md", "skills", "agents", "hooks"),
    filters={"settings.json": _filter_settings},
)
