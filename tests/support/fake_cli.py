"""A fake CLI that answers probes. A test can change its help, version and model list, or make them hang or fail."""

import json

from tests.support.fakes import RECORDER, install_python

PROGRAM = """
import json, os, subprocess, sys, time
folder = {folder!r}
if "TERMYARD_SESSION_ID" not in os.environ:
    kind = {{"--help": "help", "--version": "version"}}.get(sys.argv[-1], "models")
    answer = json.load(open(folder + "/answers"))[kind]
    with open(folder + "/runs", "a") as runs:
        print(json.dumps({{"kind": kind, "env": dict(os.environ), "pid": os.getpid()}}), file=runs)
    if os.path.exists(folder + "/hold-" + kind):
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        open(folder + "/child-" + str(child.pid), "w").close()
        while os.path.exists(folder + "/hold-" + kind):
            time.sleep(0.01)
        child.kill()
    print(answer["text"], file=sys.stderr if answer["code"] else sys.stdout)
    sys.exit(answer["code"])
"""

CLAUDE_HELP = """Usage: claude [options] [command] [prompt]

Options:
  --allowedTools <tools>    Ask no more
  --effort <level>          How hard to think (low, medium, high)
  --mcp-config <files>      MCP servers
  -m, --model <model>       The model
  --permission-mode <mode>  When to ask (choices: "acceptEdits", "auto",
                            "manual", "plan")
  --resume <id>             Go on with a conversation
  --safe-mode               Load nothing of the user's
  --session-id <uuid>       Name the conversation
  --settings <file>         More settings

Commands:
  auth                      Log in and out
  update|upgrade            Get a newer version
"""


def claude_models(*ids, signed_in=True):
    models = [{"value": id, "displayName": id.title(), "supportedEffortLevels": ["low", "high"]} for id in ids]
    answer = {"models": models, "account": {"tokenSource": "login" if signed_in else "none"}}
    return json.dumps({"type": "control_response", "response": {"response": answer}})


class FakeCli:
    def __init__(self, server, name="claude", *, help=CLAUDE_HELP, models=None):
        self._folder = server.root / f"fake-{name}"
        self._folder.mkdir()
        self._answers = {}
        self.answer(help=help, version=f"{name} 1.2.3", models=models or claude_models("opus", "sonnet"))
        self.path = install_python(server, name, PROGRAM.format(folder=str(self._folder)) + RECORDER)

    def answer(self, code=0, **texts):
        """Sets what the CLI prints for `help`, `version` or `models`, and its exit code."""
        self._answers |= {kind: {"text": text, "code": code} for kind, text in texts.items()}
        (self._folder / "draft").write_text(json.dumps(self._answers))
        (self._folder / "draft").replace(self._folder / "answers")

    def hold(self, kind):
        """Makes that kind of probe hang, with a child in another process group, until `release` is called."""
        (self._folder / f"hold-{kind}").touch()

    def release(self, kind):
        (self._folder / f"hold-{kind}").unlink()

    def runs(self, kind):
        log = self._folder / "runs"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [run for run in map(json.loads, lines) if run["kind"] == kind]

    def children(self):
        return [int(path.name.removeprefix("child-")) for path in self._folder.glob("child-*")]
