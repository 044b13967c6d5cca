"""With every real CLI, a conversation goes on in a moved folder, on the default model, and after the CLI's clean-up."""

import os
import re
import threading
import time
from functools import reduce

import pytest

from tests.agents.clis import CLIS
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.install import update_json
from tests.agents.model_steps import Call, Say
from tests.agents.scenarios.terminal import unique
from tests.agents.user_files import project
from tests.support.git import Repository
from tests.support.wait import wait_until

DAY_SECONDS = 24 * 3600
MOVABLE = [id for id in CLIS if id != "kimi"]
WHERE = "echo folder=$(pwd)="

pytestmark = [pytest.mark.exhaustive, pytest.mark.timeout(300)]


class Chat:
    """One session, and the turns that it has had."""

    def __init__(self, harness, id):
        self.harness, self.server, self.id = harness, harness.server, id

    @classmethod
    def begin(cls, harness, cwd=None, **options):
        harness.model.script(prompt := unique("Light the lamp"), reply := Say(unique("It is lit")))
        chat = cls(
            harness,
            harness.server.open(harness.cli.id, cwd=str(cwd or project(harness.server)), prompt=prompt, **options)[
                "id"
            ],
        )
        chat.first_request, chat.first_prompt, chat.first_reply = chat._finish(reply), prompt, reply.text
        return chat

    @property
    def session(self):
        return self.server.session(self.id)

    @property
    def entries(self):
        return self.server.api.get(f"/api/sessions/{self.id}/transcript").text

    def post(self, action, **body):
        return self.server.api.post(f"/api/sessions/{self.id}/{action}", json=body)

    def do(self, action, **body):
        response = self.post(action, **body)
        assert response.is_success, response.text
        return response.json()

    def turn(self, *steps):
        """Runs a turn once the CLI has started, and returns its last request."""
        self.harness.model.script(prompt := unique("Trim the wick"), *steps, reply := Say(unique("It is trimmed")))
        self.do("prompt", text=prompt)
        return self._finish(reply)

    def where(self):
        """Runs a command. Returns the folder in which it ran, and the request with its result."""
        permission = self.harness.cli.controls.permission
        request = self.turn(permission.call(WHERE) if permission else Call("bash", {"command": WHERE}))
        return re.findall(r"folder=(/[^=]*)=", request.results[-1])[-1], request

    def _finish(self, reply):
        def is_done():
            status = self.session["status"]
            if (request := status["request"]) and request["answerable"]:
                self.post("answer", request=request["id"], decision="allow")
            return status["state"] == "done" and self.harness.model.request_for(reply) and reply.text in self.entries

        wait_until(is_done, TIMEOUT_SECONDS, lambda: f"{self.session['status']}\n{self.server.screen(self.id)}")
        return self.harness.model.request_for(reply)


def trust(harness, *folders):
    """Trusts these folders as the project is, before the CLI's first start."""
    home, names = harness.server.home, [str(each) for each in (project(harness.server), *folders)]
    match harness.cli.id:
        case "claude":
            update_json(home / ".claude.json", {"projects": {name: {"hasTrustDialogAccepted": True} for name in names}})
        case "codex":
            lines = "".join(f'projects."{name}".trust_level = "trusted"\n' for name in names[1:])
            (config := home / ".codex" / "config.toml").write_text(lines + config.read_text())
        case "copilot":
            update_json(home / ".copilot" / "config.json", {"trustedFolders": names})
        case "gemini":
            update_json(home / ".gemini" / "trustedFolders.json", dict.fromkeys(names, "TRUST_FOLDER"))
    harness.settings = {path: path.read_bytes() for path in harness.settings}


def requested(request, fields):
    return {name: reduce(lambda value, key: (value or {}).get(key), name.split("."), request.body) for name in fields}


@pytest.mark.parametrize("agent", [pytest.param(id, marks=[pytest.mark.core] * (id == "claude")) for id in MOVABLE])
def test_a_conversation_goes_on_in_another_folder(stopped_harness):
    harness, server = stopped_harness, stopped_harness.server
    renamed, other = server.root / "renamed", server.root / "other" / "project"
    Repository.create(other)
    trust(harness, renamed, other)
    server.start()
    chat = Chat.begin(harness, **harness.cli.controls.launch)
    harness.wait_for_text(chat.id, chat.first_reply)
    conversation = chat.do("park")["conversation_id"]
    assert chat.first_reply in server.screen(chat.id), "Parking lost the screen."
    project(server).rename(renamed)
    assert chat.post("restart").json()["error"]["code"] == "folder_missing"

    assert chat.do("restart", cwd=str(renamed))["cwd"] == str(renamed)

    folder, request = chat.where()
    assert (folder, request.has_prompt(chat.first_prompt)) == (str(renamed), True)
    assert chat.first_reply in chat.entries

    # This time it is running, its folder still exists, and it is restarted once more before any turn.
    chat.do("restart", cwd=str(other))
    server.wait_for_state(chat.id, "idle", TIMEOUT_SECONDS)
    chat.do("restart")
    folder, request = chat.where()
    assert (folder, request.has_prompt(chat.first_prompt)) == (str(other), True)
    assert (chat.session["conversation_id"], chat.session["folder"]) == (conversation, str(other))

    if chat.session["agent"] == "grok":
        assert "only in its own folder" in chat.post("branch", cwd=str(renamed)).text
        assert Chat(harness, chat.do("branch", cwd=str(other))["id"]).where()[0] == str(other)
    elif chat.session["can_branch"]:
        fork = Chat(harness, chat.do("branch", cwd=str(renamed))["id"])
        folder, request = fork.where()
        assert (folder, request.has_prompt(chat.first_prompt)) == (str(renamed), True)
        assert chat.where()[0] == str(other), "The fork moved its parent."
    assert harness.changed_settings() == []


@pytest.mark.parametrize("agent", ["kimi"])
def test_kimi_is_refused_a_folder_where_it_cannot_resume_and_keeps_running(harness):
    chat = Chat.begin(harness)
    pid = chat.session["pid"]

    refusal = chat.post("restart", cwd=str(harness.server.home)).json()["error"]

    assert f"only in the folder where it began, {project(harness.server)}" in refusal["message"]
    assert (chat.session["pid"], chat.session["status"]["state"]) == (pid, "done")


@pytest.mark.parametrize("agent", CLIS)
def test_a_switch_to_default_gives_what_a_new_launch_gets(harness):
    cli = harness.cli
    fields, traits = cli.requested.keys() - {"model"}, dict.fromkeys(cli.choices.keys() - {"model"})
    chat = Chat.begin(harness, **cli.choices)

    if traits:
        fresh = Chat.begin(harness, model=cli.choices["model"]).first_request
        chat.do("restart", **traits)
        request = chat.turn()
        assert (request.model, requested(request, fields)) == (fresh.model, requested(fresh, fields))
        chat.do("restart", **cli.choices)
        chat.turn()

    fresh = Chat.begin(harness).first_request
    chat.do("restart", model=None)
    chat.do("restart")  # No turn has yet recorded the new model.
    request = chat.turn()
    # No flag of Copilot's takes an effort away again.
    expected = requested(fresh, fields) | ({"reasoning_effort": "medium"} if cli.id == "copilot" else {})
    assert (request.model, requested(request, fields)) == (fresh.model, expected)
    assert request.has_prompt(chat.first_prompt)
    assert {chat.session[name] for name in cli.choices} == {None}
    assert harness.changed_settings() == []


@pytest.mark.parametrize("agent", ["copilot"])
def test_a_switch_gives_no_effort_to_a_model_that_had_none(harness):
    chat = Chat.begin(harness)
    chat.do("restart", model=None, effort=None)
    assert "reasoning_effort" not in chat.turn().body


def age(home, pattern):
    """Makes every saved conversation 100 days old. Gemini goes by the times inside it."""
    then = time.time() - 100 * DAY_SECONDS
    today, that_day = (time.strftime("%Y-%m-%dT", time.gmtime(each)) for each in (time.time(), then))
    for path in home.glob(pattern):
        if ".gemini" in path.parts:
            path.write_text(path.read_text().replace(today, that_day))
        os.utime(path, (then, then))


@pytest.mark.parametrize("agent", CLIS)
def test_parked_and_closed_conversations_outlive_the_clis_clean_up(stopped_harness):
    harness, server = stopped_harness, stopped_harness.server
    server.start()
    parked, closed = Chat.begin(harness), Chat.begin(harness)
    parked.do("park")
    server.api.delete(f"/api/sessions/{closed.id}").raise_for_status()
    server.stop()
    age(server.home, harness.cli.transcripts)
    age(server.data / "conversations", f"*/{harness.cli.transcripts}")
    old, has_swept = list(server.home.glob(harness.cli.transcripts)), threading.Event()
    server.start()

    if harness.cli.id == "claude":  # It cleans up after ten minutes, or after five seconds if it is headless.
        server.configure('[agents.headless]\ncommand = "claude"\nargs = ["-p", "Sweep the floor"]')
        harness.model.script("Sweep the floor", Say("Swept", has_swept))
        server.open("headless", cwd=str(project(server)))
    else:
        Chat.begin(harness)
    if harness.cli.id in ("claude", "gemini"):
        wait_until(lambda: not any(path.exists() for path in old), TIMEOUT_SECONDS)
    else:
        assert all(path.exists() for path in old), "This CLI now deletes conversations too."
    has_swept.set()

    assert parked.first_reply in parked.entries
    parked.do("restart")
    server.api.post(f"/api/canvas/closed/{closed.id}/reopen").raise_for_status()
    for each in (parked, closed):
        assert each.turn().has_prompt(each.first_prompt)


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_a_conversation_that_is_cleaned_up_under_its_running_cli_stays_whole(stopped_harness):
    harness, server = stopped_harness, stopped_harness.server
    server.start()
    chat = Chat.begin(harness)
    server.stop()
    for path in server.home.glob(harness.cli.transcripts):
        path.unlink()
    server.start()
    chat.turn()

    chat.do("restart")

    request = chat.turn()
    assert request.has_prompt(chat.first_prompt)
    assert any("It is trimmed" in text for _, text in request.messages)


@pytest.mark.parametrize("agent", ["claude"])
def test_claude_restarts_and_forks_in_its_own_worktree_until_that_is_gone(stopped_harness):
    harness, server = stopped_harness, stopped_harness.server
    repository = Repository.create(main := project(server))
    update_json(server.home / ".claude" / "settings.json", {"tui": "fullscreen"})
    server.start()
    chat = Chat.begin(harness, permission_mode="manual")
    chat.turn(Call("EnterWorktree", {"name": "lens"}))
    worktree = str(main / ".claude" / "worktrees" / "lens")
    chat.do("park")
    assert "It is trimmed" in server.screen(chat.id), "Parking lost the screen."

    chat.do("restart")
    server.wait_for_state(chat.id, "idle", TIMEOUT_SECONDS)
    wait_until(lambda: chat.session["folder"] == worktree)
    assert (chat.where()[0], chat.session["cwd"]) == (worktree, str(main))
    fork = Chat(harness, chat.do("branch")["id"])
    folder, request = fork.where()
    assert (folder, fork.session["folder"], request.has_prompt(chat.first_prompt)) == (worktree, worktree, True)

    chat.do("park")
    fork.do("park")
    repository.git("worktree", "remove", "--force", "--force", worktree)
    second = Chat(harness, chat.do("branch")["id"])
    chat.do("restart")
    fork.do("restart", cwd=str(main))
    for each in (chat, fork, second):
        folder, request = each.where()
        assert (folder, each.session["folder"], request.has_prompt(chat.first_prompt)) == (str(main), str(main), True)
