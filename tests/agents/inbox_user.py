"""Helpers for approval tests: a user who answers from the inbox, and the tool calls that make each real CLI ask."""

import json
import time

from tests.agents.clis.codex import ESCALATED
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.model_steps import Call, Say
from tests.agents.scenarios.terminal import PAUSE_SECONDS, unique
from tests.agents.user_files import project
from tests.support.wait import wait_until

# Each of its characters is a key in some menu, and it starts like a slash command.
REASON = "/1 stop, don't: use `p` and y @ é"


class InboxUser:
    """Drives one session through the inbox API alone."""

    def __init__(self, harness, **options):
        self.harness, self.folder = harness, project(harness.server)
        self.id = harness.open(**{"cols": 100, "rows": 30} | harness.cli.controls.launch | options)
        self._answered = set()
        harness.wait_for_text(self.id, harness.cli.ready)

    @property
    def status(self):
        return self.harness.server.session(self.id)["status"]

    def wait_for(self, holds):
        def explain():
            return f"{self.status}\n{self.harness.server.screen(self.id)}"

        return wait_until(holds, TIMEOUT_SECONDS / 2, explain)

    def begin(self, *steps):
        self.wait_for(lambda: self.status["state"] in ("idle", "done"))
        self.last, prompt = Say(unique("Finished")), unique("Tend the lamp")
        self.harness.model.script(prompt, *steps, self.last)
        self.post("prompt", text=prompt)

    def end(self):
        """Waits for the turn to end, and returns its tool results."""
        results = self.wait_for(lambda: self.harness.model.request_for(self.last)).results
        self.wait_for(lambda: self.status["state"] == "done")
        return results

    def request(self, holds=lambda request: request["answerable"]):
        def found():
            request = self.status["request"]
            return request and request["id"] not in self._answered and holds(request) and request

        return self.wait_for(found)

    def full_detail(self, request):
        return self.harness.server.api.get(f"/api/sessions/{self.id}/requests/{request['id']}").json()["detail"]

    def answer(self, request, **answer):
        self.post("answer", request=request["id"], **answer)
        self._answered.add(request["id"])

    def post(self, action, **body):
        response = self.harness.server.api.post(f"/api/sessions/{self.id}/{action}", json=body)
        assert response.is_success, f"{response.text}\n{self.harness.server.screen(self.id)}"

    def deny_with_reason(self, request):
        self.harness.model.script(mark := unique("mark"), Say("Understood."))
        self.answer(request, decision="deny", reason=f"{REASON} {mark}")
        self.wait_for(lambda: any(mark in each.text for each in self.harness.model.requests))
        self.wait_for(lambda: self.status["state"] == "done")
        expected = [each.text for each in self.harness.model.requests if mark in each.text]
        assert [text.count(json.dumps(f"{REASON} {mark}")[1:-1]) for text in expected[:1]] == [1]
        assert all(text.count(mark) == 1 for text in expected)

    def enter_plan_mode(self):
        command, marker = self.harness.cli.controls.question.needs
        self.harness.server.type(self.id, command)
        self.harness.wait_for_text(self.id, command)
        time.sleep(PAUSE_SECONDS)  # The CLI's command menu takes the first match, and may not have caught up.
        self.harness.server.type(self.id, "\r")
        self.harness.wait_for_text(self.id, marker)


def patch(text):
    return Call("exec_command", {"cmd": f"apply_patch <<'EOF'\n*** Begin Patch\n{text}\n*** End Patch\nEOF"})


def edit(agent, path, old, new):
    strings = {"file_path": str(path), "old_string": old, "new_string": new}
    return {
        "claude": [Call("Read", {"file_path": str(path)}), Call("Edit", strings)],
        "codex": [patch(f"*** Update File: {path.name}\n@@\n-{old}\n+{new}")],
        "copilot": [Call("edit", {"path": str(path), "old_str": old, "new_str": new})],
        "gemini": [Call("replace", strings | {"file_path": path.name, "instruction": "Change it"})],
        "opencode": [Call("edit", {"filePath": str(path), "oldString": old, "newString": new})],
        "grok": [Call("search_replace", strings | {"file_path": path.name})],
        "kimi": [
            Call("Read", {"path": str(path)}),
            Call("Edit", {"path": path.name, "old_string": old, "new_string": new}),
        ],
    }[agent]


def overwrite(agent, path, text):
    added = "\n".join(f"+{line}" for line in text.splitlines())
    return {
        "claude": [Call("Read", {"file_path": str(path)}), Call("Write", {"file_path": str(path), "content": text})],
        "codex": [patch(f"*** Add File: {path.name}\n{added}")],
        "copilot": [Call("edit", {"path": str(path), "old_str": path.read_text(), "new_str": text})],
        "gemini": [Call("write_file", {"file_path": path.name, "content": text})],
        "opencode": [Call("write", {"filePath": str(path), "content": text})],
        "grok": [Call("write", {"file_path": str(path), "content": text})],
        "kimi": [Call("Read", {"path": str(path)}), Call("Write", {"path": str(path), "content": text})],
    }[agent]


def risky_command(agent, command, folder):
    """Returns the tool call, and the notes and folder that its request should show."""
    outside, background = "Runs outside the sandbox", "Runs in the background"
    usual = {"command": command, "description": "Do the job"}
    return {
        "claude": (
            Call("Bash", usual | {"run_in_background": True, "dangerouslyDisableSandbox": True}),
            [background, outside],
            str(folder.parent),
        ),
        "codex": (
            Call("exec_command", {"cmd": command, "workdir": str(folder), "shell": "/bin/sh"} | ESCALATED),
            [outside, 'shell: "/bin/sh"'],
            str(folder),
        ),
        "copilot": (
            Call("bash", usual | {"mode": "async", "detach": True}),
            [background, "Keeps running after the agent exits"],
            None,
        ),
        "gemini": (
            Call("run_shell_command", usual | {"dir_path": folder.name, "is_background": True}),
            [background],
            str(folder),
        ),
        "opencode": (Call("bash", {"command": command, "workdir": str(folder)}), [], str(folder)),
        "grok": (Call("run_terminal_command", usual | {"background": True}), ["background: true"], str(folder.parent)),
        "kimi": (Call("Bash", usual | {"cwd": str(folder)}), [], str(folder)),
    }[agent]
