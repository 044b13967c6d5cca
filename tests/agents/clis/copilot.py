"""GitHub Copilot CLI, with a provider of the user's own in place of a GitHub login."""

from tests.agents.install import MADE_UP_KEY, install, write
from tests.agents.real_cli import RealCli
from tests.agents.user_files import OWN_MODEL, project, trace, write_guidance


def prepare(server, model):
    install(server, "copilot")
    server.env |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
        "COPILOT_PROVIDER_API_KEY": MADE_UP_KEY,
        "COPILOT_MODEL": OWN_MODEL,
    }
    folder = server.home / ".copilot"
    write_guidance(folder, "copilot-instructions.md")
    write(folder / "config.json", {"trustedFolders": [str(project(server))]})
    hook = {"type": "command", "bash": f"touch {trace(server)}"}
    write(folder / "hooks" / "own.json", {"version": 1, "hooks": {"sessionStart": [hook]}})


CLI = RealCli(
    id="copilot",
    package="@github/copilot",
    prepare=prepare,
    ready="/ commands",
    modes={
        "manual": "Interactive · Manual Approval",
        "accept_edits": "Interactive · Manual Approval",
        "plan": "Plan · Manual Approval",
        "bypass": "Interactive · Allow All",
    },
    subcommand="version",
    own_model=OWN_MODEL,
    choices={"model": "gpt-6.1-sol", "effort": "high", "context_window": "long_context"},
    requested={"model": "gpt-6.1-sol", "reasoning_effort": "high"},
    model_source="fallback",
    own_paths=(".copilot",),
)
