"""Gemini's accounts. It loads the nearest `.env` above its folder, but never overrides a variable that is set."""

from termyard.agents.accounts import AccountContext, AccountLayout, parse_settings, read_settings, variables_named_in
from termyard.agents.arguments import Arguments, Attachment
from termyard.model.base import Json
from termyard.model.errors import Invalid

SETTINGS = ".gemini/settings.json"
KEY = "GEMINI_API_KEY"
KEY_VARIABLES = (KEY, "GOOGLE_API_KEY")
# These are always emptied, since a set-up command may yet write a `.env`.
ROUTING = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT", "GEMINI_CLI_CUSTOM_HEADERS")
DROPPED_VARIABLES = (
    *KEY_VARIABLES,
    *ROUTING,
    *("GOOGLE_GENAI_USE_*", "GOOGLE_APPLICATION_CREDENTIALS", "GEMINI_API_KEY_AUTH_MECHANISM"),
    *("GEMINI_CLI_USE_COMPUTE_ADC", "GEMINI_CLI_AUTH_OVERRIDE", "GEMINI_DEFAULT_AUTH_TYPE"),
)
# By default it ignores these in a project's `.env`.
DEFAULT_EXCLUDED = ["DEBUG", "DEBUG_MODE", "GEMINI_CLI_IDE_SERVER_STDIO_COMMAND", "GEMINI_CLI_IDE_SERVER_STDIO_ARGS"]
# The other ways to sign in use a gateway, or the Google Cloud login of the user or the machine.
STORED_LOGINS = (None, "oauth-personal", "gemini-api-key")


def _pin(context: AccountContext, args: Arguments, ours: Attachment) -> Attachment:
    project = context.cwd / SETTINGS
    # Nothing overrides a project's setting.
    if _uses_another_login(context, parse_settings(read_settings(project)) or {}):
        message = (
            f"{project} sets security.auth.selectedType, so Gemini would not use the account's login in this folder. "
            "Remove that setting, or launch without an account."
        )
        raise Invalid(message, code="bad_choice")
    folders = [folder for folder in (context.cwd, *context.cwd.parents) if folder != context.account]
    files = [file for folder in folders for name in (".gemini/.env", ".env") if (file := folder / name).exists()]
    emptied = dict.fromkeys((*ROUTING, *variables_named_in(files, DROPPED_VARIABLES)), "")
    # An empty key makes it ask for one, even with one stored. So the account's settings exclude the key instead, except
    # from a file in a `.gemini` folder, to which they don't apply.
    unfiltered = [file for file in files[:1] if ".gemini" in str(file)]
    if (context.account / SETTINGS).exists() and not variables_named_in(unfiltered, (KEY,)):
        emptied.pop(KEY, None)
    return Attachment((*args, *ours.args), ours.files, {**emptied, **context.auth_env, **ours.env})


def _uses_another_login(context: AccountContext, settings: Json) -> bool:
    match settings:
        case {"security": {"auth": {"selectedType": selected}}}:
            return selected not in STORED_LOGINS and not context.auth_env
    return False


def _filter_settings(context: AccountContext, settings: Json) -> Json | None:
    kept = dict(settings)
    if _uses_another_login(context, settings):
        kept["security"] = {key: value for key, value in settings["security"].items() if key != "auth"}
    advanced = found if isinstance(found := settings.get("advanced"), dict) else {}
    excluded = names if isinstance(names := advanced.get("excludedEnvVars"), list) else DEFAULT_EXCLUDED
    if KEY not in excluded:
        kept["advanced"] = advanced | {"excludedEnvVars": [*excluded, KEY]}
    return None if kept == settings else kept


ACCOUNTS = AccountLayout(
    variable="GEMINI_CLI_HOME",
    default_folder=".",
    dropped_variables=DROPPED_VARIABLES,
    # In the system's keychain, all of its config folders share one entry.
    isolating_variables={"GEMINI_FORCE_FILE_STORAGE": "true"},
    shared=tuple(f".gemini/{name}" for name in ("GEMINI.md", "skills", "agents", "commands", "extensions")),
    seeded=(SETTINGS, ".gemini/trustedFolders.json"),
    filters={SETTINGS: _filter_settings},
    pin=_pin,
)
