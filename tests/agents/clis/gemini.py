"""How to set up and drive the real Gemini CLI."""

import json
import os
import pwd
import socket
from hashlib import scrypt

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tests.agents.controls import OPTIONS, QUESTION, Controls, Permission, Question, Subagent
from tests.agents.install import ACCOUNT_KEY, MADE_UP_KEY, install, write
from tests.agents.model_steps import Call
from tests.agents.real_cli import RealCli
from tests.agents.user_files import GATEWAY_HEADER, OWN_MODEL, command_hooks, project, write_guidance


def prepare(server, model):
    install(server, "gemini")
    server.env |= {"GEMINI_API_KEY": MADE_UP_KEY, "GOOGLE_GEMINI_BASE_URL": model.url}
    # Gemini's model list omits the model that its own settings name.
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


def add_gateway(server, url):
    server.env |= {"GEMINI_CLI_CUSTOM_HEADERS": f"{GATEWAY_HEADER}: 1", "CODE_ASSIST_ENDPOINT": url}
    lines = f"GEMINI_API_KEY={MADE_UP_KEY}\nexport GOOGLE_GEMINI_BASE_URL={url}\n"
    for file in (server.home / ".gemini" / ".env", project(server) / ".env"):
        write(file, lines)


def store_login(folder, cwd):
    """Stores a key as Gemini's dialog does: in a file that is encrypted with the host name and the user name."""
    salt = f"{socket.gethostname()}-{pwd.getpwuid(os.getuid()).pw_name}-gemini-cli"
    key, nonce = scrypt(b"gemini-cli-oauth", salt=salt.encode(), n=16384, r=8, p=1, dklen=32), os.urandom(12)
    entry = {"serverName": "default-api-key", "token": {"accessToken": ACCOUNT_KEY, "tokenType": "ApiKey"}}
    stored = json.dumps({"gemini-cli-api-key": {"default-api-key": json.dumps(entry | {"updatedAt": 0})}})
    sealed = AESGCM(key).encrypt(nonce, stored.encode(), None)
    write(folder / ".gemini" / "gemini-credentials.json", f"{nonce.hex()}:{sealed[-16:].hex()}:{sealed[:-16].hex()}")


ASKED = {"question": QUESTION, "header": "Colour", "type": "choice", "options": OPTIONS}
CONTROLS = Controls(
    launch={"permission_mode": "manual"},
    permission=Permission(
        call=lambda command: Call("run_shell_command", {"command": command, "description": "Do the job"}),
        dialog="Allow execution of",
        approve=("1",),
        deny=("3",),
    ),
    question=Question(call=Call("ask_user", {"questions": [ASKED]}), dialog="For show", choose_blue=("2",)),
    subagent=Subagent(
        call=lambda prompt: Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt}),
        report=lambda text: Call("complete_task", {"result": {"response": text}}),
    ),
    impossible={"branch": "Gemini CLI cannot fork a conversation."},
)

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
    controls=CONTROLS,
    transcripts=".gemini/tmp/*/chats/**/*.jsonl",
    subcommand="extensions",
    mcp_tool="mcp_{server}_{tool}",
    own_model=OWN_MODEL,
    choices={"model": "gemini-2.5-pro"},
    requested={"model": "gemini-2.5-pro"},
    store_login=store_login,
    add_gateway=add_gateway,
    own_paths=(".gemini",),
)
