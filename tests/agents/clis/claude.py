"""Claude Code."""

from tests.agents.claude import prepare_claude
from tests.agents.install import ACCOUNT_KEY, write
from tests.agents.real_cli import RealCli
from tests.agents.user_files import OWN_MODEL, command_hooks, project, write_guidance


def prepare(server, model):
    settings = {
        "model": OWN_MODEL,
        "skipDangerousModePermissionPrompt": True,
        "hooks": command_hooks(server, "SessionStart"),
    }
    prepare_claude(server, model, trusted=[project(server)], settings=settings)
    write_guidance(server.home / ".claude", "CLAUDE.md")


def store_login(folder, cwd):
    state = {
        "hasCompletedOnboarding": True,
        "primaryApiKey": ACCOUNT_KEY,
        "projects": {str(cwd): {"hasTrustDialogAccepted": True}},
    }
    write(folder / ".claude.json", state)


CLI = RealCli(
    id="claude",
    package="@anthropic-ai/claude-code",
    prepare=prepare,
    ready="❯",
    modes={
        "manual": "manual mode on",
        "accept_edits": "accept edits on",
        "auto": "auto mode on",
        "plan": "plan mode on",
        "bypass": "bypass permissions on",
    },
    subcommand="doctor",
    own_model=OWN_MODEL,
    choices={"model": "sonnet", "effort": "low"},
    requested={"model": "claude-sonnet-5-6", "output_config.effort": "low"},
    store_login=store_login,
    own_paths=(".claude", ".claude.json"),
)
