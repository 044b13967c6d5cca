"""What each real CLI has saved, read back as a conversation."""

import pytest

from tests.agents.clis import CLIS
from tests.agents.scenarios.terminal import held, reply, unique
from tests.agents.steps import Call, Fail, Say
from tests.support.wait import wait_until

MARKDOWN = "## Café\n\nThe **façade** is naïve:\n\n- `señal`\n- 灯台\n\n```py\nprint('é')\n```"
COMMAND = "sh -c 'echo phare-é; touch lit; exit 3'"
# Pi compacts no conversation that is this short, and Gemini asks for its summary in a way that the model server lacks.
COMPACTING = dict.fromkeys(("claude", "codex", "copilot", "opencode"), "/compact")


def read(terminal, **query):
    return (
        terminal.rig.server.api.get(f"/api/sessions/{terminal.id}/transcript", params=query).raise_for_status().json()
    )


def reads(terminal, expected, may_repeat=(), **query):
    """Waits for a page of just these kinds and texts, leaving aside the entries that it `may_repeat`."""

    def found():
        page = read(terminal, **query)
        return [(each["kind"], each["text"]) for each in page["entries"] if each not in may_repeat] == expected and page

    return wait_until(found, explain=lambda: f"Expected {expected}\nbut read {read(terminal, **query)}")


def turn(terminal):
    prompt = terminal.begin_turn(last := reply())
    terminal.end_turn(last)
    terminal.linger()
    return [("prompt", prompt), ("message", last.text)]


def markdown_turn(terminal):
    first_line = unique("Décris la façade")
    terminal.rig.model.script(first_line, Say(MARKDOWN))
    terminal.post(
        "prompt", text=(prompt := first_line + "\nLong enough to be taken for a paste." * 30)
    ).raise_for_status()
    terminal.shows("señal")
    terminal.rig.server.wait_for_state(terminal.id, "done")
    terminal.linger()
    return [("prompt", prompt), ("message", MARKDOWN)]


def tool_turn(terminal, permission):
    call = held(permission.call(COMMAND) if permission else Call("bash", {"command": COMMAND}))
    call.text = "Voyons."
    prompt = terminal.begin_turn(call, last := reply())
    terminal.release(call)
    if permission:
        terminal.shows(permission.dialog)
        terminal.linger()
        terminal.press(permission.approve)
    terminal.end_turn(last)
    terminal.linger()
    return [("prompt", prompt), ("message", "Voyons."), ("tool", f"{call.tool}: {COMMAND}"), ("message", last.text)]


def ends_with(terminal, kind):
    return wait_until(
        lambda: (last := read(terminal)["entries"][-1])["kind"] == kind and last, 30, lambda: read(terminal)
    )


@pytest.mark.timeout(240)
@pytest.mark.parametrize("agent", CLIS)
def test_a_conversation_reads_as_it_went(run, agent):
    # Tall, so that the sign that it is ready stays in view above a resumed conversation.
    terminal = run.follow(run.rig.open(cols=100, rows=100, **run.controls.launch), run.rig.cli.ready)
    assert read(terminal)["entries"] == []

    said = markdown_turn(terminal)
    first = reads(terminal, said)
    second = tool_turn(terminal, run.controls.permission)
    # OpenCode saves a prompt again, with its turn's diffs, at some time after that turn.
    reads(terminal, second, may_repeat=first["entries"] if agent == "opencode" else (), after=first["newer"])
    whole = reads(terminal, said := said + second)
    assert whole["entries"][:2] == first["entries"]
    tool = whole["entries"][-2]["tool"]
    assert (tool["input"], tool["state"]) == (COMMAND, "failed")
    assert "phare-é" in tool["result"]
    reads(terminal, said[:-1], before=reads(terminal, said[-1:], limit=1)["earlier"])

    terminal.post("restart").raise_for_status()
    terminal.starts()
    terminal.shows(said[-1][1])
    terminal.linger()
    reads(terminal, said := said + turn(terminal))

    if terminal.badge.session["can_branch"]:
        branch = run.follow(terminal.post("branch").json()["id"], terminal.ready)
        branch.linger()
        reads(branch, said)
        reads(branch, said + turn(branch))
        reads(terminal, said)

    if agent in COMPACTING:
        terminal.command(COMPACTING[agent])
        ends_with(terminal, "compaction")
        terminal.linger()
        reads(terminal, [*said, ("compaction", "")])

    terminal.command(run.controls.clear)
    terminal.linger()
    assert not reads(terminal, turn(terminal), after=whole["newer"])["continues"]

    terminal.begin_turn(reply())
    terminal.linger()
    terminal.press(run.controls.interrupt)
    ends_with(terminal, "interrupt")
    terminal.linger()
    terminal.begin_turn(failure := held(Fail(400, "ScriptedFault")))
    terminal.release(failure)
    assert failure.message in ends_with(terminal, "error")["text"]
