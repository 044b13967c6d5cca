"""Reading each real CLI's saved conversation through the transcript API."""

import pytest

from tests.agents.clis import CLIS
from tests.agents.model_steps import Call, Fail, Say
from tests.agents.scenarios.terminal import held, reply, unique
from tests.support.wait import wait_until

MARKDOWN = "## Café\n\nThe **façade** is naïve:\n\n- `señal`\n- 灯台\n\n```py\nprint('é')\n```"
COMMAND = "sh -c 'echo phare-é; touch lit; exit 3'"
# Pi compacts no conversation that is this short, and Gemini and Grok want summaries that the model server lacks.
COMPACTING = dict.fromkeys(("claude", "codex", "copilot", "opencode", "kimi"), "/compact")


def read(terminal, **query):
    return (
        terminal.harness.server.api.get(f"/api/sessions/{terminal.id}/transcript", params=query)
        .raise_for_status()
        .json()
    )


def wait_for_entries(terminal, expected, may_repeat=(), **query):
    """Waits for a page with exactly these kinds and texts, ignoring the entries in `may_repeat`."""

    def found():
        page = read(terminal, **query)
        return [(each["kind"], each["text"]) for each in page["entries"] if each not in may_repeat] == expected and page

    return wait_until(found, explain=lambda: f"Expected {expected}\nbut read {read(terminal, **query)}")


def turn(terminal):
    prompt = terminal.begin_turn(last := reply())
    terminal.end_turn(last)
    terminal.pause()
    return [("prompt", prompt), ("message", last.text)]


def markdown_turn(terminal):
    first_line = unique("Décris la façade")
    terminal.harness.model.script(first_line, Say(MARKDOWN))
    terminal.post(
        "prompt", text=(prompt := first_line + "\nLong enough to be taken for a paste." * 30)
    ).raise_for_status()
    terminal.shows("señal")
    terminal.harness.server.wait_for_state(terminal.id, "done")
    terminal.pause()
    return [("prompt", prompt), ("message", MARKDOWN)]


def tool_turn(terminal, permission):
    call = held(permission.call(COMMAND) if permission else Call("bash", {"command": COMMAND}))
    call.text = "Voyons."
    prompt = terminal.begin_turn(call, last := reply())
    terminal.release(call)
    if permission:
        terminal.shows(permission.dialog)
        terminal.pause()
        terminal.press(permission.approve)
    terminal.end_turn(last)
    terminal.pause()
    return [("prompt", prompt), ("message", "Voyons."), ("tool", f"{call.tool}: {COMMAND}"), ("message", last.text)]


def ends_with(terminal, kind):
    return wait_until(
        lambda: (last := read(terminal)["entries"][-1])["kind"] == kind and last, 30, lambda: read(terminal)
    )


@pytest.mark.timeout(240)
@pytest.mark.parametrize("agent", CLIS)
def test_the_transcript_matches_the_conversation(run, agent):
    # Tall, so that the CLI's ready text stays in view above a resumed conversation.
    terminal = run.follow(run.harness.open(cols=100, rows=100, **run.controls.launch), run.harness.cli.ready)
    assert read(terminal)["entries"] == []

    entries = markdown_turn(terminal)
    first = wait_for_entries(terminal, entries)
    second = tool_turn(terminal, run.controls.permission)
    # OpenCode saves a prompt again, with its turn's diffs, at some time after that turn.
    wait_for_entries(terminal, second, may_repeat=first["entries"] if agent == "opencode" else (), after=first["newer"])
    full_detail = wait_for_entries(terminal, entries := entries + second)
    assert full_detail["entries"][:2] == first["entries"]
    tool = full_detail["entries"][-2]["tool"]
    assert (tool["input"], tool["state"]) == (COMMAND, "failed")
    assert "phare-é" in tool["result"]
    wait_for_entries(terminal, entries[:-1], before=wait_for_entries(terminal, entries[-1:], limit=1)["earlier"])

    terminal.post("restart").raise_for_status()
    terminal.starts()
    terminal.shows(entries[-1][1])
    terminal.pause()
    wait_for_entries(terminal, entries := entries + turn(terminal))

    if terminal.status.session["can_branch"]:
        branch = run.follow(terminal.post("branch").json()["id"], terminal.ready)
        branch.pause()
        wait_for_entries(branch, entries)
        wait_for_entries(branch, entries + turn(branch))
        wait_for_entries(terminal, entries)

    if agent in COMPACTING:
        terminal.command(COMPACTING[agent])
        ends_with(terminal, "compaction")
        terminal.pause()
        wait_for_entries(terminal, [*entries, ("compaction", "")])

    terminal.command(run.controls.clear)
    terminal.pause()
    assert not wait_for_entries(terminal, turn(terminal), after=full_detail["newer"])["continues"]

    terminal.begin_turn(reply())
    terminal.pause()
    terminal.press(run.controls.interrupt)
    ends_with(terminal, "interrupt")
    terminal.pause()
    terminal.begin_turn(failure := held(Fail(400, "ScriptedFault")))
    terminal.release(failure)
    assert failure.message in ends_with(terminal, "error")["text"]
