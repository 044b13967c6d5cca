"""Claude Code's accounts. `--settings` overrides settings files, which override the environment."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from termyard.agents.accounts import (
    AccountContext,
    AccountLayout,
    Logout,
    matches_any,
    read_settings,
    variables_named_in,
)
from termyard.agents.arguments import Arguments, Attachment
from termyard.agents.backends.claude.settings import FLAG, load_settings, take_settings

KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
PROVIDERS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY")
# These are always overridden, since it reloads its settings when they change.
ROUTING = {
    "ANTHROPIC_BASE_URL": "https://api.anthropic.com",
    "ANTHROPIC_UNIX_SOCKET": "",
    "CLAUDE_CODE_CUSTOM_OAUTH_URL": "",
    **{f"CLAUDE_CODE_USE_{provider}": "" for provider in PROVIDERS},
}
DROPPED_VARIABLES = (
    *KEY_VARIABLES,
    *ROUTING,
    *("ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_*", "ANTHROPIC_IDENTITY_TOKEN*"),
    *("CLAUDE_CODE_OAUTH_*", "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR", "CLAUDE_CODE_API_BASE_URL"),
    *("CLAUDE_CODE_USE_GATEWAY_AUTH", "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"),
    *("CLAUDE_CODE_HOST_AUTH_*", "CLAUDE_CODE_HOST_CREDS_FILE"),
)
# Without these, it could use the user's Console profile or another stored login.
ISOLATING_VARIABLES = {"ANTHROPIC_CONFIG_DIR": "{}/anthropic", "CLAUDE_SECURESTORAGE_CONFIG_DIR": "{}"}
HELPERS = {"apiKeyHelper": "", "customHeadersHelper": ""}


def _pin(context: AccountContext, args: Arguments, ours: Attachment) -> Attachment:
    """Force the account's provider with `--settings`. Only the last one counts, so earlier ones are merged in."""
    end = ours.args.index("--") if "--" in ours.args else len(ours.args)
    (args, earlier), (options, later) = take_settings(args), take_settings(ours.args[:end])
    given = load_settings(source, context.cwd, ours.files) if (source := later or earlier) else {}
    given_env = env if isinstance(env := given.get("env"), dict) else {}
    # A variable can only be emptied, and the agent's commands inherit that, so empty as few as possible.
    emptied = dict.fromkeys(variables_named_in(_settings_files(context), DROPPED_VARIABLES), "")
    kept = {name: value for name, value in given_env.items() if not matches_any(name, DROPPED_VARIABLES)}
    isolating = {
        name: value.format(context.account)
        for name, value in (ISOLATING_VARIABLES | {"CLAUDE_CONFIG_DIR": "{}"}).items()
    }
    settings = given | HELPERS | {"env": kept | emptied | ROUTING | dict(context.auth_env) | isolating}
    path = context.folder / "claude-account.json"
    files = {**ours.files, path: json.dumps(settings, indent=2)}
    return Attachment((*args, FLAG, str(path), *options, *ours.args[end:]), files, ours.env)


def _settings_files(context: AccountContext) -> Iterator[Path]:
    yield context.account / "settings.json"
    for folder in (context.cwd, *context.cwd.parents):
        # In a worktree, it also reads the local settings of the main checkout.
        main = re.match(r"gitdir: (.+)/\.git/worktrees/", read_settings(folder / ".git"))
        yield from (folder / ".claude" / name for name in ("settings.json", "settings.local.json"))
        if main:
            yield folder / main[1] / ".claude" / "settings.local.json"


ACCOUNTS = AccountLayout(
    variable="CLAUDE_CONFIG_DIR",
    default_folder=".claude",
    dropped_variables=DROPPED_VARIABLES,
    isolating_variables=ISOLATING_VARIABLES,
    shared=(
        *("settings.json", "keybindings.json", "CLAUDE.md"),
        *("skills", "agents", "commands", "hooks", "rules", "output-styles", "plugins"),
    ),
    pin=_pin,
    logout=Logout(args=("auth", "logout"), folder_args=("auth", "status")),
)
