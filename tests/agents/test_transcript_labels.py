"""Each real CLI's transcript tells a denied tool from a failed one, and shows a photo once."""

import re
import time

import pytest

from tests.agents.clis import CLIS
from tests.agents.inbox_user import InboxUser, edit
from tests.agents.install import write
from tests.agents.model_steps import Say
from tests.agents.scenarios.terminal import PAUSE_SECONDS
from tests.agents.test_approvals import ASKING
from tests.agents.test_photo import PHOTO
from tests.agents.user_files import project
from tests.support.wait import wait_until

pytestmark = pytest.mark.exhaustive

NAMES = ("a.png", "b.png")


def entries(harness, id, kind):
    page = harness.server.api.get(f"/api/sessions/{id}/transcript").raise_for_status().json()
    return [each for each in page["entries"] if each["kind"] == kind]


def last_result(user, subject):
    """Waits for the result of the last tool call that names `subject`."""

    def found():
        tools = [each["tool"] for each in entries(user.harness, user.id, "tool") if subject in each["tool"]["input"]]
        return tools and tools[-1]["state"] != "pending" and tools[-1]

    tool = wait_until(found, 30, lambda: entries(user.harness, user.id, "tool"))
    user.wait_for(lambda: user.status["state"] in ("idle", "done"))
    # Copilot saves a denial before it has erased the dialog, and a prompt is refused until then.
    user.wait_for(lambda: user.harness.cli.controls.permission.dialog not in user.harness.server.screen(user.id))
    return tool["state"], tool["denied"]


@pytest.mark.timeout(240)
@pytest.mark.parametrize("agent", [*ASKING, "grok", "kimi"])
def test_a_denied_call_is_told_from_a_failed_one(harness, agent, request):
    if agent == "opencode":  # It edits without asking unless its config says otherwise.
        write(config := project(harness.server) / "opencode.json", {"permission": {"edit": "ask"}})
        request.addfinalizer(config.unlink)
    user = InboxUser(harness)
    controls = user.harness.cli.controls
    command = controls.permission.call
    file = user.folder / "wick.txt"
    file.write_text("one\n")
    results = {}

    user.begin(command("mkfifo plain"))
    user.answer(user.request(), decision="deny")
    results["from the inbox"] = last_result(user, "mkfifo plain")

    user.begin(command("mkfifo reasoned"))
    user.deny_with_reason(user.request())
    results["with a reason"] = last_result(user, "mkfifo reasoned")

    user.begin(*edit(agent, file, "one", "deux"))
    user.answer(user.request(), decision="deny")
    results["an edit"] = last_result(user, "deux")

    user.begin(command("mkfifo escaped"))
    user.request()
    user.wait_for(lambda: controls.permission.dialog in user.harness.server.screen(user.id))
    time.sleep(PAUSE_SECONDS)  # Claude Code's dialogs silently ignore keys at first.
    user.harness.server.type(user.id, controls.escape)
    results["with Esc"] = last_result(user, "mkfifo escaped")

    user.begin(command("mkfifo broken; echo The user denied this; exit 3"))
    user.answer(user.request(), decision="allow")
    assert last_result(user, "mkfifo broken") == ("failed", False)
    assert results == dict.fromkeys(results, ("failed", True))


@pytest.mark.parametrize("agent", CLIS)
def test_a_photo_is_shown_once(harness, agent):
    id, prompt = harness.open(), "What is in these pictures"
    harness.model.script(prompt, Say("Terminals."))
    harness.wait_for_text(id, harness.cli.ready)
    if agent == "gemini":  # It doesn't ask about the files of a prompt that it has queued while it was starting.
        harness.turn(id, "Light the lamp")
        harness.server.wait_for_state(id, "done")
    api, uploads = harness.server.api, f"/api/sessions/{id}/uploads"
    paths = [api.post(uploads, params={"name": name}, content=PHOTO.read_bytes()).json()["path"] for name in NAMES]
    api.post(f"/api/sessions/{id}/prompt", json={"text": prompt, "files": paths}).raise_for_status()
    if agent == "gemini":
        harness.server.wait_for_state(id, "blocked")
        harness.server.type(id, "\r")
    harness.wait_for_text(id, "Terminals.")
    wait_until(lambda: any(each["text"] == "Terminals." for each in entries(harness, id, "message")))

    shown = "\n".join(each["text"] for each in entries(harness, id, "prompt"))
    assert len(re.findall(r"\[Image|\.png", shown)) == len(paths), shown
