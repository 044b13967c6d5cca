"""Gemini CLI."""

from tests.agents.install import ACCOUNT_KEY, MADE_UP_KEY, install, write
from tests.agents.real_cli import RealCli
from tests.agents.user_files import OWN_MODEL, command_hooks, project, write_guidance


def prepare(server, model):
    install(server, "gemini")
    server.env |= {"GEMINI_API_KEY": MADE_UP_KEY, "GOOGLE_GEMINI_BASE_URL": model.url}
    # Its list leaves out the model that its own settings name.
    server.configure(f'[defaults.gemini]\nmodels = ["{OWN_MODEL}"]')
    folder = server.home / ".gemini"
    write_guidance(folder, "GEMINI.md")
    write(folder / "trustedFolders.json", {str(project(server)): "TRUST_FOLDER"})
    settings = {
        "model": {"name": OWN_MODEL},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "hooks": command_hooks(server, "SessionStart"),
    }
    write(folder / "settings.json", settings)


def store_login(folder, cwd):
    write(folder / ".gemini" / ".env", f"GEMINI_API_KEY={ACCOUNT_KEY}\n")


CLI = RealCli(
    id="gemini",
    package="@google/gemini-cli",
    prepare=prepare,
    ready="Type your message",
    modes={
        "manual": "Shift+Tab to accept edits",
        "accept_edits": "auto-accept edits",
        "plan": "plan Shift+Tab",
        "bypass": "YOLO Ctrl+Y",
    },
    subcommand="extensions",
    own_model=OWN_MODEL,
    choices={"model": "gemini-2.5-pro"},
    requested={"model": "gemini-2.5-pro"},
    store_login=store_login,
    own_paths=(".gemini",),
)
