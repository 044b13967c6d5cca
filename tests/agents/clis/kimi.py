"""How to set up and drive real Kimi Code, with a provider of the user's own in place of a login."""

from tests.agents.controls import OPTIONS, QUESTION, Controls, Permission, Question, Subagent, Until
from tests.agents.install import MADE_UP_KEY, install, write
from tests.agents.model_steps import Call
from tests.agents.real_cli import RealCli
from tests.agents.user_files import OWN_MODEL, marker_file, write_guidance

CONFIG = """
default_model = "scripted/{own}"
telemetry = false
providers.scripted = {{ type = "openai", base_url = "{url}/v1", api_key = "{key}" }}
[models."scripted/{own}"]
provider = "scripted"
model = "{own}"
max_context_size = 200000
capabilities = ["image_in", "tool_use"]
[models."scripted/other"]
provider = "scripted"
model = "other"
max_context_size = 200000
[[hooks]]
event = "SessionStart"
command = "touch {marker}"
"""


def prepare(server, model):
    install(server, "kimi")
    server.env |= {"KIMI_CODE_NO_AUTO_UPDATE": "1", "KIMI_CODE_TRUST_WORKSPACE": "1"}
    folder = server.home / ".kimi-code"
    write_guidance(folder, "AGENTS.md")
    config = CONFIG.format(own=OWN_MODEL, url=model.url, key=MADE_UP_KEY, marker=marker_file(server))
    write(folder / "config.toml", config)


ASKED = {"question": QUESTION, "header": "Colour", "options": OPTIONS}
CONTROLS = Controls(
    permission=Permission(
        call=lambda command: Call("Bash", {"command": command, "description": "Do the job"}),
        dialog="Run this command?",
        approve=("1",),
        deny=("3",),
        continues_after=("deny", "escape", "inbox"),
    ),
    question=Question(
        call=Call("AskUserQuestion", {"questions": [ASKED]}),
        dialog="For show",
        choose_blue=("2", Until("Ready to submit"), "1"),
    ),
    subagent=Subagent(call=lambda prompt: Call("Agent", {"prompt": prompt, "description": "Keep watch"})),
    clear="/new",
    goes_idle_on_typing=True,
    impossible={"branch": "No flag forks a conversation. `kimi fork` only saves a copy, and opens no terminal."},
)

CLI = RealCli(
    id="kimi",
    package="@moonshot-ai/kimi-code",
    prepare=prepare,
    ready="context: ",
    modes={
        "manual": f"╯\n {OWN_MODEL}",
        "auto": "Ask When Needed  ",
        "plan": f"plan  {OWN_MODEL}",
        "bypass": "Never Ask  ",
    },
    controls=CONTROLS,
    transcripts=".kimi-code/sessions/*/*/agents/main/wire.jsonl",
    subcommand="doctor",
    own_model=f"scripted/{OWN_MODEL}",
    choices={"model": "scripted/other"},
    requested={"model": "other"},
)
