"""How to set up and drive real Claude Code."""

from tests.agents.claude_setup import prepare_claude
from tests.agents.controls import OPTIONS, QUESTION, Controls, Permission, Question, Subagent
from tests.agents.install import ACCOUNT_KEY, MADE_UP_KEY, update_json, write
from tests.agents.model_steps import Call
from tests.agents.real_cli import RealCli
from tests.agents.user_files import GATEWAY_HEADER, OWN_MODEL, command_hooks, project, write_guidance


def prepare(server, model):
    settings = {
        "model": OWN_MODEL,
        "skipDangerousModePermissionPrompt": True,
        "hooks": command_hooks(server, "SessionStart"),
    }
    prepare_claude(server, model, trusted=[project(server)], settings=settings)
    write_guidance(server.home / ".claude", "CLAUDE.md")


def add_gateway(server, url):
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_CUSTOM_HEADERS": f"{GATEWAY_HEADER}: 1"}
    server.env |= env
    helpers = {"apiKeyHelper": f"echo {MADE_UP_KEY}", "customHeadersHelper": f'echo \'{{"{GATEWAY_HEADER}": "1"}}\''}
    update_json(server.home / ".claude" / "settings.json", helpers | {"env": env | {"ANTHROPIC_API_KEY": MADE_UP_KEY}})
    write(project(server) / ".claude" / "settings.json", {"env": env})
    write(project(server) / ".claude" / "settings.local.json", {"env": {"ANTHROPIC_AUTH_TOKEN": MADE_UP_KEY}})


def store_login(folder, cwd):
    state = {
        "hasCompletedOnboarding": True,
        "primaryApiKey": ACCOUNT_KEY,
        "projects": {str(cwd): {"hasTrustDialogAccepted": True}},
    }
    write(folder / ".claude.json", state)


ASKED = {"question": QUESTION, "header": "Colour", "options": OPTIONS, "multiSelect": False}
CONTROLS = Controls(
    launch={"permission_mode": "manual"},
    permission=Permission(
        call=lambda command: Call("Bash", {"command": command, "description": "Do the job"}),
        dialog="Do you want to proceed?",
        approve=("1",),
        deny=("4",),
    ),
    question=Question(
        call=Call("AskUserQuestion", {"questions": [ASKED]}),
        dialog="enter to select",
        choose_blue=("2",),
    ),
    subagent=Subagent(
        call=lambda prompt: Call(
            "Agent", {"description": "Keep watch", "prompt": prompt, "subagent_type": "general-purpose"}
        ),
        is_background=True,
    ),
)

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
    controls=CONTROLS,
    transcripts=".claude/projects/*/*.jsonl",
    state_files=(".claude.json",),
    subcommand="doctor",
    mcp_tool="mcp__{server}__{tool}",
    own_model=OWN_MODEL,
    choices={"model": "sonnet", "effort": "low"},
    requested={"model": "claude-sonnet-5-6", "output_config.effort": "low"},
    store_login=store_login,
    add_gateway=add_gateway,
    own_paths=(".claude", ".claude.json"),
)
