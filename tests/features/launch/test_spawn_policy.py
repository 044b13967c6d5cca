"""What an agent may open, and what it needs the user's consent for."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from termyard.features.launch import inherit
from termyard.model.choices import Mode
from tests.support.agent import Agent, install_idle_claude
from tests.support.fakes import install_recorder, install_script, recorded_launch
from tests.support.git import Repository
from tests.support.plugins import install_source

BYPASSING = {"agent": "claude", "cwd": ".", "permission_mode": "bypass", "prompt": "Clean up"}
ASKER = """
from termyard.plugin import Backend, Mode

BACKEND = Backend(
    id="asker", label="Asker", color="#123456", commands=("asker",), install_hint="", permission_args={Mode.MANUAL: ()}
)
"""


def sessions_of(server):
    return server.api.get("/api/sessions").json()["sessions"]


@pytest.mark.parametrize(
    ("parent", "asked", "offered", "mode", "needs_consent"),
    [
        ("accept_edits", None, "plan manual accept_edits bypass", "accept_edits", False),
        ("accept_edits", "plan", "plan manual accept_edits bypass", "plan", False),
        ("accept_edits", "auto", "manual auto", "auto", True),
        ("plan", "manual", "plan manual", "manual", True),
        (None, None, "plan manual bypass", "manual", False),
        ("auto", None, "plan manual accept_edits bypass", "accept_edits", False),
        ("plan", None, "manual bypass", "manual", True),
        ("manual", None, "plan bypass", None, True),
        ("bypass", None, "", None, True),
    ],
)
def test_a_child_is_never_looser_than_its_parent_without_consent(parent, asked, offered, mode, needs_consent):
    found = inherit(parent and Mode(parent), asked and Mode(asked), [Mode(each) for each in offered.split()])
    assert (found.mode, bool(found.concern)) == (mode, needs_consent)


def test_a_child_starts_in_its_parents_folder_and_mode_and_is_linked_to_it(server):
    parent = Agent.open(server, cwd=str(server.bin), permission_mode="accept_edits")
    child = parent.child(prompt="Review this")

    launch = recorded_launch(server, child.id)
    assert (launch["cwd"], launch["argv"][-1]) == (str(server.bin), "Review this")
    assert launch["argv"][launch["argv"].index("--permission-mode") + 1] == "acceptEdits"
    assert child.call("self.get")["opened_by"] == parent.id
    assert child.refusal("session.screen", id=parent.id) == (403, "not_linked")

    assert "text" in parent.call("session.screen", id=child.id)
    parent.call("session.close", id=child.id)
    assert [each["id"] for each in sessions_of(server)] == [parent.id]


def test_the_default_mode_of_the_config_does_not_loosen_a_child(agent):
    assert agent.child("wild").session["permission_mode"] == "manual"


def test_a_shell_that_would_run_its_first_prompt_needs_consent(agent):
    assert agent.refusal("session.open", agent="runner", cwd=".", prompt="id") == (403, "consent_pending")


def test_a_prompt_waits_for_a_child_that_is_starting_and_never_answers_its_first_dialog(server, agent):
    install_script(server, "slow", "sleep 1; printf '\\e]7501;state=blocked:kind=permission\\a'; read; echo Answered")
    child = agent.child("slow")
    assert agent.refusal("session.prompt", id=child.id, text="Yes") == (409, "dialog_open")
    assert "Yes" not in server.screen(child.id)


@pytest.mark.slow
def test_an_agent_whose_dialogs_cannot_be_seen_is_prompted_only_once_it_has_a_status(stopped_server):
    install_idle_claude(
        server := install_source(stopped_server, "asker", ASKER, "[termyard.backends]\nasker = asker:BACKEND")
    )
    install_recorder(server, "asker")
    agent = Agent.open(server.start())
    child = agent.child("asker")
    assert agent.refusal("session.prompt", id=child.id, text="Yes") == (409, "no_status")
    child.report("idle")
    assert agent.call("session.prompt", id=child.id, text="Yes")["delivery"] == "unconfirmed"


def test_auto_steps_down_for_a_model_that_lacks_it(server):
    parent = Agent.open(server, permission_mode="auto")
    modes = [parent.child(model=model).session["permission_mode"] for model in ("opus", "haiku")]
    assert modes == ["auto", "accept_edits"]


def test_a_looser_mode_waits_in_the_inbox_and_is_started_once_allowed(server, agent):
    agent.report("working")
    consent = agent.ask("session.open", **BYPASSING)
    assert agent.ask("session.open", **BYPASSING) == consent
    assert agent.call("consent.wait", id=consent, timeout=0)["verdict"] == "pending"

    (waiting,) = server.api.get("/api/inbox").json()["sessions"]
    request = waiting["status"]["request"]
    assert (waiting["id"], waiting["status"]["state"], request["id"]) == (agent.id, "blocked", consent)
    assert "bypass" in request["summary"]
    assert request["detail"] == f"Folder: {server.home}\nMode: bypass\nClean up"
    assert len(sessions_of(server)) == 1

    with ThreadPoolExecutor() as pool:
        statuses = pool.map(lambda _: agent.answer(consent, "allow").status_code, range(2))
    assert sorted(statuses) == [200, 409]
    outcome = agent.call("consent.wait", id=consent)
    assert (outcome["verdict"], outcome["result"]["permission_mode"]) == ("allowed", "bypass")
    assert [each["id"] for each in sessions_of(server)] == [agent.id, outcome["result"]["id"]]
    assert agent.session["status"]["state"] == "working"
    assert agent.ask("session.open", **BYPASSING) != consent


def test_a_consent_survives_the_turn_and_a_server_crash_and_a_denial_starts_nothing(server, agent):
    consent = agent.ask("session.open", agent="pi", cwd=".")
    server.kill()
    server.start()
    agent.report("done")
    assert "can't be made to ask" in agent.session["status"]["request"]["summary"]

    agent.answer(consent, "deny", reason="Use Codex").raise_for_status()
    outcome = agent.call("consent.wait", id=consent)
    assert (outcome["verdict"], outcome["problem"]) == ("denied", "The user said: Use Codex")
    assert [each["status"]["state"] for each in sessions_of(server)] == ["done"]


def test_an_allowed_launch_that_fails_tells_the_user_and_the_agent_why(server, agent):
    (folder := server.home / "brief").mkdir()
    consent = agent.ask("session.open", agent="pi", cwd="brief")
    folder.rmdir()

    assert "does not exist" in agent.answer(consent, "allow").json()["error"]["message"]
    outcome = agent.call("consent.wait", id=consent)
    assert (outcome["verdict"], "does not exist" in outcome["problem"]) == ("failed", True)


def test_consent_is_not_requested_for_an_invalid_launch_and_open_requests_are_limited(agent):
    assert agent.refusal("session.open", **BYPASSING | {"cwd": "nowhere"}) == (422, "bad_folder")
    assert agent.refusal("session.open", **BYPASSING, project="nothing") == (404, "not_found")
    assert agent.refusal("session.open", **BYPASSING | {"prompt": "x" * 30_000}) == (413, "too_large")
    assert len({agent.ask("session.open", **BYPASSING, title=f"Try {number}") for number in range(4)}) == 4
    assert agent.refusal("session.open", **BYPASSING) == (403, "over_limit")


def test_no_agent_answers_a_request_or_types_into_a_dialog(server, agent):
    consent, child = agent.ask("session.open", **BYPASSING), agent.child()
    child.report("blocked", "Delete everything?")
    request = child.session["status"]["request"]["id"]

    def post(session, action, **body):
        return server.api.post(f"/api/sessions/{session.id}/{action}", json=body, headers=agent.headers).status_code

    assert post(agent, "answer", request=consent, decision="allow") == 403
    assert post(child, "answer", request=request, decision="allow") == 403
    assert post(child, "input", data="1") == 403
    assert agent.refusal("session.answer", id=child.id, request=request, decision="allow") == (404, "not_found")
    assert agent.refusal("session.prompt", id=child.id, text="1") == (409, "dialog_open")
    assert child.refusal("consent.wait", id=consent, timeout=0) == (404, "not_found")


@pytest.mark.parametrize("text", ["!rm -r build", "/permissions", " \n\x1b!id"])
def test_a_prompt_is_never_a_command_to_the_childs_cli(agent, text):
    assert agent.refusal("session.open", agent="claude", cwd=".", prompt=text) == (403, "not_allowed")
    assert agent.refusal("session.prompt", id=agent.child().id, text=text) == (403, "not_allowed")


def test_a_shell_is_opened_freely_and_typed_into_only_with_consent(server, agent):
    shell = agent.child("shell")
    server.wait_for_text(shell.id, "$")
    agent.answer(agent.ask("session.prompt", id=shell.id, text="echo $((2 * 7))"), "deny").raise_for_status()

    consent = agent.ask("session.prompt", id=shell.id, text="echo $((6 * 7))")
    assert agent.session["status"]["request"]["detail"] == "echo $((6 * 7))"
    agent.answer(consent, "allow").raise_for_status()
    agent.call("session.prompt", id=shell.id, text="/bin/echo $((7 * 7))")
    server.wait_for_text(shell.id, "49")
    assert "42" in server.screen(shell.id)
    assert "14" not in server.screen(shell.id)


def test_a_consent_is_void_once_its_link_is_removed(server, agent):
    shell = agent.child("shell")
    consent = agent.ask("session.prompt", id=shell.id, text="echo late")
    server.api.delete(f"/api/links/{server.api.get('/api/links').json()['links'][0]['id']}").raise_for_status()

    assert agent.answer(consent, "allow").status_code == 403
    assert "late" not in server.screen(shell.id)


def test_the_limit_counts_grandchildren_and_launches_under_way(server, agent):
    child = agent.child()
    with ThreadPoolExecutor(10) as pool:
        openers = [agent, child] * 5
        responses = list(pool.map(lambda each: each.send("session.open", agent="shell", cwd="."), openers))
    assert sorted(each.status_code for each in responses) == [200] * 7 + [403] * 3

    agent.call("session.close", id=child.id)
    agent.child("shell")
    assert agent.refusal("session.open", agent="shell", cwd=".") == (403, "over_limit")
    assert Agent.open(server).child("shell").session["agent"] == "shell"


def test_a_child_can_have_a_worktree_but_the_agent_cannot_choose_its_set_up_command(server):
    repository = Repository.create(server.home / "shop")
    agent = Agent.open(server, cwd=str(repository.path), permission_mode="plan")
    launch = {"agent": "claude", "cwd": "."}

    assert agent.refusal("worktree.open", **launch, worktree={"branch": "a", "set_up": "id"}) == (403, "forbidden")
    child = agent.call("worktree.open", **launch, worktree={"branch": "review"})
    assert (Repository(child["cwd"]).git("branch", "--show-current"), child["permission_mode"]) == ("review", "plan")

    consent = agent.ask("worktree.open", **BYPASSING, worktree={"branch": "wild"})
    assert repository.git("branch", "--list", "wild") == ""
    assert "In a new worktree of it: wild" in agent.session["status"]["request"]["detail"]
    agent.answer(consent, "allow").raise_for_status()
    assert agent.call("consent.wait", id=consent)["result"]["cwd"].endswith("wild")
