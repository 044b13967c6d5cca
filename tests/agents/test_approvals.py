"""What the inbox shows of each real CLI's requests, and what each kind of answer does."""

import json
import sys
import time

import pytest

from termyard.agents.registry import known_backends
from tests.agents.controls import OPTIONS, RIGHT
from tests.agents.inbox_user import InboxUser, edit, overwrite, patch, risky_command
from tests.agents.install import write
from tests.agents.model_steps import Call, Say
from tests.agents.prompts.cases import FOCUS_OUT
from tests.agents.scenarios.terminal import PAUSE_SECONDS
from tests.agents.user_files import project

ASKING = ["claude", "codex", "copilot", "gemini", "opencode"]
PYTHON = sys.executable
# The server avoids the MCP SDK, so that it starts before any CLI gives up on it.
DOCS_SERVER = """
import json, pathlib, sys
for message in map(json.loads, sys.stdin):
    about = {"protocolVersion": (message.get("params") or {}).get("protocolVersion"), "capabilities": {"tools": {}}}
    result = {
        "initialize": about | {"serverInfo": {"name": "docs", "version": "1"}},
        "tools/list": {"tools": [{"name": "look_up", "description": "Look it up.", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "Found."}]},
    }.get(message.get("method"))
    if "id" in message:
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
    if message.get("method") == "tools/list":
        pathlib.Path(sys.argv[1]).touch()
"""
LONG_TEXT = "".join(f"line {number}\n" for number in range(1000))


@pytest.fixture
def user(harness, agent):
    """An inbox user. OpenCode edits without asking unless its config says otherwise."""
    config = project(harness.server) / "opencode.json"
    if agent == "opencode":
        write(config, {"$schema": "https://opencode.ai/config.json", "permission": {"edit": "ask"}})
    yield InboxUser(harness)
    harness.close_sessions()
    config.unlink(missing_ok=True)
    assert harness.changed_settings() == []


@pytest.mark.parametrize("agent", [*ASKING, "grok", "kimi"])
def test_a_request_shows_what_will_happen_and_a_denial_passes_on_its_reason(user, agent):
    file, folder = user.folder / "wick.txt", user.folder / "elsewhere"
    file.write_text("one\ntwo\nthree\n")
    folder.mkdir(exist_ok=True)

    user.begin(*edit(agent, file, "two", "deux"))
    request = user.request()
    assert request["diff"]
    assert request["detail"].startswith(f"Edit {file}\n@@")
    assert "\n-two\n+deux" in request["detail"]
    user.answer(request, decision="allow")
    user.end()
    assert file.read_text() == "one\ndeux\nthree\n"

    user.begin(*overwrite(agent, file, LONG_TEXT))
    request = user.request()
    assert (request["cut"], request["too_long"], len(request["detail"])) == (True, False, 4000)
    heading, _, *lines = user.full_detail(request).splitlines()
    assert heading.endswith(f" {file}")
    assert lines == ["-one", "-deux", "-three", *(f"+{line}" for line in LONG_TEXT.splitlines())]
    user.answer(request, decision="allow")
    user.end()
    assert file.read_text() == LONG_TEXT

    call, notes, where = risky_command(agent, "mkfifo denied", folder)
    user.begin(call)
    request = user.request(lambda request: request["answerable"] and request["notes"] == notes)
    assert (request["detail"], request["folder"]) == ("mkfifo denied", where)
    user.deny_with_reason(request)
    assert not list(user.folder.rglob("denied"))

    # Answer as soon as the request appears, which for some CLIs is before its details.
    user.begin(user.harness.cli.controls.permission.call("mkfifo early"))
    user.answer(user.request(lambda _: True), decision="allow")
    user.end()
    (user.folder / "early").unlink()


def repeatable(agent, user):
    """Returns two calls, of which the first can be allowed for the session, and text that describes that scope."""
    file, command = user.folder / "twice.txt", user.harness.cli.controls.permission.call
    file.write_text("one\ntwo\n")
    return {
        "claude": ([command("mkfifo first")], [command("mkfifo first")], "commands that match mkfifo"),
        "codex": (edit(agent, file, "one", "un"), edit(agent, file, "two", "deux"), "these files"),
        "copilot": ([command("cat /etc/hostname")], [command("wc /etc/hostname")], "this path"),
        "gemini": ([command("touch first")], [command("touch second")], "same programs"),
        "opencode": ([command("touch first")], [command("touch second")], "commands that match touch *"),
    }[agent]


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ASKING)
def test_what_is_allowed_for_the_session_runs_unasked_and_the_next_session_asks_again(user, agent):
    first, second, words = repeatable(agent, user)
    user.begin(*first)
    request = user.request(lambda request: request["session_scope"])
    assert words in request["session_scope"]
    user.answer(request, decision="allow", for_session=True)
    user.end()
    user.begin(*second)
    user.end()

    user.harness.close_sessions()
    assert not list(user.folder.glob(".claude/settings*"))
    later = InboxUser(user.harness)
    later.begin(*repeatable(agent, later)[1])
    later.answer(later.request(), decision="deny")


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["claude", "gemini", "opencode"])
def test_allowing_edits_for_the_session_covers_another_file(user, agent):
    files = [user.folder / name for name in ("port.txt", "starboard.txt")]
    for file in files:
        file.write_text("dark\n")
    user.begin(*edit(agent, files[0], "dark", "lit"), *edit(agent, files[1], "dark", "lit"))
    request = user.request(lambda request: request["answerable"] and request["session_scope"])
    assert request["session_scope"].startswith("all edits")
    user.answer(request, decision="allow", for_session=True)
    user.end()
    assert [file.read_text() for file in files] == ["lit\n"] * 2


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["codex", "copilot"])
def test_a_choice_that_the_cli_would_save_is_not_offered_and_a_paste_picks_nothing(user):
    user.begin(user.harness.cli.controls.permission.call("touch saved"))
    user.request()
    user.harness.wait_for_text(user.id, "don't ask again")
    user.harness.server.type(user.id, "\x1b[200~1 yes, proceed\x1b[201~")
    time.sleep(PAUSE_SECONDS)
    assert user.request()["session_scope"] is None
    assert not (user.folder / "saved").exists()


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ASKING)
def test_an_mcp_tool_shows_every_argument_and_can_be_allowed_for_the_session(stopped_harness, agent):
    server = stopped_harness.server
    write(program := server.root / "docs.py", DOCS_SERVER)
    args = ["-IS", str(program), str(listed := server.root / "listed")]
    if agent == "gemini":
        settings = server.home / ".gemini" / "settings.json"
        write(settings, json.loads(settings.read_text()) | {"mcpServers": {"docs": {"command": PYTHON, "args": args}}})
    else:
        server.configure(f"[mcp_servers.docs]\ncommand = {PYTHON!r}\nargs = {args}")
    write(project(server) / "opencode.json", {"permission": {"docs_*": "ask"}})
    server.start()
    user, arguments = InboxUser(stopped_harness), {name: f"{name} {'long ' * 20}end" for name in "abcd"}
    user.wait_for(listed.exists)
    user.begin(*[Call(stopped_harness.cli.mcp_tool.format(server="docs", tool="look_up"), arguments)] * 2)
    for is_for_session in [False, False] if agent == "copilot" else [True]:
        request = user.request()
        assert all(each in request["detail"] for each in arguments.values()), request
        assert bool(request["session_scope"]) == is_for_session
        user.answer(request, decision="allow", for_session=is_for_session)
    assert ["Found." in each for each in user.end()] == [True, True]


def questions(agent):
    """Yields calls with every kind of question that the CLI has, the answers, and what the model should receive."""
    choice = [{"question": f"Which `{name}` colour?", "header": name, "options": OPTIONS} for name in "ABCDEF"]
    own, colours = "2 shades, é: teal!", [option["label"] for option in OPTIONS]
    if agent == "codex":
        call = Call("message_user.request_user_input", {"questions": [q | {"id": q["header"]} for q in choice[:3]]})
        expected = {"A": ["Blue"], "B": ["None of the above", f"user_note: {own}"], "C": ["Red"]}
        yield (
            call,
            [["Blue"], [own], ["Red"]],
            {"answers": {name: {"answers": each} for name, each in expected.items()}},
        )
    if agent == "gemini":
        kinds = [{"type": "choice"}, {"type": "choice", "multiSelect": True}, {"type": "text"}, {"type": "yesno"}]
        call = Call("ask_user", {"questions": [q | kind for q, kind in zip(choice, kinds, strict=False)]})
        expected = {"answers": {"0": own, "1": f"Blue, {own}", "2": "long " * 150 + "end", "3": "No"}}
        yield call, [[own], ["Blue", own], [expected["answers"]["2"]], ["No"]], expected
        yield Call("ask_user", {"questions": [choice[4] | kinds[1]]}), [colours], {"answers": {"0": "Red, Blue"}}
    if agent == "copilot":
        fields = {
            "a": {"type": "string", "title": "First", "description": "Its colour", "enum": colours, "default": "Blue"},
            "b": {"type": "array", "items": {"type": "string", "enum": colours}, "default": ["Red"]},
            "c": {"type": "string", "title": "Name", "description": "In full", "default": "Lamp"},
            "d": {"type": "boolean"},
            "e": {"type": "string", "oneOf": [{"const": str(n), "title": f"Size {n}"} for n in range(14)]},
            "f": {"type": "string", "enum": colours},
        }
        call = Call(
            "ask_user", {"message": "Tell me **more**.\n\nAll of it.", "requestedSchema": {"properties": fields}}
        )
        answers = [["Red"], ["Blue", own], ["long " * 60 + "end"], ["No"], ["Size 12"], [own]]
        yield call, answers, f"User responded: a=Red, b=Blue, {own}, c={answers[2][0]}, d=false, e=12, f={own}"
    if agent in ("grok", "kimi"):
        several = {"multi_select": True}
        asked = [choice[0], choice[1] | several, choice[2], choice[3] | several]
        answers, texts = [["Blue"], ["Blue", own], [own], colours], [each["question"] for each in asked]
    if agent == "kimi":
        expected = {"answers": {text: ", ".join(each) for text, each in zip(texts, answers, strict=True)}}
        yield Call("AskUserQuestion", {"questions": asked}), answers, expected
    if agent == "grok":
        given = ['"Blue"', f'"Blue" user notes: {own}', f'"Other" user notes: {own}', '"Red, Blue"']
        listed = ", ".join(f'"{text}"={each}' for text, each in zip(texts, given, strict=True))
        expected = f"User has answered your questions: {listed}. You can now continue with the user's answers in mind."
        yield Call("ask_user_question", {"questions": asked}), answers, expected


@pytest.mark.parametrize("agent", ["codex", "copilot", "gemini", "grok", "kimi"])
def test_questions_of_every_kind_are_answered_in_a_narrow_terminal(user, agent):
    user.post("resize", cols=52, rows=26)
    if user.harness.cli.controls.question.needs:
        user.enter_plan_mode()
    for call, answers, expected in questions(agent):
        user.begin(call)
        request = user.request()
        assert len(request["questions"]) == len(answers)
        if len(answers) > 1:  # The user has looked at the next one in the terminal.
            user.harness.wait_for_text(user.id, "Blue")
            before = user.harness.server.screen(user.id)
            user.harness.server.type(user.id, "\t" if agent == "copilot" else RIGHT)
            user.wait_for(lambda before=before: user.harness.server.screen(user.id) != before)
        user.answer(request, answers=answers)
        result = json.loads(user.end()[-1])
        text = result["response"]["output"] if agent == "gemini" else result
        assert (text if agent in ("copilot", "grok") else json.loads(text)) == expected


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "gemini"])
def test_an_edit_and_a_reason_fit_a_workspaces_pane(user, agent):
    user.post("resize", cols=46, rows=30)
    (file := user.folder / "a_rather_long_name_for_the_settings_panel.test.tsx").write_text("const timeout = 10;\n")
    user.begin(*edit(agent, file, "const timeout = 10;", "const timeout = 30;"))
    request = user.request(lambda request: request["answerable"] and request["diff"])
    assert request["detail"].startswith(f"Edit {file}\n@@")
    user.answer(request, decision="allow")
    user.end()

    user.begin(user.harness.cli.controls.permission.call("mkfifo narrow"))
    user.deny_with_reason(user.request())
    assert not (user.folder / "narrow").exists()


@pytest.mark.parametrize("agent", ["codex"])
def test_a_question_whose_options_scroll_is_answered(user):
    user.post("resize", cols=46, rows=20)
    user.enter_plan_mode()
    why = "This keeps the present behaviour, but first needs a migration of all stored rows"
    options = [{"label": label, "description": why} for label in ("Row locks", "Advisory locks", "No locks")]
    question = {"id": "locks", "header": "Locks", "question": "Which locks should the queue use?", "options": options}
    user.begin(Call("message_user.request_user_input", {"questions": [question]}))
    user.harness.wait_for_text(user.id, "option 1/4")
    user.answer(user.request(), answers=[["Advisory locks"]])
    assert "Advisory locks" in user.end()[-1]


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["codex"])
def test_a_patch_shows_what_it_moves_and_deletes(user):
    moved, gone = user.folder / "moved.txt", user.folder / "gone.txt"
    for file in (moved, gone):
        file.write_text("old\n")
    user.begin(patch("*** Update File: moved.txt\n*** Move to: new.txt\n@@\n-old\n+new\n*** Delete File: gone.txt"))
    request = user.request()
    assert [line for line in request["detail"].splitlines() if line[0].isalpha()] == [
        f"Edit {moved}, and move it to {user.folder}/new.txt",
        f"Delete {gone}",
    ]
    user.answer(request, decision="allow")
    user.end()
    assert not gone.exists()


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["claude"])
def test_a_notebook_shows_the_cell_that_it_replaces(user):
    cell = {
        "cell_type": "code",
        "id": "c1",
        "metadata": {},
        "source": ["x = 1"],
        "outputs": [],
        "execution_count": None,
    }
    write(book := user.folder / "log.ipynb", {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    change = Call("NotebookEdit", {"notebook_path": str(book), "cell_id": "c1", "new_source": "x = 2"})
    user.begin(Call("Read", {"file_path": str(book)}), change)
    assert user.request()["detail"] == f"Edit {book}: replace the cell c1\n@@ -1,1 +1,1 @@\n-x = 1\n+x = 2"


@pytest.mark.parametrize("agent", ["claude"])
def test_subagent_requests_are_shown_unless_a_user_hook_answers_them(user):
    allow = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
    hook = {"type": "command", "command": f"grep -q settled.sh && echo '{json.dumps(allow)}'; exit 0"}
    write(settings := user.folder / ".claude" / "settings.json", {"hooks": {"PermissionRequest": [{"hooks": [hook]}]}})
    (user.folder / "settled.sh").write_text("touch settled; until [ -e enough ]; do sleep 0.1; done")
    try:
        user, controls = InboxUser(user.harness), user.harness.cli.controls
        for name in ("one", "two"):
            call = Call("Write", {"file_path": str(user.folder / name / "same.txt"), "content": f"From {name}\n"})
            user.harness.model.script(f"write {name}", call, Say("Written."))
        user.harness.model.script("run it", controls.permission.call("sh settled.sh"), Say("Ran."))
        user.begin(controls.subagent.call("run it"))
        user.wait_for((user.folder / "settled").exists)
        time.sleep(PAUSE_SECONDS)
        changes = user.harness.server.api.get(f"/api/sessions/{user.id}/timeline").json()["timeline"]
        assert "blocked" not in [each["state"] for each in changes]
        (user.folder / "enough").touch()
        user.end()

        user.begin(controls.subagent.call("write one"), controls.subagent.call("write two"))
        allowed = user.request()
        user.wait_for(lambda: user.harness.model.request_for(user.last))
        user.answer(allowed, decision="allow")
        user.deny_with_reason(user.request())
        (made,) = user.folder.glob("*/same.txt")
        assert allowed["detail"] == f"Create {made}\n@@ -0,0 +1,1 @@\n+From {made.parent.name}"
    finally:
        settings.unlink()


@pytest.mark.parametrize("agent", ["grok", "kimi"])
def test_the_key_that_queues_a_prompt_allows_nothing_in_a_dialog_that_has_just_opened(user, agent):
    user.begin(user.harness.cli.controls.permission.call("mkfifo late"))
    user.request()
    user.harness.server.type(user.id, known_backends()[agent].input.queue_key)
    if agent == "grok":  # Its dialog stays open, without the focus.
        user.harness.wait_for_text(user.id, "Tab/Space:permission")
        user.answer(user.request(), decision="deny")
    user.wait_for(lambda: user.status["state"] in ("idle", "done"))
    assert not (user.folder / "late").exists()


@pytest.mark.parametrize("agent", ["grok"])
def test_a_request_stays_open_while_the_title_blinks_and_a_question_can_be_dismissed(user):
    controls, server = user.harness.cli.controls, user.harness.server
    user.begin(controls.permission.call("mkfifo unwatched"), controls.question.call)
    request = user.request()
    server.type(user.id, FOCUS_OUT)
    time.sleep(PAUSE_SECONDS)
    changes = server.api.get(f"/api/sessions/{user.id}/timeline").json()["timeline"]
    assert [each["state"] for each in changes].count("blocked") == 1
    user.answer(request, decision="allow")
    user.answer(user.request(lambda request: request["questions"]), decision="deny")
    user.end()
