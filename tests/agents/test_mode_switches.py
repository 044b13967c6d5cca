"""The permission mode shown is the one in force, as proved by what the real CLI does with a tool call."""

from itertools import pairwise, permutations

import pytest

from tests.agents.clis import CLIS
from tests.agents.controls import ENTER, Until
from tests.agents.harness import TIMEOUT_SECONDS
from tests.agents.model_steps import Say
from tests.agents.permissions import MODE_CONTROLS, ModeProbe, documented, prepend, start, update_json
from tests.agents.user_files import project
from tests.support.agent import Agent
from tests.support.wait import wait_until

pytestmark = pytest.mark.timeout(2400)
AGENTS = [cli.id for cli in CLIS.values() if cli.modes]
WITH_STRICT_FLAGS = [agent for agent in AGENTS if MODE_CONTROLS[agent].has_strict_flags]
# Each switch is to a stricter mode than a resumed conversation would keep.
TO_STRICTER_MODES = {"claude": ["bypass", None, "manual"], "codex": ["bypass", None, "auto", "manual"]}


@pytest.fixture
def harness(stopped_harness):
    return start(stopped_harness)


def all_transitions(modes):
    """Returns a sequence of modes that has every switch from one mode to another exactly once."""
    left = {mode: [other for other in modes if other != mode] for mode in modes}
    path, walk = [modes[0]], []
    while path:
        if left[path[-1]]:
            path.append(left[path[-1]].pop())
        else:
            walk.append(path.pop())
    assert len(walk) - 1 == len(set(pairwise(walk))) == len(list(permutations(modes, 2)))
    return walk


def check_switches(harness, modes):
    """Switches through the modes, checks each against the manual, and returns the probe."""
    table, probe = documented(harness.cli.id), ModeProbe.open(harness, modes[0])
    assert probe.behaviour() == table[modes[0]]
    conversation, found = probe.session["conversation_id"], {}
    for step in pairwise(modes):
        probe.post("restart", permission_mode=step[1])
        found[step] = probe.behaviour()
    assert found == {step: table[step[1]] for step in found}
    assert probe.session["conversation_id"] == conversation
    return probe


def tighten(probe):
    wait_until(lambda: probe.shown == "bypass", TIMEOUT_SECONDS)  # Kimi shows its last mode until it has started.
    probe.press(probe.mode_controls.tighten)


def check_is_tight(probe):
    assert (probe.command(), probe.shown) == documented(probe.harness.cli.id)[probe.mode_controls.tight][1:]


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", AGENTS)
def test_each_mode_of_a_new_launch_does_what_the_manual_says(harness, agent):
    found = {}
    for mode in [None, *harness.cli.modes]:
        found[mode] = ModeProbe.open(harness, mode).behaviour()
        harness.close_sessions()
    assert found == documented(agent)


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", WITH_STRICT_FLAGS)
def test_after_every_switch_the_cli_behaves_as_in_a_new_launch(harness):
    check_switches(harness, all_transitions([None, *harness.cli.modes]))


@pytest.mark.parametrize("agent", TO_STRICTER_MODES)
def test_a_switch_to_a_stricter_mode_holds(harness, agent):
    check_switches(harness, TO_STRICTER_MODES[agent])


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", WITH_STRICT_FLAGS)
def test_default_follows_the_users_config_and_a_chosen_mode_overrides_it(harness):
    probe = ModeProbe.open(harness, "bypass")
    assert probe.command() == "runs"
    probe.mode_controls.configure(harness.server.home)
    assert ModeProbe.open(harness, None).behaviour() == probe.mode_controls.configured

    probe.post("restart", permission_mode=None)
    assert probe.behaviour() == probe.mode_controls.configured
    probe.post("restart")
    assert probe.behaviour() == probe.mode_controls.configured
    check_is_tight(ModeProbe.open(harness, probe.mode_controls.tight))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_stricter_mode_chosen_in_the_cli_reaches_the_page_a_child_and_a_resume(harness, agent):
    probe = ModeProbe.open(harness, "bypass")
    assert probe.command() == "runs"
    tighten(probe)

    parent, launch = Agent(harness.server, probe.id), {"agent": agent, "cwd": "."}
    if agent == "opencode":
        parent.answer(consent := parent.ask("session.open", **launch), "allow").raise_for_status()
        child = parent.call("consent.wait", id=consent)["result"]
    else:
        child = parent.call("session.open", **launch)
    assert probe.shown == ("Plan, may run commands" if agent == "opencode" else probe.mode_controls.tight)
    check_is_tight(ModeProbe(harness, child["id"]))

    probe.post("park")
    probe.post("restart")
    check_is_tight(probe)


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", AGENTS)
def test_a_stricter_mode_is_kept_before_a_first_turn_and_by_reopen_fork_and_switch_model(harness):
    probe = ModeProbe.open(harness, "bypass")
    tighten(probe)
    probe.post("restart")
    check_is_tight(probe)

    probe.post("restart", permission_mode="bypass")
    tighten(probe)
    harness.server.api.delete(f"/api/sessions/{probe.id}").raise_for_status()
    harness.server.api.post(f"/api/canvas/closed/{probe.id}/reopen", timeout=60).raise_for_status()
    check_is_tight(probe)

    probe.post("restart", permission_mode="bypass")
    tighten(probe)
    if probe.session["can_branch"]:
        check_is_tight(ModeProbe(harness, probe.post("branch")["id"]))
    probe.post("restart", model=harness.cli.own_model)
    check_is_tight(probe)


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["codex"])
def test_codex_is_still_in_auto_in_a_new_conversation(harness):
    probe = ModeProbe.open(harness, "auto")
    probe.command()
    first = probe.session["conversation_id"]
    probe.press(("/new", Until("start a new chat"), ENTER))
    wait_until(lambda: probe.session["conversation_id"] != first)
    assert probe.behaviour() == documented("codex")["auto"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_allowing_all_edits_for_the_session_shows_as_accept_edits(harness):
    probe, last = ModeProbe.open(harness, "manual"), Say("That is all")
    probe.begin_turn(probe.mode_controls.edit(project(harness.server) / "log.txt"), last)
    wait_until(lambda: (probe.session["status"]["request"] or {}).get("session_scope"))
    probe.post("answer", request=probe.session["status"]["request"]["id"], decision="allow", for_session=True)
    harness.wait_for_text(probe.id, last.text)
    wait_until(lambda: probe.shown == "accept_edits")


@pytest.mark.parametrize("agent", ["copilot"])
def test_copilots_allow_all_variable_is_shown_and_a_chosen_mode_overrides_it(harness):
    harness.server.configure('[defaults.copilot]\nenv = { COPILOT_ALLOW_ALL = "1" }')
    assert ModeProbe.open(harness, None).behaviour() == ("runs", "runs", "All tools allowed")
    assert ModeProbe.open(harness, "manual").behaviour() == documented("copilot")["manual"]


@pytest.mark.parametrize("agent", ["opencode"])
def test_opencodes_plan_keeps_the_users_denials_but_not_a_rule_that_allows_all(harness):
    config = harness.server.home / ".config/opencode/opencode.json"
    update_json(config, permission="allow")
    assert ModeProbe.open(harness, "plan").behaviour() == documented("opencode")["plan"]
    update_json(config, permission={"bash": {"*": "allow", "bash *": "deny"}})
    assert ModeProbe.open(harness, "plan").command() == "refused"


@pytest.mark.parametrize("agent", ["opencode"])
def test_opencode_resumes_as_an_agent_of_the_users_own_whatever_its_letter_case(harness):
    careful = {"mode": "primary", "permission": {"bash": "deny"}}
    update_json(harness.server.home / ".config/opencode/opencode.json", agent={"Most Careful": careful})
    probe = ModeProbe.open(harness, None)
    assert probe.command() == "runs"
    probe.press(("\t", Until("Most Careful · ")))
    probe.post("restart")
    assert (probe.command(), probe.shown) == ("refused", "Most Careful")


def refusal(probe, mode):
    response = probe.server.api.post(f"/api/sessions/{probe.id}/restart", json={"permission_mode": mode}, timeout=120)
    assert response.status_code == 422, response.text
    return response.json()["error"]["message"]


@pytest.mark.parametrize("agent", ["grok"])
def test_a_mode_that_grok_takes_from_claudes_settings_is_shown_and_a_stricter_one_is_refused(harness):
    server = harness.server
    update_json(server.home / ".claude/settings.json", permissions={"defaultMode": "acceptEdits"})
    assert ModeProbe.open(harness, None).behaviour() == documented("grok")["accept_edits"]
    assert ModeProbe.open(harness, "plan").behaviour() == documented("grok")["plan"]
    assert ".claude/settings.json" in server.refusal("grok", permission_mode="manual")

    update_json(server.home / ".claude/settings.json", permissions={"defaultMode": "bypassPermissions"})
    assert (probe := ModeProbe.open(harness, None)).behaviour() == documented("grok")["bypass"]
    assert all("bypassPermissions" in refusal(probe, mode) for mode in ("plan", "manual", "accept_edits", "auto"))

    prepend(server.home / ".grok/config.toml", "claude_compat.imported = true\n")
    assert ModeProbe.open(harness, "manual").behaviour() == documented("grok")["manual"]


@pytest.mark.parametrize("agent", ["kimi"])
def test_kimi_is_refused_a_stricter_mode_that_no_flag_would_give_it(harness):
    probe = check_switches(harness, ["manual", "bypass", "auto"])
    assert all("/permission" in refusal(probe, mode) for mode in (None, "manual", "plan"))
    assert probe.behaviour() == documented("kimi")["auto"]

    probe.mode_controls.configure(harness.server.home)
    assert ModeProbe.open(harness, None).behaviour() == probe.mode_controls.configured
    assert ModeProbe.open(harness, "auto").behaviour() == documented("kimi")["auto"]
    for mode in ("manual", "plan"):
        assert "default_permission_mode" in harness.server.refusal("kimi", permission_mode=mode)
