"""How to set up and drive real OpenCode."""

from tests.agents.controls import ENTER, ESC, OPTIONS, QUESTION, RIGHT, Controls, Permission, Question, Subagent
from tests.agents.install import MADE_UP_KEY, install, write
from tests.agents.model_steps import Call
from tests.agents.real_cli import RealCli
from tests.agents.user_files import OWN_MODEL, marker_module


def prepare(server, model):
    install(server, "opencode")
    server.env |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")}
    folder = server.home / ".config" / "opencode"
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1", "apiKey": MADE_UP_KEY},
        "models": {OWN_MODEL: {}, "other": {}},
    }
    config = {"model": f"scripted/{OWN_MODEL}", "provider": {"scripted": provider}, "permission": {"bash": "ask"}}
    # OpenCode would add `$schema` to a file that lacks it.
    write(folder / "opencode.json", {"$schema": "https://opencode.ai/config.json"} | config)
    write(folder / "plugins" / "own.js", marker_module(server) + "export const Own = async () => ({});\n")
    # If there is a plug-in, OpenCode installs this package at start-up, unless it looks installed.
    needs = {"dependencies": {"@opencode-ai/plugin": "*"}}
    write(folder / "package.json", needs)
    write(folder / "package-lock.json", {"packages": {"": needs}})
    (folder / "node_modules").mkdir()


ASKED = {"question": QUESTION, "header": "Colour", "options": OPTIONS}
CONTROLS = Controls(
    permission=Permission(
        call=lambda command: Call("bash", {"command": command}),
        dialog="Permission required",
        approve=(ENTER,),
        deny=(RIGHT, RIGHT, ENTER),
    ),
    question=Question(call=Call("question", {"questions": [ASKED]}), dialog="For show", choose_blue=("2",)),
    subagent=Subagent(
        call=lambda prompt: Call("task", {"description": "Keep watch", "prompt": prompt, "subagent_type": "general"})
    ),
    interrupt=(ESC, ESC),
    clear="/new",
    ready_on_chosen_model="other scripted",
)

CLI = RealCli(
    id="opencode",
    package="opencode-ai",
    prepare=prepare,
    ready=f"{OWN_MODEL} scripted",
    modes={"plan": "Plan · ", "bypass": "Build auto · "},
    controls=CONTROLS,
    transcripts=".local/share/opencode/opencode.db*",
    subcommand="models",
    mcp_tool="{server}_{tool}",
    own_model=f"scripted/{OWN_MODEL}",
    choices={"model": "scripted/other"},
    requested={"model": "other"},
)
