"""Codex's accounts. `-c` overrides the user's config, and a project's config can't set a provider."""

from termyard.agents.accounts import AccountContext, AccountLayout, Logout, join_arguments
from termyard.agents.arguments import Arguments, Attachment
from termyard.agents.backends.codex.attach import as_flags, settings_in
from termyard.agents.backends.codex.models import INITIALIZE
from termyard.agents.discovery import json_lines

OWN_PROVIDER = {
    "model_provider": "openai",
    "openai_base_url": "",
    "chatgpt_base_url": "https://chatgpt.com/backend-api/",
}


def _pin(context: AccountContext, args: Arguments, ours: Attachment) -> Attachment:
    """Force the default provider, unless the agent's `args` set one with `-c`. No variable can."""
    settings = OWN_PROVIDER | {"openai_base_url": context.auth_env.get("OPENAI_BASE_URL", "")}
    given = {setting.partition("=")[0].strip() for setting in settings_in(args)}
    return join_arguments((*args, *as_flags({key: value for key, value in settings.items() if key not in given})), ours)


ACCOUNTS = AccountLayout(
    variable="CODEX_HOME",
    default_folder=".codex",
    dropped_variables=(
        *("OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_FEDERATION_*", "OPENAI_IDENTITY_TOKEN*"),
        *("OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"),
        *("CODEX_*_BASE_URL", "CODEX_*_URL_OVERRIDE", "CODEX_APP_SERVER_LOGIN_ISSUER"),
    ),
    shared=("config.toml", "hooks.json", "AGENTS.md", "skills", "prompts", "rules"),
    shared_patterns=("*.config.toml",),  # Profiles. It would run without a missing one, and so without its limits.
    pin=_pin,
    logout=Logout(args=("logout",), folder_args=("app-server",), folder_requests=json_lines(INITIALIZE)),
)
