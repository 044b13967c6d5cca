"""Takes the fake Claude Code through whole steps of a turn. Each step returns once the server has seen it."""

import base64
import json
import uuid

from tests.support.fake_claude import FakeClaude, install_fake_claude, reply
from tests.support.fake_cli import CLAUDE_HELP, claude_models
from tests.support.wait import wait_until


def install_claude(server):
    help = CLAUDE_HELP.replace("Options:\n", "Options:\n  --fork-session            Resume as a new conversation\n")
    answers = {"--help": help, "--version": "claude 1.2.3", "models": claude_models("opus", "sonnet")}
    install_fake_claude(server, answers, takes_answers=True)
    server.refresh("claude")


class Claude(FakeClaude):
    """Opens a session of the fake, or takes `session`. Unless `is_silent`, it reports that it is idle at its prompt."""

    def __init__(self, server, title=None, *, session=None, is_silent=False, **options):
        session = session or server.open("claude", **{"title": title, "cols": 80, "rows": 12} | options)
        super().__init__(server, session["id"])
        self._pid = session["pid"]
        if not is_silent:
            self.report("state=idle")
            self.wait_for_state("idle")
            self.fire("SessionStart", source="startup")

    @property
    def status(self):
        return self.session["status"]

    def next_argv(self):
        """Waits for the process that replaces this one, and returns its arguments."""
        self.wait_for(lambda session: session["pid"] != self._pid and session["status"]["state"] != "exited")
        return FakeClaude(self.server, self.id).argv

    def delegate(self, id, title):
        self.report(f"state=working:id={id}:title={base64.b64encode(title.encode()).decode()}")

    def work(self, command="make", **fields):
        self.report("state=working")
        self.fire("UserPromptSubmit")
        self.fire("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)
        return self

    def ask(self, tool, suggestions=(), **arguments):
        before = self.status["request"]
        self.begin_hook("PermissionRequest", tool_name=tool, tool_input=arguments, permission_suggestions=suggestions)
        wait_until(lambda: self.status["request"] not in (None, before), explain=lambda: self.status)
        return self

    def say(self, text, tokens=1000):
        self.write(reply(str(uuid.uuid4()), text, input=tokens, cached=0, output=250))

    def finish(self, text="Finished.", tokens=1000):
        self.say(text, tokens)
        self.fire("Stop", last_assistant_message=text)
        self.report("state=done")
        self.wait_for(lambda session: session["status"]["state"] == "done" and session["usage"]["context_tokens"])
        return self

    def decisions(self):
        """Returns the decisions that its permission hooks have received so far."""
        outputs = [json.loads(path.read_text() or "{}") for path in sorted(self._folder.glob("[0-9]*"))]
        return [each["hookSpecificOutput"]["decision"] for each in outputs if "decision" in json.dumps(each)]


def question(text, *labels, multiple=False):
    options = [{"label": label, "description": f"Go with {label}"} for label in labels]
    return {"question": text, "options": options, "multiSelect": multiple}
