"""OpenCode."""

from tests.agents.install import MADE_UP_KEY, install, write
from tests.agents.real_cli import RealCli
from tests.agents.user_files import OWN_MODEL, tracing_module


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
    write(folder / "opencode.json", config)
    write(folder / "plugins" / "own.js", tracing_module(server) + "export const Own = async () => ({});\n")
    # With a plug-in it installs this package before it starts, unless that seems to have been done.
    needs = {"dependencies": {"@opencode-ai/plugin": "*"}}
    write(folder / "package.json", needs)
    write(folder / "package-lock.json", {"packages": {"": needs}})
    (folder / "node_modules").mkdir()


CLI = RealCli(
    id="opencode",
    package="opencode-ai",
    prepare=prepare,
    ready=f"{OWN_MODEL} scripted",
    modes={"plan": "Plan · ", "bypass": "Build auto · "},
    subcommand="models",
    own_model=f"scripted/{OWN_MODEL}",
    choices={"model": "scripted/other"},
    requested={"model": "other"},
)
