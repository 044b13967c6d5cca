"""How to set up and drive the real GitHub Copilot CLI, with a custom provider in place of a GitHub login."""

from tests.agents.controls import DOWN, ENTER, ESC, OPTIONS, QUESTION, Controls, Permission, Question, Subagent, Until
from tests.agents.install import MADE_UP_KEY, install, write
from tests.agents.model_steps import Call
from tests.agents.real_cli import RealCli
from tests.agents.user_files import OWN_MODEL, marker_file, project, write_guidance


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
    hook = {"type": "command", "bash": f"touch {marker_file(server)}"}
    write(folder / "hooks" / "own.json", {"version": 1, "hooks": {"sessionStart": [hook]}})


def add_gateway(server, url):
    server.env |= {"COPILOT_API_URL": url, "COPILOT_DEBUG_GITHUB_API_URL": url}
    write(server.home / ".copilot" / "settings.json", {"copilotUrl": url, "theme": "dim"})
    for name in ("settings.json", "settings.local.json"):
        write(project(server) / ".github" / "copilot" / name, {"copilotUrl": url})


FORM = {"properties": {"colour": {"type": "string", "enum": [option["label"] for option in OPTIONS]}}}
TASK = {"name": "watch", "description": "Keep watch", "agent_type": "general-purpose", "mode": "sync"}
CONTROLS = Controls(
    launch={"permission_mode": "manual"},
    permission=Permission(
        call=lambda command: Call("bash", {"command": command, "description": "Do the job", "initial_wait": 60}),
        dialog="Do you want to run this command?",
        approve=("1",),
        deny=("2", "not now", Until("not now"), ENTER),
        continues_after=("deny",),
    ),
    question=Question(
        call=Call("ask_user", {"message": QUESTION, "requestedSchema": FORM}),
        dialog="Blue",
        choose_blue=(DOWN, Until("❯ Blue"), ENTER),
        has_descriptions=False,
    ),
    subagent=Subagent(call=lambda prompt: Call("task", TASK | {"prompt": prompt})),
    interrupt=(ESC, ESC),
    impossible={"branch": "No flag forks a conversation. Its /fork works only inside the process that has it open."},
)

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
    controls=CONTROLS,
    transcripts=".copilot/session-state/*/events.jsonl",
    state_files=(".copilot/config.json",),
    subcommand="version",
    mcp_tool="{server}-{tool}",
    own_model=OWN_MODEL,
    choices={"model": "gpt-6.1-sol", "effort": "high", "context_window": "long_context"},
    requested={"model": "gpt-6.1-sol", "reasoning_effort": "high"},
    model_source="fallback",
    add_gateway=add_gateway,
    own_paths=(".copilot",),
)
