"""A user who answers from the inbox, and the calls that make each real CLI ask."""

import json
import time

from tests.agents.clis.codex import ESCALATED
from tests.agents.rig import PATIENCE_SECONDS
from tests.agents.scenarios.terminal import LINGER_SECONDS, unique
from tests.agents.steps import Call, Say
from tests.agents.user_files import project
from tests.support.wait import wait_until

# Each of its characters is a key in some menu, and it starts as a command would.
REASON = "/1 stop, don't: use `p` and y @ é"


class User:
    """Works one session from the inbox alone."""

    def __init__(self, rig, **options):
        self.rig, self.folder = rig, project(rig.server)
        self.id = rig.open(**{"cols": 100, "rows": 30} | rig.cli.controls.launch | options)
        self._answered = set()
        rig.wait_for_text(self.id, rig.cli.ready)

    @property
    def status(self):
        return self.rig.server.session(self.id)["status"]

    def wait_for(self, holds):
        def explain():
            return f"{self.status}\n{self.rig.server.screen(self.id)}"

        return wait_until(holds, PATIENCE_SECONDS / 2, explain)

    def begin(self, *steps):
        self.wait_for(lambda: self.status["state"] in ("idle", "done"))
        self.last, prompt = Say(unique("Finished")), unique("Tend the lamp")
        self.rig.model.script(prompt, *steps, self.last)
        self.post("prompt", text=prompt)

    def end(self):
        """Returns what the turn's tools have returned."""
        results = self.wait_for(lambda: self.rig.model.request_for(self.last)).results
        self.wait_for(lambda: self.status["state"] == "done")
        return results

    def request(self, holds=lambda request: request["answerable"]):
        def found():
            request = self.status["request"]
            return request and request["id"] not in self._answered and holds(request) and request

        return self.wait_for(found)

    def whole(self, request):
        return self.rig.server.api.get(f"/api/sessions/{self.id}/requests/{request['id']}").json()["detail"]

    def answer(self, request, **answer):
        self.post("answer", request=request["id"], **answer)
        self._answered.add(request["id"])

    def post(self, action, **body):
        response = self.rig.server.api.post(f"/api/sessions/{self.id}/{action}", json=body)
        assert response.is_success, f"{response.text}\n{self.rig.server.screen(self.id)}"

    def deny_with_reason(self, request):
        self.rig.model.script(mark := unique("mark"), Say("Understood."))
        self.answer(request, decision="deny", reason=f"{REASON} {mark}")
        self.wait_for(lambda: any(mark in each.text for each in self.rig.model.requests))
        self.wait_for(lambda: self.status["state"] == "done")
        told = [each.text for each in self.rig.model.requests if mark in each.text]
        assert [text.count(json.dumps(f"{REASON} {mark}")[1:-1]) for text in told[:1]] == [1]
        assert all(text.count(mark) == 1 for text in told)

    def enter_plan_mode(self):
        command, sign = self.rig.cli.controls.question.needs
        self.rig.server.type(self.id, command)
        self.rig.wait_for_text(self.id, command)
        time.sleep(LINGER_SECONDS)  # Its menu of commands takes the first match, and may not have caught up.
        self.rig.server.type(self.id, "\r")
        self.rig.wait_for_text(self.id, sign)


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
    }[agent]


def overwrite(agent, path, text):
    added = "\n".join(f"+{line}" for line in text.splitlines())
    return {
        "claude": [Call("Read", {"file_path": str(path)}), Call("Write", {"file_path": str(path), "content": text})],
        "codex": [patch(f"*** Add File: {path.name}\n{added}")],
        "copilot": [Call("edit", {"path": str(path), "old_str": path.read_text(), "new_str": text})],
        "gemini": [Call("write_file", {"file_path": path.name, "content": text})],
        "opencode": [Call("write", {"filePath": str(path), "content": text})],
    }[agent]


def risky_command(agent, command, folder):
    """With the notes and the folder that its request should show."""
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
    }[agent]
