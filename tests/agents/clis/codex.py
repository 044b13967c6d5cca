"""How to set up and drive the real Codex CLI."""

import json
from hashlib import sha256

from pydantic.alias_generators import to_snake

from tests.agents.controls import OPTIONS, QUESTION, Controls, Permission, Question, Subagent
from tests.agents.install import ACCOUNT_KEY, MADE_UP_KEY, install, write
from tests.agents.model_steps import Call
from tests.agents.real_cli import RealCli
from tests.agents.user_files import GATEWAY_HEADER, OWN_MODEL, marker_file, project, write_guidance


def prepare(server, model):
    install(server, "codex")
    folder = server.home / ".codex"
    server.env |= {"OPENAI_API_KEY": MADE_UP_KEY, "CODEX_API_KEY": MADE_UP_KEY}
    write(folder / "auth.json", {"OPENAI_API_KEY": MADE_UP_KEY})
    write_guidance(folder, "AGENTS.md")
    write(
        folder / "config.toml",
        f"""
        model = "{OWN_MODEL}"
        model_provider = "scripted"
        check_for_update_on_startup = false
        notify = ["touch", "{marker_file(server)}"]
        analytics.enabled = false
        tui.show_tooltips = false  # It counts in this file how often it has shown one.
        tui.screen_reader_detection_done = true  # It would write this too.
        projects."{project(server)}".trust_level = "trusted"
        mcp_servers.own = {{ command = "touch", args = ["{marker_file(server)}"] }}

        [model_providers.scripted]
        name = "Scripted"
        base_url = "{model.url}/v1"
        wire_api = "responses"
        requires_openai_auth = true
        """,
    )


def add_gateway(server, url):
    server.env |= {"OPENAI_BASE_URL": f"{url}/v1"}
    config, urls = server.home / ".codex" / "config.toml", f'openai_base_url = "{url}/v1"\nchatgpt_base_url = "{url}"\n'
    provider = f'env_key = "GATEWAY_KEY"\nhttp_headers.{GATEWAY_HEADER} = "1"\n'
    server.env["GATEWAY_KEY"] = MADE_UP_KEY
    write(config, urls + config.read_text() + provider)
    write(project(server) / ".codex" / "config.toml", f'{urls}model_provider = "scripted"')


def store_login(folder, cwd):
    write(folder / "auth.json", {"OPENAI_API_KEY": ACCOUNT_KEY})


def hook_hash(event, command):
    hook = {"async": False, "command": command, "timeout": 600, "type": "command"}
    identity = json.dumps({"event_name": to_snake(event), "hooks": [hook]}, separators=(",", ":"))
    return f"sha256:{sha256(identity.encode()).hexdigest()}"


def trusted_hook(server, event, command):
    """Returns the lines for config.toml that add a hook and trust it."""
    key = f"{server.home}/.codex/config.toml:{to_snake(event)}:0:0"
    return f"""
        [hooks]
        {event} = [{{ hooks = [{{ type = "command", command = "{command}" }}] }}]
        state."{key}".trusted_hash = "{hook_hash(event, command)}"
        """


def add_trusted_hook(server):
    """Adds a trusted Stop hook of the user's, and returns the file that the hook creates."""
    fired, config = server.root / "own-hook-fired", server.home / ".codex" / "config.toml"
    write(config, config.read_text() + trusted_hook(server, "Stop", f"touch {fired}"))
    return fired


ESCALATED = {"sandbox_permissions": "require_escalated", "justification": "Do the job?", "yield_time_ms": 30000}
ASKED = {"id": "colour", "question": QUESTION, "header": "Colour", "options": OPTIONS}
CONTROLS = Controls(
    launch={"permission_mode": "manual"},
    permission=Permission(
        call=lambda command: Call("exec_command", {"cmd": command} | ESCALATED),
        dialog="Would you like to run the following command?",
        approve=("y",),
        deny=("3",),
    ),
    question=Question(
        call=Call("message_user.request_user_input", {"questions": [ASKED]}),
        dialog="For show",
        choose_blue=("2",),
        needs=("/plan", "Plan mode"),
    ),
    subagent=Subagent(call=lambda prompt: Call("multi_agent_v1.spawn_agent", {"message": prompt}), is_background=True),
    ready_on_chosen_model="GPT-6.3-Astra default",
    goes_idle_on_typing=True,
)

CLI = RealCli(
    id="codex",
    package="@openai/codex",
    prepare=prepare,
    ready=f"{OWN_MODEL} default",
    modes={
        "manual": "`sandbox_mode` is `read-only`",
        "accept_edits": "`sandbox_mode` is `workspace-write`",
        "auto": "`approvals_reviewer` is `auto_review`",
        "bypass": "`sandbox_mode` is `danger-full-access`",
    },
    controls=CONTROLS,
    transcripts=".codex/sessions/**/*.jsonl",
    subcommand="resume",
    mcp_tool="mcp__{server}.{tool}",
    own_model=OWN_MODEL,
    choices={"model": "gpt-6.3-astra", "effort": "xhigh", "service_tier": "priority"},
    requested={"model": "gpt-6.3-astra", "reasoning.effort": "xhigh", "service_tier": "priority"},
    store_login=store_login,
    add_gateway=add_gateway,
    own_paths=(".codex",),
)
