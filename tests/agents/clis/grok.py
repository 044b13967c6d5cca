"""How to set up and drive the real Grok CLI, with models of the user's own in place of a login."""

import subprocess
from functools import cache

from tests.agents.controls import CTRL_C, OPTIONS, QUESTION, Controls, Permission, Question, Subagent
from tests.agents.install import FOLDER, MADE_UP_KEY, node, write
from tests.agents.model_steps import Call
from tests.agents.offline import require_offline
from tests.agents.real_cli import RealCli
from tests.agents.user_files import OWN_MODEL, command_hooks, write_guidance

UNPACK = """
const fs = require("fs"), [, packed, program] = process.argv, partial = `${program}.${process.pid}`;
fs.writeFileSync(partial, require("zlib").brotliDecompressSync(fs.readFileSync(packed)), { mode: 0o755 });
fs.renameSync(partial, program);
"""
# It would write the first line itself. The scripted model can't tell its other requests from a turn.
CONFIG = """
marketplace.default_skills_installs_purged = true
cli.auto_update = false
features = {{ turn_summary = false, title_refresh = false }}
models.default = "own"
model.own = {{ model = "{own}", base_url = "{url}/v1", api_key = "{key}" }}
[model.thinker]
model = "deep"
base_url = "{url}/v1"
api_key = "{key}"
supports_reasoning_effort = true
reasoning_effort = "medium"
"""


@cache
def program():
    """Unpacks the binary once. The package's install script would do that too, but also writes to the home folder."""
    packed = next(FOLDER.glob("node_modules/@xai-official/grok-*/bin/grok.br"))
    if not (path := packed.with_name("grok-native")).exists():
        subprocess.run([node(), "--eval", UNPACK, packed, path], check=True)
    return path


def prepare(server, model):
    require_offline()
    (server.bin / "grok").symlink_to(program())
    folder = server.home / ".grok"
    write_guidance(folder, "AGENTS.md")
    write(folder / "config.toml", CONFIG.format(own=OWN_MODEL, url=model.url, key=MADE_UP_KEY))
    write(folder / "hooks" / "own.json", {"hooks": command_hooks(server, "SessionStart")})


CONTROLS = Controls(
    launch={"permission_mode": "manual"},
    permission=Permission(
        call=lambda command: Call("run_terminal_command", {"command": command, "description": "Do the job"}),
        dialog="No, reject",
        approve=("3",),
        deny=("4",),
    ),
    question=Question(
        call=Call("ask_user_question", {"questions": [{"question": QUESTION, "options": OPTIONS}]}),
        dialog="For show",
        choose_blue=("2",),
    ),
    subagent=Subagent(
        call=lambda prompt: Call("spawn_subagent", {"prompt": prompt, "description": "Watch", "background": False}),
        launch={"permission_mode": "bypass"},
    ),
    interrupt=(CTRL_C,),
    escape=CTRL_C,
    clear="/new",
)

CLI = RealCli(
    id="grok",
    package="@xai-official/grok",
    prepare=prepare,
    ready="│ ❯",
    modes={
        "manual": f"{OWN_MODEL} ─╯",
        "accept_edits": f"{OWN_MODEL} ─╯",
        "auto": "· auto ─╯",
        "plan": f"{OWN_MODEL} ─╯",
        "bypass": "· always-approve ─╯",
    },
    controls=CONTROLS,
    transcripts=".grok/sessions/*/*/updates.jsonl",
    subcommand="version",
    own_model="own",
    choices={"model": "thinker", "effort": "low"},
    requested={"model": "deep", "reasoning_effort": "low"},
)
