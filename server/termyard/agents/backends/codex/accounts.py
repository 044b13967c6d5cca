"""Accounts of Codex. `-c` beats the user's config file, and it takes no provider from a project's."""

from itertools import pairwise

from termyard.agents.accounts import AccountContext, AccountLayout, Logout, unpinned
from termyard.agents.arguments import Arguments, Attachment
from termyard.agents.backends.codex.attach import JOINED_FLAG, as_flags
from termyard.agents.backends.codex.models import INITIALIZE
from termyard.agents.discovery import json_lines

OWN_PROVIDER = {
    "model_provider": "openai",
    "openai_base_url": "",
    "chatgpt_base_url": "https://chatgpt.com/backend-api/",
}


def _pin(site: AccountContext, args: Arguments, ours: Attachment) -> Attachment:
    """It has no variable for a provider, so a `-c` among the agent's `args` counts as its `env` does."""
    settings = OWN_PROVIDER | {"openai_base_url": site.chosen.get("OPENAI_BASE_URL", "")}
    given = {_key_set_by(before, argument) for before, argument in pairwise(("", *args))}
    return unpinned((*args, *as_flags({key: value for key, value in settings.items() if key not in given})), ours)


def _key_set_by(before: str, argument: str) -> str | None:
    flag = JOINED_FLAG.match(argument)
    if flag or before in ("-c", "--config"):
        return argument[flag.end() if flag else 0 :].partition("=")[0].strip()
    return None


ACCOUNTS = AccountLayout(
    variable="CODEX_HOME",
    usual_folder=".codex",
    overriding=(
        *("OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "OPENAI_FEDERATION_*", "OPENAI_IDENTITY_TOKEN*"),
        *("OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"),
        *("CODEX_*_BASE_URL", "CODEX_*_URL_OVERRIDE", "CODEX_APP_SERVER_LOGIN_ISSUER"),
    ),
    shared=("config.toml", "hooks.json", "AGENTS.md", "skills", "prompts", "rules"),
    shared_patterns=("*.config.toml",),  # Its profiles. It runs without one that is missing, and so without its limits.
    pin=_pin,
    logout=Logout(args=("logout",), folder_args=("app-server",), folder_requests=json_lines(INITIALIZE)),
)
