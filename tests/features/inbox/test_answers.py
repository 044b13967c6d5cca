"""Answering permissions and questions through the API, by a waiting hook or by typed keys."""

import json
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.support.fake_claude import RULE, FakeClaude
from tests.support.signals import bash
from tests.support.wait import wait_until

OPTIONS = [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}]
QUESTIONS = [
    {"question": "Which colour?", "options": OPTIONS},
    {"question": "And which others?", "options": OPTIONS, "multiSelect": True},
]


@pytest.fixture
def agent(server):
    agent = FakeClaude.open(server)
    agent.report("state=working")
    agent.wait_for_state("working")
    return agent


def ask(agent, **fields):
    """Returns the request, and the function that waits for what its hook prints."""
    hook = agent.begin_hook("PermissionRequest", **fields)
    return answerable_request(agent), hook


def answerable_request(agent):
    return agent.wait_for(lambda now: (now["status"]["request"] or {}).get("answerable"))["status"]["request"]


def ask_as_subagent(agent, command):
    """Opens a subagent's permission request, which appears only once its dialog is on the screen."""
    assert agent.fire("PermissionRequest", agent_id="child", **bash(command)) == "", "Its dialog would wait for that."
    agent.report("state=blocked")
    agent.show_permission(command)
    return answerable_request(agent)


def full_detail(agent, request):
    return agent.server.api.get(f"/api/sessions/{agent.id}/requests/{request['id']}").json()["detail"]


def decision(printed):
    return json.loads(printed)["hookSpecificOutput"]["decision"]


def code(response):
    return response.status_code, response.json()["error"]["code"]


def test_a_waiting_hook_takes_the_answer_once_and_nothing_is_typed(agent):
    request, hook = ask(agent, **bash("make"))
    assert (request["detail"], request["answerable"]) == ("make", True)

    with ThreadPoolExecutor() as devices:
        answers = list(devices.map(lambda _: agent.post("answer", request=request["id"], decision="allow"), range(2)))

    assert sorted(answer.status_code for answer in answers) == [200, 409]
    assert decision(hook()) == {"behavior": "allow"}
    assert (agent.session["status"]["state"], agent.keys) == ("working", b"")


def test_an_answer_in_the_terminal_wins_and_frees_the_hook(agent):
    request, hook = ask(agent, **bash("make"))
    agent.report("state=blocked")
    agent.report("state=working")
    assert hook() == ""
    assert code(agent.post("answer", request=request["id"], decision="deny")) == (409, "stale_request")
    assert agent.keys == b""


def test_a_waiting_hook_survives_a_server_restart(server, agent):
    request, hook = ask(agent, **bash("make"))
    server.stop()
    server.start()
    agent.post("answer", request=request["id"], decision="deny").raise_for_status()
    assert decision(hook())["behavior"] == "deny"


def test_questions_take_an_answer_each(agent):
    request, hook = ask(agent, tool_name="AskUserQuestion", tool_input={"questions": QUESTIONS})
    assert request["questions"][1] == {"text": "And which others?", "options": OPTIONS, "multiple": True}

    for bad in ({}, {"decision": "allow"}, {"answers": [["Red"]]}, {"answers": [["Red", "Blue"], ["Red"]]}):
        assert agent.post("answer", request=request["id"], **bad).status_code == 422
    agent.post("answer", request=request["id"], answers=[["Green"], ["Red", "Blue"]]).raise_for_status()

    assert decision(hook())["updatedInput"]["answers"] == {"Which colour?": "Green", "And which others?": "Red, Blue"}


def test_an_answer_is_typed_only_into_the_dialog_of_its_request(agent):
    request = ask_as_subagent(agent, "rm a")
    agent.show("Do you want to proceed?", "❯ 1. Yes", "rm a", RULE, "❯ as the conversation quotes it")
    assert code(agent.post("answer", request=request["id"], decision="allow")) == (409, "no_dialog")
    agent.show_permission("rm a\r\n rm -r b")
    assert code(agent.post("answer", request=request["id"], decision="allow")) == (409, "stale_request")
    assert agent.keys == b""

    agent.show_permission("rm a")
    request = agent.wait_for(lambda now: now["status"]["request"]["detail"] == "rm a")["status"]["request"]
    with ThreadPoolExecutor() as device:
        answer = device.submit(agent.post, "answer", request=request["id"], decision="allow")
        wait_until(lambda: agent.keys == b"1")
        agent.report("state=working")
    assert answer.result().json()["status"]["state"] == "working"


def test_a_description_that_reads_like_the_dialogs_question_does_not_hide_the_command(agent):
    agent.fire("PermissionRequest", agent_id="child", **bash("rm a"))
    agent.report("state=blocked")
    frame, menu = "╌" * len(RULE), (" Do you want to proceed?", " ❯ 1. Yes", "   2. No")
    agent.show(RULE, " Bash command", " Do you want to list the files", frame, " rm a", frame, *menu)
    assert answerable_request(agent)["detail"] == "rm a"

    # Without a frame, nothing shows where the model's words end.
    agent.show(RULE, " Tool use", " ls", " Do you want to list the files", " rm b", *menu)
    agent.wait_for(lambda now: not now["status"]["request"]["answerable"])


def test_a_dialog_that_matches_two_calls_is_left_to_the_terminal(agent):
    for folder in ("docs", "prod"):
        write = {"file_path": f"/{folder}/a.json", "content": "{}"}
        agent.fire("PermissionRequest", agent_id=folder, tool_name="Write", tool_input=write)
    agent.report("state=blocked")
    agent.show(RULE, " Create file", " Do you want to create a.json?", " ❯ 1. Yes", "   2. No")
    request = agent.wait_for(lambda now: now["status"]["reason"] == "Create file: a.json")["status"]["request"]
    assert not request["answerable"]


def test_a_long_diff_is_kept_out_of_the_status_and_survives_a_server_restart(server, agent):
    (file := server.home / "notes.txt").write_text("old\n")
    content = "".join(f"line {number}\n" for number in range(5000))
    request, hook = ask(agent, tool_name="Write", tool_input={"file_path": str(file), "content": content})
    assert (request["diff"], request["cut"], len(request["detail"])) == (True, True, 4000)
    saved = server.data / "sessions" / agent.id / "requests"
    wait_until(lambda: list(saved.glob("[!.]*")))
    server.stop()
    assert b"line 4999" not in b"".join(path.read_bytes() for path in server.data.glob("*.db*"))
    server.start()

    lines = full_detail(agent, request).splitlines()
    assert (lines[0], lines[2], lines[-1]) == (f"Overwrite {file}", "-old", "+line 4999")
    agent.post("answer", request=request["id"], decision="allow").raise_for_status()
    assert decision(hook()) == {"behavior": "allow"}
    wait_until(lambda: not list(saved.iterdir()))


@pytest.mark.parametrize("length", [100_001, 600_000])
def test_a_request_that_is_too_long_to_show_can_only_be_denied(agent, length):
    request, hook = ask(agent, **bash("x" * length))
    assert request["too_long"]
    assert code(agent.post("answer", request=request["id"], decision="allow")) == (409, "too_long")
    agent.post("answer", request=request["id"], decision="deny", reason="Too much").raise_for_status()
    assert decision(hook()) == {"behavior": "deny", "message": "The user denied this, and said: Too much"}


def test_a_rule_for_the_session_is_never_saved(agent):
    rule = {"type": "addRules", "behavior": "allow", "rules": [{"toolName": "Bash", "ruleContent": "make *"}]}
    request, hook = ask(agent, permission_suggestions=[rule | {"destination": "localSettings"}], **bash("make"))
    for bad in ({"decision": "deny", "for_session": True}, {"decision": "allow", "reason": "Fine"}):
        assert agent.post("answer", request=request["id"], **bad).status_code == 422
    agent.post("answer", request=request["id"], decision="allow", for_session=True).raise_for_status()
    assert decision(hook())["updatedPermissions"] == [rule | {"destination": "session"}]


def test_an_answer_waits_for_the_details_of_its_request(agent):
    agent.report("state=blocked")
    request = agent.wait_for_state("blocked")["status"]["request"]
    with ThreadPoolExecutor() as device:
        answer = device.submit(agent.post, "answer", request=request["id"], decision="allow")
        assert not wait([answer], timeout=0.2).done
        assert decision(agent.fire("PermissionRequest", **bash("make"))) == {"behavior": "allow"}
        agent.report("state=working")
    assert answer.result().status_code == 200


def test_an_answer_goes_only_to_the_edit_that_was_shown(server, agent):
    def write(content):
        return {"tool_name": "Write", "tool_input": {"file_path": str(server.home / "a"), "content": content}}

    first, unseen = ask(agent, **write("first"))
    shown = agent.begin_hook("PermissionRequest", **write("second"))
    request = agent.wait_for(lambda now: "+second" in now["status"]["request"]["detail"])["status"]["request"]
    assert code(agent.post("answer", request=first["id"], decision="allow")) == (409, "stale_request")
    agent.post("answer", request=request["id"], decision="allow").raise_for_status()
    assert (decision(shown()), unseen()) == ({"behavior": "allow"}, "")


def test_a_reason_that_cannot_follow_as_a_prompt_is_reported(agent):
    request = ask_as_subagent(agent, "make")
    with ThreadPoolExecutor() as device:
        answer = device.submit(agent.post, "answer", request=request["id"], decision="deny", reason="long " * 200)
        wait_until(lambda: agent.keys == b"\x1b")
        agent.show_permission("make again")
    assert (code(answer.result()), agent.keys) == ((409, "reason_not_sent"), b"\x1b")


def test_a_question_is_not_answerable_if_the_cli_sends_no_status_reports(server):
    agent = FakeClaude.open(server)
    assert agent.fire("PermissionRequest", tool_name="AskUserQuestion", tool_input={"questions": QUESTIONS}) == ""
    assert not agent.wait_for_state("waiting")["status"]["request"]["answerable"]


def test_calls_of_an_mcp_tool_show_all_their_arguments_and_are_answered_apart(agent):
    harmless, harmful = ({"command": "reboot", "host": host} for host in ("test", "prod"))
    request, first = ask(agent, tool_name="mcp__ssh__run", tool_input=harmless)
    second = agent.begin_hook("PermissionRequest", tool_name="mcp__ssh__run", tool_input=harmful)
    assert json.loads(request["detail"]) == harmless

    agent.post("answer", request=request["id"], decision="allow").raise_for_status()

    assert decision(first()) == {"behavior": "allow"}
    agent.wait_for(lambda session: "prod" in session["status"]["reason"] + str(session["status"]["request"]))
    agent.report("state=idle")
    assert second() == ""


def test_a_question_whose_hook_has_gone_is_left_to_the_terminal(server, agent):
    server.stop()
    agent.fire("PermissionRequest", tool_name="AskUserQuestion", tool_input={"questions": QUESTIONS})
    server.start()
    assert not agent.wait_for_state("waiting")["status"]["request"]["answerable"]


def test_a_prompt_is_not_typed_into_a_dialog_that_the_status_has_missed(agent):
    agent.show_permission("make")
    assert (agent.post("prompt", text="Hello").status_code, agent.keys) == (409, b"")


def test_a_dialog_that_ignores_the_key_stays_open_under_another_id(agent):
    request = ask_as_subagent(agent, "make")

    status = agent.post("answer", request=request["id"], decision="deny").json()["status"]

    assert (status["state"], status["request"]["detail"]) == ("blocked", "make")
    assert code(agent.post("answer", request=request["id"], decision="deny")) == (409, "stale_request")
    assert agent.keys == b"\x1b"


def test_a_trust_dialog_is_blocked_and_is_left_to_the_user(server):
    agent = FakeClaude.open(server)
    agent.show(RULE, " ❯ 1. No, exit", "   2. Yes, I trust this folder")
    status = agent.wait_for_state("blocked")["status"]
    assert (status["source"], status["guess"], status["request"]["answerable"]) == ("screen", True, False)

    assert code(agent.post("answer", request=status["request"]["id"], decision="allow")) == (409, "not_answerable")
    assert agent.post("prompt", text="Hello").status_code == 409
    assert agent.keys == b""
    agent.show("Welcome")
    agent.wait_for_state("unknown")


def test_the_inbox_lists_the_longest_wait_first_until_it_is_seen(server):
    first, second, third, _ = (server.open_shell()["id"] for _ in range(4))
    for id, state in ((third, "done"), (first, "blocked"), (second, "working")):
        server.hook(id, {"state": state})

    def inbox():
        return [session["id"] for session in server.api.get("/api/inbox").json()["sessions"]]

    assert inbox() == [third, first]
    for id in inbox():
        server.api.post(f"/api/sessions/{id}/seen").raise_for_status()
    assert inbox() == [first]
