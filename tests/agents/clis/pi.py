"""How to set up and drive real Pi."""

import json

from tests.agents.controls import Controls
from tests.agents.install import ACCOUNT_KEY, MADE_UP_KEY, install, pinned_version, write
from tests.agents.real_cli import RealCli
from tests.agents.user_files import GATEWAY_HEADER, OWN_MODEL, marker_module, write_guidance


def prepare(server, model):
    install(server, "pi")
    server.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "SCRIPTED_API_KEY": MADE_UP_KEY}
    folder = server.home / ".pi" / "agent"
    write_guidance(folder, "AGENTS.md")
    provider = {
        "baseUrl": f"{model.url}/v1",
        "api": "openai-completions",
        "apiKey": "$SCRIPTED_API_KEY",
        "models": [{"id": OWN_MODEL}, {"id": "thinker", "reasoning": True}],
    }
    write(folder / "models.json", {"providers": {"scripted": provider}})
    seen = {"lastChangelogVersion": pinned_version(CLI.package)}  # It would write this itself.
    write(folder / "settings.json", {"defaultProvider": "scripted", "defaultModel": OWN_MODEL} | seen)
    write(folder / "extensions" / "own.ts", marker_module(server) + "export default () => {};\n")


def add_gateway(server, url):
    file = server.home / ".pi" / "agent" / "models.json"
    passes = {"apiKey": MADE_UP_KEY, "headers": {GATEWAY_HEADER: "1"}}
    added = json.loads(file.read_text())["providers"]["scripted"] | passes
    rerouted = {"baseUrl": url, "modelOverrides": {"claude-sonnet-5": {"name": "Mine"}}} | passes
    write(file, "// With a comment.\n" + json.dumps({"providers": {"scripted": added, "anthropic": rerouted}}))


def store_login(folder, cwd):
    write(folder / "auth.json", {"anthropic": {"type": "api_key", "key": ACCOUNT_KEY}})


CONTROLS = Controls(
    clear="/new",
    impossible={
        **dict.fromkeys(("approved", "denied", "esc_at_dialog", "inbox"), "Pi runs its tools without asking."),
        "question": "Pi has no tool for asking the user.",
        "subagent": "Pi has no subagents.",
    },
)

CLI = RealCli(
    id="pi",
    package="@earendil-works/pi-coding-agent",
    prepare=prepare,
    ready="[Extensions]",
    modes={},
    controls=CONTROLS,
    transcripts=".pi/agent/sessions/*/*.jsonl",
    subcommand="list",
    mcp_tool="mcp__{server}__{tool}",
    own_model=f"scripted/{OWN_MODEL}",
    choices={"model": "scripted/thinker", "effort": "low"},
    requested={"model": "thinker", "reasoning_effort": "low"},
    store_login=store_login,
    add_gateway=add_gateway,
    own_paths=(".pi",),
)
