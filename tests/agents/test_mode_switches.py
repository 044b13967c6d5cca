"""The mode shown is the mode in force, judged by what the real CLI does with a tool call."""

from itertools import pairwise, permutations

import pytest

from tests.agents.clis import CLIS
from tests.agents.controls import ENTER, Until
from tests.agents.permissions import Subject, amend, documented, start
from tests.agents.steps import Say
from tests.agents.user_files import project
from tests.support.agent import Agent
from tests.support.wait import wait_until

pytestmark = pytest.mark.timeout(2400)
AGENTS = [cli.id for cli in CLIS.values() if cli.modes]
# Each step is to a stricter mode than a resumed conversation would keep.
DANGEROUS = {"claude": ["bypass", None, "manual"], "codex": ["bypass", None, "auto", "manual"]}


@pytest.fixture
def rig(stopped_rig):
    return start(stopped_rig)


def circuit(modes):
    """A walk that takes each step from one mode to another once."""
    left = {mode: [other for other in modes if other != mode] for mode in modes}
    path, walk = [modes[0]], []
    while path:
        if left[path[-1]]:
            path.append(left[path[-1]].pop())
        else:
            walk.append(path.pop())
    assert len(walk) - 1 == len(set(pairwise(walk))) == len(list(permutations(modes, 2)))
    return walk


def check_walk(rig, modes):
    """Returns the session."""
    table, subject = documented(rig.cli.id), Subject.open(rig, modes[0])
    assert subject.behaviour() == table[modes[0]]
    conversation, found = subject.session["conversation_id"], {}
    for step in pairwise(modes):
        subject.post("restart", permission_mode=step[1])
        found[step] = subject.behaviour()
    assert found == {step: table[step[1]] for step in found}
    assert subject.session["conversation_id"] == conversation
    return subject


def tighten(subject):
    assert subject.shown == "bypass"
    subject.press(subject.ways.tighten)


def check_is_tight(subject):
    assert (subject.command(), subject.shown) == documented(subject.rig.cli.id)[subject.ways.tight][1:]


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", AGENTS)
def test_each_mode_of_a_new_launch_does_what_the_manual_says(rig, agent):
    found = {}
    for mode in [None, *rig.cli.modes]:
        found[mode] = Subject.open(rig, mode).behaviour()
        rig.close_sessions()
    assert found == documented(agent)


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", AGENTS)
def test_after_every_switch_it_behaves_as_a_new_launch(rig):
    check_walk(rig, circuit([None, *rig.cli.modes]))


@pytest.mark.parametrize("agent", DANGEROUS)
def test_a_switch_to_a_stricter_mode_holds(rig, agent):
    check_walk(rig, DANGEROUS[agent])


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", AGENTS)
def test_default_is_what_the_users_own_config_gives_and_a_chosen_mode_beats_that(rig):
    subject = Subject.open(rig, "bypass")
    assert subject.command() == "runs"
    subject.ways.configure(rig.server.home)
    assert Subject.open(rig, None).behaviour() == subject.ways.configured

    subject.post("restart", permission_mode=None)
    assert subject.behaviour() == subject.ways.configured
    subject.post("restart")
    assert subject.behaviour() == subject.ways.configured
    check_is_tight(Subject.open(rig, subject.ways.tight))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_tightening_inside_the_cli_reaches_the_page_a_child_and_a_resume(rig, agent):
    subject = Subject.open(rig, "bypass")
    assert subject.command() == "runs"
    tighten(subject)

    parent, launch = Agent(rig.server, subject.id), {"agent": agent, "cwd": "."}
    if agent == "opencode":
        parent.answer(consent := parent.ask("session.open", **launch), "allow").raise_for_status()
        child = parent.call("consent.wait", id=consent)["result"]
    else:
        child = parent.call("session.open", **launch)
    assert subject.shown == ("Plan, may run commands" if agent == "opencode" else subject.ways.tight)
    check_is_tight(Subject(rig, child["id"]))

    subject.post("park")
    subject.post("restart")
    check_is_tight(subject)


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", AGENTS)
def test_a_tightening_is_kept_before_a_first_turn_and_by_reopen_fork_and_switch_model(rig):
    subject = Subject.open(rig, "bypass")
    tighten(subject)
    subject.post("restart")
    check_is_tight(subject)

    subject.post("restart", permission_mode="bypass")
    tighten(subject)
    rig.server.api.delete(f"/api/sessions/{subject.id}").raise_for_status()
    rig.server.api.post(f"/api/canvas/closed/{subject.id}/reopen", timeout=60).raise_for_status()
    check_is_tight(subject)

    subject.post("restart", permission_mode="bypass")
    tighten(subject)
    if subject.session["can_branch"]:
        check_is_tight(Subject(rig, subject.post("branch")["id"]))
    subject.post("restart", model=rig.cli.own_model)
    check_is_tight(subject)


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["codex"])
def test_codex_is_still_in_auto_in_a_new_conversation(rig):
    subject = Subject.open(rig, "auto")
    subject.command()
    first = subject.session["conversation_id"]
    subject.press(("/new", Until("start a new chat"), ENTER))
    wait_until(lambda: subject.session["conversation_id"] != first)
    assert subject.behaviour() == documented("codex")["auto"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_allowing_all_edits_for_the_session_is_a_change_like_any_other(rig):
    subject, last = Subject.open(rig, "manual"), Say("That is all")
    subject.begin_turn(subject.ways.edit(project(rig.server) / "log.txt"), last)
    wait_until(lambda: (subject.session["status"]["request"] or {}).get("session_scope"))
    subject.post("answer", request=subject.session["status"]["request"]["id"], decision="allow", for_session=True)
    rig.wait_for_text(subject.id, last.text)
    wait_until(lambda: subject.shown == "accept_edits")


@pytest.mark.parametrize("agent", ["copilot"])
def test_copilots_variable_is_shown_and_gives_way_to_a_chosen_mode(rig):
    rig.server.configure('[defaults.copilot]\nenv = { COPILOT_ALLOW_ALL = "1" }')
    assert Subject.open(rig, None).behaviour() == ("runs", "runs", "All tools allowed")
    assert Subject.open(rig, "manual").behaviour() == documented("copilot")["manual"]


@pytest.mark.parametrize("agent", ["opencode"])
def test_opencodes_plan_keeps_the_users_denials_but_not_a_rule_that_allows_all(rig):
    config = rig.server.home / ".config/opencode/opencode.json"
    amend(config, permission="allow")
    assert Subject.open(rig, "plan").behaviour() == documented("opencode")["plan"]
    amend(config, permission={"bash": {"*": "allow", "bash *": "deny"}})
    assert Subject.open(rig, "plan").command() == "refused"


@pytest.mark.parametrize("agent", ["opencode"])
def test_opencode_resumes_as_an_agent_of_the_users_own_whatever_its_letter_case(rig):
    careful = {"mode": "primary", "permission": {"bash": "deny"}}
    amend(rig.server.home / ".config/opencode/opencode.json", agent={"Most Careful": careful})
    subject = Subject.open(rig, None)
    assert subject.command() == "runs"
    subject.press(("\t", Until("Most Careful · ")))
    subject.post("restart")
    assert (subject.command(), subject.shown) == ("refused", "Most Careful")
